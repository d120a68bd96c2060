/**
 * The rules of the race detector. A byte's shadow cell numbers its history: the accesses that a later
 * one could still race with. The bytes of a warp-wide access nearly always share a history, so the
 * rules run once for each instruction, and a table remembers what they made of a cell.
 */
import {
  ACTOR_HASH,
  ATOMIC,
  CELL_HASH,
  DetectorField,
  EARLIER_BLOCK,
  EntryField,
  FLAG_BITS,
  FLAGS,
  HistoriesField,
  KIND_BITS,
  ORDER_MATTERS,
  POLLING,
  READ,
  SEVERAL_BLOCKS,
  SITE_HASH,
  TIME_HASH_SHIFT,
  TransitionField,
  UPDATED,
  UPDATING,
  WaveField,
  WRITTEN,
} from '../../../machine/records';
import { growHistories, reportRace, reportUnseenStore } from './machine';
import { field, pointerIn, setField, setWideField, wideField } from '../records';

const ENTRY_BYTES = 16;

const TRANSITION_BYTES = 4 * TransitionField.count;
const FEWEST_TRANSITION_BITS = 9;
const MOST_TRANSITION_BITS = 14;
const TRANSITIONS = memory.data(TRANSITION_BYTES << MOST_TRANSITION_BITS, 64);

/** In the heap, so that the routines of ../../host/ can share it. */
export const HISTORIES = memory.data(4 * HistoriesField.count, 64);
setField(HISTORIES, HistoriesField.transitions, i32(TRANSITIONS));
forgetTransitions(0);

/** These follow from the running wave. They are kept at hand, since every access needs them. */
export let blockNumber = 0;
export let sharedRegion: usize = 0;
let detector: usize = 0;
let clock: usize = 0;
/** Where the wave's own entry of its clock is. It rises at each barrier. */
export let ownTime: usize = 0;
let ownLatest: usize = 0;
let ownActor = 0;

/** The access that is being recorded, as an entry. */
export const ACCESS = memory.data(ENTRY_BYTES, 16);

/**
 * Two plain stores that nothing orders race only if their bytes differ, which the rules cannot see.
 * They leave `EARLIER_BLOCK` here, or the earlier store's entry counted from `FIRST_RIVAL`, for the
 * machine to compare the bytes. The largest number wins.
 */
export let rivalStore = 0;
const FIRST_RIVAL = EARLIER_BLOCK + 1;

export function runningWave(): usize {
  return pointerIn(HISTORIES, HistoriesField.wave);
}

export function currentTurn(): i64 {
  return wideField(HISTORIES, HistoriesField.turn);
}

function generation(): i64 {
  return wideField(HISTORIES, HistoriesField.generation);
}

function transitionBits(): i32 {
  return field(HISTORIES, HistoriesField.transitionBits);
}

export function enterWave(record: usize): void {
  const index = field(record, WaveField.index);
  setField(HISTORIES, HistoriesField.wave, i32(record));
  setWideField(HISTORIES, HistoriesField.turn, currentTurn() + 1);
  blockNumber = field(record, WaveField.block);
  sharedRegion = pointerIn(record, WaveField.shared);
  detector = pointerIn(record, WaveField.detector);
  clock = pointerIn(record, WaveField.clock);
  ownTime = clock + 4 * index;
  ownLatest = pointerIn(detector, DetectorField.latest) + 4 * index;
  ownActor = index << KIND_BITS;
}

/**
 * Empties the table of transitions and picks its next size. A small table stays in the CPU's cache,
 * but each transition that has to be worked out again adds a history. So the table grows with the
 * number of history entries that are `used`.
 */
export function forgetTransitions(used: i32): void {
  const bits = min(max(26 - clz(used), FEWEST_TRANSITION_BITS), MOST_TRANSITION_BITS);
  setField(HISTORIES, HistoriesField.transitionBits, bits);
  setField(HISTORIES, HistoriesField.transitionCount, 0);
  setWideField(HISTORIES, HistoriesField.generation, generation() + 1);
  setWideField(HISTORIES, HistoriesField.turn, currentTurn() + 1);
}

