import { moduleVariablesOf, sharedArraysOf } from '../cut/parameters.js';
import type { PtxKernel } from '../kernel.js';
import type { CutRequest } from '../recipe/recipe.js';
import {
  instance,
  liveIns,
  liveOuts,
  parameterBlock,
  sharedBase,
  variableAddress,
} from '../recipe/roles.js';

/** The roles of a translated cut. None names a register, so they fit any compile of the kernel. */
export function translatedRoles(
  kernel: PtxKernel,
): Required<Pick<CutRequest, 'arguments' | 'results'>> {
  const arrays = sharedArraysOf(kernel);
  const bases = arrays.map(
    ({ name }, index) =>
      [`shared${index}`, sharedBase(arrays.length > 1 ? name : undefined)] as const,
  );
  // A copy would miss what the host or another kernel writes, even of one with an initialiser.
  const variables = moduleVariablesOf(kernel.entry)
    .filter(({ scope }) => !scope)
    .map(({ name }, index) => [`variable${index}`, variableAddress(name)] as const);
  return {
    arguments: {
      ...(kernel.entry.parameters.length > 0 && { parameters: parameterBlock() }),
      ...Object.fromEntries([...bases, ...variables]),
      instance: instance(),
      in: liveIns(),
    },
    results: { out: liveOuts() },
  };
}
