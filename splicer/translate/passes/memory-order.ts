/**
 * States what order memory needs. Effects keep theirs. A load may move anywhere within its block
 * between the two nearest effects that could change what it reads.
 */
import { remembered } from '../../../support/lazy.js';
import type { Block, Value } from '../ir/graph.js';

/** No address is compared: any two accesses to one space may meet. */
function mayChange({ operation: { space: written } }: Value, { operation }: Value): boolean {
  const { space: read, isReadOnly } = operation;
  if (isReadOnly) return false;
  if (written === undefined || written === read) return true;
  return written === 'generic' || read === 'generic' || (written === 'global' && read === 'image');
}

export function orderMemory(blocks: readonly Block[]): void {
  for (const { sequence } of blocks) {
    orderLoads(sequence, 'follows');
    orderLoads(sequence.toReversed(), 'precedes');
    chain(sequence.filter(({ kind }) => kind === 'effect'));
    // Visits to a stage are numbered as they come.
    chain(sequence.filter(({ kind, type }) => kind === 'tap' && type.bits > 0));
  }
}

function chain(values: readonly Value[]): void {
  for (let index = 1; index < values.length; index++) values[index].follows = values[index - 1];
}

function orderLoads(sequence: readonly Value[], bound: 'follows' | 'precedes'): void {
  // The last effect of each space, in the order in which they came.
  let latest: Value[] = [];
  for (const value of sequence) {
    if (value.kind === 'load') value[bound] = latest.findLast((effect) => mayChange(effect, value));
    if (value.kind !== 'effect') continue;
    latest = [
      ...latest.filter(({ operation }) => operation.space !== value.operation.space),
      value,
    ];
  }
}

/** Gives a function that lists all that a value must come after, in its own block. */
export function orderAmong(values: readonly Value[]): (value: Value) => Value[] {
  const loadsBefore = new Map<Value, Value[]>();
  for (const value of values) {
    if (value.precedes) remembered(loadsBefore, value.precedes, () => []).push(value);
  }
  return (value) => {
    if (value.kind === 'phi') return [];
    const earlier = [
      ...(value.follows ? [value.follows] : []),
      ...value.args,
      ...(loadsBefore.get(value) ?? []),
    ];
    return earlier.filter(({ block }) => block === value.block);
  };
}
