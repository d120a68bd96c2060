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

/**
 * A gfx1100 kernel named `test`. Its code finds the thread in v0, the block in s2, and its arguments'
 * address in s[0:1]. `;` separates instructions.
 */
export function assembleKernel(code: string, waveSize = 32): Promise<CodeObject> {
  const source = `.text
    .p2align 8
    .type test,@function
    test:
    ${code.replaceAll(';', '\n')}
    s_endpgm
    .rodata
    .p2align 6
    .amdhsa_kernel test
      .amdhsa_next_free_vgpr 32
      .amdhsa_next_free_sgpr 32
      .amdhsa_user_sgpr_kernarg_segment_ptr 1
      .amdhsa_kernarg_size 8
      .amdhsa_group_segment_fixed_size 16384
      .amdhsa_wavefront_size32 ${Number(waveSize === 32)}
    .end_amdhsa_kernel`;
  const flags = waveSize === 64 ? ['-mwavefrontsize64'] : [];
  return build('test.s', source, 'gfx1100', flags);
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
