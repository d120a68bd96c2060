/** `v_fma_mix`: an f32 fma whose sources are f32 or either half of a register. */
import { kernelCall } from '../../numerics/kernel-calls.js';
import { CPU_FUSES, simd, type WarpKernel } from '../../numerics/simd-kernels.js';
import { withDpp } from '../alu/dpp.js';
import { F16, F32 } from '../alu/kinds.js';
import { resultStep } from '../alu/row-step.js';
import { resultSteps } from '../alu/vector-alu.js';
import { stageSource } from '../alu/vector-sources.js';
import type { Compiler, Instruction, OpcodeTable, Site } from '../instruction.js';
import { vectorPlace, type Place } from '../places.js';
import { ROW_LANES, Vgpr } from '../registers.js';
import { sequence, withCalls, type Step } from '../step.js';
import { CONVERSIONS } from './conversions.js';
import { VECTOR_FLOAT } from './vector-float.js';

const { v_cvt_f32_f16: WIDEN, v_cvt_f16_f32: NARROW } = CONVERSIONS;
const { v_fma_f32: FMA } = VECTOR_FLOAT;

/** A source as an f32, and for one that is a half, where that is and what widens it. */
interface Source {
  readonly place: Place;
  readonly half?: { readonly place: Place; readonly widen: Step };
}

function stageSources(instruction: Instruction, steps: Step[]): Source[] {
  const { site } = instruction;
  const isHalf = instruction.takeList('op_sel_hi');
  const fromHigh = instruction.takeList('op_sel');
  return instruction.operands.slice(1).map((operand, index) => {
    if (!isHalf?.[index]) {
      return {
        place: stageSource(instruction, steps, index, { operand, kind: F32, selection: {} }),
      };
    }
    const selection = { lowFromHigh: fromHigh?.[index] === 1 };
    const place = stageSource(instruction, steps, index, { operand, kind: F16, selection });
    const widened = Vgpr.sources + 2 * index;
    const widen = resultStep(site, WIDEN, widened, { sources: [place] });
    return { place: vectorPlace(site.waveSize, widened), half: { place, widen } };
  });
}

function wideningsOf(sources: readonly Source[]): Step[] {
  return sources.flatMap(({ half }) => half?.widen ?? []);
}

/** Kernels that scale their sums are made of little else, so one call stands in for all `steps`. */
function inOneCall(
  { mode, waveSize }: Site,
  steps: readonly Step[],
  kernel: WarpKernel,
  [d, a, b, c]: readonly Place[],
): Step {
  const whole = sequence(steps);
  if (!CPU_FUSES || !mode.roundsToNearest || waveSize !== ROW_LANES) return whole;
  return withCalls(
    (wave) => whole(wave),
    (calls) => {
      if (calls.allActive) calls.call(kernelCall(kernel, d, a, b, c), whole);
      else calls.add(whole);
    },
  );
}

function toF32(instruction: Instruction, sources: readonly Source[]): Step[] {
  const { site } = instruction;
  const places = sources.map(({ place }) => place);
  const compute = (register: number): Step => resultStep(site, FMA, register, { sources: places });
  const [fma, ...adjustments] = resultSteps(instruction, F32, compute, false);
  const [{ half }, ...others] = sources;
  if (!half) return [...wideningsOf(others), fma, ...adjustments];
  const d = vectorPlace(site.waveSize, instruction.vgpr(0).index);
  const operands = [d, half.place, places[1], places[2]];
  const widenedFma = inOneCall(site, [half.widen, fma], simd.fmaFromHalves, operands);
  return [...wideningsOf(others), widenedFma, ...adjustments];
}

/** As the manual has it, the result is rounded twice: to f32, then to f16. */
function toHalf(instruction: Instruction, sources: readonly Source[], isHigh: boolean): Step[] {
  const { site } = instruction;
  const places = sources.map(({ place }) => place);
  const fma = resultStep(site, FMA, Vgpr.result, { sources: places });
  const sum = vectorPlace(site.waveSize, Vgpr.result);
  const compute = (register: number): Step =>
    resultStep(site, NARROW, register, { sources: [sum] });
  const [narrow, ...rest] = resultSteps(instruction, F16, compute, isHigh);
  const steps = [fma, narrow, ...rest];
  // All but the last, which inserts the half, would be adjustments.
  if (rest.length > 1) return [...wideningsOf(sources), ...steps];
  const { index, highHalf } = instruction.vgpr(0);
  const kernel = isHigh || highHalf ? simd.fmaToHighHalves : simd.fmaToLowHalves;
  const operands = [vectorPlace(site.waveSize, index), ...places];
  return [...wideningsOf(sources), inOneCall(site, steps, kernel, operands)];
}

function mixedFma(finish: (instruction: Instruction, sources: Source[]) => Step[]): Compiler {
  const compile = (instruction: Instruction): Step => {
    const steps: Step[] = [];
    const sources = stageSources(instruction, steps);
    return sequence([...steps, ...finish(instruction, sources)]);
  };
  return (instruction) => withDpp(instruction, 1, () => compile(instruction));
}

export const MIXED_PRECISION: OpcodeTable = {
  v_fma_mix_f32: mixedFma(toF32),
  v_fma_mixlo_f16: mixedFma((instruction, sources) => toHalf(instruction, sources, false)),
  v_fma_mixhi_f16: mixedFma((instruction, sources) => toHalf(instruction, sources, true)),
};
