import { typeBits } from '../../ptx/syntax/types.js';
import { measureDistance, measurementOf, type Measurement } from './distance.js';
import { showValue, type ShownValue } from './elements.js';
import { compareValues, type Tally, type Values } from './tally.js';

export interface BufferComparison extends Tally {
  readonly first?: {
    readonly offset: number;
    /** Null if that side never wrote the byte. */
    readonly reference: ShownValue | null;
    readonly native: ShownValue | null;
  };
  /** For a variant. */
  readonly measured?: Measurement;
}

const BYTE = { elementType: 'u8', elementBytes: 1 };

export function compareBuffer(reference: Values, native: Values): BufferComparison {
  const { tally, first } = compareValues(reference, native, 1);
  if (!first) return tally;
  const shown = {
    reference: showValue(first.reference, BYTE),
    native: showValue(first.native, BYTE),
  };
  return { ...tally, first: { offset: first.index, ...shown } };
}

/** Of a buffer whose type is unknown, only the share of bytes that differ can be told. */
export function measureBuffer(
  reference: Values,
  native: Values,
  { equal, different }: Tally,
  elementType: string | undefined,
): Measurement | undefined {
  if (equal + different === 0) return undefined;
  if (different === 0) return { share: 0, ulps: 0 };
  const bits = elementType === undefined ? undefined : typeBits(elementType);
  const ofBytes = { share: different / (equal + different), inBytes: true } as const;
  if (elementType === undefined || bits === undefined || bits % 8 !== 0) return ofBytes;
  const distance = measureDistance(reference, native, { elementType, elementBytes: bits / 8 });
  // The kernel writes parts of such elements only, so that is not the type of what it writes.
  return distance.values * (bits / 8) === equal + different ? measurementOf(distance) : ofBytes;
}
