/** Records an access in a region's shadow cells. `offsets` has a heap offset for each of 32 lanes. */
import { EntryField, FLAGS, Quads, READ, RegionField, WRITTEN } from '../../../machine/records';
import { ACCESS, kindOf, nextCell, sharedRegion } from './histories';
import { REGISTER_BYTES } from '../lanes';
import { reportUnwritten } from './machine';
import { field, pointerIn } from '../records';

/** No access to a writable region is wider than 256 bytes, and a cell covers at least one. */
const PIECES = memory.data(4 * 32 * 256, 64);

export function quadsOf(offsets: usize, lanes: i32, bytes: i32): Quads {
  if (lanes !== -1) return Quads.scattered;
  const steps = i32x4.mul(i32x4.splat(bytes), i32x4(0, 1, 2, 3));
  let apart = i32x4.splat(0);
  let gaps = i32x4.splat(0);
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const quad = v128.load(offsets + at);
    const distances = i32x4.sub(quad, i32x4.shuffle(quad, quad, 0, 0, 0, 0));
    apart = v128.or(apart, distances);
    gaps = v128.or(gaps, v128.xor(distances, steps));
  }
  if (!v128.any_true(gaps)) return Quads.adjacent;
  return v128.any_true(apart) ? Quads.scattered : Quads.uniform;
}

function isSame(x: v128, y: v128): bool {
  return !v128.any_true(v128.xor(x, y));
}

/** Whether lanes 16-31 have the offsets of lanes 0-15, as loads for gfx11's WMMA do. */
export function halvesRepeat(offsets: usize): bool {
  if (field(offsets, 0) !== field(offsets, 16)) return false;
  let differences = i32x4.splat(0);
  /* unroll 4 */ for (let at = 0; at < REGISTER_BYTES / 2; at += 16) {
    const upper = v128.load(offsets + at, REGISTER_BYTES / 2);
    differences = v128.or(differences, v128.xor(v128.load(offsets + at), upper));
  }
  return !v128.any_true(differences);
}

/** The access that `recordLanes` is busy with. They are read only when a cell changes. */
let region: usize = 0;
let laneOffsets: usize = 0;
let activeLanes = 0;
let laneBytes = 0;
let firstLane = 0;

/** The first lane with a byte in the cell that starts at a heap offset. */
function firstLaneIn(cellStart: i32): i32 {
  const reach = laneBytes - 1 + (1 << field(region, RegionField.cellBits));
  let rest = activeLanes;
  while (u32(field(laneOffsets, ctz(rest)) + laneBytes - 1 - cellStart) >= u32(reach)) {
    rest &= rest - 1;
  }
  return ctz(rest);
}

function changed(cell: i32, at: usize): i32 {
  const index = i32(at - pointerIn(region, RegionField.cells)) >> 2;
  const heapOffset = field(region, RegionField.heapOffset);
  const cellStart = heapOffset + (index << field(region, RegionField.cellBits));
  const lane = firstLaneIn(cellStart);
  const byte = max(cellStart, field(laneOffsets, lane)) - heapOffset;
  if (region === sharedRegion && (cell & WRITTEN) === 0 && (kindOf(ACCESS) & READ) !== 0) {
    reportUnwritten(field(ACCESS, EntryField.site), firstLane + lane, byte);
  }
  return nextCell(cell, region, byte);
}

/** What becomes of the four cells at `at`. */
function changedFour(at: usize): v128 {
  const before = v128.load(at);
  let after = before;
  let pending = 15;
  do {
    const one = at + 4 * ctz(pending);
    const alike = i32x4.eq(before, v128.load32_splat(one));
    after = v128.bitselect(i32x4.splat(changed(load<i32>(one), one)), after, alike);
    pending &= ~i32x4.bitmask(alike);
  } while (pending !== 0);
  return after;
}

/**
 * Applies the access to the cell, or the four cells, at each heap offset in a list. Neighbours
 * nearly always hold the same value, so the new value is worked out once and stored for as long as
 * the old one repeats. A cell that already holds the new value was shared with an earlier lane.
 */
