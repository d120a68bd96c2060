import type { PtxFunction } from '../../ptx/syntax/ast.js';
import type { CodeObject } from '../../emulator/rdna/code-object.js';
import type { GfxKernel } from '../../emulator/rdna/object/kernels.js';
import { pack } from '../../ptx/analysis/packing.js';
import { badInput, type SourceLocation } from '../../support/errors.js';
import type { NativeOutline } from '../native/read-source.js';

export interface ParameterPlace {
  readonly offset: number;
  readonly size: number;
}

/**
 * Returns the kernel that replaces the entry, if it and its prep and post kernels take the entry's
 * parameters. The runtime copies each argument by the code object's own layout, and says nothing.
 */
export function checkKernels(
  object: CodeObject,
  entry: { readonly name: string; readonly parameters: readonly ParameterPlace[] },
  outline: NativeOutline,
  waveSize: number,
): GfxKernel {
  const locate = (name: string): SourceLocation => locationOf(object, name, outline);
  const main = findKernel(object, entry.name, outline);
  if (main.waveSize !== waveSize) {
    const message = `${main.name} is built for waves of ${main.waveSize}, but its \`waveSize\` is ${waveSize}`;
    throw badInput('bad-recipe', message, { location: locate(main.name) });
  }

  const expected = describePlaces(entry.parameters);
  for (const kernel of object.kernels.filter(({ name }) => isLaunchedFor(entry.name, name))) {
    const explicit = kernel.arguments.filter(({ kind }) => !kind.startsWith('hidden_'));
    const actual = describePlaces(explicit);
    if (actual === expected) continue;
    const message = `${kernel.name} takes ${actual}, but the original takes ${expected}`;
    throw badInput('wrong-signature', message, { location: locate(kernel.name) });
  }
  return main;
}

export function findKernel(object: CodeObject, entry: string, outline: NativeOutline): GfxKernel {
  const kernel = object.kernels.find(({ name }) => name === entry);
  if (kernel) return kernel;
  const names = object.kernels.map(({ name }) => name).join(', ') || 'none';
  throw badInput('missing-kernel', `the native code defines no kernel ${entry}`, {
    location: locationOf(object, entry, outline),
    hint: `It must be extern "C" __global__. The kernels here are: ${names}.`,
  });
}

function locationOf({ file }: CodeObject, name: string, outline: NativeOutline): SourceLocation {
  return outline.functions.find((each) => each.name === name)?.location ?? { file };
}

function isLaunchedFor(entry: string, kernel: string): boolean {
  return kernel.startsWith(entry) && /^(_prep|_post[1-8])?$/.test(kernel.slice(entry.length));
}

export function parameterPlaces({ parameters }: PtxFunction): ParameterPlace[] {
  return [...pack(parameters).offsets].map(([{ size }, offset]) => ({ offset, size }));
}

function describePlaces(places: readonly ParameterPlace[]): string {
  const each = places.map(({ offset, size }) => `${size} bytes at ${offset}`);
  return each.length > 0 ? `(${each.join(', ')})` : 'no parameters';
}
