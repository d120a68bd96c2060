/** Addresses: of variables, and as the operands of memory instructions. */
import { pack } from '../../../ptx/analysis/packing.js';
import type { MemorySpace } from '../../../ptx/instruction/modifiers.js';
import type { SymbolOperand, Variable } from '../../../ptx/syntax/ast.js';
import type { Space, Value } from '../ir/graph.js';
import { addressType, pure } from '../ir/operations.js';
import { U32, U64 } from '../ir/types.js';
import type { Site } from './site.js';

export interface Address {
  readonly space: Space;
  readonly value: Value;
}

/** Its place in the parameter block, if it is a parameter of the kernel. */
export function parameterOffset(site: Site, variable: Variable): number | undefined {
  const { parameters } = site.context.job.kernel.entry;
  return parameters.includes(variable) ? pack(parameters).offsets.get(variable) : undefined;
}

/** Within the variable's own space. */
export function addressOfSymbol(site: Site, { symbol, offset }: SymbolOperand): Value {
  const { build, frame } = site.context;
  if (symbol.kind !== 'variable') throw site.refuse(`it takes the address of ${symbol.name}`);
  const inParameters = parameterOffset(site, symbol);
  if (inParameters !== undefined) return build.add(frame.parameters(build), inParameters + offset);
  const address = frame.addressOf(build, symbol);
  if (!address) throw site.refuse(`translated code cannot have the address of ${symbol.name}`);
  return build.add(address, offset);
}

/** Global, constant and parameter addresses are generic as they are. */
export function toGeneric({ build }: Site, space: string, address: Value): Value {
  if (space !== 'shared' && space !== 'local') return address;
  const operation = pure(`generic_of_${space}($0)`, [U32], U64, { name: 'to-generic', space });
  return build.apply(operation, build.resize(address, 32));
}

/** Follows sums back to a `cvta`. A generic access is slower, and waits on both memories. */
function spaceOfGeneric(address: Value, depth = 0): Space | undefined {
  if (address.is('to-generic')) return address.operation.space;
  if (!address.is('add') || depth > 6) return undefined;
  return spaceOfGeneric(address.args[0], depth + 1) ?? spaceOfGeneric(address.args[1], depth + 1);
}

export function addressAt(
  site: Site,
  index: number,
  named: MemorySpace = site.form.spaces.at(0) ?? 'generic',
): Address {
  const { build, genericIsGlobal } = site.context;
  const operand = site.operand(index);
  if (operand.kind !== 'address') throw site.refuse('an address is missing');
  const { base, offset } = operand;
  const stated = named === 'const' || named === 'param' ? 'constant' : named;
  const bits = addressType(stated).bits;

  let start = base ? site.read(base, `u${bits}`) : build.constant(bits, 0);
  if (stated === 'generic' && base?.kind === 'symbol' && base.symbol.kind === 'variable') {
    start = toGeneric(site, base.symbol.space, start);
  }
  const address = build.add(start, offset);
  if (stated !== 'generic') return { space: stated, value: address };
  const space = spaceOfGeneric(address) ?? (genericIsGlobal ? 'global' : 'generic');
  return { space, value: build.resize(address, addressType(space).bits) };
}
