/** `v_fma_mix`: an f32 fma whose sources are f32 or either half of a register. */
import { fusedValue } from '../../numerics/arithmetic.js';
import { f16, f32 } from '../../numerics/formats.js';
import { convertNan, fusedNan } from '../../numerics/nans.js';
import { routineCall } from '../../simd/routine-calls.js';
import { CPU_FUSES, simd, type WarpRoutine } from '../../simd/routines.js';
import { withDpp } from '../alu/dpp.js';
import { F16, F32 } from '../alu/kinds.js';
import { op } from '../alu/operation.js';
import { resultAction } from '../alu/row-action.js';
import { resultActions } from '../alu/vector-alu.js';
import { stageSource } from '../alu/vector-sources.js';
import type { FloatMode } from '../float-mode.js';
import type { Instruction, Site } from '../instruction.js';
import type { Compiler, CompilerTable } from '../opcode.js';
import { vectorPlace, type Place } from '../places.js';
import { ROW_LANES, Vgpr } from '../registers.js';
import { sequence, withCalls, type Action } from '../action.js';
import { CONVERSIONS } from './conversions.js';
import { VECTOR_FLOAT } from './vector-float.js';

const { v_cvt_f32_f16: WIDEN } = CONVERSIONS;
const { v_fma_f32: FMA } = VECTOR_FLOAT;

/** The manuals round to f32 first, but a card rounds only once. */
function fusedToHalf(a: number, b: number, c: number, mode: FloatMode): number {
  const rounding = mode.rounding(f16);
  const sum = fusedValue(f16, f32.decode(a), f32.decode(b), f32.decode(c), rounding);
  if (Number.isNaN(sum)) return convertNan(f32, f16, fusedNan(f32, 'amd', a, b, c), 'amd');
  return mode.resultFormat(f16).encode(sum, rounding);
}

export const FMA_TO_HALF = op(F16, [F32, F32, F32], fusedToHalf, {
  simd: simd.fmaToF16,
  mayUnderflow: true,
});

/** A source as an f32, and for one that is a half, where that is and what widens it. */
interface Source {
  readonly place: Place;
  readonly half?: { readonly place: Place; readonly widen: Action };
}

function stageSources(instruction: Instruction, actions: Action[]): Source[] {
  const { site } = instruction;
  const isHalf = instruction.takeList('op_sel_hi');
  const fromHigh = instruction.takeList('op_sel');
  return instruction.operands.slice(1).map((operand, index) => {
    if (!isHalf?.[index]) {
      return {
        place: stageSource(instruction, actions, index, { operand, kind: F32, selection: {} }),
      };
    }
    const selection = { lowFromHigh: fromHigh?.[index] === 1 };
    const place = stageSource(instruction, actions, index, { operand, kind: F16, selection });
    const widened = Vgpr.sources + 2 * index;
    const widen = resultAction(site, WIDEN, widened, { sources: [place] });
    return { place: vectorPlace(site.waveSize, widened), half: { place, widen } };
  });
}

function wideningsOf(sources: readonly Source[]): Action[] {
  return sources.flatMap(({ half }) => half?.widen ?? []);
}

/**
 * Widening, fma and narrowing as one call, in place of all `actions`. Some kernels run so many of
 * these that it matters.
 */
function inOneCall(
  { mode, waveSize }: Site,
  actions: readonly Action[],
  routine: WarpRoutine,
  [d, a, b, c]: readonly Place[],
): Action {
  const whole = sequence(actions);
  if (!CPU_FUSES || !mode.roundsToNearest || waveSize !== ROW_LANES) return whole;
  return withCalls(
    (wave) => whole(wave),
    (calls) => {
      if (calls.allActive) calls.call(routineCall(routine, d, a, b, c), whole);
      else calls.add(whole);
    },
  );
}

function toF32(instruction: Instruction, sources: readonly Source[]): Action[] {
  const { site } = instruction;
  const places = sources.map(({ place }) => place);
  const compute = (register: number): Action =>
    resultAction(site, FMA, register, { sources: places });
  const [fma, ...adjustments] = resultActions(instruction, F32, compute, false);
  const [{ half }, ...others] = sources;
  if (!half || site.mode.flushesResults(f32)) return [...wideningsOf(sources), fma, ...adjustments];
  const d = vectorPlace(site.waveSize, instruction.vgpr(0).index);
  const operands = [d, half.place, places[1], places[2]];
  const widenedFma = inOneCall(site, [half.widen, fma], simd.fmaFromHalves, operands);
  return [...wideningsOf(others), widenedFma, ...adjustments];
}

function toHalf(instruction: Instruction, sources: readonly Source[], isHigh: boolean): Action[] {
  const { site } = instruction;
  const places = sources.map(({ place }) => place);
  const compute = (register: number): Action =>
    resultAction(site, FMA_TO_HALF, register, { sources: places });
  const actions = resultActions(instruction, F16, compute, isHigh);
  // Anything between computing the half and inserting it is an adjustment.
  const isPlain = actions.length === 2 && !site.mode.saturatesF16;
  if (!isPlain) return [...wideningsOf(sources), ...actions];
  const { index, half } = instruction.vgpr(0);
  const routine = isHigh || half === 'high' ? simd.fmaToHighHalves : simd.fmaToLowHalves;
  const operands = [vectorPlace(site.waveSize, index), ...places];
  return [...wideningsOf(sources), inOneCall(site, actions, routine, operands)];
}

function mixedFma(finish: (instruction: Instruction, sources: Source[]) => Action[]): Compiler {
  const compile = (instruction: Instruction): Action => {
    const actions: Action[] = [];
    const sources = stageSources(instruction, actions);
    return sequence([...actions, ...finish(instruction, sources)]);
  };
  return (instruction) => withDpp(instruction, 1, () => compile(instruction));
}

export const MIXED_PRECISION: CompilerTable = {
  v_fma_mix_f32: mixedFma(toF32),
  v_fma_mixlo_f16: mixedFma((instruction, sources) => toHalf(instruction, sources, false)),
  v_fma_mixhi_f16: mixedFma((instruction, sources) => toHalf(instruction, sources, true)),
};
