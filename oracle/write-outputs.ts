import fs from 'node:fs';
import path from 'node:path';
import { CUT_HEADER_NAME } from '../splicer/native/cut-header.js';
import { nativePath } from '../splicer/native/native-input.js';
import { SPLICED_FILE } from '../splicer/plan.js';
import { MODULE_FILE } from '../splicer/zluda/job.js';
import { badInput } from '../support/errors.js';
import { readInput, refuseCaseTwins, removeIfEmpty, writeOutput } from '../support/files.js';
import { isSameFile, pathUnder, withSlashes } from '../support/paths.js';
import { parseTarget } from '../support/target.js';
import type { RecipeOutcome, TargetOutcome } from './apply-recipe.js';
import { removeDumpFolder, writeDumpFolder } from './dumps/dump-folder.js';
import { writeDerivedLaunch, DERIVED_FILE } from './launch-folder/derived-launch.js';
import { homeOf, REPORT_FILE } from './report.js';
import { UNFINISHED_FILE } from './unfinished.js';

export const FAILED_LAUNCH_FOLDER = 'failed-launch';

export const BITCODE_NAME = /^native-[0-9a-f]{16}\.bc$/;

/**
 * Writes `<folder>/<target>/`, or `<folder>/<entry>/<target>/` for a recipe of several kernels. The
 * report comes last, so it never names a file that is not there.
 */
export function writeOutputs(folder: string, { targets }: RecipeOutcome): void {
  refuseCaseTwins(targets.map(({ report }) => homeOf(folder, report)));
  for (const { plan, report } of targets) {
    // An earlier build may be the original. If a wrong port replaced it, the next check would pass.
    const original = nativePath(
      { native: { source: plan.source.file } },
      parseTarget(report.target),
    );
    for (const name of [SPLICED_FILE, MODULE_FILE]) {
      refuseToOverwrite(original, path.join(homeOf(folder, report), name));
    }
  }

  for (const outcome of targets) {
    const { plan, release, module } = outcome;
    const home = homeOf(folder, outcome.report);
    const keepsCalls = holds(path.join(home, SPLICED_FILE), plan.splicedPtx);
    if (plan.edits.length === 0) fs.rmSync(path.join(home, SPLICED_FILE), { force: true });
    else writeOutput(path.join(home, SPLICED_FILE), plan.splicedPtx);
    writeOutput(path.join(home, CUT_HEADER_NAME), plan.header);
    if (release) writeOutput(path.join(home, release.bitcodeName), release.bitcode);
    // An earlier module would pass for one of this PTX and bitcode.
    if (module) writeOutput(path.join(home, MODULE_FILE), module.bytes);
    else removeOutput(path.join(home, MODULE_FILE), outcome);
    writeDumps(path.join(home, 'dumps'), outcome);
    writeFailedLaunch(path.join(home, FAILED_LAUNCH_FOLDER), outcome);
    writeOutput(path.join(home, REPORT_FILE), portableReport(outcome));
    fs.rmSync(path.join(home, UNFINISHED_FILE), { force: true });
    // Bitcode that was built for other calls would link without complaint.
    if (release || !keepsCalls) removeOtherBitcode(home, outcome);
  }
}

/** A report may be published with its files, so it names none of the user's folders. */
function portableReport({ plan, report }: TargetOutcome): string {
  const withoutFolders = (key: string, value: unknown): unknown => {
    if (key !== 'file' || typeof value !== 'string' || !path.isAbsolute(value)) return value;
    const relative = pathUnder(path.dirname(plan.recipe.native.source), value);
    return withSlashes(relative ?? path.basename(value));
  };
  return `${JSON.stringify(report, withoutFolders, 2)}\n`;
}

/** A prebuilt file of the recipe's may lie where an output would. */
function removeOutput(file: string, { plan, report }: TargetOutcome): void {
  const prebuilt = nativePath(plan.recipe, parseTarget(report.target));
  if (!isSameFile(file, prebuilt)) fs.rmSync(file, { force: true });
}

function refuseToOverwrite(input: string, output: string): void {
  if (!isSameFile(input, output)) return;
  const what = path.basename(output) === MODULE_FILE ? 'the original' : 'the module to cut';
  throw badInput('bad-option', `this is ${what}, and --out would overwrite it`, {
    location: { file: output },
  });
}

function holds(file: string, text: string): boolean {
  return fs.existsSync(file) && readInput(file).toString() === text;
}

/** An earlier check's dumps go even if there are no new ones: they would pass for this one's. */
function writeDumps(folder: string, { report, dumps }: TargetOutcome): void {
  for (const side of ['reference', 'native'] as const) {
    if (dumps) writeDumpFolder(path.join(folder, side), dumps[side]);
    else if (report.check) removeDumpFolder(path.join(folder, side));
  }
  removeIfEmpty(folder);
}

/** An earlier one stays while it is being replayed, and goes once derived launches have run again. */
function writeFailedLaunch(folder: string, { report, failedDerived }: TargetOutcome): void {
  if (report.check?.derived && fs.existsSync(path.join(folder, DERIVED_FILE))) {
    fs.rmSync(folder, { recursive: true });
  }
  if (failedDerived) writeDerivedLaunch(folder, failedDerived);
}

function removeOtherBitcode(folder: string, outcome: TargetOutcome): void {
  for (const name of fs.readdirSync(folder)) {
    const isOther = BITCODE_NAME.test(name) && name !== outcome.release?.bitcodeName;
    if (isOther) removeOutput(path.join(folder, name), outcome);
  }
}
