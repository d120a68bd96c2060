import fs from 'node:fs';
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

/** The blocks share `count` parts. All but the last write to `partial`, so one block runs half the code. */
const SHARED_SUM = `.version 8.0 .target sm_80 .address_size 64
.visible .entry sum(.param .u64 to, .param .u64 partial, .param .u32 count) .reqntid 32 {
.reg .b64 %at; .reg .b32 %x, %block, %blocks, %count, %start, %end; .reg .pred %p;
mov.u32 %x, %tid.x; mov.u32 %block, %ctaid.x; mov.u32 %blocks, %nctaid.x; ld.param.u32 %count, [count];
mul.lo.u32 %start, %block, %count; add.u32 %end, %start, %count;
div.u32 %start, %start, %blocks; div.u32 %end, %end, %blocks;
setp.eq.u32 %p, %start, %end; @%p ret;
setp.eq.u32 %p, %end, %count; @%p bra $last;
${'mad.lo.u32 %end, %end, %end, %x; '.repeat(8)}
ld.param.u64 %at, [partial]; mad.wide.u32 %at, %x, 4, %at; st.global.u32 [%at], %end; ret;
$last: ld.param.u64 %at, [to]; mad.wide.u32 %at, %x, 4, %at; st.global.u32 [%at], %start; ret;
}`;

/** It copies up to 7 rows, each only if its key is the block's number. More than 7 trap. */
const KEYED = `.version 8.0 .target sm_80 .address_size 64
.visible .entry keyed(.param .u64 keys, .param .u64 from, .param .u64 to, .param .u32 rows) .reqntid 32 {
.reg .b64 %keys, %from, %to; .reg .b32 %x, %block, %rows, %key, %byte; .reg .f32 %wide; .reg .pred %p;
mov.u32 %x, %tid.x; mov.u32 %block, %ctaid.x; ld.param.u32 %rows, [rows]; ld.param.u64 %keys, [keys];
ld.param.u64 %from, [from]; mad.wide.u32 %from, %x, 1, %from; ld.param.u64 %to, [to]; mad.wide.u32 %to, %x, 4, %to;
setp.gt.u32 %p, %rows, 7; @%p trap;
${Array.from(
  { length: 7 },
  (_, row) => `setp.le.u32 %p, %rows, ${row}; @%p ret;
ld.global.u32 %key, [%keys + ${4 * row}]; setp.ne.u32 %p, %key, %block; @%p ret;
ld.global.u8 %byte, [%from + ${32 * row}]; cvt.rn.f32.u32 %wide, %byte; st.global.f32 [%to + ${128 * row}], %wide;`,
).join('\n')}
ret;
}`;

