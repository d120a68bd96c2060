import { describe, expect, it } from 'vitest';
import { readLaunchFolder } from '../../oracle/launch-folder/read.js';
import { spliceInProcess as splice } from '../support/cli-in-process.js';
import { temporaryProject } from '../support/cli.js';

/**
 * Each row of `to` is a row of `from`, picked through `rows` and staged in shared memory by an
 * asynchronous copy. It traps unless `mode` is 4, and races unless `stride` holds a whole row.
 */
const ROWS = `.version 8.0 .target sm_80 .address_size 64
.extern .shared .align 16 .b8 staged[];
.visible .entry rows(.param .u64 from, .param .u64 rows, .param .u64 bias, .param .u64 to,
  .param .u64 stride, .param .u32 mode, .param .f32 scale) .maxntid 64 {
.reg .b64 %at, %stride, %wide; .reg .b32 %x, %y, %row, %slot, %mode; .reg .f32 %sum, %other; .reg .pred %p;
ld.param.u32 %mode, [mode]; setp.ne.u32 %p, %mode, 4;
@%p trap;
mov.u32 %x, %tid.x; mov.u32 %y, %tid.y;
{ .reg .b64 %rows; ld.param.u64 %rows, [rows]; mad.wide.u32 %rows, %y, 4, %rows; ld.global.u32 %row, [%rows]; }
mad.lo.u32 %row, %row, 32, %x; ld.param.u64 %at, [from]; mad.wide.u32 %at, %row, 4, %at;
mad.lo.u32 %slot, %y, 32, %x; shl.b32 %slot, %slot, 4; { .reg .b32 %base; mov.u32 %base, staged; add.u32 %slot, %slot, %base; }
cp.async.ca.shared.global [%slot], [%at], 4; cp.async.wait_all;
{ .reg .b32 %bits; ld.shared.b32 %bits, [%slot]; ld.param.f32 %other, [scale]; mul.rn.f32 %sum, %bits, %other; }
{ .reg .b64 %bias; .reg .b16 %half; .reg .f32 %added; ld.param.u64 %bias, [bias]; setp.eq.u64 %p, %bias, 0; @%p bra $store;
ld.global.b16 %half, [%bias]; cvt.f32.f16 %added, %half; add.rn.f32 %sum, %sum, %added; }
$store: { .reg .b64 %to, %down; ld.param.u64 %to, [to]; ld.param.u64 %stride, [stride]; cvt.u64.u32 %wide, %y;
mul.lo.u64 %down, %wide, %stride; add.u64 %to, %to, %down; mad.wide.u32 %to, %x, 4, %to; st.global.f32 [%to], %sum; }
ret;
}`;

const infer = (cwd: string) => splice(['launch', '--corpus', 'k.ptx', '--out', 'launch'], { cwd });

describe('splice launch', () => {
  it('tells pointers, indices, types and strides apart, and writes a launch that runs', async () => {
    const cwd = temporaryProject({ 'k.ptx': ROWS });
    const { status, stdout } = await infer(cwd);
    expect(status).toBe(0);
    expect(stdout.split('\n').map((line) => line.trim().replace(/ +/g, ' '))).toEqual([
      'inferred grid (1,1,1) x block (32,2,1), 1024 bytes of dynamic shared memory',
      'offset line parameter',
      '0 10 a buffer of 64 f32',
      '8 9 a buffer of 64 s32',
      '16 14 a buffer of 128 f16',
      '24 16 a buffer of 128 f32',
      '32 16 s64 256',
      '40 6 s32 4',
      '44 13 f32 1',
      "it runs 100% of the kernel's instructions",
      'wrote launch',
    ]);
    const rows = readLaunchFolder(`${cwd}/launch`).allocations[1].bytes;
    expect([rows[0], rows[4]]).toEqual([0, 1]);
    const run = ['run', 'k.ptx', '--launch', 'launch', '--out', 'after'];
    expect(await splice(run, { cwd })).toMatchObject({ status: 0 });
    expect(await infer(cwd)).toMatchObject({ status: 2 });
  });

  it('says what stands in the way, and init then writes a launch to fill in', async () => {
    const cwd = temporaryProject({ 'k.ptx': ROWS.replace('%mode, 4', '%mode, 12345') });
    const obstacle = expect.stringMatching(/k\.ptx:7:\d+: .*no launch could be inferred: .*trap/);
    expect(await infer(cwd)).toMatchObject({ status: 3, stderr: obstacle });
    const init = ['init', 'port', '--corpus', 'k.ptx', '--whole'];
    expect(await splice(init, { cwd })).toMatchObject({ status: 0, stderr: obstacle });
  });
});

it('splice port checks a kernel on an inferred launch, and says so', async () => {
  const cwd = temporaryProject({ 'k.ptx': ROWS });
  const port = ['port', 'rows', '--corpus', 'k.ptx', '--target', 'gfx1201', '--no-derive'];
  const { status, stdout } = await splice(port, { cwd });
  expect(stdout).toContain('gentle data, seed 1: grid (1,1,1) x block (32,2,1), inferred');
  expect(status).toBe(0);
});
