/** Each wrong port passes on the launches that its recipe gives. */
import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { DOUBLING, smallPort, type SmallPort } from './small-port.js';

const LIMIT = { ptx: 'min.f32 %out, %in, 0f44800000;', native: 'out = __builtin_fminf(in, 1024);' };
const MODE = {
  ptx: `ld.param.u32 %mode, [mode];
        setp.eq.u32 %test, %mode, 77;
        add.rn.f32 %out, %in, %in;
        @%test neg.f32 %out, %out;`,
  native: 'out = mode == 77 ? -(in + in) : in + in;',
};
const OPTIONAL = {
  ptx: `ld.param.u64 %extra, [extra];
        mov.b32 %out, %in;
        setp.eq.u64 %test, %extra, 0;
        @%test bra $plain;
        ld.global.f32 %other, [%extra];
        mul.rn.f32 %out, %in, %other;
        $plain:`,
  native: 'out = extra ? in * *extra : in;',
};
const EPSILON = {
  ptx: 'abs.f32 %other, %in; add.rn.f32 %out, %other, 0f0D800000;',
  native: 'out = __builtin_fabsf(in) + 0x1p-100f;',
};
const ONE_WARP = { ...DOUBLING, blocks: 1, threads: 32 };
const SELECTED = {
  ptx: `ld.param.u32 %mode, [mode]; setp.eq.u32 %test, %mode, 0;
        min.f32 %other, %in, 0f44800000; selp.b32 %out, %in, %other, %test;`,
  native: 'out = mode ? __builtin_fminf(in, 1024) : in;',
};
const SIGNED = {
  ptx: 'ld.param.u32 %mode, [mode]; cvt.rn.f32.s32 %other, %mode; add.rn.f32 %out, %in, %other;',
  native: 'out = in + float(int(mode));',
};
const THRESHOLD = {
  integers: (index: number) => index,
  ptx: 'setp.gt.u32 %test, %in, 100000; selp.b32 %out, 7, %in, %test;',
  native: 'out = bit_cast<uint32_t>(in) > 100000 ? bit_cast<float>(7) : in;',
};
const GATHER = {
  integers: (index: number) => index % 64,
  ptx: `min.u32 %other, %in, 63; ld.param.u64 %extra, [from];
        mad.wide.u32 %extra, %other, 4, %extra; ld.global.b32 %out, [%extra];`,
  native: 'const uint32_t at = bit_cast<uint32_t>(in); out = from[at < 63 ? at : 63];',
};
const OWN_SUM = {
  hasExtra: true,
  ptx: `ld.param.u64 %extra, [extra]; mad.wide.u32 %extra, %index, 4, %extra;
        red.global.add.u32 [%extra], %in; mov.b32 %out, %in;`,
  native: 'out = in; ((uint32_t*)extra)[index] += bit_cast<uint32_t>(in);',
};
const CALLED_INDEX = {
  ...ONE_WARP,
  editPtx: (text: string) =>
    text
      .replace('.visible', '.func (.reg .b32 %x) block() { mov.u32 %x, %ctaid.x; ret; } .visible')
      .replace('mov.u32 %block, %ctaid.x;', 'call (%block), block;'),
};
const TWO_AXES = {
  ...ONE_WARP,
  ptx: 'mov.u32 %other, %ctaid.y; xor.b32 %out, %in, %other;',
  native: 'out = bit_cast<float>(bit_cast<uint32_t>(in) ^ block_index().y);',
  editPtx: (text: string) =>
    text.replace(
      '%ctaid.x;',
      '%ctaid.x; mov.u32 %other, %ctaid.y; mad.lo.u32 %block, %block, 99, %other;',
    ),
  index:
    '(block_index().x * 99 + block_index().y) * __builtin_amdgcn_workgroup_size_x() + thread_index().x',
};
/** Floats in the first half of `extra`, and in the second -1 for each NaN. */
const MIXED_OUTPUT = {
  hasExtra: true,
  kernel: { parameters: { 24: { max: 256 } } },
  ptx: `ld.param.u64 %extra, [extra]; mad.wide.u32 %extra, %index, 4, %extra;
        add.rn.f32 %out, %in, %in; st.global.b32 [%extra], %out;
        setp.nan.f32 %test, %in, %in; selp.s32 %other, -1, 0, %test;
        st.global.b32 [%extra+1024], %other;`,
  native: 'out = ((float*)extra)[index] = in + in; ((int*)extra)[256 + index] = in != in ? -1 : 0;',
};
const changed = ({ native }: SmallPort, before: string, after: string) => ({
  native: native.replace(before, after),
});

