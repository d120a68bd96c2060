/** What the whole-warp kernels share. A register is 32 words: eight vectors. */
export const REGISTER_BYTES = 128;

/** Results wait here until all lanes are known to be good, since `d` may be a source. */
const STAGED = memory.data(REGISTER_BYTES, 64);

export function stage(at: i32, words: v128): void {
  v128.store(at, words, STAGED);
}

/** Writes the staged results unless `nans` has a lane set. */
export function commit(d: usize, nans: v128): bool {
  if (v128.any_true(nans)) return false;
  for (let at = 0; at < REGISTER_BYTES; at += 32) {
    v128.store(d + at, v128.load(at, STAGED));
    v128.store(d + at, v128.load(at, STAGED + 16), 16);
  }
  return true;
}

/** The low four bits of `mask` as lane masks. */
export function laneMasks(mask: i32): v128 {
  const bits = i32x4(1, 2, 4, 8);
  return i32x4.eq(v128.and(i32x4.splat(mask), bits), bits);
}

export function selectLanes(d: usize, ifSet: usize, ifClear: usize, mask: i32): void {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const chosen = laneMasks(mask >> (at >> 2));
    v128.store(d + at, v128.bitselect(v128.load(ifSet + at), v128.load(ifClear + at), chosen));
  }
}

export function mergeLanes(d: usize, source: usize, mask: i32): void {
  selectLanes(d, source, d, mask);
}

export function broadcast(d: usize, word: i32): void {
  for (let at = 0; at < REGISTER_BYTES; at += 16) v128.store(d + at, i32x4.splat(word));
}
