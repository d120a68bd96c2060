/** Sources and builds as users of hipcc have them. */
import fs from 'node:fs';
import zlib from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { buffer, check, seededLaunch } from '../../dist/index.js';
import { readPrebuilt } from '../../splicer/native/offload-bundle.js';
import { managedHipHeaders } from '../../splicer/native/rocm.js';
import { runLlvm } from '../../support/llvm.js';
import { parseTarget } from '../../support/target.js';
import { temporaryProject } from '../support/cli.js';
import { wholeProject } from '../support/whole-project.js';

const PTX = `.version 8.0 .target sm_80 .address_size 64
  .visible .entry mirror(.param .u64 x, .param .u64 pairs, .param .u64 y) {
  .reg .b32 thread, at, base, pair; .reg .b64 offset, address; .reg .f32 own, other;
  .shared .align 4 .b8 staged[256];
  mov.u32 thread, %tid.x; mul.wide.u32 offset, thread, 4; mov.u32 base, staged;
  ld.param.u64 address, [x]; add.u64 address, address, offset; ld.global.f32 own, [address];
  mad.lo.u32 at, thread, 4, base; st.shared.f32 [at], own;
  bar.sync 0;
  xor.b32 at, thread, 63; mad.lo.u32 at, at, 4, base; ld.shared.f32 own, [at];
  shfl.sync.bfly.b32 other, own, 1, 31, -1; sub.rn.f32 own, own, other;
  ld.param.u64 address, [y]; add.u64 address, address, offset; st.global.f32 [address], own;
  ld.param.u64 address, [pairs]; add.u64 address, address, offset; ld.global.b32 pair, [address];
  fma.rn.f16x2 pair, pair, pair, pair; st.global.b32 [address], pair;
  ret; }`;

// No PTX has the bits of expf, so a wrong result of it spoils the output instead.
const HIP = `
  #include <hip/hip_fp16.h>
  #include <hip/hip_runtime.h>
  #include <cstdint>

  extern "C" __global__ void mirror(const float* x, half2* pairs, float* y) {
    __shared__ float staged[64];
    const std::uint32_t thread = threadIdx.x;
    staged[thread] = x[thread];
    __syncthreads();
    const float own = staged[thread ^ MIRROR];
    const float difference = own - __shfl_xor(own, 1);
    const bool grows = fabsf(expf(thread + 1.0f) / expf(float(thread)) - 2.7182817f) < 1e-5f;
    y[thread] = grows ? difference : 0;
    pairs[thread] = __hfma2(pairs[thread], pairs[thread], pairs[thread]);
  }`;

function checkMirror(flags: string[]) {
  const folder = temporaryProject({ 'k.ptx': PTX, 'k.hip': HIP });
  const launch = seededLaunch({
    kernel: 'mirror',
    grid: [1, 1, 1],
    block: [64, 1, 1],
    parameters: [buffer('x', 'f32', 64), buffer('pairs', 'f16', 128), buffer('y', 'f32', 64)],
  });
  const native = { source: 'k.hip', rocm: true, flags };
  const recipe = {
    name: 'mirror',
    module: 'k.ptx',
    native,
    // Stock ZLUDA and d4r's differ on a lone fma of pairs.
    numerics: 'wmma',
    kernels: [{ entry: 'mirror' }],
    launch,
  };
  return check(recipe, { folder, targets: ['gfx1201'], derive: false, jobs: 1 });
}

describe("a source on HIP's real headers", () => {
  it.runIf(managedHipHeaders())('builds with its flags, and is checked', async () => {
    const { reports } = await checkMirror(['-DMIRROR=63', '-O2', '-std=c++17']);
    expect(reports[0].check?.verdict).toBe('bit-exact');
  });

  it.each(['-mllvm', '-include', '-Ifolder', '-fplugin=mine', '-fgpu-flush-denormals-to-zero'])(
    'may not have the flag %s',
    async (flag) => {
      await expect(checkMirror([flag])).rejects.toThrow('must be one -O');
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
