import { readObjectParts } from '../../emulator/rdna/code-object.js';
import { cannotRun } from '../../support/errors.js';
import { MODULE_FILE, type ZludaJob } from './job.js';

/** Of the whole kernel, as its code object states them. */
export interface ModuleResources {
  /** Per lane. */
  readonly scratchBytes: number;
  readonly ldsBytes: number;
}

/** ZLUDA passes over an override that lacks the kernel or is for another processor. */
export function describeObject(job: ZludaJob, bytes: Uint8Array): ModuleResources {
  const { entry, target, compiler } = job;
  const { processor, kernels } = readObjectParts(bytes, MODULE_FILE);
  const kernel = kernels.find(({ name }) => name === entry.name);
  if (kernel && processor === target.processor) {
    return { scratchBytes: kernel.privateBytes, ldsBytes: kernel.sharedBytes };
  }
  const fault = kernel ? `is for ${processor}, not ${target.processor}` : `lacks ${entry.name}`;
  throw cannotRun('zluda-wrong-object', `the compiler's code object ${fault}`, {
    location: { file: compiler.program },
    hint: kernel && "d4r_emit takes a processor only with d4r's patch 0007.",
  });
}
