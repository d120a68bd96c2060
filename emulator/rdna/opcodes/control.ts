/** Branches, calls, the end of a wave, and the MODE register. */
import { wordReader } from '../alu/uniform-sources.js';
import { signExtend, bitField } from '../../numerics/bits.js';
import { ModeField } from '../float-mode.js';
import type { Instruction } from '../instruction.js';
import {
  derive,
  inClass,
  runningLast,
  type Compiler,
  type CompilerTable,
  type OpcodeTable,
} from '../opcode.js';
import { SCC } from '../operands.js';
import { Sgpr } from '../registers.js';
import { NOTHING, type ControlAction, type Action } from '../action.js';
import type { GfxWave } from '../wave.js';
import { clockReader } from './clocks.js';

const MODE_REGISTER = 1;
const MESSAGE_DEALLOCATE_VGPRS = 3;
const TRAP_DEBUG = 3;

/** The 16-bit immediate of a program-control instruction. */
export function immediateOf({ site }: Instruction): number {
  return site.words[0] & 0xffff;
}

function indexAt(wave: GfxWave, { site }: Instruction, address: number): number {
  const index = wave.code.indexAt(address);
  if (index !== undefined) return index;
  const what = `jumps to 0x${(wave.loadAddress + address).toString(16)}, where no instruction starts`;
  throw wave.fault('bad-jump', what, site.location);
}

function targetOf(instruction: Instruction): number {
  return instruction.nextAddress + 4 * signExtend(immediateOf(instruction), 16);
}

function branchOn(register: number, bits: 'any' | 'none'): Compiler {
  const jumpsIfAny = bits === 'any';
  return (instruction) => {
    instruction.alsoReads(register === Sgpr.scc ? SCC : instruction.laneMask(register));
    let target: number | undefined;
    return (wave: GfxWave) => {
      const { sgprs, size } = wave;
      const hasAny = sgprs[register] !== 0 || (size === 64 && sgprs[register + 1] !== 0);
      if (hasAny !== jumpsIfAny) return;
      target ??= indexAt(wave, instruction, targetOf(instruction));
      wave.jumpTo(target);
    };
  };
}

function saveNextAddress(instruction: Instruction): Action {
  const destination = instruction.scalarDestination(0);
  return (wave) => wave.setAddress(destination, wave.loadAddress + instruction.nextAddress);
}

function returnToPtx(wave: GfxWave, { site }: Instruction): 'finished' {
  const missed = wave.outstanding.vectorLoad();
  if (missed) wave.reportMissedLoad('returns', missed, site.location);
  return 'finished';
}

function jump(instruction: Instruction, position: number, save?: Action): ControlAction {
  const source = instruction.sgpr(position).index;
  return (wave) => {
    const address = wave.addressIn(source);
    save?.(wave);
    if (address === wave.returnAddress) return returnToPtx(wave, instruction);
    wave.jumpTo(indexAt(wave, instruction, address - wave.loadAddress));
    return undefined;
  };
}

function call(instruction: Instruction): Action {
  const save = saveNextAddress(instruction);
  return (wave) => {
    save(wave);
    wave.jumpTo(indexAt(wave, instruction, targetOf(instruction)));
  };
}

function endProgram(instruction: Instruction): ControlAction {
  return ({ returnAddress }) => {
    if (returnAddress !== undefined)
      throw instruction.unsupported('in a call from PTX, the effect');
    return 'finished';
  };
}

/** With no debugger attached, a debug trap does nothing. */
function trap(instruction: Instruction): Action {
  if (immediateOf(instruction) === TRAP_DEBUG) return NOTHING;
  return (wave) => {
    throw wave.fault('trap', 'executes a trap', instruction.site.location);
  };
}

/** For instructions that affect only timing, caches or resources. */
export const noEffect: Compiler = (instruction) => {
  instruction.takeAll();
  return NOTHING;
};

function sendMessage(instruction: Instruction): Action | ControlAction {
  if (immediateOf(instruction) === MESSAGE_DEALLOCATE_VGPRS) return noEffect(instruction);
  throw instruction.unsupported('this message');
}

