import { convert } from '../../numerics/arithmetic.js';
import {
  countOnes,
  highProduct,
  highWord,
  joinHalves,
  joinWords,
  leadingSigns,
  leadingZeros,
  lowBits,
  lowWord,
  outsideU32,
  reverseBits,
  signExtend,
  trailingZeros,
} from '../../numerics/bits.js';
import { f16, f32 } from '../../numerics/formats.js';
import { B32, BIT, F16, F32, I16, I32, I64, U16, U32, U64, type Kind } from '../alu/kinds.js';
import { accumulating, op, test, type Operation, type OperationTable } from '../alu/operation.js';
import type { FloatMode } from '../float-mode.js';
import { derive } from '../opcode.js';
import { floatComparisons, integerComparisons } from './comparisons.js';
import { CONVERSIONS } from './conversions.js';
import { VECTOR_FLOAT } from './vector-float.js';

const NONZERO = { flag: 'nonzero' } as const;

const outsideI32 = (value: number): boolean => (value | 0) !== value;

/** SCC is the carry, the borrow or the signed overflow. */
function checked(T: Kind<number>, exact: (a: number, b: number) => number): Operation {
  const outside = T.signed ? outsideI32 : outsideU32;
  return op(T, [T, T], exact, { flag: (a, b) => outside(exact(a, b)) });
}

function withCarryIn(exact: (a: number, b: number, carry: number) => number): Operation {
  return op(U32, [U32, U32, BIT], exact, { flag: (a, b, c) => outsideU32(exact(a, b, c)) });
}

/** The second source holds the offset in its low bits and the width from bit 16. */
function extract(value: bigint, control: number, T: Kind): bigint {
  const shifted = value >> BigInt(control & (T.bits - 1));
  const width = (control >> 16) & 127;
  return T.signed ? BigInt.asIntN(width, shifted) : BigInt.asUintN(width, shifted);
}

function leadingZeros64(value: bigint): number {
  if (highWord(value) !== 0) return leadingZeros(highWord(value));
  return value === 0n ? -1 : 32 + leadingZeros(lowWord(value));
}

function trailingZeros64(value: bigint): number {
  if (lowWord(value) !== 0) return trailingZeros(lowWord(value));
  return value === 0n ? -1 : 32 + trailingZeros(highWord(value));
}

const countOnes64 = (value: bigint): number =>
  countOnes(lowWord(value)) + countOnes(highWord(value));
const bit64 = (index: number): bigint => 1n << BigInt(index & 63);

/** Bit n of the result says whether bits 4n to 4n + 3 hold a one. */
function quadMask(word: number): number {
  let mask = 0;
  for (let quad = 0; quad < 8; quad++) mask |= Number(((word >>> (4 * quad)) & 15) !== 0) << quad;
  return mask;
}

/** Repeats each of the low bits `times` times, filling a word. */
function repeatBits(bits: number, times: number): number {
  let word = 0;
  for (let bit = 0; bit < 32; bit++) word |= ((bits >>> Math.floor(bit / times)) & 1) << bit;
  return word;
}

const wholeQuads = (word: number): number => repeatBits(quadMask(word), 4);

