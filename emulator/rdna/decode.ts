import { cannotRun } from '../../support/errors.js';
import { arrangeStep, UNCHANGED } from './alu/rows.js';
import { Instruction, type Branch, type Site } from './instruction.js';
import { renamed, type Renaming } from './object/forms.js';
import { compilerFor } from './opcodes/index.js';
import { isRegister, registersOf, sgpr } from './operands.js';
import { slotsOf } from './outstanding.js';
import { vectorPlace } from './places.js';
import { Sgpr, Vgpr } from './registers.js';
import { sequence, type ControlStep, type Step } from './step.js';

export interface Decoded {
  readonly step: ControlStep & Pick<Step, 'write'>;
  /** The registers that no load may still be about to write. */
  readonly slots: readonly number[];
  readonly writtenScalars: readonly number[];
  readonly writesExec: boolean;
  /** What it does is the same whichever lanes are active, but for EXEC as an operand. */
  readonly isScalar: boolean;
  readonly runsLast: boolean;
  readonly branch: Branch | undefined;
}

/** With a `renaming`, the step is another instruction's: it can write calls, but must not run. */
export interface Borrowed extends Decoded {
  readonly renaming?: Renaming;
}

export function borrow(decoded: Decoded, renaming: Renaming): Borrowed {
  const { step, writtenScalars, writesExec, isScalar, runsLast, branch } = decoded;
  const slots = decoded.slots.map((slot) => Sgpr.count + renamed(renaming, slot - Sgpr.count));
  return { step, slots, writtenScalars, writesExec, isScalar, runsLast, branch, renaming };
}

const DUAL_SEPARATOR = ' :: ';

const halfOf = (text: string): string => text.replace('v_dual_', 'v_');

/** @param before Runs first. It is given for memory instructions and WMMAs only. */
export function decode(text: string, site: Site, before?: Step): Decoded {
  if (text.startsWith('.') || text.includes('/*')) {
    const message = `llvm-objdump finds no valid ${site.family} instruction here`;
    throw cannotRun('unsupported-instruction', message, { location: site.location });
  }
  const dualAt = text.indexOf(DUAL_SEPARATOR);
  const first = new Instruction(dualAt < 0 ? text : halfOf(text.slice(0, dualAt)), site);
  const second =
    dualAt >= 0 && new Instruction(halfOf(text.slice(dualAt + DUAL_SEPARATOR.length)), site);
  // Compiling replaces some operands.
  const named = second ? first.operands.concat(second.operands) : first.operands.slice();
  const own = second ? compileDual(first, second) : compile(first);
  const step = before ? sequence([before, own]) : own;
  const slots: number[] = [];
  for (let position = Number(first.loadsIntoFirstOperand); position < named.length; position++) {
    const operand = named[position];
    if (isRegister(operand)) slotsOf(operand, slots);
    else for (const register of registersOf(operand)) slotsOf(register, slots);
  }
  const { writtenScalars, runsLast, branch } = first;
  return {
    step: step as Decoded['step'],
    slots,
    writtenScalars,
    writesExec: writtenScalars.includes(Sgpr.exec) || writtenScalars.includes(Sgpr.exec + 1),
    isScalar: text.startsWith('s_'),
    runsLast,
    branch,
  };
}

function compile(instruction: Instruction): Step {
  const compiler = compilerFor(instruction.mnemonic);
  if (!compiler) throw instruction.unsupported();
  const step = compiler(instruction);
  instruction.requireAllTaken();
  return step;
}

/** Both halves of a dual-issue instruction read their sources before either writes. */
function compileDual(first: Instruction, second: Instruction): Step {
  for (const { mnemonic, operands } of [first, second]) {
    if (mnemonic === 'v_cndmask_b32') operands.push(sgpr(Sgpr.vcc));
  }
  const overwritten = first.vgpr(0).index;
  const steps: Step[] = [];
  second.operands.forEach((operand, position) => {
    if (operand.type !== 'vgpr' || operand.index !== overwritten) return;
    second.operands[position] = { ...operand, index: Vgpr.moved };
    steps[0] = arrangeStep(Vgpr.moved, vectorPlace(first.site.waveSize, overwritten), UNCHANGED);
  });
  return sequence([...steps, compile(first), compile(second)]);
}
