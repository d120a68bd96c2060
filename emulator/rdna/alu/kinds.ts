import { bf16, f16, f32, f64, type FloatFormat } from '../../numerics/formats.js';

/** A lane's value: a bigint for 64 bits, else a number. Floats travel as their bits. */
export type Value = number | bigint;

/** How an instruction reads a source or writes a result. */
export interface Kind<V extends Value = Value> {
  /** 1 is the lane's bit of a mask, or SCC. */
  readonly bits: 1 | 16 | 32 | 64;
  readonly signed: boolean;
  /** Gives inline constants their bits, and allows `neg` and `abs`. */
  readonly format?: FloatFormat<V>;
  /** Whether the denormal mode, `clamp` and `omod` apply. */
  readonly arithmetic?: boolean;
  /** Two 16-bit values, to each of which `format` refers. */
  readonly packed?: boolean;
}

export interface FloatKind<V extends Value> extends Kind<V> {
  readonly format: FloatFormat<V>;
}

export const BIT: Kind<number> = { bits: 1, signed: false };
export const U16: Kind<number> = { bits: 16, signed: false };
export const I16: Kind<number> = { bits: 16, signed: true };
export const U32: Kind<number> = { bits: 32, signed: false };
export const I32: Kind<number> = { bits: 32, signed: true };
/** For when the sign does not matter. */
export const B32: Kind<number> = I32;
export const U64: Kind<bigint> = { bits: 64, signed: false };
export const I64: Kind<bigint> = { bits: 64, signed: true };

export const F16: FloatKind<number> = { bits: 16, signed: false, format: f16, arithmetic: true };
export const F32: FloatKind<number> = { bits: 32, signed: true, format: f32, arithmetic: true };
export const F64: FloatKind<bigint> = { bits: 64, signed: false, format: f64, arithmetic: true };
export const BF16: FloatKind<number> = { bits: 16, signed: false, format: bf16 };

/** A float that the denormal mode leaves alone. */
export function unflushed<V extends Value>(kind: FloatKind<V>): FloatKind<V> {
  return { ...kind, arithmetic: false };
}

export function pairOf(kind: Kind<number>): Kind<number> {
  return { ...kind, bits: 32, signed: true, packed: true };
}

/** The nearest value that an integer kind of at most 32 bits holds. */
export function saturated({ bits, signed }: Kind, value: number): number {
  const least = signed ? -(2 ** (bits - 1)) : 0;
  return Math.min(Math.max(value, least), least + 2 ** bits - 1);
}
