/** Instructions that move data between lanes, or between lanes and scalar registers. */
import { countOnes, reverseBits, trailingZeros } from '../../numerics/bits.js';
import { heapI32 } from '../../simd/heap.js';
import { constantRow } from '../../simd/routine-calls.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import { B32 } from '../alu/kinds.js';
import { copyActiveLanes, writeGather } from '../alu/rows.js';
import { wordReader } from '../alu/uniform-sources.js';
import { stageSource } from '../alu/vector-sources.js';
import type { CallWriter } from '../call-writer.js';
import type { Instruction, Site } from '../instruction.js';
import type { Compiler, CompilerTable } from '../opcode.js';
import { heapOffsetOf, vectorPlace } from '../places.js';
import { Vgpr } from '../registers.js';
import { NOTHING, sequence, withCalls, type Action } from '../action.js';
import type { GfxWave } from '../wave.js';

/** Sets, for each lane, the lane that it reads. */
type Router = (wave: GfxWave, sourceLanes: Int32Array) => void;

/** What a lane gets from an inactive one. */
type Inactive = 'read' | 'zero' | 'keep';

const sourceLanes = new Int32Array(64);

function gather(
  instruction: Instruction,
  position: number,
  route: Router,
  inactive: Inactive,
): Action {
  const destination = instruction.vectorDestination().index;
  const source = instruction.vgpr(position).index;
  return (wave) => {
    route(wave, sourceLanes);
    const from = wave.wordOf(source);
    const old = wave.wordOf(destination);
    const result = wave.wordOf(Vgpr.result);
    const readsAll = inactive === 'read' || wave.allActive;
    for (let lane = 0; lane < wave.size; lane++) {
      const other = sourceLanes[lane];
      if (readsAll || wave.isActive(other)) heapI32[result + lane] = heapI32[from + other];
      else heapI32[result + lane] = inactive === 'zero' ? 0 : heapI32[old + lane];
    }
    copyActiveLanes(wave, destination, vectorPlace(wave.size, Vgpr.result));
  };
}

/** Gives an action calls that hold only while all lanes are active. */
function withFullCalls(action: Action, write: (calls: CallWriter) => void): Action {
  return withCalls(action, (calls) => (calls.allActive ? write(calls) : calls.plainly(action)));
}

function writeResult(calls: CallWriter, instruction: Instruction): void {
  for (let row = 0; row < calls.rows; row++) {
    calls.merge(instruction.vgpr(0).index, Vgpr.result, row);
  }
}

function fixedGather(
  instruction: Instruction,
  sourceOf: (lane: number) => number,
  inactive: Inactive,
): Action {
  const lanes = Array.from({ length: instruction.site.waveSize }, (_, lane) => sourceOf(lane));
  const action = gather(instruction, 1, (_, into) => into.set(lanes), inactive);
  return withFullCalls(action, (calls) => {
    writeGather(calls, Vgpr.result, instruction.vgpr(1).index, lanes);
    writeResult(calls, instruction);
  });
}

/** The first two `op_sel` bits are DPP's `fi` and `bound_ctrl`. */
function takeInactive(instruction: Instruction): Inactive {
  const [readsInactive, zeroFill] = instruction.takeList('op_sel') ?? [];
  if (readsInactive) return 'read';
  return zeroFill ? 'zero' : 'keep';
}

/** Each lane picks from a row of 16: its own, or with `rowFlip` 16 the neighbouring one. */
function permuteRows(rowFlip: 0 | 16, routine: WarpRoutine): Compiler {
  return (instruction) => {
    const actions: Action[] = [];
    const [low, high] = [1, 2].map((index) => {
      const operand = instruction.operands[1 + index];
      return stageSource(instruction, actions, index, { operand, kind: B32, selection: {} });
    });
    const route: Router = (wave, into) => {
      for (let lane = 0; lane < wave.size; lane++) {
        const picks = heapI32[heapOffsetOf(wave, lane & 8 ? high : low) / 4];
        into[lane] = ((lane & ~15) ^ rowFlip) | ((picks >>> (4 * (lane & 7))) & 15);
      }
    };
    const action = gather(instruction, 1, route, takeInactive(instruction));
    const [to, from] = [instruction.vgpr(0).index, instruction.vgpr(1).index];
    const write = (calls: CallWriter): void => {
      for (let row = 0; row < calls.rows; row++) {
        calls.routine(routine, calls.vector(to, row), calls.vector(from, row), low, high);
      }
    };
    return sequence([...actions, withFullCalls(action, write)]);
  };
}