const CASES: [name: string, right: SmallPort, wrong: Partial<SmallPort>, found: RegExp][] = [
  ['a wrong limit', LIMIT, { native: 'out = __builtin_fminf(in, 1023);' }, /values|constants/],
  ['a NaN that is kept', LIMIT, { native: 'out = in > 1024 ? 1024 : in;' }, /NaNs/],
  ['a lost epsilon', EPSILON, { native: 'out = __builtin_fabsf(in);' }, /values/],
  [
    'a limit that the original lacks',
    DOUBLING,
    { native: 'out = in > 1e20f && in < 1e30f ? in : in + in;' },
    /values/,
  ],
  ['no bounds guard', DOUBLING, { guard: '' }, /for 256 at parameter offset 24/],
  ['a sum into the output', DOUBLING, { store: 'to[index] += out;' }, /gentle data/],
  ['a 16-bit index', DOUBLING, { store: 'to[uint16_t(index)] = out;' }, /a grid of/],
  ['an unported mode', MODE, { native: 'out = in + in;' }, /77 for 0 at parameter offset 28/],
  ['an unported optional buffer', OPTIONAL, { native: 'out = in;' }, /a buffer at .* 16/],
  ['no block index', ONE_WARP, { index: 'thread_index().x' }, /a grid of/],
  [
    'no warp number',
    { ...ONE_WARP, blocks: 2, kernel: { fixed: ['grid'] } },
    { index: 'block_index().x * 32 + thread_index().x % 32' },
    /a block of/,
  ],
  [
    'a wrong limit in a mode that a select chooses',
    SELECTED,
    changed(SELECTED, '1024', '1023'),
    /offset 28, /,
  ],
  ['a lost sign', SIGNED, changed(SIGNED, 'int(mode)', 'mode'), /-\d+ for 0/],
  ['a wrong threshold on integers', THRESHOLD, changed(THRESHOLD, '100000', '99999'), /constants/],
  ['no limit on an index', GATHER, changed(GATHER, 'at < 63 ? at : 63', 'at'), /larger indices/],
  ['a store for an atomic sum', OWN_SUM, changed(OWN_SUM, '+=', '='), /values/],
  [
    'no block index where a callee reads it',
    CALLED_INDEX,
    { index: 'thread_index().x' },
    /a grid of/,
  ],
  ['one block index for the other', TWO_AXES, changed(TWO_AXES, '.y', '.x'), /a grid of/],
  ['wrong integers beside floats', MIXED_OUTPUT, changed(MIXED_OUTPUT, '-1', '-2'), /NaNs/],
];

describe.each(CASES)('a port with %s', (_, right, wrong, found) => {
  it('fails on a derived launch, and on no other', async () => {
    const { status, runs } = await smallPort({ ...right, ...wrong }).check();
    expect(status).toBe(1);
    expect(runs.filter(({ problems }) => problems.length > 0)).toMatchObject([
      { derived: expect.stringMatching(found) },
    ]);
  });

  it('has a right twin that passes', async () => {
    const { status, gaps, partial } = await smallPort(right).check();
    expect({ status, gaps, partial }).toEqual({ status: 0, gaps: [], partial: ['buffers only'] });
  });
});

it('a sum that the original makes with an atomic must not be made without', async () => {
  const port = {
    hasExtra: true,
    ptx: `ld.param.u64 %extra, [extra]; mad.wide.u32 %extra, %thread, 4, %extra;
          red.global.add.u32 [%extra], 1; mov.b32 %out, %in;`,
    native: 'out = in; __atomic_fetch_add((int*)extra + thread_index().x, 1, __ATOMIC_RELAXED);',
  };
  expect((await smallPort(port).check()).status).toBe(0);
  const native = 'out = in; ((int*)extra)[thread_index().x] += 1;';
  expect((await smallPort({ ...port, native }).check()).runs).toMatchObject([
    { problems: [{ code: 'race-between-blocks' }] },
  ]);
});

it('an endless loop fails at a budget that follows from the original', async () => {
  const native = 'out = in; while (count) asm volatile("s_nop 0");';
  const { runs } = await smallPort({ ...DOUBLING, native }).check();
  // Each of two warps runs 15 instructions of the original.
  expect(runs[0].problems).toMatchObject([
    { code: 'instruction-budget', message: expect.stringContaining('after 2001500 instructions') },
  ]);
});

