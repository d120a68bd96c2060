/**
 * A run that ends in an error writes nothing, so the reports of an earlier one stay under `--out`.
 * They are marked when a run starts, so that `splice package` cannot take them for its result.
 */
import fs from 'node:fs';
import path from 'node:path';
import { SpliceError } from '../support/errors.js';
import { writeOutput } from '../support/files.js';
import { buildsIn, type Build } from './package/read-builds.js';

export const UNFINISHED_FILE = 'unfinished.txt';

const NOTE = 'A later run into this folder did not finish, so these files may be out of date.\n';
const SHARD_NOTE = 'This shard did not finish, so reports may be missing.\n';

/** The builds that a run will write again. */
export interface RunScope {
  readonly targets?: readonly string[];
  readonly entry?: string;
  /** The names of recipes that it leaves alone. */
  readonly except?: readonly string[];
}

export function markUnfinished(out: string, { targets, entry, except = [] }: RunScope): void {
  for (const { reportFile, report } of earlierBuilds(out)) {
    const isOtherKernel = entry !== undefined && entry !== report.entry;
    const isOtherTarget = targets !== undefined && !targets.includes(report.target);
    if (isOtherKernel || isOtherTarget || except.includes(report.recipe)) continue;
    writeOutput(path.join(path.dirname(reportFile), UNFINISHED_FILE), NOTE);
  }
}

/**
 * For all recipes of a shard. One that never gets its report leaves no other trace in `out`, and
 * `splice join` would give its verdict without it.
 */
export function markShardUnfinished(out: string): void {
  writeOutput(path.join(out, UNFINISHED_FILE), SHARD_NOTE);
}

export function markShardFinished(out: string): void {
  fs.rmSync(path.join(out, UNFINISHED_FILE), { force: true });
}

/** What cannot be read cannot be packaged either, so it needs no mark. */
function earlierBuilds(out: string): Build[] {
  try {
    return buildsIn(out);
  } catch (error) {
    if (error instanceof SpliceError) return [];
    throw error;
  }
}
