/**
 * WebAssembly's vectors have 128 bits, and most CPUs' are two or four times as wide. For a long run
 * the matrix steps are therefore compiled for this CPU, once in each process.
 */
import fs from 'node:fs';
import path from 'node:path';
import { compileForHost } from '../../../support/compile-for-host.js';
import { runLlvm } from '../../../support/llvm.js';
import { packagePath } from '../../../support/package-root.js';
import { withTemporaryFolder } from '../../../support/temporary-folder.js';
import { heapU8 } from '../heap.js';
import { hostCalls, simd } from '../routines.js';

const COMPILER_FLAGS = [
  ...['-O2', '-fno-unroll-loops', '-march=native', '-mprefer-vector-width=512'],
  ...['-ffp-contract=off', '-fno-strict-aliasing', '-fwrapv'],
];

/** The path of their library, which any thread of this process can open. */
export type HostSteps = string;

let building: Promise<HostSteps | undefined> | undefined;
let isInUse = false;

/** Undefined where this CPU, system or LLVM cannot have them. WebAssembly gives the same results. */
export function buildHostSteps(): Promise<HostSteps | undefined> {
  if (process.platform !== 'linux' || process.arch !== 'x64') return Promise.resolve(undefined);
  return (building ??= withTemporaryFolder(buildIn).catch(() => undefined));
}

async function buildIn(cwd: string): Promise<HostSteps> {
  const source = packagePath('emulator', 'simd', 'host', 'products.cpp');
  const object = await compileForHost(source, COMPILER_FLAGS, cwd);
  await runLlvm('ld.lld', ['-shared', '--no-undefined', object, '-o', 'steps.so'], { cwd });
  // The open file outlives its folder.
  const library = `/proc/self/fd/${fs.openSync(path.join(cwd, 'steps.so'), 'r')}`;
  await useHostSteps(library);
  return library;
}

/** From now on this thread's matrix products use them. The thread that built them already does. */
export async function useHostSteps(library: HostSteps): Promise<void> {
  if (isInUse) return;
  const { default: koffi } = await import('koffi');
  const multiply = koffi.load(library).func('void multiply(void *)');
  const request = koffi.address(heapU8) + BigInt(simd.useHostSteps());
  hostCalls.multiply = () => multiply(request);
  isInUse = true;
}
