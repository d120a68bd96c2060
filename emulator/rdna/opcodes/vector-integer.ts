import {
  byteOf,
  countOnes,
  highProduct,
  leadingSigns,
  leadingZeros,
  lowBits,
  outsideU32,
  reverseBits,
  signExtend,
  trailingZeros,
} from '../../numerics/bits.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import {
  B32,
  BF16,
  BIT,
  F32,
  I16,
  I32,
  I64,
  U16,
  U32,
  U64,
  unflushed,
  type Kind,
} from '../alu/kinds.js';
import { op, packed, saturating, type Operation, type OperationTable } from '../alu/operation.js';

type Routines = Pick<Operation, 'simd' | 'wave64Simd' | 'flagSimd' | 'simdSwapsSources'>;

const { min, max, abs, imul } = Math;

const u24 = (word: number): number => word & 0xffffff;
const i24 = (word: number): number => (word << 8) >> 8;

function permutedByte(high: number, low: number, selector: number): number {
  if (selector < 8) return byteOf(selector < 4 ? low : high, selector & 3);
  if (selector >= 12) return selector === 12 ? 0 : 0xff;
  const signs = selector < 10 ? low : high;
  return signs << (selector & 1 ? 0 : 16) < 0 ? 0xff : 0;
}

function overBytes(term: (index: number) => number): number {
  return term(0) + term(1) + term(2) + term(3);
}

function permute(high: number, low: number, selectors: number): number {
  return overBytes((i) => permutedByte(high, low, byteOf(selectors, i)) << (8 * i));
}

function funnelShift(high: number, low: number, count: number): number {
  return (count & 31) === 0 ? low : (low >>> count) | (high << -count);
}

function byteDistance(a: number, b: number): number {
  return overBytes((i) => abs(byteOf(a, i) - byteOf(b, i)));
}

/** Bytes of the reference `b` that are 0 do not count. */
function maskedByteDistance(a: number, b: number): number {
  return overBytes((i) => (byteOf(b, i) === 0 ? 0 : abs(byteOf(a, i) - byteOf(b, i))));
}

function halfDistance(a: number, b: number): number {
  return abs((a & 0xffff) - (b & 0xffff)) + abs((a >>> 16) - (b >>> 16));
}

function byteAverages(a: number, b: number, roundUp: number): number {
  return overBytes(
    (i) => ((byteOf(a, i) + byteOf(b, i) + (byteOf(roundUp, i) & 1)) >> 1) << (8 * i),
  );
}

function ordering(
  name: string,
  T: Kind<number>,
  least: WarpRoutine,
  most: WarpRoutine,
): OperationTable {
  return {
    [`v_min_${name}`]: op(T, [T, T], (a, b) => min(a, b), { simd: least }),
    [`v_max_${name}`]: op(T, [T, T], (a, b) => max(a, b), { simd: most }),
    [`v_min3_${name}`]: op(T, [T, T, T], (a, b, c) => min(a, b, c)),
    [`v_max3_${name}`]: op(T, [T, T, T], (a, b, c) => max(a, b, c)),
    [`v_med3_${name}`]: op(T, [T, T, T], (a, b, c) => max(min(a, b), min(max(a, b), c))),
  };
}

function withCarryOut(exact: (a: number, b: number) => number, routines?: Routines): Operation {
  const flag = (a: number, b: number): boolean => outsideU32(exact(a, b));
  return saturating(op(U32, [U32, U32], exact, { flag, ...routines }));
}

function withCarryInAndOut(
  exact: (a: number, b: number, carry: number) => number,
  routines?: Routines,
): Operation {
  const flag = (a: number, b: number, c: number): boolean => outsideU32(exact(a, b, c));
  return saturating(op(U32, [U32, U32, BIT], exact, { flag, ...routines }));
}

function wideMultiplyAdd(Narrow: Kind<number>, Wide: Kind<bigint>, routines?: Routines): Operation {
  const exact = (a: number, b: number, c: bigint): bigint => BigInt(a) * BigInt(b) + c;
  const flag = (a: number, b: number, c: bigint): boolean => ((exact(a, b, c) >> 64n) & 1n) === 1n;
  return saturating(op(Wide, [Narrow, Narrow, Wide], exact, { flag, ...routines }));
}

function swapped(routine: WarpRoutine): Routines {
  return { simd: routine, simdSwapsSources: true };
}

