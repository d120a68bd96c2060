/** Reads the shards' folders, and makes sure that they are all the shards of the same checks. */
import fs from 'node:fs';
import path from 'node:path';
import { badInput, type SpliceError } from '../../support/errors.js';
import { reading, readInput } from '../../support/files.js';
import { remembered } from '../../support/lazy.js';
import { buildsIn, type Build } from '../package/read-builds.js';
import { REPORT_FILE, reportTitle } from '../report.js';
import { UNFINISHED_FILE } from '../unfinished.js';
import type { ReportOfShard } from './join-reports.js';

export interface StoredShard {
  readonly reportFile: string;
  readonly report: ReportOfShard;
}

/** What all shards of one check have in common, by its name in messages. */
const IN_COMMON: Readonly<Record<string, (report: ReportOfShard) => unknown>> = {
  'number of shards': ({ check }) => check.shard.count,
  module: ({ module }) => module.sha256,
  'build of the port': ({ build }) => [build?.bitcode, build?.module?.sha256],
  'recipe, choice of options or version of splice': ({ check }) => check.shard.identity.settings,
  'set of launches': ({ check }) => check.shard.identity.launches,
};

/** For each recipe, kernel and target, its shards in order. */
export function readShards(folders: readonly string[]): StoredShard[][] {
  const checks = new Map<string, StoredShard[]>();
  for (const shard of folders.flatMap(shardsIn)) {
    const { recipe, entry, target } = shard.report;
    remembered(checks, JSON.stringify([recipe, entry, target]), () => []).push(shard);
  }
  return [...checks.values()].map(completeSet);
}

function refuse(code: string, file: string, message: string, hint?: string): SpliceError {
  return badInput(code, message, { location: { file }, hint });
}

function shardsIn(folder: string): StoredShard[] {
  const hint = "Give each shard's --out folder, as in `splice join shard-*`.";
  const shards = buildsIn(folder).map(readShard);
  checkFinished(folder);
  const indices = new Set(shards.map(({ report }) => report.check.shard.index));
  if (indices.size === 1) return shards;
  // Only so many levels are searched, so a folder above the shards' could hide some of their reports.
  const message =
    indices.size > 1
      ? 'this folder holds several shards'
      : `there is no ${REPORT_FILE} in this folder or below`;
  throw refuse('not-a-shard', folder, message, hint);
}

/** The mark may lie beside a report, or in the folder of a command that wrote none. */
function checkFinished(folder: string): void {
  const files = reading(folder, () =>
    fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }),
  );
  const mark = files.find((file) => path.basename(file) === UNFINISHED_FILE);
  if (mark === undefined) return;
  const message =
    'the last run into this folder did not finish, so reports are missing or out of date';
  const marked = path.join(folder, path.dirname(mark));
  throw refuse('unfinished-run', marked, message, 'Run this shard again, to its end.');
}

function readShard({ reportFile, report }: Build): StoredShard {
  if (!report.check?.shard) {
    throw refuse('not-a-shard', reportFile, 'this is not from a check with --shard-by blocks');
  }
  return { reportFile, report: JSON.parse(readInput(reportFile).toString()) as ReportOfShard };
}

function completeSet(shards: readonly StoredShard[]): StoredShard[] {
  const [first] = shards;
  const { count } = first.report.check.shard;
  const title = `${first.report.recipe} on ${reportTitle(first.report)}`;
  const byIndex = new Map<number, StoredShard>();
  for (const shard of shards) {
    checkSameCheck(first, shard);
    const { index } = shard.report.check.shard;
    const twin = byIndex.get(index);
    if (twin) {
      const message = `shard ${index} of ${title} is given twice, here and as ${twin.reportFile}`;
      throw refuse('doubled-shard', shard.reportFile, message);
    }
    byIndex.set(index, shard);
  }
  return Array.from({ length: count }, (_, before) => {
    const shard = byIndex.get(before + 1);
    if (shard) return shard;
    throw badInput('missing-shard', `shard ${before + 1} of ${count} is missing for ${title}`);
  });
}

function checkSameCheck(first: StoredShard, { report, reportFile }: StoredShard): void {
  for (const [what, factOf] of Object.entries(IN_COMMON)) {
    if (JSON.stringify(factOf(report)) === JSON.stringify(factOf(first.report))) continue;
    const message = `this shard has another ${what} than ${first.reportFile}`;
    throw refuse(
      'foreign-shard',
      reportFile,
      message,
      'Run all shards from one checkout, with one command.',
    );
  }
}
