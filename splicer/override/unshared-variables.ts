/** A code object has its own copy of each module variable, which nothing else can reach. */
import { initialize } from '../../emulator/ptx/layout/initializers.js';
import { reachOf } from '../../emulator/ptx/layout/reach.js';
import { accessesOf } from '../../ptx/instruction/accesses.js';
import type {
  Instruction,
  Operand,
  PtxFunction,
  PtxModule,
  Register,
  Variable,
} from '../../ptx/syntax/ast.js';
import { forEachOperand, symbolsIn } from '../../ptx/syntax/operands.js';
import { moduleVariablesOf } from '../cut/parameters.js';

/** The instructions that read or write through a variable's address, and those that hand it on. */
interface AddressUses {
  readonly reads: Instruction[];
  readonly writes: Instruction[];
  readonly escapes: Instruction[];
}

/** The variables that the host or another kernel may fill. */
export function unsharedVariables(module: PtxModule, entry: PtxFunction): string[] {
  return moduleVariablesOf(entry)
    .filter((variable) => !variable.initializer || mayBeWritten(module, variable))
    .map(({ name }) => name);
}

/** The other variables, which a port may copy. PTX does not show whether the host overwrites one. */
export function initialisedTables(module: PtxModule, entry: PtxFunction): string[] {
  const unshared = unsharedVariables(module, entry);
  return moduleVariablesOf(entry)
    .filter((variable) => !unshared.includes(variable.name) && !isText(variable))
    .map(({ name }) => name);
}

/** The unshared ones that a kernel's cuts may read, and to which the kernel itself gives no values. */
export function unsharedVariablesReadBy(
  module: PtxModule,
  entry: PtxFunction,
  cutOut: ReadonlySet<Instruction>,
): string[] {
  const unshared = unsharedVariables(module, entry);
  const functions = [...reachOf(entry).functions];
  const holdsCall = [...cutOut].some(({ opcode }) => opcode === 'call');
  const isRead = (variable: Variable): boolean => {
    const uses = functions.map((fn) => ({ fn, ...addressUses(fn, variable) }));
    if (uses.some(({ writes }) => writes.length > 0)) return false;
    return uses.some(
      ({ fn, reads, escapes }) =>
        escapes.length > 0 || reads.some((read) => (fn === entry ? cutOut.has(read) : holdsCall)),
    );
  };
  return moduleVariablesOf(entry)
    .filter((variable) => unshared.includes(variable.name) && isRead(variable))
    .map(({ name }) => name);
}

/** An instruction of the kernel that writes a variable, which no other kernel would then see. */
export function findVariableWrite(
  entry: PtxFunction,
): { instruction: Instruction; variable: Variable } | undefined {
  const { functions } = reachOf(entry);
  for (const variable of moduleVariablesOf(entry)) {
    const instruction = [...functions].flatMap((fn) => addressUses(fn, variable).writes).at(0);
    if (instruction) return { instruction, variable };
  }
  return undefined;
}

function mayBeWritten({ functions, variables }: PtxModule, variable: Variable): boolean {
  if (variable.space === 'const') return false;
  const uses = functions.map((fn) => addressUses(fn, variable));
  if (uses.some(({ writes }) => writes.length > 0)) return true;
  const isPointedAt = variables.some(({ initializer = [] }) =>
    initializer.some((value) => value.kind === 'symbol' && value.symbol === variable),
  );
  return (isPointedAt || uses.some(({ escapes }) => escapes.length > 0)) && !isText(variable);
}

/** Such as the strings that `printf` and `assert` are handed. */
function isText(variable: Variable): boolean {
  const bytes = new Uint8Array(variable.size);
  initialize(variable, bytes, () => 0);
  return bytes.indexOf(0) === bytes.length - 1;
}

function addressUses({ statements }: PtxFunction, variable: Variable): AddressUses {
  const uses: AddressUses = { reads: [], writes: [], escapes: [] };
  if (!symbolsIn(statements).includes(variable)) return uses;
  const instructions = statements.filter((statement) => statement.kind === 'instruction');
  const holders = new Set<Register>();
  const holdsAddress = (operand: Operand): boolean => {
    let holds = false;
    forEachOperand(operand, (inner) => {
      holds ||= inner.kind === 'symbol' && inner.symbol === variable;
      holds ||= inner.kind === 'register' && holders.has(inner.register);
    });
    return holds;
  };

  // What is computed from the address may be one too. What is loaded through it is not.
  const computations = instructions.filter(({ form }) => form.effects.pure && form.name !== 'ld');
  for (let known = -1; known < holders.size;) {
    known = holders.size;
    for (const instruction of computations) {
      if (!instruction.operands.some(holdsAddress)) continue;
      const results = accessesOf(instruction).writes.filter(({ type }) => type !== 'pred');
      for (const register of results) holders.add(register);
    }
  }

  for (const instruction of instructions) {
    const { opcode, operands, form } = instruction;
    const holding = operands.filter(holdsAddress);
    const isAccessed = holding.some(({ kind }) => kind === 'address');
    // A copy writes shared memory, and only reads its global address.
    const stores = opcode === 'st' || (form.effects.writes.length > 0 && opcode !== 'cp');
    if (isAccessed) (stores ? uses.writes : uses.reads).push(instruction);
    else if (holding.length > 0 && (stores || opcode === 'call')) uses.escapes.push(instruction);
  }
  return uses;
}
