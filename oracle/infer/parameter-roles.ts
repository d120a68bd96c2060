/** What each field of a kernel's parameters is for, as far as its data flow tells. */
import { POINTER_BYTES } from '../../emulator/machine/launch.js';
import { floatTypeOf, type DataFlow } from '../../ptx/analysis/data-flow.js';
import type { LoadedField, Origins } from '../../ptx/analysis/origins.js';
import { valueFlowOf, type ValueFlow } from '../../ptx/analysis/value-flow.js';
import { accessesOf } from '../../ptx/instruction/accesses.js';
import type { Instruction, Register } from '../../ptx/syntax/ast.js';
import { registersIn } from '../../ptx/syntax/operands.js';
import type { CoveredFunction } from '../coverage/coverage.js';
import { partsOf } from '../derive/dependencies.js';
import type { ElementType } from '../inputs/fills.js';

interface Field {
  readonly offset: number;
  /** Where it is first loaded. */
  readonly line: number;
  readonly origin: Origins;
}

export interface PointerRole extends Field {
  readonly kind: 'pointer';
  /** Whether the kernel tests it for null. */
  readonly isOptional: boolean;
  /** Whether integers that are loaded through it become addresses or loop counts. */
  readonly holdsIndices: boolean;
}

export interface ScalarRole extends Field {
  readonly kind: 'integer' | 'float';
  readonly type: ElementType;
}

export type ParameterRole = PointerRole | ScalarRole;

/** By opcode, the operands that an address can pass through. A stride is multiplied instead. */
const KEEPS_ADDRESS: Readonly<Partial<Record<string, readonly number[]>>> = {
  mov: [1],
  cvta: [1],
  add: [1, 2],
  sub: [1],
  mad: [3],
  selp: [1, 2],
};

/** In the order of their offsets. Where fields overlap, the first one stands. */
export function parameterRoles(entry: CoveredFunction, flow: DataFlow): ParameterRole[] {
  const values = valueFlowOf(entry.definition);
  const roles: ParameterRole[] = [];
  let end = 0;
  for (const field of entry.origins.fields.toSorted((a, b) => a.offset - b.offset)) {
    if (field.offset < end) continue;
    end = field.offset + field.size;
    roles.push(...(pointerRole(field, values, flow) ?? scalarRoles(field, values, flow)));
  }
  return roles;
}

function pointerRole(
  { offset, line, origin, size, registers }: LoadedField,
  values: ValueFlow,
  flow: DataFlow,
): [PointerRole] | undefined {
  if (size !== POINTER_BYTES) return undefined;
  const users = usersOfAddress(registers, values);
  const accesses = users.filter(({ form }) => form.operands.some(({ role }) => role === 'address'));
  const isMultiplied = registers.some((register) =>
    values.readersOf(register).some(({ opcode }) => ['mul', 'div', 'rem'].includes(opcode)),
  );
  if (accesses.length === 0 || isMultiplied) return undefined;

  const isOptional = users.some(({ opcode, operands }) => {
    const other = operands.at(2);
    return opcode === 'setp' && other?.kind === 'integer' && other.value === 0n;
  });
  const holdsIndices = accesses.some(
    (each) => each.opcode === 'ld' && !flow.usedFloatType(each) && flow.steersAccesses(each),
  );
  return [{ kind: 'pointer', offset, line, origin, isOptional, holdsIndices }];
}

/** All that reads these registers, or an address that is a sum of one of them. */
function usersOfAddress(registers: readonly Register[], values: ValueFlow): Instruction[] {
  const addresses = new Set(registers);
  const users = new Set<Instruction>();
  for (const address of addresses) {
    for (const user of values.readersOf(address)) {
      users.add(user);
      const keeps = KEEPS_ADDRESS[user.opcode]?.some((position) =>
        registersIn(user.operands[position]).some(({ register }) => register === address),
      );
      if (keeps) for (const result of accessesOf(user).writes) addresses.add(result);
    }
  }
  return [...users];
}

function scalarRoles(field: LoadedField, values: ValueFlow, flow: DataFlow): ScalarRole[] {
  const { line, origin } = field;
  return partsOf(field, values, flow).map(({ offset, type }) => ({
    kind: floatTypeOf(type) ? 'float' : 'integer',
    offset,
    type,
    line,
    origin,
  }));
}
