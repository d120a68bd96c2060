/**
 * Which k ZLUDA puts in which dot step, written as the steps in the order that they run.
 *
 * This follows ZLUDA with d4r's patches, built with WMMA=1 WMMA_FP8=1 WMMA_F32ACC=0, and with
 * WMMA_FP8_NATIVE=1 for a `-fp8` target. It widens C to f32, runs the steps, and rounds to f16 once
 * for each PTX instruction. Without `-fp8`, an e4m3 becomes the f16 with the same exponent and
 * mantissa fields, which is its value * 2^-8; C is scaled by 2^-16 to match, and the result is
 * scaled back.
 *
 * With an f32 accumulator ZLUDA uses eight `v_dot2` steps instead. Output column n starts at the
 * pair k = 2 * floor(n / 2), goes round k 0-7, and then round k 8-15 likewise.
 *
 * Under the `wmma` profile, bf16 takes the order of f16, and e5m2 that of e4m3 without any scaling.
 */
import type { Target } from '../../support/target.js';
import { isFp8 } from '../numerics/matrix/elements.js';
import {
  ascending,
  type ElementTypes,
  type StepName,
  type Summation,
} from '../numerics/matrix/summation.js';

interface Lowering {
  readonly step: StepName;
  /** The steps of one WMMA. An `mma` of depth 32 repeats them at k + 16. */
  readonly steps: readonly (readonly number[])[];
}

// prettier-ignore
const LOWERINGS = {
  gfx11: {
    half: { step: 'gfx11', steps: [[0, 1], [2, 3], [4, 5], [6, 7], [8, 9], [10, 11], [12, 13], [14, 15]] },
    fp8: { step: 'gfx11', steps: [[0, 1], [4, 5], [8, 9], [12, 13], [2, 3], [6, 7], [10, 11], [14, 15]] },
  },
  gfx12: {
    half: { step: 'gfx12', steps: [[0, 1, 8, 9], [4, 5, 12, 13], [2, 3, 10, 11], [6, 7, 14, 15]] },
    fp8: { step: 'gfx12', steps: [[0, 1, 2, 3], [8, 9, 10, 11], [4, 5, 6, 7], [12, 13, 14, 15]] },
  },
} as const satisfies Record<string, Record<string, Lowering>>;

const NATIVE_FP8: Lowering = {
  step: 'gfx12-fp8',
  steps: [ascending(8), ascending(8).map((k) => k + 8)],
};

/** The sum stays f32 from the first step to the last. Depth 8 is padded with zeros. */
export function loweredToWmma(target: Target, types: ElementTypes, depth: number): Summation {
  const fp8 = isFp8(types.a);
  const native = fp8 && target.nativeFp8;
  const { step, steps } = native ? NATIVE_FP8 : LOWERINGS[target.family][fp8 ? 'fp8' : 'half'];
  const first = steps.flat();
  const order = depth > 16 ? [...first, ...first.map((k) => k + 16)] : first;
  const widening = fp8 && !native ? 'shifted' : undefined;
  return {
    ...types,
    step,
    stepLength: steps[0].length,
    order: () => order,
    running: 'f32',
    widening,
    onWmma: true,
  };
}

/** Eight `v_dot2_f32_f16`. Each thread starts with its own pair of k and goes round its group. */
export function loweredToDot2(target: Target, types: ElementTypes): Summation {
  const orders = ascending(4).map((thread) => {
    const low = ascending(8).map((index) => (2 * thread + index) % 8);
    return [...low, ...low.map((k) => k + 8)];
  });
  const order = (column: number): number[] => orders[column >>> 1];
  return { ...types, step: target.family, stepLength: 2, order, running: 'f32' };
}

/** Under `WMMA_F16_REFERENCE` no WMMA runs, and the sum is rounded once, straight to f16. */
export function summedInDoubles(types: ElementTypes): Summation {
  const order = [0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15];
  return {
    ...types,
    step: 'doubles',
    stepLength: order.length,
    order: () => order,
    running: 'f16',
  };
}
