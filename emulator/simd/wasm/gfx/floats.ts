/** f32 instructions beyond plain arithmetic. Each routine declines what is not its usual case. */
import { binade, isNan, magnitude, signBit } from '../floats';
import { commit, REGISTER_BYTES, stage } from '../lanes';

enum Operation {
  divisionScale,
  divisionFixup,
  ldexp,
  clamp,
  minOfThree,
  maxOfThree,
  nearest,
  floor,
  ceil,
  trunc,
  fromS32,
  fromU32,
  toS32,
  toU32,
}

/** The lanes outside 2^-40 to 2^40. No division of numbers within that range needs scaling. */
function isExtreme(values: v128): v128 {
  const fromLeast = i32x4.sub(magnitude(values), i32x4.splat((127 - 40) << 23));
  return i32x4.gt_u(fromLeast, i32x4.splat(80 << 23));
}

function isUnusual(operation: Operation, x: v128, y: v128, z: v128, result: v128): v128 {
  if (operation === Operation.divisionScale)
    return v128.or(isNan(x), v128.or(isExtreme(y), isExtreme(z)));
  if (operation === Operation.divisionFixup) {
    const notFinite = i32x4.eq(binade(x), i32x4.splat(0x7f800000));
    return v128.or(notFinite, v128.or(isExtreme(y), isExtreme(z)));
  }
  if (operation === Operation.ldexp) {
    const noPower = i32x4.gt_u(i32x4.add(y, i32x4.splat(126)), i32x4.splat(253));
    return v128.or(noPower, isNan(x));
  }
  const isConversion = operation >= Operation.fromS32;
  return isConversion ? i32x4.splat(0) : isNan(result);
}

function compute(operation: Operation, x: v128, y: v128, z: v128): v128 {
  if (operation === Operation.divisionScale) return x;
  if (operation === Operation.divisionFixup) return v128.or(magnitude(x), signBit(v128.xor(y, z)));
  if (operation === Operation.ldexp)
    return f32x4.mul(x, i32x4.shl(i32x4.add(y, i32x4.splat(127)), 23));
  if (operation === Operation.clamp) return f32x4.min(f32x4.max(x, f32x4.splat(0)), f32x4.splat(1));
  if (operation === Operation.minOfThree) return f32x4.min(f32x4.min(x, y), z);
  if (operation === Operation.maxOfThree) return f32x4.max(f32x4.max(x, y), z);
  if (operation === Operation.nearest) return f32x4.nearest(x);
  if (operation === Operation.floor) return f32x4.floor(x);
  if (operation === Operation.ceil) return f32x4.ceil(x);
  if (operation === Operation.trunc) return f32x4.trunc(x);
  if (operation === Operation.fromS32) return f32x4.convert_i32x4_s(x);
  if (operation === Operation.fromU32) return f32x4.convert_i32x4_u(x);
  return operation === Operation.toS32 ? i32x4.trunc_sat_f32x4_s(x) : i32x4.trunc_sat_f32x4_u(x);
}

function onFloats(operation: Operation, d: usize, a: usize, b: usize, c: usize): bool {
  let unusual = i32x4.splat(0);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const x = v128.load(a + at);
    const y = v128.load(b + at);
    const z = v128.load(c + at);
    const result = compute(operation, x, y, z);
    unusual = v128.or(unusual, isUnusual(operation, x, y, z, result));
    stage(at, result);
  }
  return commit(d, unusual);
}

/** The mask that `v_div_scale_f32` gives. */
export function maskScalesQuotient(d: usize, _a: usize, b: usize, c: usize): bool {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const extreme = v128.or(isExtreme(v128.load(b + at)), isExtreme(v128.load(c + at)));
    if (v128.any_true(extreme)) return false;
  }
  store<i32>(d, 0);
  return true;
}

export function divisionScaleF32(d: usize, a: usize, b: usize, c: usize): bool {
  return onFloats(Operation.divisionScale, d, a, b, c);
}

export function divisionFixupF32(d: usize, a: usize, b: usize, c: usize): bool {
  return onFloats(Operation.divisionFixup, d, a, b, c);
}

export function ldexpF32(d: usize, a: usize, b: usize): bool {
  return onFloats(Operation.ldexp, d, a, b, a);
}

export function clampF32(d: usize, a: usize): bool {
  return onFloats(Operation.clamp, d, a, a, a);
}

export function minOfThreeF32(d: usize, a: usize, b: usize, c: usize): bool {
  return onFloats(Operation.minOfThree, d, a, b, c);
}

export function maxOfThreeF32(d: usize, a: usize, b: usize, c: usize): bool {
  return onFloats(Operation.maxOfThree, d, a, b, c);
}

export function nearestF32(d: usize, a: usize): bool {
  return onFloats(Operation.nearest, d, a, a, a);
}

export function floorF32(d: usize, a: usize): bool {
  return onFloats(Operation.floor, d, a, a, a);
}

export function ceilF32(d: usize, a: usize): bool {
  return onFloats(Operation.ceil, d, a, a, a);
}

export function truncF32(d: usize, a: usize): bool {
  return onFloats(Operation.trunc, d, a, a, a);
}

export function s32ToF32(d: usize, a: usize): bool {
  return onFloats(Operation.fromS32, d, a, a, a);
}

export function u32ToF32(d: usize, a: usize): bool {
  return onFloats(Operation.fromU32, d, a, a, a);
}

export function f32ToS32(d: usize, a: usize): bool {
  return onFloats(Operation.toS32, d, a, a, a);
}

export function f32ToU32(d: usize, a: usize): bool {
  return onFloats(Operation.toU32, d, a, a, a);
}

/** These two only decline, if a value of `a` has the magnitude that the first word of `b` gives. */
export function lacksMagnitudeF32(_d: usize, a: usize, b: usize): bool {
  const wanted = v128.load32_splat(b);
  let found = i32x4.splat(0);
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    found = v128.or(found, i32x4.eq(magnitude(v128.load(a + at)), wanted));
  }
  return !v128.any_true(found);
}

export function lacksMagnitudeF16x2(_d: usize, a: usize, b: usize): bool {
  const wanted = v128.load16_splat(b);
  let found = i32x4.splat(0);
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    found = v128.or(found, i16x8.eq(v128.and(v128.load(a + at), i16x8.splat(0x7fff)), wanted));
  }
  return !v128.any_true(found);
}
