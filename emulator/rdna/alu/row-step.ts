/** Runs an operation on registers that are ready: by its SIMD kernel if it can, else lane by lane. */
import { kernelCall } from '../../numerics/kernel-calls.js';
import { simd, type WarpKernel } from '../../numerics/simd-kernels.js';
import type { Instruction } from '../instruction.js';
import { ROW_BYTES, Sgpr, sgprOffset, Vgpr } from '../registers.js';
import { withCall, type Step } from '../step.js';
import type { GfxWave } from '../wave.js';
import { laneLoop, type LaneLoop } from './lane-loops.js';
import { resultOf, type LaneFunction, type Operation } from './operation.js';

/** The vector registers of an operation's sources, and the scalar one of a `BIT` source. */
export interface Placement {
  readonly sources: readonly number[];
  readonly mask?: number;
}

/** Byte offsets from v0, and how far the third moves on for a wave64's second row. */
interface KernelSources {
  readonly a: number;
  readonly b: number;
  readonly c: number;
  readonly cPerRow: number;
}

function kernelSources(
  { registerBytes, site }: Instruction,
  { simdSwapsSources }: Operation,
  { sources: [first, second = 0, third = 0], mask }: Placement,
): KernelSources {
  return {
    a: registerBytes * (simdSwapsSources ? second : first),
    b: registerBytes * (simdSwapsSources ? first : second),
    c: mask === undefined ? registerBytes * third : sgprOffset(site.waveSize, mask),
    cPerRow: mask === undefined ? ROW_BYTES : 4,
  };
}

/** Kernels round to nearest, and take a 64-bit value's words from adjacent rows. */
function usable(
  { site }: Instruction,
  { result }: Operation,
  kernel?: WarpKernel,
): WarpKernel | undefined {
  const fitsRows = site.waveSize === 32 || result?.kind.bits !== 64;
  return site.mode.roundsToNearest && fitsRows ? kernel : undefined;
}

function runLoop(
  loop: LaneLoop,
  { vgprs, sgprs, size, floatMode }: GfxWave,
  row: number,
  destination: number,
  { sources, mask = Sgpr.zeros }: Placement,
): number {
  const base = vgprs + row * ROW_BYTES;
  const stride = 4 * size;
  const a = base + stride * sources[0];
  const b = base + stride * (sources[1] ?? 0);
  const c = base + stride * (sources[2] ?? 0);
  const d = base + stride * destination;
  return loop(d, a, b, c, sgprs[mask + row], sgprs[Sgpr.exec + row], stride, floatMode);
}

/** Computes the active lanes into a vector register. In a staging register, the others are spoilt. */
export function resultStep(
  instruction: Instruction,
  operation: Operation,
  destination: number,
  placement: Placement,
): Step {
  const { kind, lane } = resultOf(operation);
  const kernel = usable(instruction, operation, operation.simd);
  const { a, b, c, cPerRow } = kernelSources(instruction, operation, placement);
  const d = destination * instruction.registerBytes;
  const unmasked = Vgpr.unmasked * instruction.registerBytes;
  const isStaging = destination >= Vgpr.architectural;
  let loop: LaneLoop | undefined;

  const step: Step = (wave) => {
    for (let row = 0; row < wave.rows; row++) {
      const base = wave.vgprs + row * ROW_BYTES;
      const lanes = wave.sgprs[Sgpr.exec + row];
      const direct = lanes === -1 || isStaging;
      const target = base + (direct ? d : unmasked);
      if (!kernel?.(target, base + a, base + b, wave.vgprs + c + row * cPerRow)) {
        loop ??= laneLoop(lane, operation.sources, kind);
        runLoop(loop, wave, row, destination, placement);
      } else if (!direct) {
        simd.mergeLanes(base + d, target, lanes);
        if (kind.bits === 64) simd.mergeLanes(base + d + ROW_BYTES, target + ROW_BYTES, lanes);
      }
    }
  };
  return withCall(step, kernel && kernelCall(kernel, d, a, b, c));
}

/** Computes a lane mask into scalar registers. Inactive lanes give 0. */
export function flagStep(
  instruction: Instruction,
  operation: Operation,
  destination: number,
  placement: Placement,
): Step {
  const kernel = usable(instruction, operation, operation.flagSimd);
  const { a, b, c, cPerRow } = kernelSources(instruction, operation, placement);
  const d = sgprOffset(instruction.site.waveSize, destination);
  let loop: LaneLoop | undefined;

  const step: Step = (wave) => {
    const { vgprs, sgprs } = wave;
    for (let row = 0; row < wave.rows; row++) {
      const base = vgprs + row * ROW_BYTES;
      const lanes = sgprs[Sgpr.exec + row];
      if (kernel?.(vgprs + d + 4 * row, base + a, base + b, vgprs + c + row * cPerRow)) {
        sgprs[destination + row] &= lanes;
      } else {
        loop ??= laneLoop(operation.flag as LaneFunction<boolean>, operation.sources, undefined);
        sgprs[destination + row] = runLoop(loop, wave, row, 0, placement);
      }
    }
  };
  const keepsExec = destination !== Sgpr.exec;
  return withCall(step, kernel && keepsExec ? kernelCall(kernel, d, a, b, c) : undefined);
}
