import fs from 'node:fs';
import path from 'node:path';
import { CUT_HEADER_NAME } from '../splicer/native/cut-header.js';
import { nativePath } from '../splicer/native/native-input.js';
import { MODULE_FILE } from '../splicer/zluda/job.js';
import { badInput } from '../support/errors.js';
import { readInput, removeIfEmpty, writeOutput } from '../support/files.js';
import { parseTarget } from '../support/target.js';
import type { RecipeOutcome, TargetOutcome } from './apply-recipe.js';
import { SPLICED_FILE } from './check/sides.js';
import { removeDumpFolder, writeDumpFolder } from './dumps/dump-folder.js';
import { hasSeveralKernels, REPORT_FILE } from './report.js';

const BITCODE_NAME = /^native-[0-9a-f]{16}\.bc$/;

/**
 * Writes `<folder>/<target>/`, or `<folder>/<entry>/<target>/` for a recipe of several kernels. The
 * report comes last, so it never names a file that is not there.
 */
export function writeOutputs(folder: string, { targets }: RecipeOutcome): void {
  const homeOf = ({ report }: TargetOutcome): string =>
    path.join(folder, hasSeveralKernels(report) ? report.entry : '', report.target);
  for (const outcome of targets) {
    refuseToOverwrite(outcome.plan.source.file, path.join(homeOf(outcome), SPLICED_FILE));
  }

  for (const outcome of targets) {
    const { plan, report, release, module } = outcome;
    const home = homeOf(outcome);
    const keepsCalls = holds(path.join(home, SPLICED_FILE), plan.splicedPtx);
    if (report.replacement) fs.rmSync(path.join(home, SPLICED_FILE), { force: true });
    else writeOutput(path.join(home, SPLICED_FILE), plan.splicedPtx);
    writeOutput(path.join(home, CUT_HEADER_NAME), plan.header);
    if (release) writeOutput(path.join(home, release.bitcodeName), release.bitcode);
    // An earlier module would pass for one of this PTX and bitcode.
    if (module) writeOutput(path.join(home, MODULE_FILE), module.bytes);
    else removeOutput(path.join(home, MODULE_FILE), outcome);
    writeDumps(path.join(home, 'dumps'), outcome);
    writeOutput(path.join(home, REPORT_FILE), `${JSON.stringify(report, undefined, 2)}\n`);
    // Bitcode that was built for other calls would link without complaint.
    if (release || !keepsCalls) removeOtherBitcode(home, outcome);
  }
}

function isSameFile(first: string, second: string): boolean {
  const bothExist = fs.existsSync(first) && fs.existsSync(second);
  return bothExist && fs.realpathSync(first) === fs.realpathSync(second);
}

/** A prebuilt file of the recipe's may lie where an output would. */
function removeOutput(file: string, { plan, report }: TargetOutcome): void {
  const prebuilt = nativePath(plan.recipe, parseTarget(report.target));
  if (!isSameFile(file, prebuilt)) fs.rmSync(file, { force: true });
}

function refuseToOverwrite(input: string, output: string): void {
  if (!isSameFile(input, output)) return;
  throw badInput('bad-option', 'this is the module to cut, and --out would overwrite it', {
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

function removeOtherBitcode(folder: string, outcome: TargetOutcome): void {
  for (const name of fs.readdirSync(folder)) {
    const isOther = BITCODE_NAME.test(name) && name !== outcome.release?.bitcodeName;
    if (isOther) removeOutput(path.join(folder, name), outcome);
  }
}
