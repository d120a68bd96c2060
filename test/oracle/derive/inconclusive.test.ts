import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { buffer, scalar, seededLaunch } from '../../../dist/index.js';
import { packageBuilds } from '../../../oracle/package/override-folder.js';
import { worstStatus } from '../../../oracle/verdict.js';
import { quickLoopedProject } from '../../support/quick-looped-project.js';
import { BODY_LINE, DOUBLING, smallPort } from './small-port.js';

/** No search finds the one value whose hash takes the branch. */
const LOCKED = {
  ...DOUBLING,
  ptx: `mul.lo.u32 %other, %in, 0x9e3779b1; setp.ne.u32 %test, %other, 12345;
        add.rn.f32 %out, %in, %in;
        @%test bra $usual;
        neg.f32 %out, %out;
        $usual:`,
};
const LOCKED_LINE = BODY_LINE + 3;

describe('code that no input reaches', () => {
  it('makes the verdict inconclusive, and says what to add', async () => {
    const port = smallPort(LOCKED);
    const result = await port.check({ out: port.at('out') });
    expect(result).toMatchObject({ status: 4, bitExact: false, verdict: 'inconclusive' });
    expect(result.gaps).toEqual([
      {
        code: 'code-not-reached',
        message: `no input reached line ${LOCKED_LINE}`,
        location: { file: port.at('map.ptx'), line: LOCKED_LINE },
        hint: "Add a launch that does. If yours never can, add unreached: [{ lines: [24, 24], reason: '...' }] to the recipe.",
      },
    ]);
    expect(result.coverage).toMatchObject({
      instructions: { met: 18, total: 19 },
      conditions: { met: 1, total: 2 },
    });
    await expect(
      packageBuilds([port.at('out')], port.at('game'), { acceptPartial: true }),
    ).rejects.toMatchObject({ status: 2, diagnostic: { code: 'inconclusive-verdict' } });
  });

  it('makes it partial once the recipe names it', async () => {
    const unreached = [{ lines: [LOCKED_LINE, LOCKED_LINE], reason: 'never in our data' }];
    expect(await smallPort({ ...LOCKED, kernel: { unreached } }).check()).toMatchObject({
      status: 0,
      partial: ['buffers only', 'lines 24-24 unreached: never in our data'],
    });
  });

  it('is not sought where the recipe names it', async () => {
    const unported = {
      ...DOUBLING,
      ptx: `add.rn.f32 %out, %in, %in; setp.gt.f32 %test, %in, 0f47000000;
            @%test mov.b32 %out, 0;`,
    };
    expect((await smallPort(unported).check()).status).toBe(1);
    const unreached = [{ lines: [BODY_LINE + 1, BODY_LINE + 1], reason: 'ours are small' }];
    expect((await smallPort({ ...unported, kernel: { unreached } }).check()).status).toBe(0);
  });
});

it('a select that goes one way only is a gap', async () => {
  const ptx = `mul.lo.u32 %other, %in, 0x9e3779b1; setp.ne.u32 %test, %other, 12345;
               add.rn.f32 %other, %in, %in; selp.b32 %out, %other, 0, %test;`;
  expect((await smallPort({ ...DOUBLING, ptx }).check()).gaps).toMatchObject([
    { message: `no input gave line ${BODY_LINE + 1} a choice of the second value` },
  ]);
});

it.each([
  ['depends on the thread alone', 'setp.lt.u32 %test, %thread, 4096;', 'neg.f32 %in, %in;'],
  ['only leads to a trap', 'setp.ne.u32 %test, %in, 12345;', 'trap;'],
])('a branch that %s need not go both ways', async (_, test, skipped) => {
  const ptx = `${test} @%test bra $usual; ${skipped} $usual: ${DOUBLING.ptx}`;
  expect(await smallPort({ ...DOUBLING, ptx }).check()).toMatchObject({ status: 0, gaps: [] });
});

it.each([
  [5, 0],
  [14, 2],
])('a block index shifted by %i leaves %i tests of its overflow open', async (shift, open) => {
  const ptx = `{ .reg .b32 %first, %end; .reg .pred %fits; mov.u32 %first, %ctaid.x;
    mad.lo.s32 %end, %first, ${1 << shift}, 32; setp.gt.s32 %fits, %end, 0;
    selp.b32 %in, %in, 0, %fits;
    @!%fits ret; } ${DOUBLING.ptx}`;
  const { gaps } = await smallPort({ ...DOUBLING, ptx }).check();
  expect(gaps.filter(({ code }) => code === 'condition-one-way')).toHaveLength(open);
});

it('code that only a block of another size runs is a gap', async () => {
  const ptx = `setp.le.u32 %test, %width, 512; @%test bra $usual; neg.f32 %in, %in; $usual: ${DOUBLING.ptx}`;
  expect((await smallPort({ ...DOUBLING, ptx }).check()).gaps).toMatchObject([
    { code: 'code-not-reached' },
  ]);
});

