/** Sources and builds as users of hipcc have them. cli/installed.test.ts checks one on real headers. */
import fs from 'node:fs';
import zlib from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { check } from '../../dist/index.js';
import { readPrebuilt } from '../../splicer/native/offload-bundle.js';
import { runLlvm } from '../../support/llvm.js';
import { parseTarget } from '../../support/target.js';
import { wholeProject } from '../support/whole-project.js';

describe("a source on HIP's real headers", () => {
  it.each(['-mllvm', '-include', '-Ifolder', '-fplugin=mine', '-fgpu-flush-denormals-to-zero'])(
    'may not have the flag %s',
    async (flag) => {
      const native = { source: 'k.hip', rocm: true, flags: [flag] };
      const recipe = {
        name: 'k',
        module: 'k.ptx',
        native,
        kernels: [{ entry: 'k' }],
        launch: 'launch',
      };
      await expect(check(recipe)).rejects.toThrow('must be one -O');
    },
  );
});

describe('an offload bundle', () => {
  const SCALE = `extern "C" __attribute__((global)) void scale(const float* x, const float* w, float* y) {
    const unsigned lane = __builtin_amdgcn_workitem_id_x();
    const unsigned index = (__builtin_amdgcn_workgroup_id_x() * 2 + __builtin_amdgcn_workitem_id_z()) * 32 + lane;
    y[index] = x[index] * w[lane] + x[index];
  }`;

  /** As clang-offload-bundler lays one out. The LLVM that set-up installs lacks that tool. */
  function bundleOf(entries: [name: string, bytes: Buffer][]) {
    const numbers = (...values: number[]) =>
      Buffer.from(BigUint64Array.from(values, BigInt).buffer);
    let end = 32 + entries.reduce((size, [name]) => size + 24 + name.length, 0);
    const table = entries.flatMap(([name, { length }]) => [
      numbers((end += length) - length, length, name.length),
      Buffer.from(name),
    ]);
    const head = [Buffer.from('__CLANG_OFFLOAD_BUNDLE__'), numbers(entries.length)];
    return Buffer.concat([...head, ...table, ...entries.map(([, bytes]) => bytes)]);
  }

  function compressed(bundle: Buffer) {
    const payload = zlib.deflateSync(bundle);
    const sizes = Uint32Array.of(24 + payload.length, bundle.length, 0, 0);
    return Buffer.concat([Buffer.from('CCOB\x02\0\0\0'), Buffer.from(sizes.buffer), payload]);
  }

  it.each([
    { extension: 'co', flags: [], pack: compressed },
    { extension: 'bc', flags: ['-fgpu-rdc', '-emit-llvm', '-c'], pack: (bundle: Buffer) => bundle },
  ])('in a .$extension serves each of its targets', async ({ extension, flags, pack }) => {
    const targets = ['gfx1100', 'gfx1201'];
    const entries: [string, Buffer][] = [['host-x86_64-unknown-linux-gnu-', Buffer.alloc(0)]];
    for (const processor of targets) {
      const device = [
        '--cuda-device-only',
        '--no-gpu-bundle-output',
        `--offload-arch=${processor}`,
      ];
      const plain = ['-nogpuinc', '-nogpulib', '-O3', '-ffp-contract=off', ...flags];
      const bytes = await runLlvm('clang', ['-x', 'hip', ...device, ...plain, '-', '-o', '-'], {
        input: SCALE,
      });
      entries.push([`hipv4-amdgcn-amd-amdhsa--${processor}`, bytes]);
    }
    const project = wholeProject().withNative(`'mine.${extension}'`);
    const file = project.at(`mine.${extension}`);
    fs.writeFileSync(file, pack(bundleOf(entries)));

    const { reports } = await project.check({ entry: 'scale', targets, derive: false });
    expect(reports.map(({ check }) => check?.verdict)).toEqual(['bit-exact', 'bit-exact']);
    await expect(readPrebuilt(file, parseTarget('gfx1151'))).rejects.toThrow(
      'this bundle has code for gfx1100, gfx1201, not gfx1151',
    );

    const cutShort = project.at('short');
    fs.writeFileSync(cutShort, fs.readFileSync(file).subarray(0, 300));
    await expect(readPrebuilt(cutShort, parseTarget('gfx1100'))).rejects.toThrow('is damaged');
  });
});
