/**
 * The rules of the race detector. A byte's shadow cell numbers its history: the accesses that a later
 * one could still race with. The bytes of a warp-wide access nearly always share a history, so the
 * rules run once for each instruction, and a table remembers what they made of a cell.
 */
import {
  ATOMIC,
  DetectorField,
  EntryField,
  FLAG_BITS,
  FLAGS,
  KIND_BITS,
  POLLING,
  READ,
  SEVERAL_BLOCKS,
  UPDATED,
  WaveField,
  WRITTEN,
} from '../../../machine/records';
import { growHistories, reportRace, reportUnseenStore } from './machine';
import { field, pointerIn, setField } from '../records';

const ENTRY_BYTES = 16;

/**
 * A transition records what an access made of a cell. Its layout is that of an entry, with the old
 * cell in place of the length, followed by a generation, the new cell and a `rivalStore`.
 */
const TRANSITION_BYTES = 32;
const FEWEST_TRANSITION_BITS = 9;
const MOST_TRANSITION_BITS = 14;
const TRANSITIONS = memory.data(TRANSITION_BYTES << MOST_TRANSITION_BITS, 64);
let transitionBits = FEWEST_TRANSITION_BITS;
/** Transitions of other generations count as absent. */
let generation: i64 = 1;
let transitionCount = 0;

/** The record of the wave that is running. */
export let wave: usize = 0;
/** These follow from `wave`. They are kept at hand, since every access needs them. */
export let blockNumber = 0;
export let sharedRegion: usize = 0;
let detector: usize = 0;
let clock: usize = 0;
/** Where the wave's own entry of its clock is. It rises at each barrier. */
export let ownTime: usize = 0;
let ownLatest: usize = 0;
let ownActor = 0;

/**
 * A load or store remembers what it last made of a cell (see transfer.ts). That stays right only
 * until another wave runs or the transitions are dropped, and each of those raises this number. A
 * barrier also outdates it, which the access notices by comparing `ownTime`.
 */
export let turn: i64 = 1;

/** The access that is being recorded, as an entry. */
export const ACCESS = memory.data(ENTRY_BYTES, 16);

/**
 * Two plain stores that nothing orders race only if their bytes differ, which the rules cannot see.
 * They leave the earlier store's entry here, counted from 1, for the machine to compare the bytes.
 */
export let rivalStore = 0;

export function enterWave(record: usize): void {
  const index = field(record, WaveField.index);
  wave = record;
  turn++;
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
  transitionBits = min(max(26 - clz(used), FEWEST_TRANSITION_BITS), MOST_TRANSITION_BITS);
  generation++;
  turn++;
  transitionCount = 0;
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
  const seen = pointerIn(wave, kind === READ ? WaveField.visible : WaveField.landed);
  return field(earlier, EntryField.time) > field(seen, waveOf(earlier));
}

/** Whether all that would race with `covered` also races with `covering`. */
function covers(covering: i32, covered: i32): bool {
  return covering === WRITTEN || covering === covered;
}

function entryAt(index: i32): usize {
  return pointerIn(detector, DetectorField.entries) + ENTRY_BYTES * index;
}

/** The entry of a store that the access has met since the last call, or 0. */
export function takeRivalStore(): usize {
  const entry: usize = rivalStore === 0 ? 0 : entryAt(rivalStore - 1);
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
      if (kind === WRITTEN && kindOf(earlier) === WRITTEN) rivalStore = index + 1;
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

function applyRules(cell: i32, region: usize, byte: i32): i32 {
  const number = extend(cell >> FLAG_BITS, region, byte);
  const kind = kindOf(ACCESS);
  if ((kind & WRITTEN) !== 0 && region !== sharedRegion) {
    const latestStores = pointerIn(detector, DetectorField.latestStores);
    setField(latestStores, waveOf(ACCESS), field(ACCESS, EntryField.time));
  }
  const updated = kind === (ATOMIC | READ | WRITTEN) ? UPDATED : 0;
  const next = (number << FLAG_BITS) | (cell & FLAGS) | (kind & (READ | WRITTEN)) | updated;
  const isFromEarlierBlock = cell >> FLAG_BITS < field(detector, DetectorField.firstOfBlock);
  return cell !== 0 && isFromEarlierBlock ? next | SEVERAL_BLOCKS : next;
}

function hashOf(cell: i32): i32 {
  const actor = field(ACCESS, EntryField.actor) + (field(ACCESS, EntryField.time) << 9);
  const mixed = cell * 0x2545f491 + field(ACCESS, EntryField.site) * 0x61c88647;
  return (mixed + actor * 0x3d4d51cb) >>> (32 - transitionBits);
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
  store<i32>(transition, rivalStore, 28);
  rivalStore = max(rivalStore, rivalOfOtherCells);
  v128.store(transition, i32x4.replace_lane(v128.load(ACCESS), 0, cell));
  store<i64>(transition, generation, 16);
  store<i32>(transition, next, 24);
  if (++transitionCount === 1 << (transitionBits - 1)) {
    forgetTransitions(field(detector, DetectorField.used));
  }
  return next;
}

function differs(transition: usize, index: i32): i32 {
  return field(transition, index) ^ field(ACCESS, index);
}

/** What the access makes of `cell`, which is that of a region's `byte`. */
export function nextCell(cell: i32, region: usize, byte: i32): i32 {
  let index = hashOf(cell);
  let transition = TRANSITIONS + TRANSITION_BYTES * index;
  while (load<i64>(transition, 16) === generation) {
    const ofAccess =
      differs(transition, EntryField.site) |
      differs(transition, EntryField.actor) |
      differs(transition, EntryField.time);
    if ((ofAccess | (load<i32>(transition) ^ cell)) === 0) {
      rivalStore = max(rivalStore, load<i32>(transition, 28));
      return load<i32>(transition, 24);
    }
    index = (index + 1) & ((1 << transitionBits) - 1);
    transition = TRANSITIONS + TRANSITION_BYTES * index;
  }
  return addTransition(transition, cell, region, byte);
}
