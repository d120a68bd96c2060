/** From a plan and its bitcode to the code object that a game loads. */
import fs from 'node:fs';
import path from 'node:path';
import { findEntry } from '../../corpus/syntax/functions.js';
import { parsePtx } from '../../corpus/syntax/parse.js';
import { cached, sha256 } from '../../support/cache.js';
import { requireLlvm, runLlvm } from '../../support/llvm.js';
import type { Target } from '../../support/target.js';
import { withTemporaryFolder } from '../../support/temporary-folder.js';
import { applyEdits } from '../edits.js';
import { argumentWords, resultWords } from '../native/call-signature.js';
import { hookBitcode } from '../native/prepare-ir.js';
import type { LaunchWords } from '../override/launch-words.js';
import { unsharedVariables } from '../override/unshared-variables.js';
import type { SplicePlan } from '../plan.js';
import { callHelpers } from './call-helpers.js';
import { describeObject, type ModuleResources } from './describe-object.js';
import { fingerprintOf, type ZludaCompiler, type ZludaRoute } from './find-compiler.js';
import { finishHookBuild } from './finish-hook.js';
import { applyRecipeSettings, finishStockBuild } from './finish-stock.js';
import { compileHelpers } from './helper-library.js';
import { inspectTranslation } from './inspect-ir.js';
import type { ZludaJob } from './job.js';
import { dropOtherFunctions, splitDeclarations } from './kernel-text.js';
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
  /** How a whole-kernel replacement asks to be launched. */
  readonly launchWords?: LaunchWords;
}

export interface BuiltModule {
  readonly bytes: Uint8Array;
  readonly report: ModuleReport;
}

export interface ModuleRequest {
  readonly plan: SplicePlan;
  readonly target: Target;
  readonly compiler: ZludaCompiler;
  /** The release build of the native source. */
  readonly bitcode: Uint8Array;
}

/** Part of the cache's key. Raise it when the same inputs should give another result. */
const REVISION = '2';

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
  const module = parsePtx(text, 'spliced.ptx');
  return { module, entry: findEntry(module, source.entryName) };
}

function jobFor(request: ModuleRequest): ZludaJob {
  const { plan } = request;
  const { module, entry } = kernelIn(plan.splicedPtx, plan);
  const edits = [...dropOtherFunctions(module, entry), ...splitDeclarations(module, entry)];
  const callees = plan.cuts.map(({ signature }) => ({
    name: signature.callee,
    argumentWords: argumentWords(signature),
    resultWords: resultWords(signature),
  }));
  return { ...request, ...kernelIn(applyEdits(module.text, edits), plan), callees };
}

async function withHelpers(job: ZludaJob): Promise<ZludaJob> {
  const { edits, helpers } = callHelpers(job.module, job.entry);
  if (helpers.length === 0) return job;
  const library = await hookBitcode(await compileHelpers(job.target));
  const bitcode = await withTemporaryFolder((cwd) => {
    fs.writeFileSync(path.join(cwd, 'helpers.bc'), library);
    return runLlvm('llvm-link', ['-', 'helpers.bc', '-o', '-'], { cwd, input: job.bitcode });
  });
  const kernel = kernelIn(applyEdits(job.module.text, edits), job.plan);
  return { ...job, ...kernel, callees: [...job.callees, ...helpers], bitcode };
}

async function compileCached(job: ZludaJob): Promise<Uint8Array> {
  const { plan, target, compiler, module, bitcode } = job;
  const { version } = await requireLlvm();
  const settings = JSON.stringify([
    target.processor,
    zludaSettings(plan.recipe, target),
    plan.host,
  ]);
  const inputs = [REVISION, version, fingerprintOf(compiler), settings, module.text, bitcode];
  return cached('module', inputs, async () => finish(job, await runCompiler(job)));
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
    compiler: compiler.program,
    settings: zludaSettings(plan.recipe, target),
    helpers: callees.slice(plan.cuts.length).map(({ name }) => name),
    unsharedVariables: unsharedVariables(module, entry),
    ...describeObject(job, bytes),
  };
  return { bytes, report };
}
