/** What the release build needs, as LLVM states it. */
import type { CodeObject } from '../../emulator/rdna/code-object.js';
import type { InlinedResources } from '../../splicer/native/inlined-object.js';
import type { Override } from '../../splicer/override/build.js';
import type { SplicePlan } from '../../splicer/plan.js';
import type { KernelResources } from './cost-report.js';

export interface BuiltKernel extends KernelResources {
  /** What its launches are called. */
  readonly entry: string;
  readonly maxThreads: number;
}

/** The callees count as one kernel, with the needs of the most demanding. */
export function inlinedKernel(plan: SplicePlan, resources: InlinedResources): BuiltKernel {
  const { vgprs, sgprs, scratchBytes, ldsBytes } = resources;
  return {
    name: plan.cuts.map(({ signature }) => signature.callee).join(' + '),
    entry: plan.source.entryName,
    waveSize: 32,
    workgroupMode: 'cu',
    vgprs,
    sgprs,
    scratchBytes,
    ldsBytes: plan.host.sharedBytes + ldsBytes,
    maxThreads: plan.host.maxThreads,
  };
}

/** The kernel itself, then its prep and post kernels. */
export function overrideKernels({ object, kernel, words }: Override): BuiltKernel[] {
  const suffixes = ['', '_prep', ...words.posts.map((_, index) => `_post${index + 1}`)];
  return kernelsOfObject(
    object,
    suffixes.map((suffix) => kernel.name + suffix),
  );
}

/** Those of these names that it has, once each. */
export function kernelsOfObject(object: CodeObject, names: readonly string[]): BuiltKernel[] {
  return [...new Set(names)]
    .flatMap((wanted) => object.kernels.filter(({ name }) => name === wanted))
    .map((each) => ({
      name: each.name,
      entry: each.name,
      waveSize: each.waveSize,
      workgroupMode: each.workgroupMode,
      vgprs: each.vgprs,
      sgprs: each.sgprs,
      scratchBytes: each.privateBytes,
      ldsBytes: each.sharedBytes,
      maxThreads: each.maxThreads,
    }));
}
