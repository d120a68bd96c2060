/**
 * Scalar gfx instructions, each under its mnemonic. Every operand is the heap offset of a word or
 * a pair of words, and the last is that of SCC.
 */
import { pair, setFlag, setPair, setWord, signed, testedPair, testedWord, word } from './words';

/** SCC is the carry or the borrow. */
function unsignedSum(d: usize, exact: u64, scc: usize): bool {
  return setWord(d, u32(exact)) && setFlag(scc, exact >> 32 !== 0);
}

/** SCC is the overflow. */
function signedSum(d: usize, exact: i64, scc: usize): bool {
  return setWord(d, u32(exact)) && setFlag(scc, i64(i32(exact)) !== exact);
}

/** SCC says whether the first was chosen. */
function chosen(d: usize, a: usize, b: usize, first: bool, scc: usize): bool {
  return setWord(d, first ? word(a) : word(b)) && setFlag(scc, first);
}

export function s_mov_b32(d: usize, a: usize): bool {
  return setWord(d, word(a));
}

export function s_mov_b64(d: usize, a: usize): bool {
  return setPair(d, pair(a));
}

export function s_cselect_b32(d: usize, a: usize, b: usize, scc: usize): bool {
  return setWord(d, word(scc) !== 0 ? word(a) : word(b));
}

export function s_cselect_b64(d: usize, a: usize, b: usize, scc: usize): bool {
  return setPair(d, word(scc) !== 0 ? pair(a) : pair(b));
}

export function s_brev_b32(d: usize, a: usize): bool {
  let bits = bswap<u32>(word(a));
  bits = ((bits >> 4) & 0x0f0f0f0f) | ((bits & 0x0f0f0f0f) << 4);
  bits = ((bits >> 2) & 0x33333333) | ((bits & 0x33333333) << 2);
  return setWord(d, ((bits >> 1) & 0x55555555) | ((bits & 0x55555555) << 1));
}

export function s_mul_i32(d: usize, a: usize, b: usize): bool {
  return setWord(d, word(a) * word(b));
}

export function s_mul_hi_u32(d: usize, a: usize, b: usize): bool {
  return setWord(d, u32((u64(word(a)) * u64(word(b))) >> 32));
}

export function s_mul_hi_i32(d: usize, a: usize, b: usize): bool {
  return setWord(d, u32((i64(signed(a)) * i64(signed(b))) >> 32));
}

export function s_mul_u64(d: usize, a: usize, b: usize): bool {
  return setPair(d, pair(a) * pair(b));
}

export function s_add_nc_u64(d: usize, a: usize, b: usize): bool {
  return setPair(d, pair(a) + pair(b));
}

export function s_add_u32(d: usize, a: usize, b: usize, scc: usize): bool {
  return unsignedSum(d, u64(word(a)) + word(b), scc);
}

export function s_addc_u32(d: usize, a: usize, b: usize, scc: usize): bool {
  return unsignedSum(d, u64(word(a)) + word(b) + word(scc), scc);
}

export function s_sub_u32(d: usize, a: usize, b: usize, scc: usize): bool {
  return unsignedSum(d, u64(word(a)) - word(b), scc);
}

export function s_add_i32(d: usize, a: usize, b: usize, scc: usize): bool {
  return signedSum(d, i64(signed(a)) + signed(b), scc);
}

export function s_sub_i32(d: usize, a: usize, b: usize, scc: usize): bool {
  return signedSum(d, i64(signed(a)) - signed(b), scc);
}

export function s_min_i32(d: usize, a: usize, b: usize, scc: usize): bool {
  return chosen(d, a, b, signed(a) < signed(b), scc);
}

export function s_min_u32(d: usize, a: usize, b: usize, scc: usize): bool {
  return chosen(d, a, b, word(a) < word(b), scc);
}

export function s_max_i32(d: usize, a: usize, b: usize, scc: usize): bool {
  return chosen(d, a, b, signed(a) >= signed(b), scc);
}

export function s_lshl_b32(d: usize, a: usize, b: usize, scc: usize): bool {
  return testedWord(d, word(a) << word(b), scc);
}

export function s_lshr_b32(d: usize, a: usize, b: usize, scc: usize): bool {
  return testedWord(d, word(a) >> word(b), scc);
}

export function s_ashr_i32(d: usize, a: usize, b: usize, scc: usize): bool {
  return testedWord(d, signed(a) >> signed(b), scc);
}

export function s_lshl_b64(d: usize, a: usize, b: usize, scc: usize): bool {
  return testedPair(d, pair(a) << word(b), scc);
}
