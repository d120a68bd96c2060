/**
 * Which of two NaNs an operation returns depends on the order that a compiler gives its operands.
 * Derived launches are full of NaNs, so there any NaN equals any other.
 */
import type { FloatType } from '../../ptx/analysis/data-flow.js';
import { FLOAT_FORMATS } from '../coverage/operand-values.js';
import { haveSameBytes, type Values } from './tally.js';

export interface FloatArea {
  readonly type: FloatType;
  /** In bytes, from each start up to its end. Left out if all that is written has this type. */
  readonly ranges?: readonly (readonly [start: number, end: number])[];
}

/** The floats that the original computes. Bits that it only copies must be equal, NaN or not. */
export interface NanTypes {
  /** By name, for stages of registers. A phase has the type of its accumulators. */
  readonly stages: Readonly<Partial<Record<string, readonly FloatType[]>>>;
  /** By `memoryName`. */
  readonly memory: Readonly<Partial<Record<string, readonly FloatArea[]>>>;
}

/** Takes the number of an allocation, or the name of a module's variable. */
export function memoryName(memory: number | string): string {
  return typeof memory === 'number' ? `allocation ${memory}` : `variable ${memory}`;
}

/** The native values, with the reference's bits wherever both hold a NaN in one of these areas. */
export function withReferenceNans(
  reference: Values,
  native: Values,
  areas: readonly FloatArea[] = [],
): Values {
  if (areas.length === 0 || haveSameBytes(reference.bytes, native.bytes)) return native;
  const expected = bufferOf(reference.bytes);
  const actual = Buffer.from(native.bytes);
  for (const { type, ranges = [[0, expected.length]] } of areas) {
    const size = FLOAT_FORMATS[type].width / 8;
    const isNan = (bytes: Buffer, at: number): boolean =>
      type === 'f64'
        ? Number.isNaN(bytes.readDoubleLE(at))
        : FLOAT_FORMATS[type].isNan(bytes.readUIntLE(at, size));
    for (const [start, end] of ranges) {
      const last = Math.min(end, expected.length);
      for (let byte = start; byte < last - (last % size); byte++) {
        if (expected[byte] === actual[byte]) continue;
        const at = byte - (byte % size);
        if (isNan(expected, at) && isNan(actual, at)) expected.copy(actual, at, at, at + size);
      }
    }
  }
  return { ...native, bytes: actual };
}

function bufferOf({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}
