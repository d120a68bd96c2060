/** Takes a tap buffer apart, by block and by stage. */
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
