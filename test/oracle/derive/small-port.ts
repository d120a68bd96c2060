import fs from 'node:fs';
import path from 'node:path';
import { buffer, check, scalar, seededLaunch } from '../../../dist/index.js';
import { temporaryProject } from '../../support/cli.js';

/** The line of the kernel on which `body` starts. */
export const BODY_LINE = 21;

/** `body` computes %out from %in, the element of this thread. %extra is a pointer that may be null. */
export function kernelWith(body: string) {
  return `.version 8.0
.target sm_80
.address_size 64
.visible .entry map(.param .u64 from, .param .u64 to, .param .u64 extra, .param .u32 count, .param .u32 mode)
{
  .reg .b32 %thread, %block, %width, %index, %count, %mode, %in, %out, %other;
  .reg .b64 %from, %to, %extra;
  .reg .pred %outside, %test;
  mov.u32 %thread, %tid.x;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mad.lo.u32 %index, %block, %width, %thread;
  ld.param.u32 %count, [count];
  setp.ge.u32 %outside, %index, %count;
  @%outside bra $done;
  ld.param.u64 %from, [from];
  mad.wide.u32 %from, %index, 4, %from;
  ld.global.b32 %in, [%from];
  ld.param.u64 %to, [to];
  mad.wide.u32 %to, %index, 4, %to;
  ${body}
  st.global.b32 [%to], %out;
$done:
  ret;
}
`;
}

const USUAL = {
  index: 'block_index().x * __builtin_amdgcn_workgroup_size_x() + thread_index().x',
  guard: 'if (index >= count) return;',
  store: 'to[index] = out;',
};

export interface SmallPort extends Partial<typeof USUAL> {
  readonly ptx: string;
  /** Statements that set `out` from `in`. */
  readonly native: string;
  /** Further fields of the kernel, and of the recipe. */
  readonly kernel?: object;
  readonly recipe?: object;
  readonly blocks?: number;
  readonly threads?: number;
  /** Makes the input a buffer of these integers. */
  readonly integers?: (index: number) => number;
  /** Gives `extra` a buffer of zeros. */
  readonly hasExtra?: boolean;
  /** A change to the rest of the kernel. */
  readonly editPtx?: (text: string) => string;
}

/** An override of an elementwise kernel, compared on its buffers. Its launch fills whole blocks. */
export function smallPort(port: SmallPort) {
  const { index, guard, store, blocks = 4, threads = 64 } = { ...USUAL, ...port };
  const source = `#include <splice/override.h>
using namespace splice;
SPLICE_KERNEL(256) map(const float* from, float* to, const float* extra, uint32_t count, uint32_t mode) {
  const uint32_t index = ${index};
  ${guard}
  const float in = from[index];
  float out;
  ${port.native}
  ${store}
}
`;
  const count = blocks * threads;
  const folder = temporaryProject({
    'map.ptx': (port.editPtx ?? String)(kernelWith(port.ptx)),
    'map.hip': source,
  });
  const recipe = {
    name: 'map',
    module: 'map.ptx',
    native: { source: 'map.hip' },
    kernels: [{ entry: 'map', ...port.kernel }],
    targets: ['gfx1100'],
    buffersOnly: true,
    ...(port.integers && { dataSets: ['gentle'] }),
    launch: seededLaunch({
      kernel: 'map',
      grid: [blocks, 1, 1],
      block: [threads, 1, 1],
      parameters: [
        port.integers
          ? buffer('from', 'u32', count, { values: port.integers })
          : buffer('from', 'f32', count),
        buffer('to', 'f32', count, { values: () => 0 }),
        port.hasExtra ? buffer('extra', 'u32', 2 * count, { values: () => 0 }) : scalar('u64', 0),
        scalar('u32', count),
        scalar('u32', 0),
      ],
    }),
    ...port.recipe,
  };
  const run = async (options = {}) => {
    const result = await check(recipe, { folder, jobs: 1, ...options });
    return { ...result, ...result.reports[0].check! };
  };
  const at = (...names: string[]) => path.join(folder, ...names);
  const edit = (before: string, after: string) =>
    fs.writeFileSync(at('map.hip'), fs.readFileSync(at('map.hip'), 'utf8').replace(before, after));
  return { check: run, at, edit };
}

export const DOUBLING = { ptx: 'add.rn.f32 %out, %in, %in;', native: 'out = in + in;' };
