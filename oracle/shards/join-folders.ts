import fs from 'node:fs';
import path from 'node:path';
import { badInput } from '../../support/errors.js';
import { readInput, reading, writeOutput } from '../../support/files.js';
import { canonicalPath } from '../../support/paths.js';
import { withLastRun } from '../costs/last-run.js';
import { homeOf, REPORT_FILE, type TargetReport } from '../report.js';
import { markUnfinished, UNFINISHED_FILE } from '../unfinished.js';
import { BITCODE_NAME } from '../write-outputs.js';
import { joinReports } from './join-reports.js';
import { readShards } from './read-shards.js';

/**
 * One report for each recipe, kernel and target of the shards.
 *
 * @param out Gets the reports with the files that were checked, as from a check of all blocks.
 */
export function joinFolders(folders: readonly string[], out?: string): TargetReport[] {
  if (out !== undefined) {
    refuseToOverwrite(folders, out);
    markUnfinished(out, {});
  }
  const joined = readShards(folders).map((shards) => ({
    source: path.dirname(shards[0].reportFile),
    report: joinReports(shards.map(({ report }) => report)),
  }));
  if (out === undefined) return joined.map(({ report }) => report);
  const hasSeveral = new Set(joined.map(({ report }) => report.recipe)).size > 1;
  return joined.map(({ source, report }) => {
    const folder = path.join(out, hasSeveral ? report.recipe : '');
    const compared = withLastRun(report, folder);
    writeJoined(source, homeOf(folder, report), compared);
    return compared;
  });
}

function refuseToOverwrite(folders: readonly string[], out: string): void {
  if (!fs.existsSync(out)) return;
  const realPath = (folder: string): string =>
    reading(folder, () => canonicalPath(folder)) + path.sep;
  const inside = folders.find((folder) => realPath(folder).startsWith(realPath(out)));
  if (inside === undefined) return;
  throw badInput('bad-option', '--out would overwrite this shard', { location: { file: inside } });
}

/** All shards have built the same files. The report comes last, so it names none that is not there. */
function writeJoined(source: string, home: string, report: TargetReport): void {
  const names = fs
    .readdirSync(source, { withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== REPORT_FILE)
    .map(({ name }) => name);
  for (const name of names) writeOutput(path.join(home, name), readInput(path.join(source, name)));
  writeOutput(path.join(home, REPORT_FILE), `${JSON.stringify(report, undefined, 2)}\n`);
  const isStale = (name: string): boolean =>
    name === UNFINISHED_FILE || (BITCODE_NAME.test(name) && !names.includes(name));
  for (const name of fs.readdirSync(home).filter(isStale)) fs.rmSync(path.join(home, name));
}
