/**
 * A whole load or store: addresses, checks, shadow cells and data. Its record remembers the region
 * that it used before, and its shape (see shapes.ts). If both are the same again, checking the
 * lowest lane is enough for all lanes. first-transfer.ts takes the other cases.
 */
import {
  DISTANCES,
  READ,
  RegionField,
  ShapeField,
  TransferField,
  WRITTEN,
} from '../../../machine/records';
import { addressOf, firstTransfer } from './first-transfer';
import {
  beginAccess,
  blockNumber,
  nextCell,
  ownTime,
  rivalStore,
  sharedRegion,
  currentTurn,
} from './histories';
import { loadRow, loadRows, loadTwoRows, storeRows } from './lane-moves';
import { REGISTER_BYTES } from '../lanes';
import { field, pointerIn, registerIn, setField, setWideField, wideField } from '../records';
import { recordLanes } from './shadow';
import { cellsAllHold, fillCells, hasShape } from './shapes';

/** The commonest moves have routines of their own, which need fewer registers and branches. */
enum Move {
  any,
  loadWord,
  loadTwoWords,
}

const OFFSETS = memory.data(REGISTER_BYTES, 64);

function moveData(move: Move, record: usize, base: usize, start: usize, shape: usize): void {
  const offsets = shape + DISTANCES;
  const lanes = field(shape, ShapeField.lanes);
  const quads = field(shape, ShapeField.quads);
  const repeats = field(shape, ShapeField.halvesRepeat) !== 0;
  if (move === Move.loadWord) loadRow(record, base, start, offsets, quads, repeats);
  else if (move === Move.loadTwoWords) loadTwoRows(record, base, start, offsets, quads, repeats);
  else if ((field(record, TransferField.kind) & WRITTEN) === 0) {
    loadRows(record, base, start, offsets, lanes, quads, repeats);
  } else {
    const bits = i32(start) | field(shape, ShapeField.bits);
    storeRows(record, base, start, offsets, lanes, quads, bits);
  }
}

/* out of line */ function recordEachLane(record: usize, distance: i32): void {
  const region = pointerIn(record, TransferField.region);
  const shape = pointerIn(record, TransferField.shape);
  const start = i32x4.splat(field(region, RegionField.heapOffset) + distance);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    v128.store(at, i32x4.add(v128.load(shape + at, DISTANCES), start), OFFSETS);
  }
  const lanes = field(shape, ShapeField.lanes);
  const firstLane = field(record, TransferField.firstLane);
  const bytes = field(shape, ShapeField.bytes);
  beginAccess(field(record, TransferField.site), field(record, TransferField.kind));
  recordLanes(region, OFFSETS, lanes, firstLane, bytes, field(shape, ShapeField.quads));
}

/** For cells that all hold `cell`. */
/* out of line */ function recordAtOnce(
  record: usize,
  distance: i32,
  cells: usize,
  cell: i32,
): void {
  const region = pointerIn(record, TransferField.region);
  const shape = pointerIn(record, TransferField.shape);
  const kind = field(record, TransferField.kind);
  const readsUnwritten = (cell & WRITTEN) === 0 && (kind & READ) !== 0 && region === sharedRegion;
  if (readsUnwritten) return recordEachLane(record, distance);

  beginAccess(field(record, TransferField.site), kind);
  // A race is reported at the first lane's byte.
  const byte = distance + field(shape + DISTANCES, ctz(field(shape, ShapeField.lanes)));
  const next = nextCell(cell, region, byte);
  if (next !== cell) fillCells(shape, cells, next);
  setWideField(record, TransferField.turn, rivalStore === 0 ? currentTurn() : 0);
  setField(record, TransferField.time, load<i32>(ownTime));
  setField(record, TransferField.cell, cell);
  setField(record, TransferField.nextCell, next);
}

/**
 * Whether the record already knows what this access makes of `cell`, as it often does in a loop.
 */
