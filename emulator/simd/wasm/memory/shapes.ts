/**
 * A shape is how the lanes of an access lie relative to each other. A kernel has only a few dozen, and
 * an instruction nearly always keeps its own, so what follows from one is worked out once.
 */
import { DISTANCES, PIECES, ShapeField } from '../../../machine/records';
import { laneMasks, REGISTER_BYTES } from '../lanes';
import { field, setField, setWideField } from '../records';
import { halvesRepeat, quadsOf } from './shadow';

const MOST_PIECES = 128;
const SHAPE_BYTES = PIECES + 4 * MOST_PIECES;
const KEPT_SHAPES = 128;
const SHAPES = memory.data(KEPT_SHAPES * SHAPE_BYTES, 64);
let latest: u32 = 0;

const SORTED = memory.data(REGISTER_BYTES, 64);
/** Zeros, for the upper words of heap offsets. */
const SAME_HIGHS = memory.data(REGISTER_BYTES, 64);

/** Whether the four quads from byte `from` of a register on lie as the shape says. */
function halfHasShape(
  shape: usize,
  lanes: i32,
  lows: usize,
  lowest: v128,
  highs: usize,
  high: v128,
  from: i32,
): bool {
  let found = i32x4.splat(0);
  /* unroll 4 */ for (let at = from; at < from + REGISTER_BYTES / 2; at += 16) {
    const expected = i32x4.add(v128.load(shape + at, DISTANCES), lowest);
    const differences = v128.or(
      v128.xor(v128.load(lows + at), expected),
      v128.xor(v128.load(highs + at), high),
    );
    if (lanes === -1) found = v128.or(found, differences);
    else found = v128.or(found, v128.and(differences, laneMasks(lanes >> (at >> 2))));
  }
  return !v128.any_true(found);
}

/** Whether each of `lanes` has its distance from `lowest` in `lows`, and all agree in `highs`. */
export function hasShape(shape: usize, lanes: i32, lows: usize, lowest: i32, highs: usize): bool {
  if ((lanes & (lanes - 1)) === 0) return true;
  const start = i32x4.splat(lowest);
  const high = v128.load32_splat(highs + 4 * ctz(lanes));
  // V8 does all the loads before a branch first, and has registers for only half of them.
  if (!halfHasShape(shape, lanes, lows, start, highs, high, 0)) return false;
  return halfHasShape(shape, lanes, lows, start, highs, high, REGISTER_BYTES / 2);
}

/** Fills `SORTED` with the distances of all lanes. */
function sortDistances(shape: usize): void {
  for (let lane = 0; lane < 32; lane++) {
    const distance = field(shape + DISTANCES, lane);
    let place = lane;
    for (; place > 0 && field(SORTED, place - 1) > distance; place--) {
      setField(SORTED, place, field(SORTED, place - 1));
    }
    setField(SORTED, place, distance);
  }
}

/**
 * Lists pieces of `cellsPerPiece` cells that together cover the cells of all lanes, and no others.
 * Returns how many, or 0 if that cannot be done with pieces of this size.
 */
function listPieces(shape: usize, cellsPerPiece: i32): i32 {
  const bytes = field(shape, ShapeField.bytes);
  const cellBits = field(shape, ShapeField.cellBits);
  let count = 0;
  let runStart = 0;
  for (let place = 0; place < 32; place++) {
    const end = field(SORTED, place) + bytes;
    if (place < 31 && field(SORTED, place + 1) <= end) continue;
    const lastPiece = (end >> cellBits) - cellsPerPiece;
    if (lastPiece < runStart) return 0;
    for (let cell = runStart; cell < end >> cellBits; cell += cellsPerPiece) {
      if (count === MOST_PIECES) return 0;
      setField(shape + PIECES, count++, 4 * min(cell, lastPiece));
    }
    if (place < 31) runStart = field(SORTED, place + 1) >> cellBits;
  }
  return count;
}

function cellMaskOf(shape: usize): i64 {
  const cellBits = field(shape, ShapeField.cellBits);
  if (field(shape, ShapeField.span) >> cellBits > 64) return 0;
  let mask: i64 = 0;
  for (let lane = 0; lane < 32; lane++) {
    const start = field(shape + DISTANCES, lane);
    const last = (start + field(shape, ShapeField.bytes) - 1) >> cellBits;
    for (let cell = start >> cellBits; cell <= last; cell++) mask |= i64(1) << cell;
  }
  return mask;
}

