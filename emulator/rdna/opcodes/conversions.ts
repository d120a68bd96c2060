import { convert, fromInteger } from '../../numerics/arithmetic.js';
import { byteOf, clamp, joinHalves, joinWords, signExtend, withByte } from '../../numerics/bits.js';
import { e4m3, e5m2, f16, f32, type NarrowFormat } from '../../numerics/formats.js';
import { nanResult } from '../../numerics/nans.js';
import { roundToIntegral } from '../../numerics/rounding.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import {
  B32,
  F16,
  F32,
  F64,
  I16,
  I32,
  pairOf,
  saturated,
  U16,
  U32,
  U64,
  type FloatKind,
  type Kind,
  type Value,
} from '../alu/kinds.js';
import { op, type Operation, type OperationTable } from '../alu/operation.js';
import { vectorAlu } from '../alu/vector-alu.js';
import type { FloatMode } from '../float-mode.js';
import { derive, type Compiler, type CompilerTable } from '../opcode.js';

function betweenFloats<To extends Value, From extends Value>(
  to: FloatKind<To>,
  from: FloatKind<From>,
  routine?: WarpRoutine,
): Operation {
  return op(
    to,
    [from],
    (a, mode) =>
      convert(from.format, mode.resultFormat(to.format), a, mode.rounding(to.format), mode.nanRule),
    { simd: routine, mayUnderflow: to.bits < from.bits },
  );
}

function toFloat<To extends Value>(
  to: FloatKind<To>,
  from: Kind<number>,
  routine?: WarpRoutine,
): Operation {
  return op(
    to,
    [from],
    (a, mode) => fromInteger(mode.resultFormat(to.format), a, mode.rounding(to.format)),
    {
      simd: routine,
    },
  );
}

/** Out of range saturates, and NaN gives 0. */
function integerOf(kind: Kind, value: number): number {
  return Number.isNaN(value) ? 0 : saturated(kind, Math.trunc(value));
}

/** `v_cvt_floor` and `v_cvt_nearest`. Against the manuals, a NaN saturates by its sign. */
function flooring(addend: number): Operation {
  return op(I32, [F32], (a) => {
    if (f32.isNan(a)) return saturated(I32, f32.hasSign(a) ? -Infinity : Infinity);
    return integerOf(I32, Math.floor(f32.decode(a) + addend));
  });
}

function toInteger<From extends Value>(
  to: Kind<number>,
  from: FloatKind<From>,
  routine?: WarpRoutine,
): Operation {
  return op(to, [from], (a) => integerOf(to, from.format.decode(a)), { simd: routine });
}

/** [-1, 1] or [0, 1] spread over a 16-bit integer. */
function normalized(to: Kind<number>, format: NarrowFormat): (bits: number) => number {
  const most = saturated(to, Infinity);
  return (bits) =>
    integerOf(to, roundToIntegral(Math.max(format.decode(bits), -1) * most, 'nearest-even'));
}

function pair(from: Kind<number>, each: (source: number, mode: FloatMode) => number): Operation {
  return op(B32, [from, from], (a, b, mode) => joinHalves(each(a, mode), each(b, mode)));
}

/** `v_pack_b32_f16` is no plain move: it treats a NaN as arithmetic does. */
function packedHalf(bits: number, { nanRule }: FloatMode): number {
  return f16.isNan(bits) ? nanResult(f16, nanRule, bits) : bits;
}

const clampedByte = (value: number): number => clamp(value || 0, 0, 255);

function byteToFloat(index: number): Operation {
  return op(F32, [B32], (a) => f32.encode(byteOf(a, index)));
}

/**
 * What is too large becomes NaN in fp8 and infinity in bf8, unless it is finite and `FP16_OVFL` is
 * set. A NaN loses its sign.
 */
function toEightBits(format: NarrowFormat, bits: number, { saturatesF16 }: FloatMode): number {
  if (f32.isNan(bits)) return format === e4m3 ? 0xff : 0xfe;
  const value = f32.decode(bits);
  return saturatesF16 && Number.isFinite(value) ? format.encodeFinite(value) : format.encode(value);
}

function fromEightBits(format: NarrowFormat, byte: number): number {
  return format.isNan(byte) ? f32.quietNan(true, 0) : f32.encode(format.decode(byte));
}

function eightBitPairs(name: string, format: NarrowFormat, routine?: WarpRoutine): OperationTable {
  return {
    [`v_cvt_pk_${name}_f32`]: op(
      U16,
      [F32, F32],
      (a, b, mode) => toEightBits(format, a, mode) | (toEightBits(format, b, mode) << 8),
      { simd: routine },
    ),
    [`v_cvt_pk_f32_${name}`]: op(U64, [U16], (a) =>
      joinWords(fromEightBits(format, byteOf(a, 0)), fromEightBits(format, byteOf(a, 1))),
    ),
  };
}

