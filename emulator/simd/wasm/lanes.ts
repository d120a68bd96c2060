/** What the whole-warp routines share. A register is 32 words: eight vectors. */
export const REGISTER_BYTES = 128;

/** Results wait here until all lanes are known to be good, since `d` may be a source. */
const STAGED = memory.data(REGISTER_BYTES, 64);

export function stage(at: i32, words: v128): void {
  v128.store(at, words, STAGED);
}

/** Writes the staged results unless `nans` has a lane set. */
export function commit(d: usize, nans: v128): bool {
  if (v128.any_true(nans)) return false;
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    v128.store(d + at, v128.load(at, STAGED));
  }
  return true;
}

/** Bit n of lane n, as lane masks. */
function lowBits(words: v128): v128 {
  const bits = i32x4(1, 2, 4, 8);
  return i32x4.eq(v128.and(words, bits), bits);
}

/** The low four bits of `mask` as lane masks. */
export function laneMasks(mask: i32): v128 {
  return lowBits(i32x4.splat(mask));
}

export function selectLanes(d: usize, ifSet: usize, ifClear: usize, mask: i32): void {
  let words = i32x4.splat(mask);
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const set = v128.load(ifSet + at);
    v128.store(d + at, i32x4.relaxed_laneselect(set, v128.load(ifClear + at), lowBits(words)));
    words = i32x4.shr_u(words, 4);
  }
}

export function mergeLanes(d: usize, source: usize, mask: i32): void {
  selectLanes(d, source, d, mask);
}

export function broadcast(d: usize, word: i32): void {
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16)
    v128.store(d + at, i32x4.splat(word));
}

/** Copies a register to `to`, with the first of `lanes` standing in for those that take no part. */
export function filledUp(to: usize, register: usize, lanes: i32): usize {
  broadcast(to, load<i32>(register + 4 * ctz(lanes)));
  mergeLanes(to, register, lanes);
  return to;
}

/** Stores the columns of four rows of four words. */
export function transpose(
  to0: usize,
  to1: usize,
  to2: usize,
  to3: usize,
  row0: v128,
  row1: v128,
  row2: v128,
  row3: v128,
): void {
  const topLeft = v128.shuffle<i32>(row0, row1, 0, 4, 1, 5);
  const topRight = v128.shuffle<i32>(row0, row1, 2, 6, 3, 7);
  const bottomLeft = v128.shuffle<i32>(row2, row3, 0, 4, 1, 5);
  const bottomRight = v128.shuffle<i32>(row2, row3, 2, 6, 3, 7);
  v128.store(to0, v128.shuffle<i64>(topLeft, bottomLeft, 0, 2));
  v128.store(to1, v128.shuffle<i64>(topLeft, bottomLeft, 1, 3));
  v128.store(to2, v128.shuffle<i64>(topRight, bottomRight, 0, 2));
  v128.store(to3, v128.shuffle<i64>(topRight, bottomRight, 1, 3));
}

export function isUniform(register: usize): bool {
  const first = v128.load32_splat(register);
  let differences = i32x4.splat(0);
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    differences = v128.or(differences, v128.xor(v128.load(register + at), first));
  }
  return !v128.any_true(differences);
}