/** These accept `neg` and `abs`, but flush nothing. As for bf16, a 16-bit inline float is unclear. */
const BITS16 = BF16;
const BITS32 = unflushed(F32);

// prettier-ignore
const WORDS: OperationTable = {
  v_mov_b32:        op(B32, [B32], (a) => a, { simd: simd.copy32 }),
  v_cndmask_b32:    op(B32, [BITS32, BITS32, BIT], (a, b, c) => (c ? b : a), { simd: simd.selectByMask }),

  v_not_b32:        op(B32, [B32], (a) => ~a, { simd: simd.not32 }),
  v_and_b32:        op(B32, [B32, B32], (a, b) => a & b, { simd: simd.and32 }),
  v_or_b32:         op(B32, [B32, B32], (a, b) => a | b, { simd: simd.or32 }),
  v_xor_b32:        op(B32, [B32, B32], (a, b) => a ^ b, { simd: simd.xor32 }),
  v_xnor_b32:       op(B32, [B32, B32], (a, b) => ~(a ^ b)),
  v_or3_b32:        op(B32, [B32, B32, B32], (a, b, c) => a | b | c, { simd: simd.orThree32 }),
  v_xor3_b32:       op(B32, [B32, B32, B32], (a, b, c) => a ^ b ^ c, { simd: simd.xorThree32 }),
  v_and_or_b32:     op(B32, [B32, B32, B32], (a, b, c) => (a & b) | c, { simd: simd.andOr32 }),
  v_bfi_b32:        op(B32, [B32, B32, B32], (a, b, c) => (a & b) | (~a & c), { simd: simd.bitSelect32 }),
  v_bfe_u32:        op(B32, [B32, B32, B32], (a, b, c) => (a >>> b) & lowBits(c), { simd: simd.extractU32 }),
  v_bfe_i32:        op(I32, [I32, B32, B32], (a, b, c) => signExtend(a >> b, c & 31)),
  v_bfm_b32:        op(B32, [B32, B32], (a, b) => lowBits(a) << b),
  v_bfrev_b32:      op(B32, [B32], reverseBits),
  v_bcnt_u32_b32:   op(B32, [B32, B32], (a, b) => countOnes(a) + b),
  v_clz_i32_u32:    op(I32, [B32], leadingZeros),
  v_ctz_i32_b32:    op(I32, [B32], trailingZeros),
  v_cls_i32:        op(I32, [I32], leadingSigns),
  v_perm_b32:       op(B32, [B32, B32, B32], permute, { simd: simd.permuteByBytes }),

  v_lshlrev_b32:    op(B32, [B32, B32], (a, b) => b << a, swapped(simd.shiftLeft32)),
  v_lshrrev_b32:    op(B32, [B32, B32], (a, b) => b >>> a, swapped(simd.shiftRightU32)),
  v_ashrrev_i32:    op(I32, [B32, I32], (a, b) => b >> a, swapped(simd.shiftRightS32)),
  v_lshlrev_b64:    op(U64, [B32, U64], (a, b) => b << BigInt(a & 63), { ...swapped(simd.shiftLeft64), wave64Simd: simd.shiftLeft64Wave64 }),
  v_lshrrev_b64:    op(U64, [B32, U64], (a, b) => b >> BigInt(a & 63)),
  v_ashrrev_i64:    op(I64, [B32, I64], (a, b) => b >> BigInt(a & 63)),
  v_alignbit_b32:   op(B32, [B32, B32, U16], funnelShift, { simd: simd.alignBits32 }),
  v_alignbyte_b32:  op(B32, [B32, B32, U16], (a, b, c) => funnelShift(a, b, 8 * c)),
  v_lshl_or_b32:    op(B32, [B32, B32, B32], (a, b, c) => (a << b) | c, { simd: simd.shiftLeftOr32 }),
  v_lshl_add_u32:   op(B32, [B32, B32, B32], (a, b, c) => (a << b) + c, { simd: simd.shiftLeftAdd32 }),
  v_add_lshl_u32:   op(B32, [B32, B32, B32], (a, b, c) => (a + b) << c, { simd: simd.addShiftLeft32 }),

  v_add_nc_u32:     saturating(op(U32, [U32, U32], (a, b) => a + b, { simd: simd.add32 })),
  v_add_nc_i32:     saturating(op(I32, [I32, I32], (a, b) => a + b, { simd: simd.add32 })),
  v_sub_nc_u32:     saturating(op(U32, [U32, U32], (a, b) => a - b, { simd: simd.sub32 })),
  v_sub_nc_i32:     saturating(op(I32, [I32, I32], (a, b) => a - b, { simd: simd.sub32 })),
  v_subrev_nc_u32:  saturating(op(U32, [U32, U32], (a, b) => b - a, swapped(simd.sub32))),
  v_add3_u32:       op(B32, [B32, B32, B32], (a, b, c) => a + b + c, { simd: simd.addThree32 }),
  v_xad_u32:        op(B32, [B32, B32, B32], (a, b, c) => (a ^ b) + c, { simd: simd.xorAdd32 }),
  v_add_co_u32:       withCarryOut((a, b) => a + b, { simd: simd.add32, flagSimd: simd.maskCarry32 }),
  v_sub_co_u32:       withCarryOut((a, b) => a - b, { simd: simd.sub32, flagSimd: simd.maskLessU32 }),
  v_subrev_co_u32:    withCarryOut((a, b) => b - a),
  v_add_co_ci_u32:    withCarryInAndOut((a, b, c) => a + b + c, { simd: simd.addWithCarry32, flagSimd: simd.maskCarryAfterCarry32 }),
  v_sub_co_ci_u32:    withCarryInAndOut((a, b, c) => a - b - c),
  v_subrev_co_ci_u32: withCarryInAndOut((a, b, c) => b - a - c),

  v_mul_lo_u32:     op(B32, [B32, B32], (a, b) => imul(a, b), { simd: simd.mul32 }),
  v_mul_hi_u32:     op(U32, [U32, U32], highProduct, { simd: simd.mulHighU32 }),
  v_mul_hi_i32:     op(I32, [I32, I32], highProduct),
  v_mul_u32_u24:    saturating(op(U32, [B32, B32], (a, b) => u24(a) * u24(b), { simd: simd.mulU24 })),
  v_mul_i32_i24:    saturating(op(I32, [B32, B32], (a, b) => i24(a) * i24(b), { simd: simd.mulS24 })),
  v_mul_hi_u32_u24: op(U32, [B32, B32], (a, b) => highProduct(u24(a), u24(b))),
  v_mul_hi_i32_i24: op(I32, [B32, B32], (a, b) => highProduct(i24(a), i24(b))),
  v_mad_u32_u24:    saturating(op(U32, [B32, B32, U32], (a, b, c) => u24(a) * u24(b) + c, { simd: simd.madU24 })),
  v_mad_i32_i24:    saturating(op(I32, [B32, B32, I32], (a, b, c) => i24(a) * i24(b) + c, { simd: simd.madS24 })),
  v_mad_u32_u16:    saturating(op(U32, [U16, U16, U32], (a, b, c) => a * b + c)),
  v_mad_i32_i16:    saturating(op(I32, [I16, I16, I32], (a, b, c) => a * b + c)),
  v_mad_u64_u32:    wideMultiplyAdd(U32, U64, { simd: simd.madU64U32, wave64Simd: simd.madU64U32Wave64 }),
  v_mad_i64_i32:    wideMultiplyAdd(I32, I64),

  ...ordering('u32', U32, simd.minU32, simd.maxU32),
  ...ordering('i32', I32, simd.minS32, simd.maxS32),
  v_minmax_u32:     op(U32, [U32, U32, U32], (a, b, c) => max(min(a, b), c)),
  v_minmax_i32:     op(I32, [I32, I32, I32], (a, b, c) => max(min(a, b), c)),
  v_maxmin_u32:     op(U32, [U32, U32, U32], (a, b, c) => min(max(a, b), c)),
  v_maxmin_i32:     op(I32, [I32, I32, I32], (a, b, c) => min(max(a, b), c)),

  v_sad_u8:         saturating(op(U32, [B32, B32, U32], (a, b, c) => byteDistance(a, b) + c)),
  v_sad_hi_u8:      saturating(op(U32, [B32, B32, U32], (a, b, c) => (byteDistance(a, b) << 16) + c)),
  v_sad_u16:        saturating(op(U32, [B32, B32, U32], (a, b, c) => halfDistance(a, b) + c)),
  v_sad_u32:        saturating(op(U32, [U32, U32, U32], (a, b, c) => abs(a - b) + c)),
  v_msad_u8:        saturating(op(U32, [B32, B32, U32], (a, b, c) => maskedByteDistance(a, b) + c)),
  v_lerp_u8:        op(B32, [B32, B32, B32], byteAverages),

  v_mbcnt_lo_u32_b32: op(B32, [B32, B32, B32], (a, b, lane) => countOnes(lane < 32 ? a & lowBits(lane) : a) + b, { implicit: 'lane', simd: simd.countBelowLanes }),
  v_mbcnt_hi_u32_b32: op(B32, [B32, B32, B32], (a, b, lane) => countOnes(lane < 32 ? 0 : a & lowBits(lane)) + b, { implicit: 'lane' }),
};

