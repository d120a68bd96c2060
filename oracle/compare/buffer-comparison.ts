import { showValue, type ShownValue } from './elements.js';
import { compareValues, type Tally, type Values } from './tally.js';

export interface BufferComparison extends Tally {
  readonly first?: {
    readonly offset: number;
    /** Null if that side never wrote the byte. */
    readonly reference: ShownValue | null;
    readonly native: ShownValue | null;
  };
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
