import type { PtxModule } from '../../ptx/syntax/ast.js';
import { findEntry } from '../../ptx/syntax/functions.js';
import { cannotRun } from '../../support/errors.js';
import type { Program } from '../machine/kernel.js';
import { layOutShared } from './layout/memory.js';
import { reachOf } from './layout/reach.js';
import { EntryCode, type PtxOptions } from './run/entry-code.js';
import { LoadedEntry } from './run/kernel.js';

export type { PtxOptions };

export function ptxProgram(module: PtxModule, entryName: string, options: PtxOptions): Program {
  if (module.addressSize !== 64) {
    throw cannotRun('not-modelled', `.address_size ${module.addressSize} is not modelled`, {
      location: { file: module.file },
    });
  }
  const entry = new EntryCode(module, findEntry(module, entryName), options);
  return { load: (device) => new LoadedEntry(entry, device) };
}

/** The kernel's own. A callee's shared memory lies after it, and dynamic shared memory after that. */
export function staticSharedBytes(module: PtxModule, entryName: string): number {
  return layOutShared(reachOf(findEntry(module, entryName))).bytes;
}
