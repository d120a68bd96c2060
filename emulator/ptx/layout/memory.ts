import type { PtxFunction, Variable } from '../../../ptx/syntax/ast.js';
import { pack, type Packing } from '../../../ptx/analysis/packing.js';
import type { Reach } from './reach.js';
import { layOutStack } from './stack.js';

/** Per thread, for recursion, indirect calls and `alloca`. CUDA's own default is 1 KiB. */
export const OPEN_STACK_BYTES = 16384;

export function isDynamicShared({ space, linkage, size }: Variable): boolean {
  return space === 'shared' && linkage === 'extern' && size === 0;
}

export function layOutShared({ variables }: Reach): Packing {
  return pack(variables.filter((each) => each.space === 'shared' && !isDynamicShared(each)));
}

/** The private memory of the deepest chain of calls. */
export function stackBytesOf({ callees, hasOpenStack }: Reach, entry: PtxFunction): number {
  const needs = new Map<PtxFunction, number | 'open'>();
  let isOpen = hasOpenStack;
  const needOf = (definition: PtxFunction): number => {
    const known = needs.get(definition);
    if (known === 'open') isOpen = true;
    if (known !== undefined) return known === 'open' ? 0 : known;
    needs.set(definition, 'open');
    const { bytes, alignment } = layOutStack(definition);
    const padding = definition === entry ? 0 : alignment - 16;
    const deepest = Math.max(0, ...[...(callees.get(definition) ?? [])].map(needOf));
    const need = definition.body ? padding + bytes + deepest : 0;
    needs.set(definition, need);
    return need;
  };
  return needOf(entry) + (isOpen ? OPEN_STACK_BYTES : 0);
}
