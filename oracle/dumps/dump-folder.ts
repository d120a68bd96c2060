/** A folder of `<stage>.bin` files, with an index of their shapes. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Dim3 } from '../../emulator/machine/launch.js';
import { badInput, messageOf } from '../../support/errors.js';
import { readInput, removeIfEmpty, writeOutput } from '../../support/files.js';
import type { StageDump } from './stage-dump.js';

export const INDEX_FILE = 'stages.json';
const FORMAT = 'splice-dump';
const VERSION = 1;
const MAX_INDEX_BYTES = 2 ** 26;

const count = z.int().min(0);
const extent = z.int().min(1);
const indexSchema = z.object({
  format: z.literal(FORMAT),
  version: z.literal(
    VERSION,
    `only version ${VERSION} is known; a later splice may have written it`,
  ),
  grid: z.tuple([extent, extent, extent]).readonly(),
  warpsPerBlock: extent,
  stages: z.array(
    z.object({
      name: z.string().regex(/^[\w.]+$/),
      lines: z.object({ firstLine: extent, lastLine: extent }),
      blocks: count,
      instances: count,
      rows: extent,
      columns: extent,
      elementType: z.string(),
      elementBytes: extent.max(8),
    }),
  ),
});
export type DumpIndex = z.infer<typeof indexSchema>;

/** One side's stages, and where they came from. */
export interface Dump {
  readonly origin: Readonly<Record<string, string | number | undefined>>;
  readonly grid: Dim3;
  readonly warpsPerBlock: number;
  readonly stages: readonly StageDump[];
}

export function valuesFile(stage: string): string {
  return `${stage}.bin`;
}

/** Exists only if some values were never written: one byte for each of the stage's, 1 if written. */
export function maskFile(stage: string): string {
  return `${stage}.mask`;
}

function dumpFiles({ stages, ...header }: Dump): [string, Uint8Array | string][] {
  const files: [string, Uint8Array | string][] = [];
  for (const { stage, bytes, flags } of stages) {
    files.push([valuesFile(stage.name), bytes]);
    if (flags.includes(0)) files.push([maskFile(stage.name), Uint8Array.from(flags)]);
  }
  const shapes = stages.map(({ stage, blocks, instances }) => {
    const { name, lines, rows, columns, elementType, elementBytes } = stage;
    return { name, lines, blocks, instances, rows, columns, elementType, elementBytes };
  });
  const index: DumpIndex = { format: FORMAT, version: VERSION, ...header, stages: shapes };
  return [...files, [INDEX_FILE, `${JSON.stringify(index, undefined, 2)}\n`]];
}

/** Removes what an earlier dump left in the folder, and keeps all other files. */
export function writeDumpFolder(folder: string, dump: Dump): void {
  const earlier = indexedFiles(folder);
  const files = new Map(dumpFiles(dump));
  for (const [name, content] of files) writeOutput(path.join(folder, name), content);
  for (const name of earlier) {
    if (!files.has(name)) fs.rmSync(path.join(folder, name), { force: true });
  }
}

/** Keeps all files that are not the dump's own. */
export function removeDumpFolder(folder: string): void {
  for (const name of indexedFiles(folder)) fs.rmSync(path.join(folder, name), { force: true });
  removeIfEmpty(folder);
}

function indexedFiles(folder: string): string[] {
  const index = readDumpIndex(folder);
  if (!index) return [];
  return [...index.stages.flatMap(({ name }) => [valuesFile(name), maskFile(name)]), INDEX_FILE];
}

export function readDumpIndex(folder: string): DumpIndex | undefined {
  const file = path.join(folder, INDEX_FILE);
  if (!fs.existsSync(file)) return undefined;
  const text = new TextDecoder().decode(readInput(file, MAX_INDEX_BYTES));
  try {
    return indexSchema.parse(JSON.parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw badInput('bad-dump', `not an index of stages: ${cause}`, { location: { file } });
  }
}