function changePieces(inFours: bool, list: usize, end: usize, stride: usize): void {
  const cellBits = field(region, RegionField.cellBits);
  const origin =
    pointerIn(region, RegionField.cells) - 4 * (field(region, RegionField.heapOffset) >> cellBits);
  let entry = list;
  do {
    let at = origin + 4 * (load<u32>(entry) >> cellBits);
    if (inFours) {
      const before = v128.load(at);
      const after = changedFour(at);
      do {
        v128.store(at, after);
        entry += stride;
        if (entry >= end) return;
        at = origin + 4 * (load<u32>(entry) >> cellBits);
      } while (isSame(v128.load(at), before) || isSame(v128.load(at), after));
    } else {
      const before = load<i32>(at);
      const after = changed(before, at);
      do {
        store<i32>(at, after);
        entry += stride;
        if (entry >= end) return;
        at = origin + 4 * (load<u32>(entry) >> cellBits);
      } while (load<i32>(at) === before || load<i32>(at) === after);
    }
  } while (entry < end);
}

/** Cuts the span of each of `starts` into pieces, and returns the end of their list. */
function listPieces(offsets: usize, starts: i32, spanBytes: i32, pieceBytes: i32): usize {
  let end = PIECES;
  for (let rest = starts; rest !== 0; rest &= rest - 1) {
    const offset = field(offsets, ctz(rest));
    for (let skip = 0; skip < spanBytes; skip += pieceBytes, end += 4)
      store<i32>(end, offset + skip);
  }
  return end;
}

/** Call `beginAccess` first. The cells must be small enough for `boundariesOf` these lanes. */
/* out of line */ export function recordLanes(
  accessed: usize,
  offsets: usize,
  lanes: i32,
  lowestLane: i32,
  bytes: i32,
  quads: Quads,
): void {
  region = accessed;
  laneOffsets = offsets;
  activeLanes = lanes;
  laneBytes = bytes;
  firstLane = lowestLane;
  const repeats = lanes === -1 && halvesRepeat(offsets);
  const spanBytes = quads === Quads.adjacent ? 4 * bytes : bytes;
  const cellBits = field(accessed, RegionField.cellBits);
  const inFours = (spanBytes & ((4 << cellBits) - 1)) === 0;
  const pieceBytes = (inFours ? 4 : 1) << cellBits;

  let list = offsets;
  let end = offsets + (repeats ? REGISTER_BYTES / 2 : REGISTER_BYTES);
  let stride = quads === Quads.scattered ? 4 : 16;
  if (lanes !== -1 || spanBytes > pieceBytes) {
    const starts = quads === Quads.scattered ? lanes : 0x11111111;
    list = PIECES;
    end = listPieces(offsets, repeats ? starts & 0xffff : starts, spanBytes, pieceBytes);
    stride = 4;
  }
  if (list !== end) changePieces(inFours, list, end, stride);
}

function spreadOverVectors(to: usize, cells: usize, count: i32): void {
  const mask = i8x16.splat(i8(FLAGS));
  for (let first = cells; first < cells + 4 * count; first += 64, to += 256) {
    /* unroll 16 */ for (let at = 0; at < 64; at += 4) {
      v128.store(to + 4 * at, v128.and(v128.load8_splat(first + at), mask));
    }
  }
}

/** Writes the flags of `count` cells, and of up to 15 more, once for each of their bytes. */
export function spreadFlags(to: usize, cells: usize, count: i32, cellBits: i32): void {
  if (cellBits === 4) return spreadOverVectors(to, cells, count);
  const positions = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const firstPicks = i8x16.shr_u(positions, cellBits);
  const picksPerPart = 16 >> cellBits;
  const pickStep = i8x16.splat(i8(picksPerPart));
  const mask = i32x4.splat(FLAGS);
  for (let at = cells; at < cells + 4 * count; at += 64) {
    const flags = i8x16.narrow_i16x8_s(
      i16x8.narrow_i32x4_s(v128.and(v128.load(at), mask), v128.and(v128.load(at, 16), mask)),
      i16x8.narrow_i32x4_s(v128.and(v128.load(at, 32), mask), v128.and(v128.load(at, 48), mask)),
    );
    let picks = firstPicks;
    for (let part = 0; part < 1 << cellBits; part++, to += 16) {
      v128.store(to, i8x16.swizzle(flags, picks));
      picks = i8x16.add(picks, pickStep);
    }
  }
}
