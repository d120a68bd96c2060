import fs from 'node:fs/promises';
import path from 'node:path';
import { defaultBase, type Dim3, type Launch } from '../../../emulator/machine/launch.js';
import { readCodeObject, type CodeObject } from '../../../emulator/rdna/code-object.js';
import { runLlvm } from '../../../support/llvm.js';
import { withTemporaryFolder } from '../../../support/temporary-folder.js';

export const PROCESSORS = ['gfx1100', 'gfx1201'] as const;

/** Compiles or assembles one file, by its extension, and links it. */
export function link(name: string, source: string, processor: string, flags: string[] = []) {
  return withTemporaryFolder(async (cwd) => {
    await fs.writeFile(path.join(cwd, name), source);
    const target = ['--target=amdgcn-amd-amdhsa', `-mcpu=${processor}`, '-nogpulib', '-w'];
    await runLlvm('clang', [...target, ...flags, '-c', name, '-o', 'test.o'], { cwd });
    await runLlvm('ld.lld', ['-shared', 'test.o', '-o', 'test.hsaco'], { cwd });
    return fs.readFile(path.join(cwd, 'test.hsaco'));
  });
}

export async function build(...args: Parameters<typeof link>): Promise<CodeObject> {
  return readCodeObject(await link(...args), 'test.hsaco');
}

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** A launch whose arguments are one pointer for each buffer. */
export function launchOf(
  buffers: ArrayBufferView[],
  block: Dim3,
  rest: Partial<Launch> = {},
): Launch {
  return {
    kernel: 'test',
    grid: [1, 1, 1],
    block,
    dynamicSharedBytes: 0,
    args: new Uint8Array(8 * buffers.length),
    allocations: buffers.map((data, index) => ({ base: defaultBase(index), bytes: bytesOf(data) })),
    pointers: buffers.map((_, index) => ({
      argumentOffset: 8 * index,
      allocation: index,
      offset: 0,
    })),
    images: [],
    ...rest,
  };
}
