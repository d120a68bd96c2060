/**
 * The instructions ahead of a range that can give its live-ins again. Running them shows the translator
 * how an address depends on the lane, which a passed value hides, and lets it load an operand straight
 * into the WMMA's layout, at the time when it is needed.
 */
import { controlFlowOf } from '../../../ptx/analysis/control-flow.js';
import { accessesOf, countWrites } from '../../../ptx/instruction/accesses.js';
import { effectsOf } from '../../../ptx/instruction/effects.js';
import type { FormName } from '../../../ptx/instruction/table.js';
import type { Instruction, PtxFunction, Register } from '../../../ptx/syntax/ast.js';
import { symbolsIn } from '../../../ptx/syntax/operands.js';
import { dependenciesFirst } from '../ir/walk.js';

/** The forms that addresses and conditions are made with. All are cheap, and none can be refused. */
const REPEATABLE = new Set<FormName | undefined>([
  ...([
    'mov',
    'cvta',
    'integerToInteger',
    'addInteger',
    'subtractInteger',
    'multiplyInteger',
  ] as const),
  ...([
    'and',
    'or',
    'xor',
    'not',
    'shl',
    'shr',
    'bfe',
    'bfi',
    'selp',
    'negateInteger',
    'minMaxInteger',
  ] as const),
]);
const SPECIAL_REGISTERS = ['%tid', '%ntid', '%ctaid', '%laneid'];

function isRepeatable(entry: PtxFunction, instruction: Instruction, isFreshLoad: boolean): boolean {
  const { form, guard, operands } = instruction;
  const symbols = symbolsIn([instruction]);
  const isParameter = (symbol: unknown): boolean =>
    entry.parameters.some((each) => each === symbol);
  if (guard || form.types.includes('b128')) return false;
  if (form.name === 'ld' && !isFreshLoad) return symbols.length === 1 && isParameter(symbols[0]);
  const isIntegerTest = form.name === 'setp' && !form.types[0].includes('f');
  const isReachable = symbols.every(
    (symbol) => isParameter(symbol) || (symbol.kind === 'variable' && symbol.space === 'shared'),
  );
  const isKnown = operands.every(
    (operand) => operand.kind !== 'special' || SPECIAL_REGISTERS.includes(operand.name),
  );
  return (REPEATABLE.has(form.name) || isIntegerTest || isFreshLoad) && isReachable && isKnown;
}

/** The plain loads after which nothing can happen to memory until the range starts. */
function freshLoads(entry: PtxFunction, first: number): Set<Instruction> {
  const loads = new Set<Instruction>();
  for (let index = first - 1; index >= controlFlowOf(entry).blockOf(first).first; index--) {
    const statement = entry.statements[index];
    if (statement.kind !== 'instruction') continue;
    const { name, spaces, ordering, types } = statement.form;
    const isPlain = ['global', 'shared'].includes(spaces[0]) && !ordering && types[0] !== 'b128';
    if ((name === 'ld' && isPlain) || name === 'ldmatrix') loads.add(statement);
    else if (!effectsOf(statement).pure && spaces[0] !== 'param') break;
  }
  return loads;
}

/** In the order in which they must run, with the live-ins that they give. */
export function findPrelude(
  entry: PtxFunction,
  first: number,
  liveIns: readonly Register[],
): { instructions: Instruction[]; given: Set<Register> } {
  const writes = countWrites(entry);
  const loads = freshLoads(entry, first);
  const definitions = new Map<Register, Instruction>();
  // A register that is written once has that value wherever it has any. After the range it
  // could hold what the loop's last pass made of a load, and so differ from what this pass would.
  for (const statement of entry.statements.slice(0, first)) {
    if (statement.kind !== 'instruction' || !isRepeatable(entry, statement, loads.has(statement)))
      continue;
    const accesses = accessesOf(statement);
    if (!accesses.reads.every((register) => definitions.has(register))) continue;
    if (!accesses.writes.every(({ id }) => writes[id] === 1)) continue;
    for (const register of accesses.writes) definitions.set(register, statement);
  }
  const definersOf = (registers: readonly Register[]): Instruction[] =>
    registers.flatMap((register) => definitions.get(register) ?? []);
  return {
    instructions: dependenciesFirst(definersOf(liveIns), (each) =>
      definersOf(accessesOf(each).reads),
    ),
    given: new Set(liveIns.filter((register) => definitions.has(register))),
  };
}
