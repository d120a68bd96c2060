import type { PtxFunction, Scope, Variable } from '../../../ptx/syntax/ast.js';
import { alignUp } from '../../machine/block.js';
import { pack, type Packing } from '../../../ptx/analysis/packing.js';

export interface StackLayout extends Packing {
  readonly alignment: number;
}

const LEAST_ALIGNMENT = 16;

/**
 * A function's part of private memory: its local arrays, its own parameters unless it is a kernel,
 * and the parameters of the calls that it makes. Those of sibling scopes overlap.
 */
export function layOutStack(definition: PtxFunction): StackLayout {
  const { kind, parameters, returns, variables } = definition;
  const own = kind === 'func' ? [...parameters, ...returns].filter(isParameter) : [];
  const lasting = [...own, ...variables.filter(({ space }) => space === 'local')];
  const packed = pack(lasting, alignmentOf);
  const offsets = new Map(packed.offsets);
  let { bytes } = packed;

  const ends = new Map<Scope | undefined, number>();
  const endOf = (scope: Scope | undefined): number =>
    ends.get(scope) ?? (scope ? endOf(scope.parent) : packed.bytes);
  const slots = variables.filter(isParameter);
  for (const slot of slots) {
    const offset = alignUp(endOf(slot.scope), alignmentOf(slot));
    offsets.set(slot, offset);
    ends.set(slot.scope, offset + slot.size);
    bytes = Math.max(bytes, offset + slot.size);
  }
  const alignment = [...offsets.keys()].reduce(
    (most, variable) => Math.max(most, variable.alignment),
    LEAST_ALIGNMENT,
  );
  return { offsets, bytes: alignUp(bytes, LEAST_ALIGNMENT), alignment };
}

/** A card keeps parameters in registers, where a byte array is as aligned as any access needs. */
function alignmentOf(variable: Variable): number {
  const { alignment, size } = variable;
  return isParameter(variable)
    ? Math.max(alignment, Math.min(size & -size, LEAST_ALIGNMENT))
    : alignment;
}

function isParameter({ space }: Variable): boolean {
  return space === 'param';
}
