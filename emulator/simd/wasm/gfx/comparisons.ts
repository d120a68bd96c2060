/**
 * Comparisons that write a lane mask to the word at `d`. The word at `relation` has a bit for each
 * outcome that counts as true: less, equal, greater and unordered, from bit 0 up.
 */
import { lowHalves } from '../floats';
import { REGISTER_BYTES } from '../lanes';

enum Type {
  f32,
  f16,
  s32,
  u32,
  s16,
  u16,
}

function widened(type: Type, words: v128): v128 {
  if (type === Type.f16) return lowHalves(words);
  return type === Type.s16 || type === Type.u16 ? i32x4.shl(words, 16) : words;
}

function lanesAtMost(type: Type, x: v128, y: v128): i32 {
  if (type === Type.f32 || type === Type.f16) return i32x4.bitmask(f32x4.le(x, y));
  const isSigned = type === Type.s32 || type === Type.s16;
  return i32x4.bitmask(isSigned ? i32x4.le_s(x, y) : i32x4.le_u(x, y));
}

function everyLaneIf(relation: i32, outcome: i32): i32 {
  return -((relation >> outcome) & 1);
}

function compare(type: Type, d: usize, a: usize, b: usize, relation: i32): bool {
  let atMost = 0;
  let atLeast = 0;
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const x = widened(type, v128.load(a + at));
    const y = widened(type, v128.load(b + at));
    atMost |= lanesAtMost(type, x, y) << (at >> 2);
    atLeast |= lanesAtMost(type, y, x) << (at >> 2);
  }
  const less = atMost & ~atLeast & everyLaneIf(relation, 0);
  const equal = atMost & atLeast & everyLaneIf(relation, 1);
  const greater = ~atMost & atLeast & everyLaneIf(relation, 2);
  const unordered = ~atMost & ~atLeast & everyLaneIf(relation, 3);
  store<i32>(d, less | equal | greater | unordered);
  return true;
}

export function maskRelationF32(d: usize, a: usize, b: usize, relation: usize): bool {
  return compare(Type.f32, d, a, b, load<i32>(relation));
}

export function maskRelationF16(d: usize, a: usize, b: usize, relation: usize): bool {
  return compare(Type.f16, d, a, b, load<i32>(relation));
}

export function maskRelationS32(d: usize, a: usize, b: usize, relation: usize): bool {
  return compare(Type.s32, d, a, b, load<i32>(relation));
}

export function maskRelationU32(d: usize, a: usize, b: usize, relation: usize): bool {
  return compare(Type.u32, d, a, b, load<i32>(relation));
}

export function maskRelationS16(d: usize, a: usize, b: usize, relation: usize): bool {
  return compare(Type.s16, d, a, b, load<i32>(relation));
}

export function maskRelationU16(d: usize, a: usize, b: usize, relation: usize): bool {
  return compare(Type.u16, d, a, b, load<i32>(relation));
}
