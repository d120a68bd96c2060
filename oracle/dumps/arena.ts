/**
 * d4r's debug builds store a stage in spare bytes of the kernel's output buffer, the arena: for
 * each block a slot, and in it each lane's accumulator registers, of the first warp only.
 */
import { positionOf, type Dim3 } from '../../emulator/machine/launch.js';
import { badInput } from '../../support/errors.js';
import type { Dump, DumpIndex } from './dump-folder.js';
import type { StageDump } from './stage-dump.js';

export const DEFAULT_ARENA_BASE = 4_000_000;

const LANES = 32;
const WORD_BYTES = 4;
const LEAST_SLOT_BYTES = 8192;
/** d4r numbers a block `x + 5y` whatever the grid, and stores the first 64. */
const BLOCKS_PER_ROW = 5;
const MAX_BLOCKS = 64;

type Shape = Omit<DumpIndex['stages'][number], 'lines'>;

/** Byte offsets of one register of one lane. */
export interface ArenaWord {
  readonly inStage: number;
  readonly inArena: number;
}

export function fitsArena({ name, elementType, rows, columns, instances }: Shape): boolean {
  const isAccumulator = /^\d+(\.C)?$/.test(name) && elementType === 'f16';
  return isAccumulator && instances > 0 && rows % 16 === 0 && columns % 8 === 0;
}

/** A lane's words go by tile row, then tile column, then register. */
export function arenaWords(shape: Shape, grid: Dim3, base: number): ArenaWord[] {
  const { rows, columns, instances, elementBytes } = shape;
  const wordsPerLane = (rows * columns * elementBytes) / WORD_BYTES / LANES;
  const usedBytes = LANES * wordsPerLane * WORD_BYTES;
  const slotBytes = Math.max(LEAST_SLOT_BYTES, 2 ** Math.ceil(Math.log2(usedBytes)));
  const tileColumns = columns / 8;

  return storedBlocks(shape.blocks, grid).flatMap(({ block, slot }) =>
    Array.from({ length: LANES * wordsPerLane }, (_, index) => {
      const [lane, word] = [Math.floor(index / wordsPerLane), index % wordsPerLane];
      const tile = word >> 1;
      const row = 16 * Math.floor(tile / tileColumns) + 8 * (word & 1) + (lane >> 2);
      const column = 8 * (tile % tileColumns) + 2 * (lane & 3);
      return {
        inStage: ((block * instances * rows + row) * columns + column) * elementBytes,
        inArena: base + slot * slotBytes + index * WORD_BYTES,
      };
    }),
  );
}

function storedBlocks(blocks: number, grid: Dim3): { block: number; slot: number }[] {
  const stored = Array.from({ length: blocks }, (_, block) => {
    const [x, y] = positionOf(block, grid);
    return { block, slot: x + BLOCKS_PER_ROW * y };
  }).filter(({ slot }) => slot < MAX_BLOCKS);
  if (new Set(stored.map(({ slot }) => slot)).size === stored.length) return stored;
  throw badInput(
    'arena-grid',
    `in a grid of (${grid.join()}), blocks share a slot of d4r's arena`,
    {
      hint: `Use a launch that is one block deep and at most ${BLOCKS_PER_ROW} wide.`,
    },
  );
}

/** A buffer with the stage where d4r stores it, and zeros elsewhere. Undefined if it has no place. */
function arenaOf(dump: StageDump, grid: Dim3, base: number): Uint8Array | undefined {
  const shape = { ...dump.stage, blocks: dump.blocks, instances: dump.instances };
  if (!fitsArena(shape)) return undefined;
  const words = arenaWords(shape, grid, base);
  const arena = new Uint8Array(arenaEnd(words));
  for (const { inStage, inArena } of words) {
    arena.set(dump.bytes.subarray(inStage, inStage + WORD_BYTES), inArena);
  }
  return arena;
}

/** One file for each stage that has a place in an arena. */
export function arenaFiles({ stages, grid }: Dump, base: number): [string, Uint8Array][] {
  const files = stages.flatMap((dump): [string, Uint8Array][] => {
    const arena = arenaOf(dump, grid, base);
    return arena ? [[`arena/${dump.stage.name}.bin`, arena]] : [];
  });
  if (files.length > 0) return files;
  throw badInput('bad-option', "d4r's arena holds f16 accumulators, and no stage here is one");
}

export function arenaEnd(words: readonly ArenaWord[]): number {
  return words.reduce((end, { inArena }) => Math.max(end, inArena + WORD_BYTES), 0);
}
