/** ZLUDA's build of the unchanged kernel, which is what a game runs without the port. */
import { pinOf } from '../../ptx/zluda/denormal-modes.js';
import { isStrictModule } from '../../ptx/zluda/strict-mode.js';
import { cachedDataAsync } from '../../support/cache.js';
import { SpliceError } from '../../support/errors.js';
import { LLVM_MAJOR, requireLlvm } from '../../support/llvm.js';
import type { SplicePlan } from '../plan.js';
import { kernelAlone } from './kernel-text.js';
import { finishStockBuild, applyRecipeSettings } from './finish-stock.js';
import { cacheKeyOf, jobsToTry, kernelIn } from './prepare-job.js';
import type { ZludaJob } from './job.js';
import { kernelAttributes } from './kernel-ir.js';
import { quoteOutput } from './locate-error.js';
import { runCompiler } from './run-compiler.js';

export const DEFAULT_ORIGINAL_SECONDS = 120;
export const MAX_ORIGINAL_SECONDS = 3600;

export type OriginalBuild = { readonly bytes: Uint8Array } | { readonly skipped: string };

type OriginalRequest = Pick<ZludaJob, 'plan' | 'target' | 'compiler'>;

/**
 * A refusal and a compile that takes longer than `seconds` are answers too, and are kept in the
 * cache, so that no later check waits for them again.
 */
export async function buildOriginal(
  request: OriginalRequest,
  seconds: number,
): Promise<OriginalBuild> {
  const kernel = kernelIn(originalText(request.plan), request.plan);
  const jobs = await jobsToTry({ ...request, ...kernel, callees: [], bitcode: undefined });
  const key = [...(await cacheKeyOf(jobs[jobs.length - 1])), `${seconds}`];
  return cachedDataAsync('original', key, async () => {
    const deadline = AbortSignal.timeout(1000 * seconds);
    try {
      return await firstThatCompiles(jobs.map((job) => ({ ...job, deadline })));
    } catch (error) {
      if (deadline.aborted) {
        return {
          skipped: `it takes over ${seconds} s to compile, which --zluda-seconds can raise`,
        };
      }
      const isRefusal = error instanceof SpliceError && error.diagnostic.code.startsWith('zluda-');
      if (isRefusal) return { skipped: error.diagnostic.message };
      throw error;
    }
  });
}

/** Another kernel can put the game's module in strict mode. A tiny one then stands in for it. */
function originalText({ source, recipe }: SplicePlan): string {
  const alone = kernelAlone(source.text, source.file, source.entryName);
  if (!isStrictModule(source.parse(), recipe.zluda.ignoreDenormal)) return alone;
  const pins = `${pinOf('f16AndF64', 'flush')} ${pinOf('f16AndF64', 'preserve')}`;
  return `${alone}\n.visible .entry splice_strict() { ${pins} ret; }\n`;
}

async function firstThatCompiles([job, ...others]: readonly ZludaJob[]): Promise<OriginalBuild> {
  const build = await compile(job);
  return 'bytes' in build || others.length === 0 ? build : firstThatCompiles(others);
}

async function compile(job: ZludaJob): Promise<OriginalBuild> {
  const { compiler, bitcode, plan, entry } = job;
  const { ignoreDenormal } = plan.recipe.zluda;
  // zoc's own code object comes from ZLUDA's LLVM, so it is the better one wherever it will do.
  const { codeObject, linked, stderr } = await runCompiler(job, {
    toEnd: !bitcode && !ignoreDenormal,
  });
  if (codeObject) return { bytes: codeObject };
  if (compiler.route === 'hook' || linked === undefined) {
    return { skipped: `the compiler refuses it: ${quoteOutput(stderr).split('\n')[0]}` };
  }
  if (ignoreDenormal && kernelAttributes(linked, entry.name)?.includes('strictfp')) {
    return { skipped: 'zoc cannot follow zluda.ignoreDenormal in a kernel that switches modes' };
  }
  // Which operations are fused changes from one LLVM to the next, and the bits with it.
  if ((await requireLlvm()).major > LLVM_MAJOR) {
    return { skipped: `only LLVM ${LLVM_MAJOR} would finish zoc's work on it as ZLUDA does` };
  }
  return { bytes: await finishStockBuild(job, applyRecipeSettings(job, linked)) };
}
