/**
 * Where a WMMA's operands lie, and the order in which the hardware takes them. Lane % 16 is A's row
 * and the column of B and D; each 16 lanes are a group. Here k counts the elements of group 0, then
 * those of group 1, and so on: which k of a matrix they hold is the program's business.
 *
 * gfx11's steps take one register after another. gfx12's go through the groups in this order:
 *
 *   wave32, 16-bit  registers 0-1 of group 0, then of group 1; then registers 2-3 likewise
 *   wave64, 16-bit  groups 0, 1, 2, 3
 *   wave32, 8-bit   group 0, then group 1
 *   wave64, 8-bit   groups 0 and 2, then 1 and 3
 *
 * Integer forms are exact and wrap. With `clamp` they saturate after each 16 bits of factors on
 * gfx11, and after each half of k on gfx12.
 */
import { isFp8, widthOf } from './elements.js';
import { packedPlace, type Output, type Place } from './outputs.js';
import { ascending, type StepName, type Summation } from './summation.js';
import type { WmmaForm } from './wmma-form.js';

export const WMMA_LINES = 16;

/** gfx11 repeats all of k in every group; gfx12 shares it out, a register or more to a group. */
export function factorsPerLane({ family, waveSize, k, a }: WmmaForm): number {
  return family === 'gfx11' ? k : Math.max((k * WMMA_LINES) / waveSize, 32 / widthOf(a));
}

export function accumulatorPlace(form: WmmaForm, row: number, column: number): Place {
  const width = widthOf(form.accumulator);
  if (form.family === 'gfx11') {
    const groups = form.waveSize / WMMA_LINES;
    const lane = WMMA_LINES * (row % groups) + column;
    const shift = width === 16 && form.highHalf ? 16 : 0;
    return { register: Math.floor(row / groups), lane, shift };
  }
  const lane = WMMA_LINES * (row >>> 3) + column;
  if (form.waveSize === 32) return packedPlace(lane, row & 7, width);
  return packedPlace(lane + (row & 4 ? 32 : 0), row & 3, width);
}

export function wmmaOutputs(form: WmmaForm): Output[] {
  const perLane = factorsPerLane(form);
  const lines = ascending(WMMA_LINES).map((line) =>
    ascending(form.k).map((k) =>
      packedPlace(WMMA_LINES * Math.floor(k / perLane) + line, k % perLane, widthOf(form.a)),
    ),
  );
  return lines.flatMap((a, row) =>
    lines.map((b, column) => {
      const place = accumulatorPlace(form, row, column);
      return { row, column, a, b, c: place, d: place };
    }),
  );
}

function hardwareOrder(form: WmmaForm): number[] {
  const all = ascending(form.k);
  if (form.family === 'gfx11') return all;
  const sixteenBit = widthOf(form.a) === 16;
  const fourGroups = form.k / factorsPerLane(form) === 4;
  // 16-bit steps visit the groups in turn, two registers at a time. Others join groups 0 and 2.
  if (sixteenBit === fourGroups) return all;
  const quarter = form.k / 4;
  return [0, 2, 1, 3].flatMap((index) => all.slice(index * quarter, (index + 1) * quarter));
}

function stepOf({ family, k, a, accumulator, clamp }: WmmaForm): [StepName, number] {
  if (accumulator === 's32') {
    return [clamp ? 'saturating' : 'wrapping', family === 'gfx11' ? 16 / widthOf(a) : k / 2];
  }
  if (family === 'gfx11') return ['gfx11', 2];
  return isFp8(a) ? ['gfx12-fp8', 8] : ['gfx12', 4];
}

export function wmmaSummation(form: WmmaForm): Summation {
  const { a, b, accumulator } = form;
  const [step, stepLength] = stepOf(form);
  const order = hardwareOrder(form);
  const types = { a, b, c: accumulator, d: accumulator, running: accumulator };
  return { ...types, step, stepLength, order: () => order, onWmma: accumulator !== 's32' };
}
