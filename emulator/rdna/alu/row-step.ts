import type { Instruction, Step } from '../instruction.js';
import { simd } from '../../numerics/simd-kernels.js';
import { ROW_BYTES, Sgpr, Vgpr } from '../registers.js';
import { laneLoop } from './lane-loops.js';
import { readsMask, resultOf, type LaneFunction, type Operation } from './operation.js';

/** The vector registers of an operation's sources, and the scalar one of a `BIT` source. */
export interface Placement {
  readonly sources: readonly number[];
  readonly mask?: number;
}

function sourceOffsets({ registerBytes }: Instruction, { sources }: Placement): number[] {
  return [0, 1, 2].map((index) => (sources[index] ?? 0) * registerBytes);
}

/** Computes the active lanes into a vector register. In a staging register, the others are spoilt. */
export function resultStep(
  instruction: Instruction,
  operation: Operation,
  destination: number,
  placement: Placement,
): Step {
  const { mode, waveSize } = instruction.site;
  const { kind, lane } = resultOf(operation);
  const loop = laneLoop(lane, operation.sources, kind);
  const kernel = mode.roundsToNearest ? operation.simd : undefined;
  const stride = instruction.registerBytes;
  const [a, b, c] = sourceOffsets(instruction, placement);
  const d = destination * stride;
  const unmasked = Vgpr.unmasked * stride;
  const isStaging = destination >= Vgpr.architectural;
  const takesMask = readsMask(operation);
  const maskRegister = placement.mask ?? Sgpr.zeros;

  const computeRow = (base: number, lanes: number, mask: number): void => {
    if (kernel) {
      const direct = lanes === -1 || isStaging;
      const target = base + (direct ? d : unmasked);
      if (kernel(target, base + a, base + b, takesMask ? mask : base + c)) {
        if (!direct) simd.mergeLanes(base + d, target, lanes);
        return;
      }
    }
    loop(base + d, base + a, base + b, base + c, mask, lanes, stride, mode);
  };
  if (waveSize === 32) {
    return ({ vgprs, sgprs }) => computeRow(vgprs, sgprs[Sgpr.exec], sgprs[maskRegister]);
  }
  return ({ vgprs, sgprs }) => {
    computeRow(vgprs, sgprs[Sgpr.exec], sgprs[maskRegister]);
    computeRow(vgprs + ROW_BYTES, sgprs[Sgpr.exec + 1], sgprs[maskRegister + 1]);
  };
}

/** Computes a lane mask into scalar registers. Inactive lanes give 0. */
export function flagStep(
  instruction: Instruction,
  { sources, flag }: Operation,
  destination: number,
  placement: Placement,
): Step {
  const { mode, waveSize } = instruction.site;
  const loop = laneLoop(flag as LaneFunction<boolean>, sources, undefined);
  const stride = instruction.registerBytes;
  const [a, b, c] = sourceOffsets(instruction, placement);
  const maskRegister = placement.mask ?? Sgpr.zeros;
  const rows = waveSize / 32;
  return ({ vgprs, sgprs }) => {
    for (let row = 0; row < rows; row++) {
      const base = vgprs + row * ROW_BYTES;
      const mask = sgprs[maskRegister + row];
      const lanes = sgprs[Sgpr.exec + row];
      sgprs[destination + row] = loop(0, base + a, base + b, base + c, mask, lanes, stride, mode);
    }
  };
}