const towardZero = (bits: number): number => convert(f32, f16, bits, 'zero', 'amd');

// prettier-ignore
export const CONVERSIONS: OperationTable = {
  v_cvt_f32_f16: betweenFloats(F32, F16, simd.f16ToF32),
  v_cvt_f16_f32: betweenFloats(F16, F32, simd.f32ToF16),
  v_cvt_f64_f32: betweenFloats(F64, F32),
  v_cvt_f32_f64: betweenFloats(F32, F64),

  v_cvt_f16_i16: toFloat(F16, I16),
  v_cvt_f16_u16: toFloat(F16, U16),
  v_cvt_f32_i32: toFloat(F32, I32, simd.s32ToF32),
  v_cvt_f32_u32: toFloat(F32, U32, simd.u32ToF32),
  v_cvt_f64_i32: toFloat(F64, I32),
  v_cvt_f64_u32: toFloat(F64, U32),
  v_cvt_f32_ubyte0: byteToFloat(0),
  v_cvt_f32_ubyte1: byteToFloat(1),
  v_cvt_f32_ubyte2: byteToFloat(2),
  v_cvt_f32_ubyte3: byteToFloat(3),
  v_cvt_off_f32_i4: op(F32, [B32], (a) => f32.encode(signExtend(a, 4) / 16)),

  v_cvt_i16_f16: toInteger(I16, F16),
  v_cvt_u16_f16: toInteger(U16, F16),
  v_cvt_i32_f32: toInteger(I32, F32, simd.f32ToS32),
  v_cvt_u32_f32: toInteger(U32, F32, simd.f32ToU32),
  v_cvt_i32_f64: toInteger(I32, F64),
  v_cvt_u32_f64: toInteger(U32, F64),
  v_cvt_floor_i32_f32:   flooring(0),
  v_cvt_nearest_i32_f32: flooring(0.5),
  v_cvt_norm_i16_f16:    op(I16, [F16], normalized(I16, f16)),
  v_cvt_norm_u16_f16:    op(U16, [F16], normalized(U16, f16)),
  v_cvt_i32_i16: op(I32, [I16], (a) => a),
  v_cvt_u32_u16: op(U32, [U16], (a) => a),

  v_pack_b32_f16:        { ...pair(F16, packedHalf), simd: simd.packF16 },
  v_cvt_pk_rtz_f16_f32:  op(pairOf(F16), [F32, F32], (a, b) => joinHalves(towardZero(a), towardZero(b))),
  v_cvt_pk_i16_f32:      pair(F32, (a) => integerOf(I16, f32.decode(a))),
  v_cvt_pk_u16_f32:      pair(F32, (a) => integerOf(U16, f32.decode(a))),
  v_cvt_pk_i16_i32:      pair(I32, (a) => saturated(I16, a)),
  v_cvt_pk_u16_u32:      pair(U32, (a) => saturated(U16, a)),
  v_cvt_pk_norm_i16_f32: pair(F32, normalized(I16, f32)),
  v_cvt_pk_norm_u16_f32: pair(F32, normalized(U16, f32)),
  v_cvt_pk_norm_i16_f16: pair(F16, normalized(I16, f16)),
  v_cvt_pk_norm_u16_f16: pair(F16, normalized(U16, f16)),
  v_cvt_pk_u8_f32:       op(B32, [F32, B32, B32], (a, b, c, mode) => withByte(c, b & 3, clampedByte(roundToIntegral(f32.decode(a), mode.rounding(f32))))),
  v_sat_pk_u8_i16:       op(U16, [B32], (a) => clampedByte(signExtend(a, 16)) | (clampedByte(a >> 16) << 8)),

  ...eightBitPairs('fp8', e4m3, simd.f32PairToE4m3x2Unsaturated),
  ...eightBitPairs('bf8', e5m2),
};

/** `byte_sel` picks one of four operations. It lies in the bits that are otherwise `op_sel`. */
function byByteSelect(operationFor: (byte: number) => Operation): Compiler {
  const compilers = [0, 1, 2, 3].map((byte) =>
    vectorAlu({ ...operationFor(byte), ownsOpSel: true }),
  );
  return (instruction) => compilers[instruction.takeNumber('byte_sel')](instruction);
}

const EIGHT_BIT_FORMATS = { fp8: e4m3, bf8: e5m2 };

export const BYTE_CONVERSIONS: CompilerTable = derive(
  EIGHT_BIT_FORMATS,
  (format) => byByteSelect((byte) => op(F32, [B32], (a) => fromEightBits(format, byteOf(a, byte)))),
  'v_cvt_f32_*',
);