// prettier-ignore
const INTEGERS: OperationTable = {
  s_mov_b32:     op(B32, [B32], (a) => a),
  s_mov_b64:     op(U64, [U64], (a) => a),
  s_movk_i32:    op(I32, [I16], (a) => a),
  s_cmov_b32:    accumulating(op(B32, [B32, B32, BIT], (a, old, scc) => (scc ? a : old))),
  s_cmov_b64:    accumulating(op(U64, [U64, U64, BIT], (a, old, scc) => (scc ? a : old))),
  s_cmovk_i32:   accumulating(op(I32, [I16, I32, BIT], (a, old, scc) => (scc ? a : old))),
  s_cselect_b32: op(B32, [B32, B32, BIT], (a, b, scc) => (scc ? a : b)),
  s_cselect_b64: op(U64, [U64, U64, BIT], (a, b, scc) => (scc ? a : b)),
  s_sext_i32_i8:  op(I32, [B32], (a) => signExtend(a, 8)),
  s_sext_i32_i16: op(I32, [B32], (a) => signExtend(a, 16)),

  s_add_u32:     checked(U32, (a, b) => a + b),
  s_sub_u32:     checked(U32, (a, b) => a - b),
  s_add_i32:     checked(I32, (a, b) => a + b),
  s_sub_i32:     checked(I32, (a, b) => a - b),
  s_addc_u32:    withCarryIn((a, b, scc) => a + b + scc),
  s_subb_u32:    withCarryIn((a, b, scc) => a - b - scc),
  s_addk_i32:    accumulating(op(I32, [I16, I32], (a, b) => a + b, { flag: (a, b) => outsideI32(a + b) })),
  s_add_nc_u64:  op(U64, [U64, U64], (a, b) => a + b),
  s_sub_nc_u64:  op(U64, [U64, U64], (a, b) => a - b),
  s_lshl1_add_u32: checked(U32, (a, b) => 2 * a + b),
  s_lshl2_add_u32: checked(U32, (a, b) => 4 * a + b),
  s_lshl3_add_u32: checked(U32, (a, b) => 8 * a + b),
  s_lshl4_add_u32: checked(U32, (a, b) => 16 * a + b),
  s_abs_i32:     op(I32, [I32], (a) => Math.abs(a), NONZERO),
  s_absdiff_i32: op(I32, [I32, I32], (a, b) => Math.abs((a - b) | 0), NONZERO),
  s_min_i32:     op(I32, [I32, I32], (a, b) => Math.min(a, b), { flag: (a, b) => a < b }),
  s_min_u32:     op(U32, [U32, U32], (a, b) => Math.min(a, b), { flag: (a, b) => a < b }),
  s_max_i32:     op(I32, [I32, I32], (a, b) => Math.max(a, b), { flag: (a, b) => a >= b }),
  s_max_u32:     op(U32, [U32, U32], (a, b) => Math.max(a, b), { flag: (a, b) => a >= b }),
  s_mul_i32:     op(I32, [I32, I32], (a, b) => Math.imul(a, b)),
  s_mulk_i32:    accumulating(op(I32, [I16, I32], (a, b) => Math.imul(a, b))),
  s_mul_hi_i32:  op(I32, [I32, I32], highProduct),
  s_mul_hi_u32:  op(U32, [U32, U32], highProduct),
  s_mul_u64:     op(U64, [U64, U64], (a, b) => a * b),

  s_not_b32:     op(B32, [B32], (a) => ~a, NONZERO),
  s_not_b64:     op(U64, [U64], (a) => ~a, NONZERO),
  s_lshl_b32:    op(B32, [B32, B32], (a, b) => a << b, NONZERO),
  s_lshr_b32:    op(B32, [B32, B32], (a, b) => a >>> b, NONZERO),
  s_ashr_i32:    op(I32, [I32, B32], (a, b) => a >> b, NONZERO),
  s_lshl_b64:    op(U64, [U64, B32], (a, b) => a << BigInt(b & 63), NONZERO),
  s_lshr_b64:    op(U64, [U64, B32], (a, b) => a >> BigInt(b & 63), NONZERO),
  s_ashr_i64:    op(I64, [I64, B32], (a, b) => a >> BigInt(b & 63), NONZERO),
  s_bfe_u32:     op(U32, [U32, B32], (a, b) => lowWord(extract(BigInt(a), b, U32)), NONZERO),
  s_bfe_i32:     op(I32, [I32, B32], (a, b) => lowWord(extract(BigInt(a), b, I32)), NONZERO),
  s_bfe_u64:     op(U64, [U64, B32], (a, b) => extract(a, b, U64), NONZERO),
  s_bfe_i64:     op(I64, [I64, B32], (a, b) => extract(a, b, I64), NONZERO),
  s_bfm_b32:     op(B32, [B32, B32], (a, b) => lowBits(a) << b),
  s_bfm_b64:     op(U64, [B32, B32], (a, b) => (bit64(a) - 1n) * bit64(b)),
  s_bitset0_b32: accumulating(op(B32, [B32, B32], (a, old) => old & ~(1 << a))),
  s_bitset1_b32: accumulating(op(B32, [B32, B32], (a, old) => old | (1 << a))),
  s_bitset0_b64: accumulating(op(U64, [B32, U64], (a, old) => old & ~bit64(a))),
  s_bitset1_b64: accumulating(op(U64, [B32, U64], (a, old) => old | bit64(a))),
  s_bitcmp0_b32: test([B32, B32], (a, b) => (a & (1 << b)) === 0),
  s_bitcmp1_b32: test([B32, B32], (a, b) => (a & (1 << b)) !== 0),
  s_bitcmp0_b64: test([U64, B32], (a, b) => (a & bit64(b)) === 0n),
  s_bitcmp1_b64: test([U64, B32], (a, b) => (a & bit64(b)) !== 0n),
  s_brev_b32:    op(B32, [B32], reverseBits),
  s_brev_b64:    op(U64, [U64], (a) => joinWords(reverseBits(highWord(a)), reverseBits(lowWord(a)))),

  s_bcnt0_i32_b32: op(I32, [B32], (a) => 32 - countOnes(a), NONZERO),
  s_bcnt0_i32_b64: op(I32, [U64], (a) => 64 - countOnes64(a), NONZERO),
  s_bcnt1_i32_b32: op(I32, [B32], countOnes, NONZERO),
  s_bcnt1_i32_b64: op(I32, [U64], countOnes64, NONZERO),
  s_clz_i32_u32:   op(I32, [B32], leadingZeros),
  s_clz_i32_u64:   op(I32, [U64], leadingZeros64),
  s_ctz_i32_b32:   op(I32, [B32], trailingZeros),
  s_ctz_i32_b64:   op(I32, [U64], trailingZeros64),
  s_cls_i32:       op(I32, [I32], leadingSigns),
  s_cls_i32_i64:   op(I32, [I64], (a) => leadingZeros64(a < 0n ? ~a : a)),
  s_quadmask_b32:  op(B32, [B32], quadMask, NONZERO),
  s_quadmask_b64:  op(U64, [U64], (a) => BigInt(quadMask(lowWord(a)) | (quadMask(highWord(a)) << 8)), NONZERO),
  s_wqm_b32:       op(B32, [B32], wholeQuads, NONZERO),
  s_wqm_b64:       op(U64, [U64], (a) => joinWords(wholeQuads(lowWord(a)), wholeQuads(highWord(a))), NONZERO),
  s_bitreplicate_b64_b32: op(U64, [B32], (a) => joinWords(repeatBits(a, 2), repeatBits(a >>> 16, 2))),

  s_pack_ll_b32_b16: op(B32, [B32, B32], (a, b) => joinHalves(a, b)),
  s_pack_lh_b32_b16: op(B32, [B32, B32], (a, b) => joinHalves(a, b >>> 16)),
  s_pack_hl_b32_b16: op(B32, [B32, B32], (a, b) => joinHalves(a >>> 16, b)),
  s_pack_hh_b32_b16: op(B32, [B32, B32], (a, b) => joinHalves(a >>> 16, b >>> 16)),
};