export function beginAccess(site: i32, kind: i32): void {
  const time = load<i32>(ownTime);
  store<i32>(ownLatest, time);
  rivalStore = 0;
  setField(ACCESS, EntryField.site, site);
  setField(ACCESS, EntryField.actor, ownActor | kind);
  setField(ACCESS, EntryField.time, time);
}

export function kindOf(entry: usize): i32 {
  return field(entry, EntryField.actor) & ((1 << KIND_BITS) - 1);
}

function waveOf(entry: usize): i32 {
  return field(entry, EntryField.actor) >> KIND_BITS;
}

function conflict(first: i32, second: i32): bool {
  return (first & second & ATOMIC) === 0 && ((first | second) & (WRITTEN | POLLING)) === WRITTEN;
}

/** Another wave's store to global memory must have landed, and a plain load must not hit a stale line. */
function isUnseen(earlier: usize, kind: i32): bool {
  if ((kindOf(earlier) & WRITTEN) === 0 || waveOf(earlier) === waveOf(ACCESS)) return false;
  const seen = pointerIn(runningWave(), kind === READ ? WaveField.visible : WaveField.landed);
  return field(earlier, EntryField.time) > field(seen, waveOf(earlier));
}

/** Whether all that would race with `covered` also races with `covering`. */
function covers(covering: i32, covered: i32): bool {
  return covering === WRITTEN || covering === covered;
}

function entryAt(index: i32): usize {
  return pointerIn(detector, DetectorField.entries) + ENTRY_BYTES * index;
}

/** The entry of a store that the access has met since the last call, `EARLIER_BLOCK` or 0. */
export function takeRivalStore(): usize {
  const entry: usize =
    rivalStore < FIRST_RIVAL ? usize(rivalStore) : entryAt(rivalStore - FIRST_RIVAL);
  rivalStore = 0;
  return entry;
}

/** The number of the history after the access. Reports the races that the access is part of. */
function extend(number: i32, region: usize, byte: i32): i32 {
  const firstNumber = field(detector, DetectorField.firstNumber);
  const used = field(detector, DetectorField.used);
  const start = number - firstNumber;
  const length = start < 0 ? 0 : field(entryAt(start), EntryField.length);
  if (used + length >= field(detector, DetectorField.capacity)) growHistories();

  const kind = kindOf(ACCESS);
  let end = used;
  let addsNothing = false;
  for (let index = start; index < start + length; index++) {
    const earlier = entryAt(index);
    const time = field(earlier, EntryField.time);
    const ordered = time <= field(clock, waveOf(earlier));
    if (!ordered && conflict(kindOf(earlier), kind)) {
      if (kind === WRITTEN && kindOf(earlier) === WRITTEN) rivalStore = index + FIRST_RIVAL;
      else reportRace(earlier, ACCESS, region, byte);
    } else if (region !== sharedRegion && conflict(kindOf(earlier), kind)) {
      if (isUnseen(earlier, kind)) reportUnseenStore(earlier, ACCESS, region, byte);
    }
    const sameInterval =
      waveOf(earlier) === waveOf(ACCESS) && time === field(ACCESS, EntryField.time);
    if (sameInterval && covers(kindOf(earlier), kind)) addsNothing = true;
    if (!ordered || !covers(kind, kindOf(earlier))) {
      v128.store(entryAt(end++), v128.load(earlier));
    }
  }
  // Keeping the older of two alike accesses bounds the histories that a loop can make.
  if (addsNothing) return number;
  v128.store(entryAt(end++), v128.load(ACCESS));
  setField(entryAt(used), EntryField.length, end - used);
  setField(detector, DetectorField.used, end);
  return firstNumber + used;
}

