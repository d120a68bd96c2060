/** Gives a name that says what it is to each value that has none from a register of the PTX. */
import type { Block, Value } from '../ir/graph.js';
import { isAddress } from '../ir/naming.js';
import { splitOffset } from '../ir/simplify.js';
import { liveValues } from '../ir/walk.js';

const BY_OPERATION: Readonly<Partial<Record<string, string>>> = {
  ...{ add: 'sum', sub: 'difference', mul: 'times', and: 'masked', or: 'merged', xor: 'flipped' },
  ...{ shl: 'shifted', shr: 'shifted', sar: 'shifted', select: 'choice', join: 'joined' },
  ...{ truncate: 'low', 'zero-extend': 'wide', 'sign-extend': 'wide', load: 'loaded' },
};

function labelOf(value: Value): string | undefined {
  if (value.kind === 'exchange') return 'moved';
  if (value.is('vector')) return value.args.every(({ bits }) => bits === 0n) ? 'zeros' : 'words';
  return value.type.bits === 1 ? 'test' : BY_OPERATION[value.operation.name ?? ''];
}

export function labelValues(blocks: readonly Block[]): void {
  const values = liveValues(blocks);
  for (const value of values) {
    for (const address of value.args.filter((_, index) => isAddress(value, index))) {
      const { base } = splitOffset(address);
      if (base) base.label ??= 'address';
    }
  }
  for (const value of values) value.label ??= labelOf(value);
}
