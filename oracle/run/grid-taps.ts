/** Takes a tap buffer apart, by block and by stage. */
import { ORDER_MATTERS } from '../../emulator/machine/region.js';
import { instanceBytes, type TapLayout } from '../../splicer/taps/tap-table.js';
import {
  compareStage,
  joinComparisons,
  NOTHING_COMPARED,
  type StageComparison,
} from '../compare/stage-comparison.js';
import { sliceValues, type Values } from '../compare/tally.js';
import { trimToWritten } from '../dumps/stage-dump.js';
import type { RunRequest } from './request.js';
import { pagesWithFlags } from './touched-pages.js';

/** By block, then by stage. */
export type GridStages = readonly (readonly Values[])[];

/** Some bytes of one block's taps. */
export type TapPart = readonly [start: number, end: number];

export function splitBlocks(values: Values, layout: TapLayout): Values[][] {
  const { blockBytes } = layout;
  return Array.from({ length: values.bytes.length / blockBytes }, (_, block) =>
    splitStages(sliceValues(values, block * blockBytes, (block + 1) * blockBytes), layout),
  );
}

/** A place where one block's tap hid another's. */
export interface RivalTap {
  readonly stage: string;
  readonly block: number;
}

export function findRivalTap(
  { flags }: Values,
  { blockBytes, places }: TapLayout,
): RivalTap | undefined {
  const page = pagesWithFlags(flags).find(({ anyFlags }) => anyFlags & ORDER_MATTERS);
  if (!page) return undefined;
  const byte = page.start + page.flags.findIndex((flag) => (flag & ORDER_MATTERS) !== 0);
  const place = places.findLast(({ offset }) => offset <= byte % blockBytes);
  return place && { stage: place.stage.name, block: Math.floor(byte / blockBytes) };
}

export function partOf({ stage, offset, instances }: TapLayout['places'][number]): TapPart {
  return [offset, offset + instances * instanceBytes(stage)];
}

export function splitStages(block: Values, { places }: TapLayout): Values[] {
  return places.map((place) => sliceValues(block, ...partOf(place)));
}

export function trimBlocks(blocks: GridStages, { places }: TapLayout): Values[][] {
  return blocks.map((stages) =>
    stages.map((values, place) => trimToWritten(values, places[place].stage)),
  );
}

export function compareBlocks(
  request: RunRequest,
  reference: GridStages = [],
  native?: GridStages,
): StageComparison[] {
  return request.taps.places.map(({ stage }, place) =>
    (native ?? [])
      .map((stages, block) =>
        compareStage(stage, block, reference[block][place], stages[place], request),
      )
      .reduce(joinComparisons, NOTHING_COMPARED),
  );
}
