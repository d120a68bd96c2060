/** Waits for a wave's own memory accesses, and barriers among a block's waves. */
import type { BarrierRound } from '../../machine/barriers.js';
import { wordReader } from '../alu/uniform-sources.js';
import { bitField } from '../../numerics/bits.js';
import type { AluCounter, WaitCounter } from '../effects.js';
import type { Instruction } from '../instruction.js';
import { runningLast, type Compiler, type CompilerTable } from '../opcode.js';
import { SCC } from '../operands.js';
import { NOTHING, type Action, type ControlAction } from '../action.js';
import type { GfxWave } from '../wave.js';
import { immediateOf, noEffect } from './control.js';

/** The same as PTX's `bar.sync 0`, so a callee and warps that skip the call can meet. */
const BLOCK_BARRIER = 0;
const WORKGROUP_BARRIER_OPERAND = -1;

/** Where in the immediate the count for a counter lies. */
type CountField = readonly [counter: WaitCounter, first: number, width: number];

const landStores: Action = ({ context }) => context.noteStoresLanded();
const invalidateCache: Action = ({ context }) => context.invalidateCache();

/** Only a wait for all stores counts: the race detector cannot tell a wave's stores apart. */
function wait(...fields: readonly CountField[]): Compiler {
  return (instruction) => {
    instruction.takeAll();
    const [register] = instruction.operands;
    // gfx11's single-counter waits can add a register to the count; compilers give `null`.
    if (register?.type === 'sgpr' && register.count === 1) {
      if (fields[0][0] === 'store') return NOTHING;
      throw instruction.unsupported('a register');
    }
    instruction.waits = fields.map(([counter, first, width]) => ({
      counter,
      remaining: bitField(immediateOf(instruction), first, width),
    }));
    const waitsForStores = instruction.waits.some(
      ({ counter, remaining }) => counter === 'store' && remaining === 0,
    );
    return waitsForStores ? landStores : NOTHING;
  };
}

const ALU_FIELDS: readonly (readonly [counter: AluCounter, first: number, width: number])[] = [
  ['va_vdst', 12, 4],
  ['va_sdst', 9, 3],
  ['va_vcc', 1, 1],
  ['sa_sdst', 0, 1],
];

/** As in LLVM, only a count of zero ends a hazard. */
const waitForAlu: Compiler = (instruction) => {
  const isZero = (first: number, width: number): boolean =>
    bitField(immediateOf(instruction), first, width) === 0;
  instruction.aluWaits = ALU_FIELDS.filter(([, first, width]) => isZero(first, width)).map(
    ([counter]) => counter,
  );
  return noEffect(instruction);
};

const waitForAllCounters = wait(
  ['load', 0, 0],
  ['sample', 0, 0],
  ['store', 0, 0],
  ['lds', 0, 0],
  ['scalar', 0, 0],
);

const waitUntilIdle: Compiler = (instruction) => {
  instruction.aluWaits = ALU_FIELDS.map(([counter]) => counter);
  return waitForAllCounters(instruction);
};

/** On gfx12, an invalidation without a scope does nothing. */
const INVALIDATION = /^(buffer_gl0_inv|global_(wb)?inv scope:)/;
const ENDS_STRAIGHT_CODE = /^(global|flat|buffer|image)_|^s_(\w*load|c?branch|setpc|swappc|endpgm)/;
const INVALIDATES_WITHIN = 16;

/** No cache is modelled, but the instruction takes a place on a counter. */
function cacheControl(counter: WaitCounter, invalidates: boolean): Compiler {
  return (instruction) => {
    instruction.counters = [counter];
    const hasScope = instruction.has('scope');
    instruction.takeAll();
    return invalidates && hasScope ? invalidateCache : NOTHING;
  };
}

/**
 * Whether the wave invalidates its cache before its next global access. Knowing that as the barrier
 * opens lets the race detector drop its histories there.
 */
