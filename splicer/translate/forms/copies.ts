/**
 * `cp.async`, for which a Radeon has no instruction. Each is a load and a store. PTX lets the bytes
 * arrive at any time up to the wait, so the stores are held back, and the loads are in flight together.
 */
import type { Value } from '../ir/graph.js';
import { load, loading, pure, store } from '../ir/operations.js';
import { BOOL, U32, U64, vectorOf, type ValueType } from '../ir/types.js';
import type { Context, Site } from '../ssa/site.js';
import { addressAt } from '../ssa/symbols.js';
import type { Lowerings } from './lowering.js';

/** Held back longer, the loaded words would fill the registers. */
const MOST_PENDING = 8;

export function finishCopies({ pendingCopies }: Context): void {
  for (const finish of pendingCopies.splice(0)) finish();
}

/** The fourth operand is how many bytes to read, or a predicate that says to read none. */
function sourceWords(site: Site, address: Value, type: ValueType): Value {
  const { build, instruction } = site;
  const hasSize = instruction.operands.length > (site.has('L2::cache_hint') ? 4 : 3);
  if (!hasSize) return build.append(load('global', type), address);
  const loadIf = (condition: Value): Value => {
    const text = `load_global_if<${type.name}>($0, $1)`;
    return build.append(loading(text, [BOOL, U64], type, { space: 'global' }), condition, address);
  };
  const operand = site.operand(3);
  if (operand.kind === 'register' && operand.register.type === 'pred') {
    return loadIf(build.not(site.read(operand, 'pred')));
  }
  const size = site.read(operand, 'u32');
  const bytes = BigInt(type.bits / 8);
  if (size.bits === bytes) return build.append(load('global', type), address);
  if ((size.mayBeSet & ~bytes) === 0n)
    return loadIf(build.apply(pure('$0 != 0', [U32], BOOL), size));
  const text = `load_first_bytes<${type.name}>($0, $1)`;
  return build.append(loading(text, [U64, U32], type, { space: 'global' }), address, size);
}

function copy(site: Site): void {
  const { build, context } = site;
  const bytes = Number(site.source(2).bits);
  if (![4, 8, 16].includes(bytes)) throw site.refuse('a copy has 4, 8 or 16 bytes');
  const type = bytes === 4 ? U32 : vectorOf(U32, bytes / 4);
  const to = addressAt(site, 0, 'shared').value;
  const words = sourceWords(site, addressAt(site, 1, 'global').value, type);
  const { block, line } = build;
  context.pendingCopies.push(() =>
    build.within(block, line, () => build.append(store('shared', type), to, words)),
  );
  if (context.pendingCopies.length >= MOST_PENDING) finishCopies(context);
}

export const COPY_LOWERINGS: Lowerings = {
  copyAsync: copy,
  commitCopies: () => undefined,
  waitForCopyGroups: ({ context }) => finishCopies(context),
  waitForAllCopies: ({ context }) => finishCopies(context),
};
