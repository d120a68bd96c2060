import fs from 'node:fs';
import path from 'node:path';
import { WRITTEN } from '../../emulator/machine/region.js';
import { badInput } from '../../support/errors.js';
import { readInput, statsOf } from '../../support/files.js';
import { withCommas } from '../../support/number-text.js';
import { maskFile, readDumpIndex, valuesFile, type DumpIndex } from '../dumps/dump-folder.js';
import { compareBuffer } from './buffer-comparison.js';
import { describeKey, describeTally, describeValues, type SideNames } from './describe.js';
import { compareStage, joinComparisons, NOTHING_COMPARED } from './stage-comparison.js';
import { sliceValues, type Values } from './tally.js';

export interface FileComparison {
  readonly name: string;
  readonly identical: boolean;
  /** How the files differ, or why their being equal proves nothing. */
  readonly detail?: string;
}

type StageShape = DumpIndex['stages'][number];

/** A file, and its shape if the folder's index lists it. */
interface DumpFile {
  readonly file: string;
  readonly index: DumpIndex | undefined;
}

const SIDES: SideNames = ['A', 'B'];

/** Compares two files, or the `.bin` files of two folders. Stages come in the order of the PTX. */
export function comparePaths(first: string, second: string): FileComparison[] {
  const [firstIsFolder, secondIsFolder] = [first, second].map((each) =>
    statsOf(each).isDirectory(),
  );
  if (firstIsFolder !== secondIsFolder) {
    throw badInput('bad-option', 'compare takes two files or two folders, not one of each');
  }
  const folders = firstIsFolder ? [first, second] : [first, second].map(path.dirname);
  const indexes = folders.map(readDumpIndex);
  if (!firstIsFolder) {
    const files = [first, second].map((file, side) => ({ file, index: indexes[side] }));
    return [compareFiles(path.basename(first), files)];
  }

  const indexed = indexes.flatMap(
    (index) => index?.stages.map(({ name }) => valuesFile(name)) ?? [],
  );
  const names = new Set([...indexed, ...folders.flatMap(binaryFilesIn)]);
  if (names.size === 0) {
    throw badInput('nothing-to-compare', `neither this folder nor ${second} holds a .bin file`, {
      location: { file: first },
    });
  }
  return [...names].map((name) => {
    const files = folders.map((folder, side) => ({
      file: path.join(folder, name),
      index: indexes[side],
    }));
    const lacking = files.flatMap(({ file }, side) => (fs.existsSync(file) ? [] : SIDES[side]));
    if (lacking.length === 0) return compareFiles(name, files);
    return { name, identical: false, detail: `missing from ${lacking.join(' and ')}` };
  });
}

function binaryFilesIn(folder: string): string[] {
  const names = fs.readdirSync(folder).filter((name) => name.endsWith('.bin'));
  return names.sort(new Intl.Collator('en', { numeric: true }).compare);
}

export function shapeOf({ file, index }: DumpFile): StageShape | undefined {
  return index?.stages.find(({ name }) => valuesFile(name) === path.basename(file));
}

function dimensionsOf({ blocks, instances, rows, columns, elementType }: StageShape): string {
  return `${blocks} blocks of ${instances} x ${rows} x ${columns} ${elementType}`;
}

export function readValues(dump: DumpFile): Values {
  const bytes = readInput(dump.file);
  const shape = shapeOf(dump);
  if (!shape) return { bytes, flags: new Uint8Array(bytes.length).fill(WRITTEN) };

  const { blocks, instances, rows, columns, elementBytes } = shape;
  const size = blocks * instances * rows * columns * elementBytes;
  const mask = path.join(path.dirname(dump.file), maskFile(shape.name));
  const flags = fs.existsSync(mask) ? readInput(mask) : new Uint8Array(bytes.length).fill(WRITTEN);
  if (bytes.length === size && flags.length === size) return { bytes, flags };
  const [file, length] = bytes.length === size ? [mask, flags.length] : [dump.file, bytes.length];
  throw badInput('bad-dump', `the file has ${length} bytes, but its index says ${size}`, {
    location: { file },
  });
}

function compareFiles(name: string, files: readonly DumpFile[]): FileComparison {
  const detail = findDifference(files);
  return { name, identical: detail === undefined, detail };
}

function findDifference(files: readonly DumpFile[]): string | undefined {
  const [first, second] = files.map(readValues);
  const dimensions = files.flatMap((file) => shapeOf(file) ?? []).map(dimensionsOf);
  if (new Set(dimensions).size > 1) return `A holds ${dimensions[0]}, B ${dimensions[1]}`;
  const sizes = [first, second].map(({ bytes }) => withCommas(bytes.length));
  if (sizes[0] !== sizes[1]) return `A has ${sizes[0]} bytes, B ${sizes[1]}`;
  if (first.bytes.length === 0) return 'both are empty, which proves nothing';

  for (const file of files) {
    const shape = shapeOf(file);
    if (shape && file.index) return stageDifference(first, second, shape, file.index);
  }
  const comparison = compareBuffer(first, second);
  if (!comparison.first) return undefined;
  const values = describeValues(comparison.first, SIDES);
  return `${describeTally(comparison, 'bytes', SIDES)}; first at byte ${comparison.first.offset}: ${values}`;
}

export function stageDifference(
  first: Values,
  second: Values,
  shape: StageShape,
  { grid, warpsPerBlock }: DumpIndex,
): string | undefined {
  const stride = first.bytes.length / shape.blocks;
  let comparison = NOTHING_COMPARED;
  for (let block = 0; block < shape.blocks; block++) {
    const [left, right] = [first, second].map((values) =>
      sliceValues(values, block * stride, (block + 1) * stride),
    );
    comparison = joinComparisons(comparison, compareStage(shape, block, left, right));
  }
  if (!comparison.first) {
    return comparison.informative
      ? undefined
      : 'both hold only zeros or NaNs, which proves nothing';
  }
  const key = describeKey(comparison.first, grid, warpsPerBlock);
  const values = describeValues(comparison.first, SIDES);
  return `${describeTally(comparison, 'values', SIDES)}; first at ${key}: ${values}`;
}
