/**
 * How small an access needs its shadow cells to be. A history is a wave's and not a lane's, so
 * several lanes can share a cell, as long as together they cover all of it.
 */
import { filledUp, REGISTER_BYTES } from '../lanes';
import { field } from '../records';

const FILLED = memory.data(REGISTER_BYTES, 64);

export function joinedBits(words: v128): i32 {
  const pairs = v128.or(words, i32x4.shuffle(words, words, 2, 3, 2, 3));
  return i32x4.extract_lane(pairs, 0) | i32x4.extract_lane(pairs, 1);
}

function hasOffset(offsets: usize, offset: i32, likelyLane: i32): bool {
  if (field(offsets, likelyLane & 31) === offset) return true;
  let found = i32x4.splat(0);
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    found = v128.or(found, i32x4.eq(v128.load(offsets + at), i32x4.splat(offset)));
  }
  return v128.any_true(found);
}

/** Leaves out the places where one lane's bytes end and another's start. */
/* out of line */ function outerBoundaries(offsets: usize, bytes: i32): i32 {
  let bits = 0;
  for (let lane = 0; lane < 32; lane++) {
    const start = field(offsets, lane);
    if (!hasOffset(offsets, start - bytes, lane - 1)) bits |= start;
    if (!hasOffset(offsets, start + bytes, lane + 1)) bits |= start + bytes;
  }
  return bits;
}

/**
 * Has a bit below `cellBits` only if cells of that size may be covered in part. Its lowest set bit
 * is then a size at which none is. Some of `lanes` must be set.
 */
export function boundariesOf(offsets: usize, lanes: i32, bytes: i32, cellBits: i32): i32 {
  const all = lanes === -1 ? offsets : filledUp(FILLED, offsets, lanes);
  let bits = i32x4.splat(bytes);
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    bits = v128.or(bits, v128.load(all + at));
  }
  const ofLanes = joinedBits(bits);
  return (ofLanes & ((1 << cellBits) - 1)) === 0 ? ofLanes : outerBoundaries(all, bytes);
}
