/** Words for what a comparison found. */
import { positionOf, type Dim3 } from '../../emulator/machine/launch.js';
import { withCommas } from '../../support/number-text.js';
import type { ShownValue } from './elements.js';
import type { StageDifference } from './stage-comparison.js';
import { mismatchesIn, type Tally } from './tally.js';

/** What the two sides are called. */
export type SideNames = readonly [reference: string, native: string];

export const CHECK_SIDES: SideNames = ['reference', 'native'];

export function stageTitle(name: string): string {
  return /^\d+$/.test(name) ? `phase ${name}` : `stage ${name}`;
}

export function describeTally(tally: Tally, unit: string, sides: SideNames): string {
  const mismatches = mismatchesIn(tally);
  const total = withCommas(mismatches + tally.equal);
  const oneSided = [tally.referenceOnly, tally.nativeOnly].flatMap((count, side) =>
    count > 0 ? `${withCommas(count)} written by ${sides[side]} only` : [],
  );
  const detail = oneSided.length > 0 ? ` (${oneSided.join(', ')})` : '';
  return `${withCommas(mismatches)} of ${total} ${unit} differ${detail}`;
}

export function describeInstance(
  first: StageDifference,
  grid: Dim3,
  warpsPerBlock: number,
): string {
  const visit = Math.floor(first.instance / warpsPerBlock);
  return [
    `block (${positionOf(first.block, grid).join(',')})`,
    `warp ${first.instance % warpsPerBlock}`,
    ...(visit > 0 ? [`visit ${visit}`] : []),
  ].join(', ');
}

export function describeKey(first: StageDifference, grid: Dim3, warpsPerBlock: number): string {
  return `${describeInstance(first, grid, warpsPerBlock)}, row ${first.row}, column ${first.column}`;
}

export function describeValues(
  values: { readonly reference: ShownValue | null; readonly native: ShownValue | null },
  sides: SideNames,
): string {
  const show = (value: ShownValue | null): string =>
    value ? `${value.bits} (${value.number})` : 'never written';
  return `${sides[0]} ${show(values.reference)}, ${sides[1]} ${show(values.native)}`;
}