/** Scalar instructions spell "not equal" as `lg`. */
function comparisons(prefix: string, table: OperationTable, Second?: Kind): OperationTable {
  return derive(
    table,
    (operation) => ({
      ...operation,
      sources: [operation.sources[0], Second ?? operation.sources[1]],
    }),
    (name) => prefix + name.replace('ne_', 'lg_'),
  );
}

const { eq_u64, ne_u64 } = integerComparisons('u64', U64);

const COMPARISONS: OperationTable = {
  ...comparisons('s_cmp_', integerComparisons('i32', I32)),
  ...comparisons('s_cmp_', integerComparisons('u32', U32)),
  ...comparisons('s_cmp_', { eq_u64, ne_u64 }),
  ...comparisons('s_cmp_', floatComparisons(F16)),
  ...comparisons('s_cmp_', floatComparisons(F32)),
  ...comparisons('s_cmpk_', integerComparisons('i32', I32), I16),
  ...comparisons('s_cmpk_', integerComparisons('u32', U32), U16),
};

/** Each name's vector operation, under a scalar prefix. */
function likeVector(prefix: string, names: readonly string[]): OperationTable {
  const table = { ...VECTOR_FLOAT, ...CONVERSIONS };
  return Object.fromEntries(names.map((name) => [prefix + name, table[`v_${name}`]]));
}

function inBothWidths(names: readonly string[]): string[] {
  return names.flatMap((name) => [`${name}_f16`, `${name}_f32`]);
}

function widenedHighHalf(word: number, mode: FloatMode): number {
  const half = mode.flushesInputs(f16) ? f16.flush(word >>> 16) : word >>> 16;
  return convert(f16, f32, half, 'nearest-even', mode.nanRule);
}

/** gfx1150 and gfx12 have floats in scalar registers. */
const FLOATS: OperationTable = {
  ...likeVector(
    's_',
    inBothWidths(['add', 'sub', 'mul', 'fmac', 'min', 'max', 'minimum', 'maximum']),
  ),
  ...likeVector('s_', inBothWidths(['ceil', 'floor', 'trunc', 'rndne'])),
  ...likeVector('s_', [
    'fmaak_f32',
    'fmamk_f32',
    'cvt_f16_f32',
    'cvt_f32_f16',
    'cvt_pk_rtz_f16_f32',
  ]),
  ...likeVector('s_', ['cvt_f32_i32', 'cvt_f32_u32', 'cvt_i32_f32', 'cvt_u32_f32']),
  s_cvt_hi_f32_f16: op(F32, [B32], widenedHighHalf),
};

export const SCALAR: OperationTable = { ...INTEGERS, ...COMPARISONS, ...FLOATS };

/** These run on the vector unit, but on scalar registers. */
export const SCALAR_TRANSCENDENTALS = likeVector(
  'v_s_',
  inBothWidths(['exp', 'log', 'rcp', 'rsq', 'sqrt']),
);
