import { WRITTEN } from '../../emulator/machine/region.js';
import { isFloatType, numberOf, type ElementType } from './elements.js';
import { bitsAt, type Values } from './tally.js';

/** One instance of a stage, row by row. Undefined stands for a value that was never written. */
export type Matrix = readonly (bigint | undefined)[];

export interface Matrices {
  readonly reference: Matrix;
  readonly native: Matrix;
}

/** The shape of a stage's mismatches, from which their cause may be guessed. */
export interface Evidence {
  /** Those that hold a mismatch, in order. */
  readonly blocks: readonly number[];
  readonly instances: ReadonlySet<number>;
  /** Whether every mismatch is of that kind. */
  readonly onlySignedZeros: boolean;
  readonly onlyLastBit: boolean;
  readonly onlyNativeZeros: boolean;
  /** The instance that holds the first mismatch. */
  readonly reference: Values;
  readonly native: Values;
}

interface Shape extends ElementType {
  readonly rows: number;
  readonly columns: number;
}

/** For one block that is known to hold a mismatch. */
export function gatherEvidence(
  shape: Shape,
  block: number,
  reference: Values,
  native: Values,
): Evidence {
  const { elementBytes } = shape;
  const size = shape.rows * shape.columns;
  const count = reference.bytes.length / elementBytes;
  const instances = new Set<number>();
  let onlySignedZeros = isFloatType(shape);
  let onlyLastBit = onlySignedZeros;
  for (let index = 0; index < count; index++) {
    if (areAlike(reference, native, index * elementBytes, elementBytes)) continue;
    const instance = Math.floor(index / size);
    instances.add(instance);
    const expected = bitsAt(reference, index, elementBytes);
    const actual = bitsAt(native, index, elementBytes);
    const hasBoth = expected !== undefined && actual !== undefined;
    onlySignedZeros &&= hasBoth && numberOf(expected, shape) === 0 && numberOf(actual, shape) === 0;
    onlyLastBit &&= hasBoth && (expected - actual === 1n || actual - expected === 1n);
    // The rest of this instance has nothing more to tell.
    if (!onlySignedZeros && !onlyLastBit) index = (instance + 1) * size - 1;
  }

  const [first] = instances;
  const [start, end] = [first, first + 1].map((instance) => instance * size * elementBytes);
  const copyOf = ({ bytes, flags }: Values): Values => ({
    bytes: new Uint8Array(bytes.subarray(start, end)),
    flags: new Uint8Array(flags.subarray(start, end)),
  });
  return {
    blocks: [block],
    instances,
    onlySignedZeros,
    onlyLastBit,
    onlyNativeZeros: holdsOnlyZeros(native, elementBytes),
    reference: copyOf(reference),
    native: copyOf(native),
  };
}

function areAlike(reference: Values, native: Values, offset: number, size: number): boolean {
  const written = reference.flags[offset] & WRITTEN;
  if (written !== (native.flags[offset] & WRITTEN)) return false;
  for (let byte = offset; written && byte < offset + size; byte++) {
    if (reference.bytes[byte] !== native.bytes[byte]) return false;
  }
  return true;
}

function holdsOnlyZeros({ bytes, flags }: Values, size: number): boolean {
  return bytes.every((byte, at) => byte === 0 || (flags[at - (at % size)] & WRITTEN) === 0);
}

/** The two sides of the instance that holds the first mismatch. */
export function matricesOf(
  { reference, native }: Evidence,
  { elementBytes }: ElementType,
): Matrices {
  const length = reference.bytes.length / elementBytes;
  const matrixOf = (values: Values): Matrix =>
    Array.from({ length }, (_, index) => bitsAt(values, index, elementBytes));
  return { reference: matrixOf(reference), native: matrixOf(native) };
}

export function joinEvidence(earlier?: Evidence, later?: Evidence): Evidence | undefined {
  if (!earlier || !later) return earlier ?? later;
  return {
    ...earlier,
    blocks: [...earlier.blocks, ...later.blocks],
    instances: new Set([...earlier.instances, ...later.instances]),
    onlySignedZeros: earlier.onlySignedZeros && later.onlySignedZeros,
    onlyLastBit: earlier.onlyLastBit && later.onlyLastBit,
    onlyNativeZeros: earlier.onlyNativeZeros && later.onlyNativeZeros,
  };
}