function hasJustChanged(record: usize, cell: i32): bool {
  if (wideField(record, TransferField.turn) !== currentTurn()) return false;
  if (field(record, TransferField.time) !== load<i32>(ownTime)) return false;
  return field(record, TransferField.cell) === cell;
}

/** Returns false if the access has met a rival store. */
function recordAgain(record: usize, distance: i32, cells: usize, cell: i32): bool {
  const shape = pointerIn(record, TransferField.shape);
  if (!cellsAllHold(shape, cells, cell)) recordEachLane(record, distance);
  else if (!hasJustChanged(record, cell)) recordAtOnce(record, distance, cells, cell);
  else {
    fillCells(shape, cells, field(record, TransferField.nextCell));
    return true;
  }
  return rivalStore === 0;
}

function transferAgain(move: Move, record: usize, base: usize, lanes: i32): bool {
  if (field(record, TransferField.block) !== blockNumber) return false;
  const region = pointerIn(record, TransferField.region);
  const shape = pointerIn(record, TransferField.shape);
  const cellBits = field(region, RegionField.cellBits);
  if (field(shape, ShapeField.number) !== field(record, TransferField.shapeNumber)) return false;
  if (field(shape, ShapeField.lanes) !== lanes) return false;
  if (field(shape, ShapeField.cellBits) !== cellBits) return false;

  const lows = registerIn(record, TransferField.low, base);
  const highs = registerIn(record, TransferField.high, base);
  const lowest = field(lows, ctz(lanes)) - field(shape + DISTANCES, ctz(lanes));
  const low = u32(lowest + field(record, TransferField.wrappingOffset));
  const span = field(shape, ShapeField.span);
  const carriesIntoHigh = low > u32(-span);
  if (carriesIntoHigh) return false;
  const address = addressOf(record, base, low, field(highs, ctz(lanes)));
  const wideDistance = u64(address - wideField(record, TransferField.origin));
  if (wideDistance > u64(u32(field(region, RegionField.size) - span))) return false;
  const distance = i32(wideDistance);
  if ((distance & field(record, TransferField.strayBits)) !== 0) return false;

  // The cell is read this early so that the rest of the work hides its cache miss.
  const isRecorded = field(region, RegionField.writable) !== 0;
  const cells = pointerIn(region, RegionField.cells) + 4 * (distance >> cellBits);
  const cell = isRecorded ? load<i32>(cells) : 0;
  if (!hasShape(shape, lanes, lows, lowest, highs)) return false;
  if (isRecorded && !recordAgain(record, distance, cells, cell)) return false;
  moveData(move, record, base, field(region, RegionField.heapOffset) + distance, shape);
  return true;
}

/* out of line */ function transferLanes(record: usize, base: usize, lanes: i32): bool {
  if (lanes === 0) return true;
  if (transferAgain(Move.any, record, base, lanes)) return true;
  return firstTransfer(record, base, lanes);
}

function lanesOf(record: usize, base: usize, listLanes: i32): i32 {
  const mask = load<i32>(registerIn(record, TransferField.mask, base));
  return listLanes & (mask ^ field(record, TransferField.maskFlip));
}

function transferAs(move: Move, record: usize, base: usize, listLanes: i32): bool {
  const lanes = lanesOf(record, base, listLanes);
  if (lanes !== -1) return transferLanes(record, base, lanes);
  if (transferAgain(move, record, base, -1)) return true;
  return firstTransfer(record, base, -1);
}

/**
 * Declines, with no data moved, unless all lanes lie in one region that is in use already. It also
 * declines a store that meets a rival, after recording it. Recording it again changes nothing.
 */
export function transfer(record: usize, base: usize, listLanes: i32): bool {
  return transferAs(Move.any, record, base, listLanes);
}

export function loadWord(record: usize, base: usize, listLanes: i32): bool {
  return transferAs(Move.loadWord, record, base, listLanes);
}

export function loadTwoWords(record: usize, base: usize, listLanes: i32): bool {
  return transferAs(Move.loadTwoWords, record, base, listLanes);
}
