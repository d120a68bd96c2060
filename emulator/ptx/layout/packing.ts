import type { Variable } from '../../../corpus/syntax/ast.js';
import { alignUp } from '../../machine/block.js';

export interface Packing {
  readonly offsets: ReadonlyMap<Variable, number>;
  readonly bytes: number;
}

/** Lays variables out one after another, each at its alignment. */
export function pack(
  variables: readonly Variable[],
  alignmentOf = (variable: Variable): number => variable.alignment,
): Packing {
  const offsets = new Map<Variable, number>();
  let bytes = 0;
  for (const variable of variables) {
    const offset = alignUp(bytes, alignmentOf(variable));
    offsets.set(variable, offset);
    bytes = offset + variable.size;
  }
  return { offsets, bytes };
}