function permuteRowsByRegister(rowFlip: 0 | 16): Compiler {
  return (instruction) => {
    const picks = instruction.vgpr(2).index;
    const route: Router = (wave, into) => {
      for (let lane = 0; lane < wave.size; lane++) {
        into[lane] = ((lane & ~15) ^ rowFlip) | (heapI32[wave.wordOf(picks) + lane] & 15);
      }
    };
    return gather(instruction, 1, route, takeInactive(instruction));
  };
}

/** In wave32 it does nothing. */
function swapWaveHalves(instruction: Instruction): Action {
  instruction.vectorDestination();
  if (instruction.site.waveSize === 32) return NOTHING;
  return fixedGather(instruction, (lane) => lane ^ 32, 'read');
}

/** The bits of a lane's number that a permutation can change. gfx11 keeps a wave64's halves apart. */
function reachOf({ site }: Instruction): number {
  return site.family === 'gfx11' ? 31 : site.waveSize - 1;
}

/** Lanes by byte address. */
function addressedRoute(instruction: Instruction, offset: number): Router {
  const { waveSize } = instruction.site;
  const addresses = instruction.vgpr(1).index;
  const reach = reachOf(instruction);
  return (wave, into) => {
    const first = wave.wordOf(addresses);
    for (let lane = 0; lane < waveSize; lane++) {
      into[lane] = (lane & ~reach) | (((heapI32[first + lane] + offset) >> 2) & reach);
    }
  };
}

function addressedGather(instruction: Instruction, inactive: Inactive): Action {
  const offset = instruction.takeNumber('offset');
  const action = gather(instruction, 2, addressedRoute(instruction, offset), inactive);
  const reach = reachOf(instruction);
  return withFullCalls(action, (calls) => {
    for (let row = 0; row < calls.rows; row++) {
      const result = calls.vector(Vgpr.result, row);
      const words = calls.vector(instruction.vgpr(2).index, reach === 31 ? row : 0);
      calls.routine(
        simd.add32,
        result,
        calls.vector(instruction.vgpr(1).index, row),
        constantRow(offset),
      );
      calls.routine(simd.and32, result, result, constantRow(4 * reach));
      calls.routine(simd.gatherLanes, result, words, result);
    }
    writeResult(calls, instruction);
  });
}

const SWAPS_HALVES_WITHIN = 64;
/** The bit of a byte address that picks a half of a wave64. */
const HALF_BIT = 4 * 32;

function swapsHalvesNearby(site: Site): boolean {
  const isSwapOrEnd = (text: string): boolean => /^(v_permlane64|s_endpgm)/.test(text);
  const before = site.preceding(SWAPS_HALVES_WITHIN).findLast(isSwapOrEnd);
  const after = site.following(SWAPS_HALVES_WITHIN).find(isSwapOrEnd);
  return [before, after].some((text) => text?.startsWith('v_permlane64'));
}

/**
 * gfx11 reads a lane of the same half where the other half is asked for. Code that knows this also
 * permutes a copy with its halves swapped, and picks between the two results.
 */
function withHalvesChecked(
  compile: (instruction: Instruction) => Action,
): (instruction: Instruction) => Action {
  return (instruction) => {
    const { site, mnemonic } = instruction;
    const action = compile(instruction);
    if (reachOf(instruction) === site.waveSize - 1) return action;
    if (swapsHalvesNearby(site)) return action;
    const offset = site.words[0] & 0xffff;
    const addresses = instruction.vgpr(1).index;
    const check: Action = (wave) => {
      const first = wave.wordOf(addresses);
      for (let lane = 0; lane < wave.size; lane++) {
        const address = heapI32[first + lane] + offset;
        if (((address ^ (4 * lane)) & HALF_BIT) === 0 || !wave.isActive(lane)) continue;
        const what = `runs ${mnemonic} between lanes ${lane} and ${(address >> 2) & 63}, but on gfx11 it stays within each half of a wave64`;
        const hint =
          'Cross with v_permlane64_b32, or add the lane & 32 to a number within the half.';
        return wave.context.report('shuffle-across-halves', what, site.location, undefined, hint);
      }
    };
    return sequence([check, action]);
  };
}

