/** The native source of a recipe that asks for a translation. */
import type { Cut } from './cut/cut.js';
import type { PtxKernel } from './kernel.js';
import type { HostKernel } from './native/backend.js';
import type { Recipe } from './recipe/recipe.js';
import type { StageSource } from './taps/stages.js';
import type { TranslationJob } from './translate/frame.js';
import { translateCuts, translateKernel } from './translate/translate.js';

export { translateKernel };

export function translationJob(
  kernel: PtxKernel,
  { native, zluda }: Recipe,
  { denormals, maxThreads }: HostKernel,
  stages: readonly StageSource[],
): TranslationJob {
  const settings = { ignoresDenormals: zluda.ignoreDenormal, blockWidth: native.blockWidth };
  return { kernel, denormals, maxThreads, stages, ...settings };
}

export function translate(job: TranslationJob, cuts: readonly Cut[]): string {
  return cuts.length > 0 ? translateCuts(job, cuts) : translateKernel(job);
}
