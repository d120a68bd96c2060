/** Decides whether a build may go into a game. */
import fs from 'node:fs';
import path from 'node:path';
import { hashModule } from '../../corpus/hashes.js';
import { HOW_TO_GET_ZLUDA } from '../../splicer/zluda/find-compiler.js';
import { MODULE_FILE } from '../../splicer/zluda/job.js';
import { sha256 } from '../../support/cache.js';
import { badInput, type SpliceError } from '../../support/errors.js';
import { readInput } from '../../support/files.js';
import { packagePath } from '../../support/package-root.js';
import { UNFINISHED_FILE } from '../unfinished.js';
import { verdictOf } from '../verdict.js';
import type { Build } from './read-builds.js';

/** Returns the code object, if it is the very one that passed a check against an original. */
export function admit({ report, reportFile, moduleFile }: Build, acceptPartial: boolean): Buffer {
  const { module, entry, build, check } = report;
  const refuse = (code: string, message: string, hint: string): SpliceError =>
    badInput(code, message, { location: { file: reportFile }, hint });

  if (module.standIn || bundledStandIns().has(module.sha256)) {
    const message = `this was built from the stand-in ${module.name}, and a game would load it in place of the real ${entry}`;
    throw refuse('stand-in-build', message, 'Check again with --corpus and the original.');
  }
  if (module.lacksPtx) {
    const message = `this was checked against ${module.name}, so the module that it replaces in a game is unknown`;
    throw refuse('no-ptx-original', message, 'Check again with --corpus and the PTX.');
  }
  if (fs.existsSync(path.join(path.dirname(reportFile), UNFINISHED_FILE))) {
    const message = 'the last run into this folder did not finish, so this is an earlier build';
    throw refuse('unfinished-run', message, 'Run `splice check` again, to its end.');
  }
  if (!check) {
    throw refuse('not-checked', 'this build was never checked', 'Run `splice check` with --out.');
  }
  const { word, withinBudgets, problems } = verdictOf(report);
  if (word === 'failed' || word !== check.verdict) {
    throw refuse('check-failed', 'this build failed its check', 'The report lists the problems.');
  }
  if (check.shard) {
    const hint = 'Package the folder that `splice join --out` writes.';
    throw refuse('unjoined-shard', 'this is the check of one shard of the blocks', hint);
  }
  if (word === 'inconclusive') {
    const message = `the verdict is inconclusive: ${check.gaps[0].message}`;
    throw refuse('inconclusive-verdict', message, 'The check says what to add to the recipe.');
  }
  if (word === 'measured' || (word === 'within-tolerance' && !acceptPartial)) {
    const hint = 'To ship it even so, check it with a --tolerance, and pass --accept-partial.';
    throw refuse('variant-build', 'this is a variant, which is not bit-exact', hint);
  }
  if (!withinBudgets) {
    const hint = "Meet the budget, or change it in the recipe's `budgets`, and check again.";
    throw refuse('budget-broken', `this build failed its gate: ${problems[0].message}`, hint);
  }
  if (!build?.module) {
    throw refuse(
      'no-module',
      `no ${MODULE_FILE} was built`,
      `Check without \`--zluda none\`. If the kernel cannot be translated, ${HOW_TO_GET_ZLUDA}.`,
    );
  }
  if (check.moduleGaps.length > 0) {
    const message = `${MODULE_FILE} is not checked in full: ${check.moduleGaps[0].message}`;
    throw refuse('module-not-checked', message, 'The check says what to add to the recipe.');
  }
  if (!check.moduleChecked) {
    const hint =
      "Check again without --phase, with the recipe's numerics, and on a launch that has its images' texels. Under wmma, the cuts must hold all that ZLUDA computes otherwise.";
    throw refuse('module-not-checked', `the check did not run ${MODULE_FILE} itself`, hint);
  }
  if (check.partial.length > 0 && !acceptPartial) {
    const message = `the verdict is partial: ${check.partial.join('; ')}`;
    throw refuse('partial-verdict', message, 'Check in full, or pass --accept-partial.');
  }
  const bytes = readInput(moduleFile);
  if (sha256(bytes) === build.module.sha256) return bytes;
  throw badInput('stale-module', 'this is not the file that was checked: its hash differs', {
    location: { file: moduleFile },
    hint: 'Run `splice check` again.',
  });
}

/** A recipe of the user's may name one as its `module`, which the report takes for an original. */
function bundledStandIns(): Set<string> {
  const folder = packagePath('corpus', 'modules');
  const modules = fs.readdirSync(folder).filter((name) => name.endsWith('.ptx'));
  return new Set(modules.map((name) => hashModule(readInput(path.join(folder, name))).sha256));
}