// prettier-ignore
const HALVES: OperationTable = {
  v_mov_b16:     op(U16, [BITS16], (a) => a, { simd: simd.copy32 }),
  v_cndmask_b16: op(U16, [BITS16, BITS16, BIT], (a, b, c) => (c ? b : a), { simd: simd.selectByMask }),
  v_not_b16:     op(U16, [U16], (a) => ~a, { simd: simd.not32 }),
  v_and_b16:     op(U16, [U16, U16], (a, b) => a & b, { simd: simd.and32 }),
  v_or_b16:      op(U16, [U16, U16], (a, b) => a | b, { simd: simd.or32 }),
  v_xor_b16:     op(U16, [U16, U16], (a, b) => a ^ b, { simd: simd.xor32 }),
  v_lshlrev_b16: op(U16, [U16, U16], (a, b) => b << (a & 15), swapped(simd.shiftLeftU16x2)),
  v_lshrrev_b16: op(U16, [U16, U16], (a, b) => b >>> (a & 15), swapped(simd.shiftRightU16x2)),
  v_ashrrev_i16: op(I16, [U16, I16], (a, b) => b >> (a & 15)),
  v_add_nc_u16:  saturating(op(U16, [U16, U16], (a, b) => a + b, { simd: simd.add32 })),
  v_add_nc_i16:  saturating(op(I16, [I16, I16], (a, b) => a + b, { simd: simd.add32 })),
  v_sub_nc_u16:  saturating(op(U16, [U16, U16], (a, b) => a - b, { simd: simd.sub32 })),
  v_sub_nc_i16:  saturating(op(I16, [I16, I16], (a, b) => a - b, { simd: simd.sub32 })),
  v_mul_lo_u16:  op(U16, [U16, U16], (a, b) => imul(a, b), { simd: simd.mul32 }),
  v_mad_u16:     saturating(op(U16, [U16, U16, U16], (a, b, c) => a * b + c)),
  v_mad_i16:     saturating(op(I16, [I16, I16, I16], (a, b, c) => a * b + c)),
  ...ordering('u16', U16, simd.minU16x2, simd.maxU16x2),
  ...ordering('i16', I16, simd.minS16x2, simd.maxS16x2),
};

