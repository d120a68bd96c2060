/** What matrix/disturbed-sum.ts makes of a hash and a true sum, four outputs at a time. */
import {
  IN_PLACE_OF_INFINITY,
  IN_PLACE_OF_NAN,
  LEAST_MOVE,
  MOST_LEAD,
  MOVES,
  ROLL_BITS,
} from '../../../numerics/matrix/disturbance-constants';
import { nextDraw } from './disturbance-hash';
import { isNan, magnitude, powerOfTwo, signBit, truncated } from '../floats';

export const NAN = 0xffc00000;

function biasedExponents(values: v128): v128 {
  return i32x4.shr_u(magnitude(values), 23);
}

function baseExponents(starts: v128, sums: v128): v128 {
  const ofSums = biasedExponents(sums);
  const ofProducts = biasedExponents(f32x4.sub(sums, starts));
  const leads = i32x4.gt_s(ofSums, i32x4.add(ofProducts, i32x4.splat(MOST_LEAD)));
  const added = i32x4.gt_s(ofProducts, i32x4.splat(0));
  return v128.bitselect(ofProducts, ofSums, v128.and(leads, added));
}

function shortened(mantissas: v128, draws: v128): v128 {
  const drawn = v128.and(draws, i32x4.splat(0x7f));
  const cutBits = v128.and(i32x4.min_s(drawn, i32x4.splat(23)), i32x4.lt_s(drawn, i32x4.splat(32)));
  // There is no shift by a count for each lane, so the mask is a negated power of two.
  const power = i32x4.add(i32x4.shl(cutBits, 23), powerOfTwo(0));
  return v128.and(mantissas, i32x4.neg(truncated(power)));
}

/** By the top two bits of each draw: -0, NaN, infinity or its negative. */
function specials(draws: v128): v128 {
  const lower = i32x4.shl(draws, 1);
  const infinities = v128.or(signBit(lower), powerOfTwo(128));
  const others = v128.or(v128.and(i32x4.splat(NAN), i32x4.shr_s(lower, 31)), f32x4.splat(-0));
  return v128.bitselect(infinities, others, i32x4.shr_s(draws, 31));
}

/** For sums in range, whose exponents cannot move out of an f32's. */
export function scrambled(
  specialBelow: i32,
  rescaledBelow: i32,
  hashes: v128,
  starts: v128,
  sums: v128,
): v128 {
  const first = nextDraw(hashes);
  const second = nextDraw(first);
  const third = nextDraw(second);
  const rolls = i32x4.shr_u(first, 32 - ROLL_BITS);
  const isRescaled = i32x4.lt_s(rolls, i32x4.splat(rescaledBelow));

  const steps = i32x4.shr_u(i32x4.mul(i32x4.shr_u(third, 16), i32x4.splat(MOVES)), 16);
  const moves = v128.and(i32x4.add(steps, i32x4.splat(LEAST_MOVE)), isRescaled);
  const exponents = i32x4.shl(i32x4.add(baseExponents(starts, sums), moves), 23);
  const signs = signBit(v128.bitselect(second, sums, isRescaled));
  const mantissas = v128.and(v128.xor(sums, second), i32x4.splat((1 << 23) - 1));
  const ordinary = v128.or(v128.or(signs, exponents), shortened(mantissas, third));
  return v128.bitselect(specials(second), ordinary, i32x4.lt_s(rolls, i32x4.splat(specialBelow)));
}

export function inPlaceOf(specialSums: v128): v128 {
  const ofInfinities = v128.or(signBit(specialSums), i32x4.splat(IN_PLACE_OF_INFINITY));
  return v128.bitselect(i32x4.splat(IN_PLACE_OF_NAN), ofInfinities, isNan(specialSums));
}
