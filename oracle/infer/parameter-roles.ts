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
import { bytesOf, type ElementType } from '../inputs/fills.js';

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
  /** Whether they are tested for equality, as when each block picks the rows that name it. */
  readonly holdsKeys: boolean;
}

export interface ScalarRole extends Field {
  readonly kind: 'integer' | 'float';
  readonly type: ElementType;
  /** Whether it is an integer that is never compared or divided, and so cannot change the work. */
  readonly isStride: boolean;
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

const DECIDING_OPCODES = ['setp', 'set', 'min', 'max', 'div', 'rem', 'brx'];

/** In the order of their offsets. Where fields overlap, the first one stands. */
export function parameterRoles(entry: CoveredFunction, flow: DataFlow): ParameterRole[] {
  const values = valueFlowOf(entry.definition);
  const roles: ParameterRole[] = [];
  const deciding = decidingOrigins(entry);
  let end = 0;
  for (const field of entry.origins.fields.toSorted((a, b) => a.offset - b.offset)) {
    if (field.offset < end) continue;
    end = field.offset + field.size;
    const pointer = pointerRole(field, values, flow);
    roles.push(...(pointer ?? scalarRoles(field, values, flow, deciding)));
  }
  return roles;
}

/** All that is compared or divided, or that is handed to other code, which may do so. */
function decidingOrigins({ instructions, origins }: CoveredFunction): Origins {
  return instructions
    .filter(
      ({ opcode, form }) =>
        DECIDING_OPCODES.includes(opcode) || form.effects.writes.includes('param'),
    )
    .flatMap(({ operands }) => operands)
    .reduce((all, operand) => all | origins.sourcesOf(operand), 0n);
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
  const loads = accesses.filter((each) => each.opcode === 'ld' && !flow.usedFloatType(each));
  const holdsIndices = loads.some((load) => flow.steersAccesses(load));
  const holdsKeys = loads
    .flatMap((load) => accessesOf(load).writes)
    .flatMap((result) => values.readersOf(result))
    .some(({ mnemonic }) => /^setp\.(eq|ne)\./.test(mnemonic));
  return [{ kind: 'pointer', offset, line, origin, isOptional, holdsIndices, holdsKeys }];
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

function scalarRoles(
  field: LoadedField,
  values: ValueFlow,
  flow: DataFlow,
  deciding: Origins,
): ScalarRole[] {
  const { line, origin } = field;
  return partsOf(field, values, flow).map(({ offset, type }) => ({
    kind: floatTypeOf(type) ? 'float' : 'integer',
    offset,
    type,
    isStride: !floatTypeOf(type) && bytesOf(type) > 1 && !(origin & deciding),
    line,
    origin,
  }));
}
