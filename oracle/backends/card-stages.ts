import type { PtxModule } from '../../ptx/syntax/ast.js';
import { volume, type Launch } from '../../emulator/machine/launch.js';
import { WRITTEN } from '../../emulator/machine/region.js';
import {
  encodeTapTable,
  readRejectedTap,
  readShortfalls,
  TAP_TABLE_VARIABLE,
  type RejectedTap,
  type TapLayout,
} from '../../splicer/taps/tap-table.js';
import { cannotRun } from '../../support/errors.js';
import type { Values } from '../compare/tally.js';
import { splitBlocks, trimBlocks } from '../run/grid-taps.js';
import { withRoomForTaps, type StageSet } from '../run/with-room.js';
import { Card, runOnCard, withCard, type CardDescription, type CardModule } from './cuda-driver.js';

/** For all blocks together, which a card runs at once. */
const MAX_CARD_TAP_BYTES = 2 ** 31 - 1;

interface TappedRun {
  readonly values: Uint8Array;
  readonly allocations: Uint8Array[];
  readonly shortfalls: Map<string, number>;
  readonly rejectedTap: RejectedTap | undefined;
}

export interface CardTaps extends Omit<TappedRun, 'values'> {
  /** The stages of all blocks. */
  readonly values: Values;
}

export interface CardStages {
  readonly card: CardDescription;
  /** By block, then by stage. */
  readonly blocks: Values[][];
}

/** Runs tapped PTX on a card, and returns its stages. */
export function stagesOnCard(
  tapped: PtxModule,
  stages: StageSet,
  launch: Launch,
): Promise<CardStages> {
  return withCard(async (card) => {
    const module = card.loadModule(tapped);
    const { blocks } = await withRoomForTaps(stages, launch, (layout) => {
      const { values, shortfalls } = runWithTaps(card, module, launch, layout);
      return Promise.resolve({
        shortfalls,
        blocks: trimBlocks(splitBlocks(values, layout), layout),
      });
    });
    return { card: card.description, blocks };
  });
}

/** A card does not say what was written, but only a written byte loses both of two fills. */
export function runWithTaps(
  card: Card,
  module: CardModule,
  launch: Launch,
  layout: TapLayout,
): CardTaps {
  const low = runTapped(card, module, launch, layout, 0x00);
  const high = runTapped(card, module, launch, layout, 0xff);
  const flags = low.values.map((byte, index) =>
    byte === 0x00 && high.values[index] === 0xff ? 0 : WRITTEN,
  );
  return { ...low, values: { bytes: low.values, flags } };
}

function runTapped(
  card: Card,
  module: CardModule,
  launch: Launch,
  layout: TapLayout,
  fill: number,
): TappedRun {
  const size = layout.blockBytes * volume(launch.grid);
  if (size > MAX_CARD_TAP_BYTES) {
    const message = `the stages take ${size} bytes; the limit on a card is ${MAX_CARD_TAP_BYTES}`;
    throw cannotRun('too-many-taps', message, { hint: 'Choose fewer with --phase.' });
  }
  const values = card.allocate(size);
  values.upload(new Uint8Array(size).fill(fill));
  const encoded = encodeTapTable(layout, values.address, launch.grid);
  const table = card.allocate(encoded.length);
  table.upload(encoded);
  module.setVariable(TAP_TABLE_VARIABLE, new Uint8Array(BigUint64Array.of(table.address).buffer));

  const allocations = runOnCard(card, module, launch);
  const report = table.download();
  const run = {
    values: values.download(),
    allocations,
    shortfalls: readShortfalls(report, layout),
    rejectedTap: readRejectedTap(report),
  };
  values.free();
  table.free();
  return run;
}