describe('no port is held to', () => {
  it('a division by zero', async () => {
    const { status } = await smallPort({
      ptx: 'ld.param.u32 %mode, [mode]; sub.u32 %mode, 3, %mode; div.u32 %out, %in, %mode;',
      native: 'out = bit_cast<float>(mode == 3 ? 5 : bit_cast<uint32_t>(in) / (3 - mode));',
    }).check();
    expect(status).toBe(0);
  });

  it('a bool that is neither 0 nor 1', async () => {
    const { status } = await smallPort({
      ptx: 'ld.param.u8 %mode, [mode]; setp.eq.u32 %test, %mode, 0; selp.b32 %out, %in, 0, %test;',
      native: 'out = mode == 1 ? 0 : in;',
    }).check();
    expect(status).toBe(0);
  });
});

it('writes the launch that failed as a folder that replays it', async () => {
  const port = smallPort({ ...DOUBLING, store: 'to[uint16_t(index)] = out;' });
  const [out, launch] = [port.at('out'), port.at('out', 'gfx1100', 'failed-launch')];
  const failed = (await port.check({ out })).runs.at(-1)!;
  const replayed = await port.check({ launch, out });
  // A launch folder has no element types, so the message goes on in bytes.
  const [{ code, location, message }] = failed.problems;
  const problem = {
    code,
    location,
    message: expect.stringContaining(message.split(', in f32')[0]),
  };
  expect(replayed.runs).toMatchObject([
    { derived: failed.derived, blocksRun: 2, problems: [problem] },
  ]);

  port.edit('uint16_t(index)', 'index');
  expect(await port.check({ launch, out })).toMatchObject({
    status: 0,
    partial: expect.arrayContaining(['one derived launch only']),
  });
  expect(fs.existsSync(launch)).toBe(true);
  await port.check({ out });
  expect(fs.existsSync(launch)).toBe(false);
});

describe('on derived data', () => {
  it('any NaN that the original computes equals any other', async () => {
    const native = 'out = in != in ? bit_cast<float>(0xffc01234u) : in + in;';
    expect((await smallPort({ ...DOUBLING, native }).check()).status).toBe(0);
  });

  it('integers that look like NaNs must be equal', async () => {
    const { status } = await smallPort({
      ptx: 'setp.nan.f32 %test, %in, %in; selp.s32 %other, -2, 5, %test; add.s32 %out, %other, 1;',
      native: 'out = bit_cast<float>(in != in ? -3 : 6);',
    }).check();
    expect(status).toBe(1);
  });
});

describe('what a recipe rules out is not derived:', () => {
  const evenOnly = { ...DOUBLING, guard: 'if (index / 2 >= count / 2) return;' };

  it('values outside a range, with a full verdict', async () => {
    expect((await smallPort(evenOnly).check()).status).toBe(1);
    const kernel = { parameters: { 24: { multipleOf: 2 } } };
    expect(await smallPort({ ...evenOnly, kernel }).check()).toMatchObject({
      status: 0,
      partial: ['buffers only'],
    });
  });

  it('any other value of a fixed parameter, with a partial one', async () => {
    const kernel = { parameters: { 24: 'fixed' } };
    expect(await smallPort({ ...evenOnly, kernel }).check()).toMatchObject({
      status: 0,
      partial: ['buffers only', 'the parameter at offset 24 is fixed'],
    });
  });

  it('other contents of a fixed buffer', async () => {
    const wrong = { ...LIMIT, native: 'out = in;', kernel: { parameters: { 0: 'fixed' } } };
    expect(await smallPort(wrong).check()).toMatchObject({
      status: 0,
      partial: ['buffers only', 'the parameter at offset 0 is fixed'],
    });
  });

  it('but an offset at which no parameter starts is an error', async () => {
    const port = smallPort({ ...DOUBLING, kernel: { parameters: { 25: 'fixed' } } });
    await expect(port.check()).rejects.toThrow('names offset 25, where no parameter of map starts');
  });
});

it('derives the same launches from one seed, and other values from another', async () => {
  const port = smallPort({ ...LIMIT, native: 'out = in;' });
  const firstProblem = async (seed: number) =>
    (await port.check({ seed })).runs.at(-1)!.problems[0];
  expect(await firstProblem(1)).toEqual(await firstProblem(1));
  expect(await firstProblem(2)).not.toEqual(await firstProblem(1));
});
