/** From a plan and its bitcode to the code object that a game loads. */
import path from 'node:path';
import { findEntry } from '../../ptx/syntax/functions.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { cachedDataAsync, sha256 } from '../../support/cache.js';
import { runCached, toolFingerprint } from '../../support/llvm-cache.js';
import { fileStamp } from '../../support/programs.js';
import { applyEdits } from '../edits.js';
import { argumentWords, resultWords } from '../native/call-signature.js';
import { hookBitcode } from '../native/prepare-ir.js';
import type { LaunchWords } from '../override/launch-words.js';
import { unsharedVariables } from '../override/unshared-variables.js';
import { SPLICED_FILE, type SplicePlan } from '../plan.js';
import { callHelpers } from './call-helpers.js';
import { describeObject, type ModuleResources } from './describe-object.js';
import type { ZludaRoute } from './find-compiler.js';
import { finishHookBuild } from './finish-hook.js';
import { applyRecipeSettings, finishStockBuild } from './finish-stock.js';
import { compileHelpers } from './helper-library.js';
import { inspectTranslation } from './inspect-ir.js';
import type { ZludaJob } from './job.js';
import { kernelAlone } from './kernel-text.js';
import { refusalError } from './locate-error.js';
import { runCompiler, type CompilerRun } from './run-compiler.js';
import { zludaSettings } from './settings.js';

export interface ModuleReport extends ModuleResources {
  readonly sha256: string;
  /** `native` for a kernel that is replaced whole, which ZLUDA does not compile. */
  readonly route: ZludaRoute | 'native';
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
  readonly report: ModuleReport;
}

export type ModuleRequest = Pick<ZludaJob, 'plan' | 'target' | 'compiler' | 'bitcode'>;

/** The tools that finish what a stock zoc began. */
const FINISHING_TOOLS = ['llvm-link', 'opt', 'llc', 'ld.lld'] as const;

/** Thrown past the cache, which must not keep a failure. */
class Refusal extends Error {}

export async function buildModule(request: ModuleRequest): Promise<BuiltModule> {
  const plain = jobFor(request);
  const rewritten = await withHelpers(plain);
  // A patched ZLUDA's own lowering has run on cards and ours has not, so it gets the first try.
  const isWorthTrying = request.compiler.route === 'hook' && rewritten !== plain;
  const jobs = isWorthTrying ? [plain, rewritten] : [rewritten];

  let stderr = '';
  for (const job of jobs) {
    try {
      return describeBuild(job, await compileCached(job));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      stderr = error.message;
    }
  }
  throw await refusalError(rewritten, stderr);
}

function kernelIn(text: string, { source }: SplicePlan): Pick<ZludaJob, 'module' | 'entry'> {
  const module = parsePtx(text, SPLICED_FILE);
  return { module, entry: findEntry(module, source.entryName) };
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

async function withHelpers(job: ZludaJob): Promise<ZludaJob> {
  const { edits, helpers } = callHelpers(job.module, job.entry);
  if (helpers.length === 0) return job;
  const library = await hookBitcode(await compileHelpers(job.target));
  const { stdout: bitcode } = await runCached('llvm-link', ['-', 'helpers.bc', '-o', '-'], {
    input: job.bitcode,
    files: { 'helpers.bc': library },
  });
  const kernel = kernelIn(applyEdits(job.module.text, edits), job.plan);
  return { ...job, ...kernel, callees: [...job.callees, ...helpers], bitcode };
}

async function compileCached(job: ZludaJob): Promise<Uint8Array> {
  const { plan, target, compiler, module, bitcode } = job;
  const tools = await Promise.all(FINISHING_TOOLS.map(toolFingerprint));
  const settings = JSON.stringify([
    target.processor,
    zludaSettings(plan.recipe, target),
    plan.host,
  ]);
  const inputs = [...tools, fileStamp(compiler.program), settings, module.text, bitcode];
  return cachedDataAsync('module', inputs, async () => finish(job, await runCompiler(job)));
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
