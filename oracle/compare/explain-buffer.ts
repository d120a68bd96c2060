/** What a buffer's mismatch looks like once its bytes are read as elements. */
import { measureDistance, measurementOf, type Measurement } from './distance.js';
import { isFloatType, numberOf, showValue, type ElementType, type ShownValue } from './elements.js';
import { bitsAt, compareValues, sliceValues, type Tally, type Values } from './tally.js';

const CAUSES = {
  'not-stored':
    'the port leaves out stores of the original; look at its bounds and its last stores',
  'stray-stores': 'the port stores where the original does not; look at its bounds',
  misplaced: 'the port stores as much as the original, but elsewhere; look at its addresses',
  'only-zeros': 'the port stores zeros in place of values',
  'signed-zeros':
    'only the signs of zeros differ; look for a +0 added to a product, or a dropped negation',
  subnormals: 'one side flushes subnormals to zero; look at `.ftz` and the denormal mode',
  'nan-bits': 'only the bits of NaNs differ; look at the order of operands',
  permuted: 'the right values are in the wrong places',
  rounding:
    'the differences are as small as rounding errors; look for k in other slots of a WMMA, another order of a sum, or a fused or missing rounding',
} as const;

export type BufferCause = keyof typeof CAUSES;

export function explainBufferCause(cause: BufferCause): string {
  return `Likely cause: ${CAUSES[cause]}.`;
}

export interface BufferExplanation {
  /** A PTX type: the launch's, or else that of the original's store. */
  readonly elementType: string;
  /** The first element that differs. A value is null if that side never wrote it. */
  readonly element: number;
  readonly reference: ShownValue | null;
  readonly native: ShownValue | null;
  /** Absent if no element that both sides wrote differs. */
  readonly distance?: Measurement;
  readonly cause?: BufferCause;
}

/** A cause is guessed from this many of the elements that differ. */
const MAX_DIFFERENCES = 2 ** 16;
/** A few last places of an f16, or one of a bf16, beside the value. */
const ROUNDING_ERROR = 2 ** -7;
/** Sums that cancel show larger errors, so not every difference need be that small. */
const ROUNDED_SHARE = 0.75;

const LEAST_NORMALS: Readonly<Partial<Record<string, number>>> = {
  f16: 2 ** -14,
  bf16: 2 ** -126,
  f32: 2 ** -126,
  f64: 2 ** -1022,
};

type Difference = readonly [reference: bigint, native: bigint];

/** Undefined if the mismatch shows in no whole element of that type. */
export function explainBuffer(
  referenceBytes: Values,
  nativeBytes: Values,
  type: ElementType,
): BufferExplanation | undefined {
  const { length } = referenceBytes.bytes;
  const [reference, native] = [referenceBytes, nativeBytes].map((values) =>
    sliceValues(values, 0, length - (length % type.elementBytes)),
  );
  const { tally, first } = compareValues(reference, native, type.elementBytes);
  if (!first) return undefined;
  const differs = tally.different > 0;
  return {
    elementType: type.elementType,
    element: first.index,
    reference: showValue(first.reference, type),
    native: showValue(first.native, type),
    distance: differs ? measurementOf(measureDistance(reference, native, type)) : undefined,
    cause:
      causeOfPlaces(tally) ??
      (differs
        ? causeOfValues(differencesFrom(first.index, reference, native, type), type)
        : undefined),
  };
}

function causeOfPlaces({ referenceOnly, nativeOnly }: Tally): BufferCause | undefined {
  if (referenceOnly === nativeOnly) return nativeOnly > 0 ? 'misplaced' : undefined;
  return referenceOnly > nativeOnly ? 'not-stored' : 'stray-stores';
}

function differencesFrom(
  first: number,
  reference: Values,
  native: Values,
  { elementBytes }: ElementType,
): Difference[] {
  const differences: Difference[] = [];
  const count = reference.bytes.length / elementBytes;
  for (let index = first; index < count && differences.length < MAX_DIFFERENCES; index++) {
    const [expected, actual] = [reference, native].map((side) => bitsAt(side, index, elementBytes));
    const hasBoth = expected !== undefined && actual !== undefined;
    if (hasBoth && expected !== actual) differences.push([expected, actual]);
  }
  return differences;
}

function causeOfValues(differences: Difference[], type: ElementType): BufferCause | undefined {
  const numbers = differences.map((pair) => pair.map((bits) => numberOf(bits, type)));
  const leastNormal = LEAST_NORMALS[type.elementType] ?? 0;
  const isFlushed = (pair: number[]): boolean =>
    pair.includes(0) && pair.every((value) => Math.abs(value) < leastNormal);
  const sorted = (side: number): string =>
    differences
      .map((pair) => pair[side])
      .sort()
      .join();

  if (numbers.every((pair) => pair.every((value) => value === 0))) return 'signed-zeros';
  if (numbers.every((pair) => pair.every(Number.isNaN))) return 'nan-bits';
  if (numbers.every(isFlushed)) return 'subnormals';
  if (numbers.every(([, actual]) => actual === 0)) return 'only-zeros';
  if (sorted(0) === sorted(1)) return 'permuted';
  const rounded = differences.filter(([expectedBits, actualBits], index) => {
    const [expected, actual] = numbers[index];
    const areNeighbours = expectedBits - actualBits === 1n || actualBits - expectedBits === 1n;
    return areNeighbours || Math.abs(actual / expected - 1) <= ROUNDING_ERROR;
  });
  const isRounding = isFloatType(type) && rounded.length >= ROUNDED_SHARE * differences.length;
  return isRounding ? 'rounding' : undefined;
}