// prettier-ignore
const PAIRS: OperationTable = {
  v_pk_add_u16:     packed(HALVES.v_add_nc_u16, simd.addU16x2),
  v_pk_add_i16:     packed(HALVES.v_add_nc_i16, simd.addU16x2),
  v_pk_sub_u16:     packed(HALVES.v_sub_nc_u16, simd.sub16x2),
  v_pk_sub_i16:     packed(HALVES.v_sub_nc_i16, simd.sub16x2),
  v_pk_mul_lo_u16:  packed(HALVES.v_mul_lo_u16, simd.mul16x2),
  v_pk_mad_u16:     packed(HALVES.v_mad_u16),
  v_pk_mad_i16:     packed(HALVES.v_mad_i16),
  v_pk_min_u16:     packed(HALVES.v_min_u16, simd.minU16x2),
  v_pk_min_i16:     packed(HALVES.v_min_i16, simd.minS16x2),
  v_pk_max_u16:     packed(HALVES.v_max_u16, simd.maxU16x2),
  v_pk_max_i16:     packed(HALVES.v_max_i16, simd.maxS16x2),
  v_pk_lshlrev_b16: packed(HALVES.v_lshlrev_b16, simd.shiftLeftU16x2),
  v_pk_lshrrev_b16: packed(HALVES.v_lshrrev_b16, simd.shiftRightU16x2),
  v_pk_ashrrev_i16: packed(HALVES.v_ashrrev_i16),
};

export const VECTOR_INTEGER: OperationTable = { ...WORDS, ...HALVES, ...PAIRS };