function flagsAfter(cell: i32, kind: i32): i32 {
  const flags = (cell & FLAGS) | (kind & (READ | WRITTEN));
  const wasUpdated = (cell & UPDATED) !== 0;
  if ((kind & UPDATING) !== 0) {
    const followsOtherUse = !wasUpdated && (cell & (READ | WRITTEN)) !== 0;
    return flags | UPDATED | (followsOtherUse ? ORDER_MATTERS : 0);
  }
  const isReadAndWritten = (flags & (READ | WRITTEN)) === (READ | WRITTEN);
  return flags | (wasUpdated || isReadAndWritten ? ORDER_MATTERS : 0);
}

function applyRules(cell: i32, region: usize, byte: i32): i32 {
  const number = extend(cell >> FLAG_BITS, region, byte);
  const kind = kindOf(ACCESS);
  if ((kind & WRITTEN) !== 0 && region !== sharedRegion) {
    const latestStores = pointerIn(detector, DetectorField.latestStores);
    setField(latestStores, waveOf(ACCESS), field(ACCESS, EntryField.time));
  }
  const isFromEarlierBlock = cell >> FLAG_BITS < field(detector, DetectorField.firstOfBlock);
  const flags = flagsAfter(cell, kind) | (cell !== 0 && isFromEarlierBlock ? SEVERAL_BLOCKS : 0);
  if (flags === (WRITTEN | SEVERAL_BLOCKS) && region !== sharedRegion) {
    rivalStore = max(rivalStore, EARLIER_BLOCK);
  }
  return (number << FLAG_BITS) | flags;
}

function hashOf(cell: i32): i32 {
  const actor =
    field(ACCESS, EntryField.actor) + (field(ACCESS, EntryField.time) << TIME_HASH_SHIFT);
  const mixed = cell * CELL_HASH + field(ACCESS, EntryField.site) * SITE_HASH;
  return (mixed + actor * ACTOR_HASH) >>> (32 - transitionBits());
}

/** `transition` is the free place where the search for it ended. */
/* out of line */ function addTransition(
  transition: usize,
  cell: i32,
  region: usize,
  byte: i32,
): i32 {
  const rivalOfOtherCells = rivalStore;
  rivalStore = 0;
  const next = applyRules(cell, region, byte);
  setField(transition, TransitionField.rivalStore, rivalStore);
  rivalStore = max(rivalStore, rivalOfOtherCells);
  v128.store(transition, i32x4.replace_lane(v128.load(ACCESS), 0, cell));
  setWideField(transition, TransitionField.generation, generation());
  setField(transition, TransitionField.nextCell, next);
  const count = field(HISTORIES, HistoriesField.transitionCount) + 1;
  setField(HISTORIES, HistoriesField.transitionCount, count);
  if (count >= 1 << (transitionBits() - 1)) forgetTransitions(field(detector, DetectorField.used));
  return next;
}

function differs(transition: usize, index: i32): i32 {
  return field(transition, index) ^ field(ACCESS, index);
}

/** What the access makes of `cell`, which is that of a region's `byte`. */
export function nextCell(cell: i32, region: usize, byte: i32): i32 {
  let index = hashOf(cell);
  let transition = TRANSITIONS + TRANSITION_BYTES * index;
  while (wideField(transition, TransitionField.generation) === generation()) {
    const ofAccess =
      differs(transition, EntryField.site) |
      differs(transition, EntryField.actor) |
      differs(transition, EntryField.time);
    if ((ofAccess | (field(transition, TransitionField.cell) ^ cell)) === 0) {
      rivalStore = max(rivalStore, field(transition, TransitionField.rivalStore));
      return field(transition, TransitionField.nextCell);
    }
    index = (index + 1) & ((1 << transitionBits()) - 1);
    transition = TRANSITIONS + TRANSITION_BYTES * index;
  }
  return addTransition(transition, cell, region, byte);
}
