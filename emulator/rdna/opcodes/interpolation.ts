/** `v_interp`: a multiply-add, some of whose sources come from fixed lanes of each quad. */
import { heapI32 } from '../../simd/heap.js';
import { F16, F32 } from '../alu/kinds.js';
import { resultAction } from '../alu/row-action.js';
import { resultActions } from '../alu/vector-alu.js';
import { stageSource } from '../alu/vector-sources.js';
import { sequence, type Action } from '../action.js';
import type { Instruction } from '../instruction.js';
import type { Compiler, CompilerTable } from '../opcode.js';
import { heapOffsetOf, vectorPlace, type Place } from '../places.js';
import { Vgpr } from '../registers.js';
import { CONVERSIONS } from './conversions.js';
import { FMA_TO_HALF } from './mixed-precision.js';
import { VECTOR_FLOAT } from './vector-float.js';

interface Source {
  readonly isHalf?: boolean;
  /** The lane of the quad that all four read. Left out, each reads its own. */
  readonly lane?: number;
}

function quadBroadcast(to: number, from: Place, lane: number): Action {
  return (wave) => {
    const [target, source] = [wave.wordOf(to), heapOffsetOf(wave, from) / 4];
    for (let quad = 0; quad < wave.size; quad += 4) {
      heapI32.fill(heapI32[source + quad + lane], target + quad, target + quad + 4);
    }
  };
}

/** Appends the actions that make source `index` an f32, and returns where that is. */
function stage(
  instruction: Instruction,
  actions: Action[],
  index: number,
  { isHalf, lane }: Source,
  highHalves: readonly number[],
): Place {
  const { site } = instruction;
  const staging = Vgpr.sources + 2 * index;
  const staged = vectorPlace(site.waveSize, staging);
  const operand = instruction.operands[1 + index];
  if (lane === undefined) {
    return stageSource(instruction, actions, index, { operand, kind: F32, selection: {} });
  }
  if (operand.type !== 'vgpr') throw instruction.unsupported(`operand ${index + 2}`);
  // The lane that is read need not be active, so its value is moved before anything heeds EXEC.
  const moved = { ...operand, index: staging + 1 };
  actions.push(quadBroadcast(moved.index, vectorPlace(site.waveSize, operand.index), lane));
  const selection = { lowFromHigh: operand.half === 'high' || highHalves[index] === 1 };
  const kind = isHalf ? F16 : F32;
  const place = stageSource(instruction, actions, index, { operand: moved, kind, selection });
  if (!isHalf) return place;
  actions.push(resultAction(site, CONVERSIONS.v_cvt_f32_f16, staging, { sources: [place] }));
  return staged;
}

function interpolate(sources: readonly Source[], givesHalf = false): Compiler {
  return (instruction) => {
    instruction.take('wait_exp');
    const highHalves = instruction.takeList('op_sel') ?? [];
    const actions: Action[] = [];
    const places = sources.map((source, index) =>
      stage(instruction, actions, index, source, highHalves),
    );
    const fma = givesHalf ? FMA_TO_HALF : VECTOR_FLOAT.v_fma_f32;
    const compute = (register: number): Action =>
      resultAction(instruction.site, fma, register, { sources: places });
    const kind = givesHalf ? F16 : F32;
    return sequence([
      ...actions,
      ...resultActions(instruction, kind, compute, highHalves[3] === 1),
    ]);
  };
}

// prettier-ignore
export const INTERPOLATIONS: CompilerTable = {
  v_interp_p10_f32:     interpolate([{ lane: 1 }, {}, { lane: 0 }]),
  v_interp_p2_f32:      interpolate([{ lane: 2 }, {}, {}]),
  v_interp_p10_f16_f32: interpolate([{ lane: 1, isHalf: true }, {}, { lane: 0, isHalf: true }]),
  v_interp_p2_f16_f32:  interpolate([{ lane: 2, isHalf: true }, {}, {}], true),
};
