/**
 * A value is bits, as a PTX register is. Its type only says how the HIP source declares it, and the
 * source casts wherever an operation takes another type of the same width.
 */
import { remembered } from '../../../support/lazy.js';

export interface ValueType {
  /** As C++ spells it. */
  readonly name: string;
  readonly bits: number;
  /** Of a vector. */
  readonly element?: ValueType;
}

export const VOID: ValueType = { name: 'void', bits: 0 };
export const BOOL: ValueType = { name: 'bool', bits: 1 };
export const U8: ValueType = { name: 'uint8_t', bits: 8 };
export const U16: ValueType = { name: 'uint16_t', bits: 16 };
export const U32: ValueType = { name: 'uint32_t', bits: 32 };
export const U64: ValueType = { name: 'uint64_t', bits: 64 };
export const F16: ValueType = { name: 'f16', bits: 16 };
export const F16X2: ValueType = { name: 'f16x2', bits: 32 };
export const BF16: ValueType = { name: 'bf16', bits: 16 };
export const F32: ValueType = { name: 'float', bits: 32 };
export const F64: ValueType = { name: 'double', bits: 64 };

const UNSIGNED = new Map([BOOL, U8, U16, U32, U64].map((type) => [type.bits, type]));

export const FLOAT_TYPES: Readonly<Partial<Record<string, ValueType>>> = {
  f16: F16,
  f16x2: F16X2,
  bf16: BF16,
  f32: F32,
  f64: F64,
};

export function hasUnsigned(bits: number): boolean {
  return UNSIGNED.has(bits);
}

export function unsigned(bits: number): ValueType {
  const type = UNSIGNED.get(bits);
  if (!type) throw new Error(`no integer type has ${bits} bits`);
  return type;
}

export function isUnsigned(type: ValueType): boolean {
  return UNSIGNED.get(type.bits) === type;
}

/** The C++ name of the integer type that a PTX type such as `s32` or `b16` stands for. */
export function integerName(bits: number, isSigned: boolean): string {
  return `${isSigned ? '' : 'u'}int${bits}_t`;
}

const named = new Map<string, ValueType>();

/** The one object for a type of the headers, so that types compare by identity. */
export function namedType(name: string, bits: number, element?: ValueType): ValueType {
  return remembered(named, name, () => ({ name, bits, element }));
}

export function vectorOf(element: ValueType, length: number): ValueType {
  const isInHeaders = element === U32 && (length === 2 || length === 4);
  const name = isInHeaders ? `u32x${length}` : `Vector<${element.name}, ${length}>`;
  return namedType(name, element.bits * length, element);
}

export function allOnes(bits: number): bigint {
  return (1n << BigInt(bits)) - 1n;
}
