import path from 'node:path';
import { WRITTEN } from '../../emulator/machine/region.js';
import { badInput } from '../../support/errors.js';
import { readInput } from '../../support/files.js';
import { arenaEnd, arenaWords, fitsArena } from '../dumps/arena.js';
import { INDEX_FILE, readDumpIndex } from '../dumps/dump-folder.js';
import { readValues, shapeOf, stageDifference, type FileComparison } from './compare-paths.js';
import type { Values } from './tally.js';

/** Compares a stage of a dump folder with the part of it that a buffer from d4r's harness holds. */
export function compareWithArena(
  stageFile: string,
  arenaFile: string,
  base: number,
): FileComparison {
  const dump = { file: stageFile, index: readDumpIndex(path.dirname(stageFile)) };
  const shape = shapeOf(dump);
  if (!dump.index || !shape || !fitsArena(shape)) {
    const message = `--arena needs first a phase's f16 accumulators, as listed in ${INDEX_FILE}`;
    throw badInput('bad-option', message, { location: { file: stageFile } });
  }
  const words = arenaWords(shape, dump.index.grid, base);
  const arena = readInput(arenaFile);
  if (arena.length < arenaEnd(words)) {
    const message = `the buffer has ${arena.length} bytes, but the stage would end at ${arenaEnd(words)}`;
    throw badInput('bad-dump', message, {
      location: { file: arenaFile },
      hint: 'Give the whole output buffer, and with --arena-base the base that it was built with.',
    });
  }

  const stage = readValues(dump);
  const blank = (): Values => ({
    bytes: new Uint8Array(stage.bytes.length),
    flags: new Uint8Array(stage.bytes.length),
  });
  const [ours, theirs] = [blank(), blank()];
  for (const { inStage, inArena } of words) {
    ours.bytes.set(stage.bytes.subarray(inStage, inStage + 4), inStage);
    ours.flags.set(stage.flags.subarray(inStage, inStage + 4), inStage);
    theirs.bytes.set(arena.subarray(inArena, inArena + 4), inStage);
    theirs.flags.fill(WRITTEN, inStage, inStage + 4);
  }
  const detail = stageDifference(ours, theirs, shape, dump.index);
  return { name: path.basename(stageFile), identical: detail === undefined, detail };
}