interface Field {
  readonly first: number;
  readonly width: number;
}

function hardwareRegisterOf(instruction: Instruction): Field & { readonly register: number } {
  const selector = immediateOf(instruction);
  const width = bitField(selector, 11, 5) + 1;
  return { register: bitField(selector, 0, 6), first: bitField(selector, 6, 5), width };
}

function setModeField({ first, width }: Field, read: (wave: GfxWave) => number): Action {
  const mask = (2 ** width - 1) << first;
  return (wave) => {
    wave.mode = (wave.mode & ~mask) | ((read(wave) << first) & mask);
  };
}

function setModeNibble(first: number): Compiler {
  return (instruction) => setModeField({ first, width: 4 }, () => immediateOf(instruction));
}

function setRegister(instruction: Instruction): Action {
  const field = hardwareRegisterOf(instruction);
  if (field.register !== MODE_REGISTER) throw instruction.unsupported('this hardware register');
  return setModeField(field, wordReader(instruction, instruction.operands[1]));
}

function getRegister(instruction: Instruction): Action {
  const destination = instruction.scalarDestination(0);
  const { register, first, width } = hardwareRegisterOf(instruction);
  const read =
    register === MODE_REGISTER ? ({ mode }: GfxWave) => mode : clockReader(instruction, register);
  if (!read) throw instruction.unsupported('this hardware register');
  return (wave) => {
    wave.sgprs[destination] = bitField(read(wave), first, width);
  };
}

/** A sleeping wave waits for another, so it lets the others run. */
const sleep = runningLast(() => (): 'yielded' => 'yielded');

// prettier-ignore
const BRANCHES: CompilerTable = {
  s_branch:         branchOn(Sgpr.zeros, 'none'),
  s_cbranch_scc0:   branchOn(Sgpr.scc, 'none'),
  s_cbranch_scc1:   branchOn(Sgpr.scc, 'any'),
  s_cbranch_vccz:   branchOn(Sgpr.vcc, 'none'),
  s_cbranch_vccnz:  branchOn(Sgpr.vcc, 'any'),
  s_cbranch_execz:  branchOn(Sgpr.exec, 'none'),
  s_cbranch_execnz: branchOn(Sgpr.exec, 'any'),
  s_setpc_b64:      (instruction) => jump(instruction, 0),
  s_swappc_b64:     (instruction) => jump(instruction, 1, saveNextAddress(instruction)),
  s_call_b64:       call,
  s_endpgm:         endProgram,
};

// prettier-ignore
const SYSTEM: CompilerTable = {
  s_getpc_b64:        saveNextAddress,
  s_trap:             trap,
  s_sendmsg:          sendMessage,
  s_round_mode:       setModeNibble(ModeField.rounding),
  s_denorm_mode:      setModeNibble(ModeField.denormals),
  s_setreg_b32:       setRegister,
  s_setreg_imm32_b32: setRegister,
  s_getreg_b32:       getRegister,
};

const DELAY_HINTS = ['s_nop', 'v_nop', 's_clause', 's_delay_alu', 'buffer_gl1_inv'];

const OTHER_HINTS = [
  's_setprio',
  's_wakeup',
  's_version',
  's_incperflevel',
  's_decperflevel',
  's_set_inst_prefetch_distance',
  's_prefetch_inst',
  's_prefetch_inst_pc_rel',
  's_prefetch_data',
  's_prefetch_data_pc_rel',
  's_buffer_prefetch_data',
  's_icache_inv',
  's_dcache_inv',
  's_gl1_inv',
];

function withoutEffect(names: readonly string[]): CompilerTable {
  return Object.fromEntries(names.map((name) => [name, noEffect]));
}

export const CONTROL: OpcodeTable = {
  ...inClass('branch', derive(BRANCHES, runningLast)),
  ...inClass('scalar', { ...derive(SYSTEM, runningLast), ...withoutEffect(OTHER_HINTS) }),
  ...inClass('wait', { s_sleep: sleep, s_sleep_var: sleep, ...withoutEffect(DELAY_HINTS) }),
};