function invalidatesNext({ site }: Instruction): boolean {
  const next = site
    .following(INVALIDATES_WITHIN)
    .find((text) => ENDS_STRAIGHT_CODE.test(text) && text !== 'buffer_gl1_inv');
  return INVALIDATION.test(next ?? '');
}

function arrive(wave: GfxWave, { site }: Instruction): BarrierRound {
  const store = wave.outstanding.ldsStore();
  if (store) {
    const what = 'reaches a barrier without waiting for its store to LDS';
    wave.context.report('store-not-waited', what, site.location, [store.location]);
  }
  return wave.context.arrive(BLOCK_BARRIER);
}

function barrier(instruction: Instruction): ControlAction {
  const { location } = instruction.site;
  const invalidates = invalidatesNext(instruction);
  return (wave) => wave.context.waitFor(arrive(wave, instruction), location, invalidates);
}

function signalBarrier(reportsFirst: boolean): Compiler {
  return (instruction) => {
    const readId = wordReader(instruction, instruction.operands[0]);
    if (reportsFirst) instruction.alsoWrites(SCC);
    return (wave: GfxWave) => {
      if (readId(wave) !== WORKGROUP_BARRIER_OPERAND)
        throw instruction.unsupported('this barrier id');
      if (wave.signalled) throw instruction.unsupported('before a wait, a repeat');
      wave.signalled = arrive(wave, instruction);
      if (reportsFirst) wave.scc = Number(wave.signalled.arrivals.length === 1);
    };
  };
}

function waitAtBarrier(instruction: Instruction): ControlAction {
  const { location } = instruction.site;
  if (immediateOf(instruction) !== (WORKGROUP_BARRIER_OPERAND & 0xffff)) {
    throw instruction.unsupported('this barrier id');
  }
  const invalidates = invalidatesNext(instruction);
  return (wave) => {
    const round = wave.signalled;
    if (!round && wave.context.block.waveCount === 1) return undefined;
    if (!round)
      throw wave.fault(
        'barrier-deadlock',
        'waits at a barrier that it has not signalled',
        location,
      );
    wave.signalled = undefined;
    return wave.context.waitFor(round, location, invalidates);
  };
}

// prettier-ignore
export const WAITS: CompilerTable = {
  s_waitcnt:             wait(['load', 10, 6], ['lds', 4, 6], ['scalar', 4, 6]),
  s_waitcnt_vmcnt:       wait(['load', 0, 6]),
  s_waitcnt_lgkmcnt:     wait(['lds', 0, 6], ['scalar', 0, 6]),
  s_waitcnt_vscnt:       wait(['store', 0, 6]),
  s_waitcnt_expcnt:      noEffect,
  s_waitcnt_depctr:      waitForAlu,
  buffer_gl0_inv:        () => invalidateCache,

  s_wait_loadcnt:        wait(['load', 0, 6]),
  s_wait_samplecnt:      wait(['sample', 0, 6]),
  s_wait_dscnt:          wait(['lds', 0, 6]),
  s_wait_kmcnt:          wait(['scalar', 0, 5]),
  s_wait_loadcnt_dscnt:  wait(['load', 8, 6], ['lds', 0, 6]),
  s_wait_storecnt_dscnt: wait(['store', 8, 6], ['lds', 0, 6]),
  s_wait_idle:           waitUntilIdle,
  s_wait_storecnt:       wait(['store', 0, 6]),
  s_wait_expcnt:         noEffect,
  s_wait_bvhcnt:         noEffect,
  s_wait_alu:            waitForAlu,
  global_inv:            cacheControl('load', true),
  global_wb:             cacheControl('store', false),
  global_wbinv:          cacheControl('store', true),
};

// prettier-ignore
export const BARRIERS: CompilerTable = {
  s_barrier:                runningLast(barrier),
  s_barrier_signal:         runningLast(signalBarrier(false)),
  s_barrier_signal_isfirst: runningLast(signalBarrier(true)),
  s_barrier_wait:           runningLast(waitAtBarrier),
};
