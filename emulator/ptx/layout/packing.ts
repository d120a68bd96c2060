import type { Variable } from '../../../corpus/syntax/ast.js';
import { alignUp } from '../../machine/block.js';

export interface Packing {
  readonly offsets: ReadonlyMap<Variable, number>;
  readonly bytes: number;
}

/** Lays variables out one after another, each at its alignment. */
export function pack(variables: readonly Variable[]): Packing {
  const offsets = new Map<Variable, number>();
  let bytes = 0;
  for (const variable of variables) {
    const offset = alignUp(bytes, variable.alignment);
    offsets.set(variable, offset);
    bytes = offset + variable.size;
  }
  return { offsets, bytes };
}