it('parameters that are read at a computed offset are a gap', async () => {
  const ptx = `mov.u64 %extra, mode; shr.u32 %other, %thread, 12; mad.wide.u32 %extra, %other, 4, %extra;
               ld.param.b32 %other, [%extra]; add.rn.f32 %out, %in, %other;`;
  expect((await smallPort({ ptx, native: 'out = in + 0;' }).check()).gaps).toMatchObject([
    { message: 'parameters that are read at a computed offset were not varied' },
  ]);
});

it('a second block is found where only a much larger frame has one', async () => {
  const trap = 'mul.lo.u32 %other, %block, 128; setp.ge.u32 %test, %other, %count; @%test trap;';
  const editPtx = (text: string) => text.replace('[count];', `[count]; ${trap}`);
  const { gaps, derived } = await smallPort({
    ...DOUBLING,
    editPtx,
    blocks: 1,
    threads: 32,
  }).check();
  expect(gaps).toEqual([]);
  expect(derived).toContainEqual(
    expect.objectContaining({ title: expect.stringContaining('(2,1,1) and 8 times its bounds') }),
  );
});

it('a parameter of which the original takes no other value is a gap', async () => {
  const ptx = `ld.param.u32 %mode, [mode]; setp.ne.u32 %test, %mode, 0; @%test trap; ${DOUBLING.ptx}`;
  expect((await smallPort({ ...DOUBLING, ptx }).check()).gaps).toMatchObject([
    { code: 'input-not-varied', hint: expect.stringContaining("parameters: { 28: 'fixed' }") },
  ]);
});

it('harsh data that differs only where the kernel does not read is a gap', async () => {
  const launch = seededLaunch({
    kernel: 'map',
    grid: [2, 1, 1],
    block: [64, 1, 1],
    parameters: [
      buffer('from', 'f32', 128, { values: (index) => index }),
      buffer('to', 'f32', 128),
      ...[scalar('u64', 0), scalar('u32', 128), scalar('u32', 0)],
    ],
  });
  const { gaps } = await smallPort({ ...DOUBLING, recipe: { launch } }).check();
  expect(gaps).toMatchObject([{ code: 'harsh-equals-gentle' }]);

  const kernel = { accept: { 'harsh-equals-gentle': 'a ramp' } };
  const accepted = await smallPort({ ...DOUBLING, kernel, recipe: { launch } }).check();
  expect(accepted).toMatchObject({
    status: 0,
    partial: ['buffers only', `${gaps[0].message}: a ramp`],
  });
});

it('a named stage without a tap is a gap', async () => {
  const kernel = { stages: [{ name: 'doubled', registers: ['%out'] }] };
  const port = smallPort({ ...DOUBLING, kernel, recipe: { buffersOnly: false } });
  expect(await port.check()).toMatchObject({
    status: 4,
    gaps: [{ message: 'the native code has no tap for stage doubled' }],
  });
});

it('without derived launches the verdict is partial, and the fallback sets run', async () => {
  const recipe = { dataSets: ['gentle'], fallbackDataSets: ['edge'] };
  const port = smallPort({ ...LOCKED, recipe });
  expect((await port.check()).runs.map(({ data }) => data)).toEqual(['gentle']);
  const { status, partial, runs } = await port.check({ derive: false });
  expect(runs.map(({ data }) => data)).toEqual(['gentle', 'edge']);
  expect({ status, partial }).toEqual({
    status: 0,
    partial: ['buffers only', 'no derived launches'],
  });
});

it('the terminal, JUnit and the page all show a gap', async () => {
  const branch = `{ .reg .pred %rare; setp.ne.u32 %rare, %a0, 0x1234567; @%rare bra $usual;
                  xor.b32 %a0, %a0, 1; $usual: }`.replace(/\s+/g, ' ');
  const square = 'mul.rn.f16x2 %a0, %sum0, %sum0;';
  const project = quickLoopedProject().edit('kernel.ptx', square, `${square} ${branch}`);
  const { status, stdout } = await project.check('--junit', 'j.xml', '--report', 'r.html');
  expect(status).toBe(4);
  expect(stdout).toMatch(
    /INCONCLUSIVE: nothing differs.*\n +kernel\.ptx:\d+: no input reached line/,
  );
  expect(project.read('j.xml').toString()).toContain('<failure type="code-not-reached"');
  expect(project.read('r.html').toString()).toMatch(/<mark class="unreached"> +\d+ .*xor\.b32/);
});

it('a run that ends in an error keeps the earlier build from being packaged', async () => {
  const port = smallPort(DOUBLING);
  const packaged = () => packageBuilds([port.at('out')], port.at('game'), { acceptPartial: true });
  const options = { out: port.at('out'), derive: false };
  await port.check(options);
  port.edit('in + in', 'in +');
  await expect(port.check(options)).rejects.toMatchObject({ status: 2 });
  await expect(packaged()).rejects.toMatchObject({ diagnostic: { code: 'unfinished-run' } });
  expect(fs.existsSync(port.at('game'))).toBe(false);

  port.edit('in +', 'in + in');
  await port.check(options);
  expect(await packaged()).toHaveLength(1);
});

it('an error outranks a mismatch, and a mismatch a gap', () => {
  expect([worstStatus([0, 4]), worstStatus([4, 1]), worstStatus([1, 3, 4, 2])]).toEqual([4, 1, 3]);
});