/** These use the LDS hardware, so their results must be waited for like a load's. */
function throughLds(compile: (instruction: Instruction) => Action): Compiler {
  return (instruction) => {
    instruction.counters = ['lds'];
    return compile(instruction);
  };
}

/** Each active lane sends its value. The highest sender wins, and a lane without one gets 0. */
function scatter(instruction: Instruction): Action {
  const route = addressedRoute(instruction, instruction.takeNumber('offset'));
  const destination = instruction.vectorDestination().index;
  const source = instruction.vgpr(2).index;
  return (wave) => {
    route(wave, sourceLanes);
    const result = wave.wordOf(Vgpr.result);
    heapI32.fill(0, result, result + wave.size);
    for (let lane = 0; lane < wave.size; lane++) {
      if (wave.isActive(lane))
        heapI32[result + sourceLanes[lane]] = heapI32[wave.wordOf(source) + lane];
    }
    copyActiveLanes(wave, destination, vectorPlace(wave.size, Vgpr.result));
  };
}

/** The lane that `ds_swizzle_b32` reads, within a group of 32. */
function swizzled(pattern: number, lane: number): number {
  const mask = pattern & 31;
  const amount = (pattern >> 5) & 31;
  if (pattern >= 0xe000) {
    return ((reverseBits(lane) >>> 27) >>> countOnes(mask)) | (lane & mask);
  }
  if (pattern >= 0xc000) {
    const rotated = pattern & 0x400 ? lane - amount : lane + amount;
    return (lane & mask) | (rotated & ~mask & 31);
  }
  if (pattern >= 0x8000) return (lane & ~3) | ((pattern >> (2 * (lane & 3))) & 3);
  return ((lane & mask) | amount) ^ (pattern >> 10);
}

function swizzle(instruction: Instruction): Action {
  instruction.take('offset');
  const pattern = instruction.site.words[0] & 0xffff;
  return fixedGather(instruction, (lane) => (lane & 32) | swizzled(pattern, lane & 31), 'zero');
}

function readLane(laneReader: (instruction: Instruction) => (wave: GfxWave) => number): Compiler {
  return (instruction) => {
    const destination = instruction.scalarDestination(0);
    const source = instruction.vgpr(1).index;
    const laneOf = laneReader(instruction);
    return (wave: GfxWave) => {
      wave.sgprs[destination] = heapI32[wave.wordOf(source) + (laneOf(wave) & (wave.size - 1))];
    };
  };
}

function firstActiveLane({ lanes, highLanes }: GfxWave): number {
  if (lanes !== 0) return trailingZeros(lanes);
  return highLanes === 0 ? 0 : 32 + trailingZeros(highLanes);
}

function chosenLane(instruction: Instruction): (wave: GfxWave) => number {
  instruction.ignoresExec = true;
  return wordReader(instruction, instruction.operands[2]);
}

function writeLane(instruction: Instruction): Action {
  const destination = instruction.vectorDestination().index;
  const value = wordReader(instruction, instruction.operands[1]);
  const lane = chosenLane(instruction);
  return (wave) => {
    heapI32[wave.wordOf(destination) + (lane(wave) & (wave.size - 1))] = value(wave);
  };
}

// prettier-ignore
export const CROSS_LANE: CompilerTable = {
  v_readlane_b32:        readLane(chosenLane),
  v_readfirstlane_b32:   readLane(() => firstActiveLane),
  v_writelane_b32:       writeLane,
  v_permlane16_b32:      permuteRows(0, simd.permuteOwnRows),
  v_permlanex16_b32:     permuteRows(16, simd.permuteOtherRows),
  v_permlane16_var_b32:  permuteRowsByRegister(0),
  v_permlanex16_var_b32: permuteRowsByRegister(16),
  v_permlane64_b32:      swapWaveHalves,
};

// prettier-ignore
export const LDS_PERMUTES: CompilerTable = {
  ds_bpermute_b32:       throughLds(withHalvesChecked((instruction) => addressedGather(instruction, 'zero'))),
  ds_bpermute_fi_b32:    throughLds((instruction) => addressedGather(instruction, 'read')),
  ds_permute_b32:        throughLds(withHalvesChecked(scatter)),
  ds_swizzle_b32:        throughLds(swizzle),
};
