import { bf16, e4m3, e5m2, f16, f32, f64, tf32 } from '../../emulator/numerics/formats.js';
import { bitsAt, haveSameBytes, sliceValues, type Values } from './tally.js';

export interface ElementType {
  /** A PTX type such as `f16`. */
  readonly elementType: string;
  readonly elementBytes: number;
}

const FLOAT_FORMATS = new Map(Object.entries({ f16, bf16, tf32, f32, e4m3, e5m2 }));

export function isFloatType({ elementType }: ElementType): boolean {
  return !/^[bsu]\d/.test(elementType);
}

export function numberOf(bits: bigint, { elementType, elementBytes }: ElementType): number {
  if (elementType === 'f64') return f64.decode(bits);
  const format = FLOAT_FORMATS.get(elementType);
  if (format) return format.decode(Number(bits));
  return Number(elementType.startsWith('s') ? BigInt.asIntN(8 * elementBytes, bits) : bits);
}

/** As reports show a value: its exact bits, and the number that they mean. */
export interface ShownValue {
  readonly bits: string;
  /** Text, because JSON has no NaN, infinity or negative zero. */
  readonly number: string;
}

/** Null stands for a value that was never written. */
export function showValue(bits: bigint | undefined, type: ElementType): ShownValue | null {
  if (bits === undefined) return null;
  const value = numberOf(bits, type);
  return {
    bits: `0x${bits.toString(16).padStart(2 * type.elementBytes, '0')}`,
    number: Object.is(value, -0) ? '-0' : String(value),
  };
}

/** A multiple of every element's size. */
const PIECE_BYTES = 1024;

/** Whether any value is neither zero nor NaN. Those two hide almost every error. */
export function holdsInformation(values: Values, type: ElementType): boolean {
  if (values.bytes.length === 0) return false;
  if (isInformative(values, 0, type)) return true;
  if (isAllOneValue(values, type)) return false;
  for (let start = 0; start < values.bytes.length; start += PIECE_BYTES) {
    const piece = sliceValues(values, start, start + PIECE_BYTES);
    const count = isAllOneValue(piece, type) ? 1 : piece.bytes.length / type.elementBytes;
    for (let index = 0; index < count; index++) {
      if (repeatsPrevious(piece, index * type.elementBytes, type.elementBytes)) continue;
      if (isInformative(piece, index, type)) return true;
    }
  }
  return false;
}

function isInformative(values: Values, index: number, type: ElementType): boolean {
  const value = numberOf(bitsAt(values, index, type.elementBytes) ?? 0n, type);
  return value !== 0 && !Number.isNaN(value);
}

/** Long runs of one NaN are common on derived data. */
function isAllOneValue({ bytes, flags }: Values, { elementBytes }: ElementType): boolean {
  const repeats = (all: Uint8Array): boolean =>
    haveSameBytes(all.subarray(elementBytes), all.subarray(0, -elementBytes));
  return repeats(bytes) && repeats(flags);
}

/** Decoding each value of a long run would be slow. */
function repeatsPrevious({ bytes, flags }: Values, start: number, size: number): boolean {
  if (start === 0 || flags[start] !== flags[start - size]) return false;
  for (let at = start; at < start + size; at++) if (bytes[at] !== bytes[at - size]) return false;
  return true;
}
