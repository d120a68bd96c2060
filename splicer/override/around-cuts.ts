/** module.hsaco without ZLUDA: the spliced PTX is translated, and its calls are linked to the cuts. */
import { readObjectParts } from '../../emulator/rdna/code-object.js';
import { findEntry } from '../../ptx/syntax/functions.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { cachedDataAsync, sha256 } from '../../support/cache.js';
import { cannotRun } from '../../support/errors.js';
import { runCached } from '../../support/llvm-cache.js';
import { requireLlvm } from '../../support/llvm.js';
import type { Target } from '../../support/target.js';
import { analyseKernel } from '../kernel.js';
import { optimise } from '../native/backend.js';
import { compileToIr, preprocess } from '../native/compile.js';
import { wordsWrapper } from '../native/words-wrapper.js';
import { SPLICED_FILE, type SplicePlan } from '../plan.js';
import { nativeSchema } from '../recipe/native.js';
import type { BuiltModule, ModuleReport } from '../zluda/build-module.js';
import { MODULE_FILE } from '../zluda/job.js';
import { zludaSettings } from '../zluda/settings.js';
import { kernelOptions, linkKernel, withIeeeModeOff } from './compile-kernel.js';
import { unsharedVariables } from './unshared-variables.js';

/** As in ZLUDA's build, which is what the cuts were written for. */
const SETTINGS = { waveSize: 32, workgroupMode: 'cu' } as const;

interface Surroundings extends Pick<ModuleReport, 'unsharedVariables'> {
  readonly source: string;
}

function translateSurroundings(plan: SplicePlan): Promise<Surroundings> {
  const { splicedPtx, source, recipe, host, cuts } = plan;
  const { translate, blockWidth = translate ? undefined : 'any' } = recipe.native;
  const settings = JSON.stringify([
    source.hashes,
    source.entryName,
    host,
    recipe.zluda,
    blockWidth,
  ]);
  return cachedDataAsync('plan', ['surroundings', settings, splicedPtx], async () => {
    const { refuseVariableWrites, translateKernel, translationJob } =
      await import('../translation.js');
    // The spliced PTX does not show what a cut writes.
    refuseVariableWrites(plan.kernel());
    const module = parsePtx(splicedPtx, SPLICED_FILE);
    const entry = findEntry(module, source.entryName);
    const job = { ...translationJob(analyseKernel(module, entry), recipe, host, []), blockWidth };
    const callees = cuts.map(({ signature }) => signature.callee);
    return {
      source: translateKernel(job, callees),
      unsharedVariables: unsharedVariables(module, entry),
    };
  });
}

async function compileSurroundings(
  plan: SplicePlan,
  target: Target,
  source: string,
): Promise<string> {
  const recipe = { native: nativeSchema.parse({ translate: true }) };
  const request = { recipe, header: '', translation: () => Promise.resolve(source) };
  const options = kernelOptions(plan.host, SETTINGS);
  const { ir } = await compileToIr(await preprocess(request, target, 'release', options));
  return withIeeeModeOff(ir);
}

async function inlineCuts(
  plan: SplicePlan,
  target: Target,
  kernel: string,
  cuts: string,
): Promise<string> {
  const wrappers = plan.cuts.map(({ signature }) => wordsWrapper(signature));
  const files = { 'kernel.ll': kernel, 'cuts.ll': [cuts, ...wrappers, ''].join('\n') };
  const args = ['-S', '--internalize', ...Object.keys(files), '-o', '-'];
  const { stdout } = await runCached('llvm-link', args, { files });
  return optimise(stdout.toString(), target);
}

/** @param cuts The IR of the release build, with its adapters. */
export async function buildAroundCuts(
  plan: SplicePlan,
  target: Target,
  cuts: string,
): Promise<BuiltModule> {
  const { source, unsharedVariables } = await translateSurroundings(plan);
  const kernelIr = await compileSurroundings(plan, target, source);
  const ir = await inlineCuts(plan, target, kernelIr, cuts);
  const linked = await linkKernel(ir, target, plan.recipe.native.source);

  const { entryName } = plan.source;
  const kernel = readObjectParts(linked.bytes, MODULE_FILE).kernels.find(
    ({ name }) => name === entryName,
  );
  if (!kernel) throw cannotRun('tool-failed', `${MODULE_FILE} lacks ${entryName}`);
  const report: ModuleReport = {
    sha256: sha256(linked.bytes),
    route: 'translated',
    compiler: `LLVM ${(await requireLlvm()).version}`,
    settings: zludaSettings(plan.recipe, target),
    helpers: [],
    unsharedVariables,
    scratchBytes: kernel.privateBytes,
    ldsBytes: kernel.sharedBytes,
  };
  return { ...linked, report };
}
