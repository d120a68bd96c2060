import type { PtxModule } from '../../corpus/syntax/ast.js';
import { volume, type Launch } from '../../emulator/machine/launch.js';
import { WRITTEN } from '../../emulator/machine/region.js';
import {
  encodeTapTable,
  instanceBytes,
  readShortfalls,
  TAP_TABLE_VARIABLE,
  type TapLayout,
} from '../../splicer/taps/tap-table.js';
import { cannotRun } from '../../support/errors.js';
import { sliceValues, type Values } from '../compare/tally.js';
import { trimToWritten } from '../dumps/stage-dump.js';
import { withRoomForTaps, type StageSet } from '../run/with-room.js';
import { Card, replayLaunch, type CardDescription, type CardModule } from './cuda-driver.js';

/** For all blocks together, which a card runs at once. */
const MAX_CARD_TAP_BYTES = 2 ** 31 - 1;

interface TappedRun {
  readonly values: Uint8Array;
  readonly shortfalls: Map<string, number>;
}

export interface CardStages {
  readonly card: CardDescription;
  /** By block, then by stage. */
  readonly blocks: Values[][];
}

/** Runs tapped PTX on a card, and returns its stages. */
export async function stagesOnCard(
  tapped: PtxModule,
  stages: StageSet,
  launch: Launch,
): Promise<CardStages> {
  const card = await Card.open();
  try {
    const module = card.loadModule(tapped);
    const { blocks } = await withRoomForTaps(stages, launch, (layout) => {
      // A card does not say what was written, but only a written byte loses both of two fills.
      const low = runTapped(card, module, launch, layout, 0x00);
      const high = runTapped(card, module, launch, layout, 0xff);
      const flags = low.values.map((byte, index) =>
        byte === 0x00 && high.values[index] === 0xff ? 0 : WRITTEN,
      );
      const byBlock = splitBlocks({ bytes: low.values, flags }, layout);
      return Promise.resolve({ shortfalls: low.shortfalls, blocks: byBlock });
    });
    return { card: card.description, blocks };
  } finally {
    card.close();
  }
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
  const [width, height] = launch.grid;
  const strides = [1, width, width * height].map((blocks) => blocks * layout.blockBytes);
  const encoded = encodeTapTable(layout, values.address, strides);
  const table = card.allocate(encoded.length);
  table.upload(encoded);
  module.setVariable(TAP_TABLE_VARIABLE, new Uint8Array(BigUint64Array.of(table.address).buffer));

  replayLaunch(card, module, launch);
  const run = { values: values.download(), shortfalls: readShortfalls(table.download(), layout) };
  values.free();
  table.free();
  return run;
}

function splitBlocks(values: Values, { places, blockBytes }: TapLayout): Values[][] {
  return Array.from({ length: values.bytes.length / blockBytes }, (_, block) =>
    places.map(({ stage, offset, instances }) => {
      const start = block * blockBytes + offset;
      const end = start + instances * instanceBytes(stage);
      return trimToWritten(sliceValues(values, start, end), stage);
    }),
  );
}
