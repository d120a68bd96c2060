import { expect } from 'vitest';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { pinOf } from '../../ptx/zluda/denormal-modes.js';
import type { Program } from '../../emulator/machine/kernel.js';
import { runLaunch } from '../../emulator/machine/machine.js';
import { parseProfile } from '../../emulator/numerics/profile.js';
import { ptxProgram } from '../../emulator/ptx/program.js';
import { readCodeObject } from '../../emulator/rdna/code-object.js';
import { gfxProgram } from '../../emulator/rdna/program.js';
import { runLlvm } from '../../support/llvm.js';
import { packagePath } from '../../support/package-root.js';
import type { Target } from '../../support/target.js';
import { launchOf } from '../emulator/rdna/toolchain.js';

export const FRAGMENT_BYTES = 512;

export function compilerFlags(target: Target) {
  return [
    ...['--cuda-device-only', '--no-gpu-bundle-output', `--offload-arch=${target.processor}`],
    ...['-nogpuinc', '-nogpulib', '-std=c++20', '-O3', '-mcumode', '-ffp-contract=off'],
    ...['-I', packagePath('native-kernels', 'include'), '-I', packagePath('native-kernels')],
    `-DSPLICE_NATIVE_FP8=${Number(target.nativeFp8)}`,
  ];
}

/** Builds a source of this folder, and returns a function from a kernel's name to its program. */
export async function buildKernels(source: string, target: Target, flags: string[] = []) {
  const bytes = await runLlvm('clang', [
    ...compilerFlags(target),
    ...flags,
    ...[packagePath('test', 'native-kernels', source), '-o', '-'],
  ]);
  const object = await readCodeObject(bytes, source.replace('.hip', '.hsaco'));
  return (kernel: string) => gfxProgram(object, kernel);
}

export function buildPrimitives(target: Target) {
  return buildKernels('primitives.hip', target);
}

/**
 * `statements` as `numerics` computes them on `target`. They find each lane's 16 bytes of the four
 * buffers in a0-a3 to d0-d3; C and D are stored afterwards.
 */
export function ptxReference(target: Target, statements: string, numerics = 'zluda'): Program {
  const registers = (name: string) => `{${name}0, ${name}1, ${name}2, ${name}3}`;
  const load = (name: string) => `
    ld.param.u64 ${name}_address, [${name}_buffer];
    mad.wide.u32 ${name}_address, index, 16, ${name}_address;
    ld.global.v4.b32 ${registers(name)}, [${name}_address];`;
  const text = `
    .version 8.4
    .target sm_89
    .address_size 64
    .visible .entry test(
      .param .u64 a_buffer, .param .u64 b_buffer, .param .u64 c_buffer, .param .u64 d_buffer)
    {
      .reg .b32 a<4>, b<4>, c<4>, d<4>, block, lane, index;
      .reg .b64 a_address, b_address, c_address, d_address;
      .reg .b16 low, high;
      .reg .f32 wide;
      mov.u32 block, %ctaid.x;
      mov.u32 lane, %tid.x;
      mad.lo.u32 index, block, 32, lane;
      ${['a', 'b', 'c', 'd'].map(load).join('')}
      ${pinOf('f16AndF64', 'preserve')} ${statements}
      st.global.v4.b32 [c_address], ${registers('c')};
      st.global.v4.b32 [d_address], ${registers('d')};
      ret;
    }`;
  const profile = parseProfile(numerics, { target });
  return ptxProgram(parsePtx(text, 'reference.ptx'), 'test', { profile });
}

/** Runs one wave for each fragment of the inputs A, B and C, and returns C and D as 16-bit words. */
export function run(program: Program, inputs: ArrayBufferView[]) {
  const { byteLength } = inputs[0];
  const buffers = [0, 1, 2, 3].map((index) => inputs[index] ?? new Uint8Array(byteLength));
  const launch = launchOf(buffers, [32, 1, 1], { grid: [byteLength / FRAGMENT_BYTES, 1, 1] });
  const { allocations, findings } = runLaunch(program, launch);
  expect(findings).toEqual([]);
  return { c: new Uint16Array(allocations[2].buffer), d: new Uint16Array(allocations[3].buffer) };
}

/** The first few differences, which read better than a diff of two long arrays. */
export function differences(actual: ArrayLike<number>, expected: ArrayLike<number>) {
  expect(actual.length).toBe(expected.length);
  const hex = (bits: number) => `0x${bits.toString(16)}`;
  return Array.from(actual, (_, index) => index)
    .filter((index) => actual[index] !== expected[index])
    .slice(0, 5)
    .map((index) => `${hex(index)}: ${hex(actual[index])}, not ${hex(expected[index])}`);
}
