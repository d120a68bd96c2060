/** Time is not modelled. As in the PTX emulator, a wave's clocks count their own reads. */
import { bitField } from '../../numerics/bits.js';
import type { Action } from '../action.js';
import type { Instruction } from '../instruction.js';
import type { Compiler, CompilerTable } from '../opcode.js';
import type { GfxWave } from '../wave.js';

const TICKS_PER_READ = 100;
const WORD = 2 ** 32;
const MESSAGE_GET_REAL_TIME = 131;

/** gfx11 has only the first, with 20 bits. */
const CycleRegister = { low: 29, high: 30 } as const;
const GFX11_CYCLE_BITS = 20;

/** The report lists the instruction among those whose result a card would not repeat. */
function readTicks(wave: GfxWave, { mnemonic }: Instruction): number {
  wave.context.block.approximations.add(mnemonic);
  wave.ticks += TICKS_PER_READ;
  return wave.ticks;
}

/** Undefined unless the hardware register with this number is a clock. */
export function clockReader(
  instruction: Instruction,
  register: number,
): ((wave: GfxWave) => number) | undefined {
  const isGfx11 = instruction.site.family === 'gfx11';
  if (register === CycleRegister.low) {
    const bits = isGfx11 ? GFX11_CYCLE_BITS : 32;
    return (wave) => bitField(readTicks(wave, instruction), 0, bits);
  }
  if (register === CycleRegister.high && !isGfx11) return ({ ticks }) => Math.floor(ticks / WORD);
  return undefined;
}

/** The answer to a message arrives as a scalar load's does. */
function askForTime(words: 1 | 2): Compiler {
  return (instruction): Action => {
    if (bitField(instruction.site.words[0], 0, 8) !== MESSAGE_GET_REAL_TIME) {
      throw instruction.unsupported('this message');
    }
    instruction.counters = ['scalar'];
    const destination = instruction.scalarDestination(0);
    return (wave) => {
      const ticks = readTicks(wave, instruction);
      if (words === 2) wave.setAddress(destination, ticks);
      else wave.sgprs[destination] = ticks;
    };
  };
}

export const CLOCKS: CompilerTable = {
  s_sendmsg_rtn_b32: askForTime(1),
  s_sendmsg_rtn_b64: askForTime(2),
};
