import { cannotRun } from '../../support/errors.js';
import type { RunState } from '../machine/kernel.js';
import { Instruction, sequence, type Site, type Step } from './instruction.js';
import { copyRegister } from './alu/rows.js';
import { compilerFor } from './opcodes/index.js';
import { registersOf, sgpr } from './operands.js';
import { slotsOf } from './outstanding.js';
import { Sgpr, Vgpr } from './registers.js';
import type { GfxWave } from './wave.js';

export interface Decoded {
  readonly step: (wave: GfxWave) => RunState | undefined;
  /** The registers that no load may still be about to write. */
  readonly slots: readonly number[];
}

export function decode(text: string, site: Site): Decoded {
  if (text.startsWith('.') || text.includes('/*')) {
    const message = `llvm-objdump finds no valid ${site.family} instruction here`;
    throw cannotRun('unsupported-instruction', message, { location: site.location });
  }
  const halves = text.split(' :: ');
  const instructions = halves.map((half) => new Instruction(half.replace('v_dual_', 'v_'), site));
  const named = instructions.flatMap(({ operands }) => operands);
  const [first, second] = instructions;
  const step = second ? compileDual(first, second) : compile(first);
  const used = first.loadsIntoFirstOperand ? named.slice(1) : named;
  return { step: step as Decoded['step'], slots: used.flatMap(registersOf).flatMap(slotsOf) };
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
    steps[0] = (wave) => copyRegister(wave, Vgpr.moved, overwritten);
  });
  return sequence([...steps, compile(first), compile(second)]);
}
