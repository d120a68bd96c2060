import { sharedArraysOf } from '../cut/parameters.js';
import type { PtxKernel } from '../kernel.js';
import type { CutRequest } from '../recipe/recipe.js';
import { instance, liveIns, liveOuts, parameterBlock, sharedBase } from '../recipe/roles.js';

/** The roles of a translated cut. None names a register, so they fit any compile of the kernel. */
export function translatedRoles(
  kernel: PtxKernel,
): Required<Pick<CutRequest, 'arguments' | 'results'>> {
  const arrays = sharedArraysOf(kernel);
  const bases = arrays.map(
    ({ name }, index) =>
      [`shared${index}`, sharedBase(arrays.length > 1 ? name : undefined)] as const,
  );
  return {
    arguments: {
      ...(kernel.entry.parameters.length > 0 && { parameters: parameterBlock() }),
      ...Object.fromEntries(bases),
      instance: instance(),
      in: liveIns(),
    },
    results: { out: liveOuts() },
  };
}
