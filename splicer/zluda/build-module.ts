/** From a plan and its bitcode to the code object that a game loads. */
import path from 'node:path';
import { cachedDataAsync, sha256 } from '../../support/cache.js';
import { argumentWords, resultWords } from '../native/call-signature.js';
import type { LaunchWords } from '../override/launch-words.js';
import { unsharedVariables } from '../override/unshared-variables.js';
import { SPLICED_FILE } from '../plan.js';
import { describeObject, type ModuleResources } from './describe-object.js';
import type { ZludaRoute } from './find-compiler.js';
import { finishHookBuild } from './finish-hook.js';
import { applyRecipeSettings, finishStockBuild } from './finish-stock.js';
import { inspectTranslation } from './inspect-ir.js';
import type { ZludaJob } from './job.js';
import { kernelAlone } from './kernel-text.js';
import { refusalError } from './locate-error.js';
import { cacheKeyOf, jobsToTry, kernelIn } from './prepare-job.js';
import { runCompiler, type CompilerRun } from './run-compiler.js';
import { zludaSettings } from './settings.js';

export interface ModuleReport extends ModuleResources {
  readonly sha256: string;
  /** `native` is a kernel that is replaced whole. In `translated`, splice's own code surrounds the cuts. */
  readonly route: ZludaRoute | 'native' | 'translated';
  readonly compiler: string;
  /** What d4r's ZLUDA must be given to compile the original with the same arithmetic. */
  readonly settings: Readonly<Record<string, string>>;
  /** The helpers that stand in for PTX instructions. */
  readonly helpers: readonly string[];
  /** Module variables with no initialiser. An override has its own copies, which no host fills. */
  readonly unsharedVariables: readonly string[];
  /** How an override asks to be launched. */
  readonly launchWords?: LaunchWords;
}

export interface BuiltModule {
  readonly bytes: Uint8Array;
  /** The same code with line tables, if splice compiled it. */
  readonly withLines?: Uint8Array;
  readonly report: ModuleReport;
}

export type ModuleRequest = Pick<ZludaJob, 'plan' | 'target' | 'compiler' | 'bitcode'>;

/** Thrown past the cache, which must not keep a failure. */
class Refusal extends Error {}

export async function buildModule(request: ModuleRequest): Promise<BuiltModule> {
  const jobs = await jobsToTry(jobFor(request));
  let stderr = '';
  for (const job of jobs) {
    try {
      return describeBuild(job, await compileCached(job));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      stderr = error.message;
    }
  }
  throw await refusalError(jobs[jobs.length - 1], stderr);
}

function jobFor(request: ModuleRequest): ZludaJob {
  const { plan } = request;
  const text = kernelAlone(plan.splicedPtx, SPLICED_FILE, plan.source.entryName);
  const callees = plan.cuts.map(({ signature }) => ({
    name: signature.callee,
    argumentWords: argumentWords(signature),
    resultWords: resultWords(signature),
  }));
  return { ...request, ...kernelIn(text, plan), callees };
}

async function compileCached(job: ZludaJob): Promise<Uint8Array> {
  const key = await cacheKeyOf(job);
  return cachedDataAsync('module', key, async () => finish(job, await runCompiler(job)));
}

function finish(job: ZludaJob, run: CompilerRun): Promise<Uint8Array> {
  const { translated, linked, stderr } = run;
  if (translated === undefined) throw new Refusal(stderr);
  if (job.compiler.route === 'hook') {
    inspectTranslation(job, translated);
    return finishHookBuild(job, run);
  }
  inspectTranslation(job, applyRecipeSettings(job, translated));
  if (linked === undefined) throw new Refusal(stderr);
  return finishStockBuild(job, applyRecipeSettings(job, linked));
}

function describeBuild(job: ZludaJob, bytes: Uint8Array): BuiltModule {
  const { plan, target, compiler, module, entry, callees } = job;
  const report = {
    sha256: sha256(bytes),
    route: compiler.route,
    compiler: path.basename(compiler.program),
    settings: zludaSettings(plan.recipe, target),
    helpers: callees.slice(plan.cuts.length).map(({ name }) => name),
    unsharedVariables: unsharedVariables(module, entry),
    ...describeObject(job, bytes),
  };
  return { bytes, report };
}