function makeShape(offsets: usize, lowest: i32, lanes: i32, bytes: i32, cellBits: i32): usize {
  const shape = SHAPES + (++latest % KEPT_SHAPES) * SHAPE_BYTES;
  let bits = 0;
  for (let lane = 0; lane < 32; lane++) {
    setField(shape + DISTANCES, lane, field(offsets, lane) - lowest);
    bits |= field(offsets, lane) - lowest;
  }
  sortDistances(shape);
  setField(shape, ShapeField.number, latest);
  setField(shape, ShapeField.lanes, lanes);
  setField(shape, ShapeField.bytes, bytes);
  setField(shape, ShapeField.cellBits, cellBits);
  setField(shape, ShapeField.span, field(SORTED, 31) + bytes);
  setField(shape, ShapeField.bits, bits);
  setField(shape, ShapeField.quads, quadsOf(offsets, lanes, bytes));
  setField(shape, ShapeField.halvesRepeat, i32(lanes === -1 && halvesRepeat(offsets)));
  let cellsPerPiece = 64;
  let pieceCount = 0;
  while (pieceCount === 0 && cellsPerPiece > 1)
    pieceCount = listPieces(shape, (cellsPerPiece >>= 2));
  setField(shape, ShapeField.cellsPerPiece, cellsPerPiece);
  setField(shape, ShapeField.pieceCount, pieceCount);
  setWideField(shape, ShapeField.cellMask, cellMaskOf(shape));
  return shape;
}

function isShapeOf(
  shape: usize,
  offsets: usize,
  lowest: i32,
  lanes: i32,
  bytes: i32,
  cellBits: i32,
): bool {
  return (
    field(shape, ShapeField.lanes) === lanes &&
    field(shape, ShapeField.bytes) === bytes &&
    field(shape, ShapeField.cellBits) === cellBits &&
    hasShape(shape, -1, offsets, lowest, SAME_HIGHS)
  );
}

function lowestOf(offsets: usize): i32 {
  let lowest = v128.load(offsets);
  /* unroll 7 */ for (let at = 16; at < REGISTER_BYTES; at += 16) {
    lowest = i32x4.min_s(lowest, v128.load(offsets + at));
  }
  lowest = i32x4.min_s(lowest, i32x4.shuffle(lowest, lowest, 2, 3, 2, 3));
  return min(i32x4.extract_lane(lowest, 0), i32x4.extract_lane(lowest, 1));
}

/**
 * The shape of these heap offsets, where idle lanes repeat one that takes part. `likely` is tried
 * first, unless it is 0.
 */
export function shapeOf(
  offsets: usize,
  lanes: i32,
  bytes: i32,
  cellBits: i32,
  likely: usize,
): usize {
  const lowest = lowestOf(offsets);
  if (likely !== 0 && isShapeOf(likely, offsets, lowest, lanes, bytes, cellBits)) return likely;
  for (let shape = SHAPES; shape < SHAPES + KEPT_SHAPES * SHAPE_BYTES; shape += SHAPE_BYTES) {
    if (isShapeOf(shape, offsets, lowest, lanes, bytes, cellBits)) return shape;
  }
  return makeShape(offsets, lowest, lanes, bytes, cellBits);
}

function piecesAllHold(cellsPerPiece: i32, shape: usize, cells: usize, cell: i32): bool {
  const end = shape + 4 * field(shape, ShapeField.pieceCount);
  let differences = i32x4.splat(0);
  for (let piece = shape; piece < end; piece += 4) {
    const first = cells + load<usize>(piece, PIECES);
    /* unroll 4 */ for (let at = 0; at < 4 * cellsPerPiece; at += 16) {
      const four = cellsPerPiece === 1 ? v128.load32_splat(first) : v128.load(first + at);
      differences = v128.or(differences, v128.xor(four, i32x4.splat(cell)));
    }
  }
  return end !== shape && !v128.any_true(differences);
}

/** Whether all the cells of a shape, whose lowest is at `cells`, hold `cell`. */
export function cellsAllHold(shape: usize, cells: usize, cell: i32): bool {
  const cellsPerPiece = field(shape, ShapeField.cellsPerPiece);
  if (cellsPerPiece === 16) return piecesAllHold(16, shape, cells, cell);
  if (cellsPerPiece === 4) return piecesAllHold(4, shape, cells, cell);
  return piecesAllHold(1, shape, cells, cell);
}

function fillPieces(cellsPerPiece: i32, shape: usize, cells: usize, cell: i32): void {
  const end = shape + 4 * field(shape, ShapeField.pieceCount);
  for (let piece = shape; piece < end; piece += 4) {
    const first = cells + load<usize>(piece, PIECES);
    /* unroll 4 */ for (let at = 0; at < 4 * cellsPerPiece; at += 16) {
      if (cellsPerPiece === 1) store<i32>(first, cell);
      else v128.store(first + at, i32x4.splat(cell));
    }
  }
}

export function fillCells(shape: usize, cells: usize, cell: i32): void {
  const cellsPerPiece = field(shape, ShapeField.cellsPerPiece);
  if (cellsPerPiece === 16) fillPieces(16, shape, cells, cell);
  else if (cellsPerPiece === 4) fillPieces(4, shape, cells, cell);
  else fillPieces(1, shape, cells, cell);
}