/** It divides by zero with under 4 rows. Its stride counts large records, and must be a multiple of 16. */
const RECORDS = `.version 8.0 .target sm_80 .address_size 64
.visible .entry pick(.param .u64 from, .param .u64 to, .param .u32 rows, .param .u32 stride) .reqntid 32 {
.reg .b64 %at, %low, %high; .reg .b32 %x, %rows, %row, %record, %stride; .reg .pred %p;
mov.u32 %x, %tid.x; ld.param.u32 %rows, [rows]; ld.param.u32 %stride, [stride];
setp.gt.u32 %p, %rows, 4; @%p trap;
sub.u32 %row, %rows, 1; min.u32 %row, %row, %x; mul.lo.u32 %record, %row, %stride;
ld.param.u64 %at, [from]; mad.wide.u32 %at, %record, 5501, %at; ld.global.v2.u64 {%low, %high}, [%at];
shr.u32 %row, %rows, 2; div.u32 %x, %x, %row;
ld.param.u64 %at, [to]; mad.wide.u32 %at, %x, 8, %at; st.global.u64 [%at], %low; ret;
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
      '24 16 a buffer of 64 f32',
      '32 16 s64 128',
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

  it('takes a second block where blocks run different code', async () => {
    const { stdout } = await infer(temporaryProject({ 'k.ptx': SHARED_SUM }));
    expect(stdout).toContain('grid (2,1,1)');
    expect(stdout).toContain('it runs 100%');
  });

  it('makes keys match, and finds a bound that is no round number', async () => {
    const { stdout } = await infer(temporaryProject({ 'k.ptx': KEYED }));
    expect(stdout).toMatch(/s32 7\n.*it runs 100%/);
  });

  it('narrows a stride that would make a buffer too large', async () => {
    const { stdout } = await infer(temporaryProject({ 'k.ptx': RECORDS }));
    expect(stdout).toMatch(/s32 4\n.*s32 16\n/);
  });

  it('asks for no harsh data if only an output would get it', async () => {
    const cwd = temporaryProject({ 'k.ptx': KEYED });
    await splice(['init', 'port', '--corpus', 'k.ptx', '--whole'], { cwd });
    const recipe = fs.readFileSync(`${cwd}/port/recipe.ts`, 'utf8');
    expect(recipe).toContain("buffer('at 16', 'f32', 256, { offset: 16 })");
    expect(recipe).toContain("dataSets: ['gentle'],");
  });

  it('says what stands in the way, and init then writes a launch to fill in', async () => {
    const cwd = temporaryProject({ 'k.ptx': ROWS.replace('%mode, 4', '%mode, 12345') });
    const obstacle = expect.stringMatching(/k\.ptx:7:\d+: .*no launch could be inferred: .*trap/);
    expect(await infer(cwd)).toMatchObject({ status: 3, stderr: obstacle });
    const init = ['init', 'port', '--corpus', 'k.ptx', '--whole'];
    expect(await splice(init, { cwd })).toMatchObject({ status: 0, stderr: obstacle });
  });
});

describe('splice port', () => {
  const port = (cwd: string, ...args: string[]) =>
    splice(['port', 'p', '--corpus', 'k.ptx', '--target', 'gfx1201', '--no-derive', ...args], {
      cwd,
    });

  it('checks a kernel on an inferred launch, and says so', async () => {
    const { status, stdout } = await port(temporaryProject({ 'k.ptx': ROWS }));
    expect(stdout).toMatch(/bit-exact.*; launch inferred\)/);
    expect(stdout).toContain('gentle data, seed 1: grid (1,1,1) x block (32,2,1), inferred');
    expect(status).toBe(0);
  });

  it('builds a kernel for which it finds no launch, and leaves it unchecked', async () => {
    const cwd = temporaryProject({ 'k.ptx': ROWS.replace('%mode, 4', '%mode, 12345') });
    expect(await port(cwd)).toMatchObject({
      status: 4,
      stdout: expect.stringMatching(/gfx1201 +built/),
      stderr: expect.stringMatching(/no launch could be inferred[^]*nothing launches rows/),
    });
  });

  it('says so too if the launch comes in a folder, and only then', async () => {
    const cwd = temporaryProject({ 'k.ptx': ROWS });
    await infer(cwd);
    const { stdout } = await port(cwd, '--launch', 'launch');
    expect(stdout).toMatch(/bit-exact.*; launch inferred\)/);
    expect(stdout).toContain('ran     the inferred launch: grid');

    const manifest = `${cwd}/launch/manifest.txt`;
    fs.writeFileSync(manifest, fs.readFileSync(manifest, 'utf8').replace('inferred\n', ''));
    expect(await port(cwd, '--launch', 'launch')).toMatchObject({
      status: 0,
      stdout: expect.not.stringContaining('inferred'),
    });
  });

  it('infers a launch for each kernel of a family, and never overwrites one that was changed', async () => {
    const stubborn = ROWS.slice(ROWS.indexOf('.visible'))
      .replace('entry rows', 'entry rows_stubborn')
      .replace('%mode, 4', '%mode, 12345');
    const cwd = temporaryProject({ 'k.ptx': `${ROWS}\n${stubborn}` });
    const { status, stdout, stderr } = await port(cwd, '--match', 'rows');
    expect(stdout).toMatch(/rows +gfx1201 .* bit-exact, partial, launch inferred\n/);
    expect(stdout).toMatch(/rows_stubborn +gfx1201 .* it has no launch/);
    expect([status, stderr]).toEqual([4, expect.stringContaining('no launch could be inferred')]);

    const args = `${cwd}/p/inferred-launches/0001-rows/args.bin`;
    fs.writeFileSync(args, 'changed');
    expect(await port(cwd, '--match', 'rows')).toMatchObject({ status: 2 });
    expect(fs.readFileSync(args, 'utf8')).toBe('changed');
  });
});
