/** The native source of a recipe that asks for a translation. */
import { reachOf } from '../emulator/ptx/layout/reach.js';
import { flushRule } from '../ptx/zluda/flushing.js';
import { fusedProductsOf } from '../ptx/zluda/fused-products.js';
import type { Cut } from './cut/cut.js';
import type { PtxKernel } from './kernel.js';
import type { HostKernel } from './native/backend.js';
import type { Recipe } from './recipe/recipe.js';
import type { StageSource } from './taps/stages.js';
import type { TranslationJob } from './translate/frame.js';
import { refuseVariableWrites, translateCuts, translateKernel } from './translate/translate.js';

export { refuseVariableWrites, translateKernel };

export function translationJob(
  kernel: PtxKernel,
  { native, zluda }: Recipe,
  { denormals, maxThreads }: HostKernel,
  stages: readonly StageSource[],
): TranslationJob {
  const functions = [...reachOf(kernel.entry).functions];
  const flushes = flushRule(functions, zluda.ignoreDenormal);
  const narrowedProducts = new Set(
    functions.flatMap((fn) => fusedProductsOf(kernel.module, fn, zluda.ignoreDenormal)),
  );
  const { blockWidth } = native;
  return { kernel, denormals, flushes, narrowedProducts, maxThreads, blockWidth, stages };
}

export function translate(job: TranslationJob, cuts: readonly Cut[]): string {
  return cuts.length > 0 ? translateCuts(job, cuts) : translateKernel(job);
}
