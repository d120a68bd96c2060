import { beforeAll, describe, expect, it } from 'vitest';
import { findEntry } from '../../../ptx/syntax/functions.js';
import { parsePtx } from '../../../ptx/syntax/parse.js';
import type { Image, ImageArgument, Launch } from '../../../emulator/machine/launch.js';
import { runLaunch } from '../../../emulator/machine/machine.js';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { ptxProgram } from '../../../emulator/ptx/program.js';
import { readCodeObject } from '../../../emulator/rdna/code-object.js';
import { gfxFunction } from '../../../emulator/rdna/function.js';
import { applyEdits } from '../../../splicer/edits.js';
import { buildCallableObject } from '../../../splicer/native/callable-object.js';
import { callHelpers } from '../../../splicer/zluda/call-helpers.js';
import { pinOf } from '../../../ptx/zluda/denormal-modes.js';
import { HELPER_FORMS } from '../../../ptx/zluda/helper-forms.js';
import { compileHelpers, HELPER_SOURCE } from '../../../splicer/zluda/helper-library.js';
import { Random } from '../../../support/random.js';
import { DEFAULT_TARGETS, parseTarget } from '../../../support/target.js';
import { launchOf } from '../../emulator/rdna/toolchain.js';

/** Each thread finds 8 words in a0-a7, and d0-d3 are stored afterwards. */
function kernel(statements: string) {
  const text = `.version 8.4
    .target sm_89
    .address_size 64
    .visible .entry test(.param .u64 input, .param .u64 output, .param .u64 surface) {
      .reg .b32 a<8>, d<4>, index, lane; .reg .b16 h<4>; .reg .b64 from, to, handle; .reg .pred odd;
      mov.u32 index, %ctaid.x; mov.u32 lane, %tid.x; mad.lo.u32 index, index, 32, lane;
      and.b32 d0, lane, 1; setp.ne.u32 odd, d0, 0;
      ld.param.u64 from, [input]; ld.param.u64 to, [output]; ld.param.u64 handle, [surface];
      mad.wide.u32 from, index, 32, from; mad.wide.u32 to, index, 16, to;
      ld.global.v4.b32 {a0, a1, a2, a3}, [from]; ld.global.v4.b32 {a4, a5, a6, a7}, [from+16];
      mov.b32 d1, 0; mov.b32 d2, 0; mov.b32 d3, 0; mov.b32 {h0, h1}, a0; mov.b32 {h2, h3}, a1;
      ${pinOf('f16AndF64', 'preserve')}
      ${statements}
      st.global.v4.b32 [to], {d0, d1, d2, d3};
      ret;
    }`;
  return parsePtx(text, 'k.ptx');
}

function rewritten(statements: string) {
  const module = kernel(statements);
  const { edits, helpers } = callHelpers(module, findEntry(module, 'test'));
  return { original: module, text: applyEdits(module.text, edits), helpers };
}

function words(blocks: number, word: (index: number) => number) {
  return Uint32Array.from({ length: blocks * 32 * 8 }, (_, index) => word(index));
}

function randomWords(blocks: number, mask = 0xffffffff) {
  const random = new Random(1);
  return words(blocks, () => random.uint32() & mask);
}

function launchWith(
  input: Uint32Array,
  image?: Omit<Image, 'allocation'>,
  handle: Pick<ImageArgument, 'kind' | 'sampler'> = { kind: 'surface' },
): Launch {
  const texels = new Uint8Array(randomWords(2, 0xbfffbfff).buffer);
  const buffers = [input, new Uint8Array(input.byteLength / 2), texels];
  const launch = launchOf(buffers, [32, 1, 1], { grid: [input.length / 256, 1, 1] });
  if (!image) return launch;
  const argument = { ...handle, argumentOffset: 16, image: { ...image, allocation: 2 } };
  return { ...launch, pointers: launch.pointers.slice(0, 2), images: [argument] };
}

function floats(value: (index: number) => number) {
  return new Uint32Array(Float32Array.from({ length: 256 }, (_, index) => value(index)).buffer);
}

const EVERY_HALF = words(128, (index) => (2 * index) | ((2 * index + 1) << 16));
const FOUR_RESULTS = (convert: string) =>
  [0, 1, 2, 3]
    .map((n) => `${convert} h0, a${2 * n}; ${convert} h1, a${2 * n + 1}; mov.b32 d${n}, {h0, h1};`)
    .join('\n');

/** Every sign, exponent and top four fraction bits, each exactly and with its lowest bit set. */
const FLOATS_NEAR_TIES = words(64, (index) => ((index >> 1) << 19) | (index & 1));

const SETTINGS = [
  ...DEFAULT_TARGETS.map((name) => ({ name, f16Reference: false })),
  { name: 'gfx1201', f16Reference: true },
];

describe.each(SETTINGS)('with %o, a helper gives the bits of', ({ name, f16Reference }) => {
  const target = parseTarget(name);
  const profile = parseProfile('zluda', { target, f16Reference });
  const denormals = { f32: 'preserve', f16AndF64: 'preserve' } as const;
  let externals;

  beforeAll(async () => {
    const host = { denormals, maxThreads: 32, sharedBytes: 0 };
    const built = await buildCallableObject(await compileHelpers(target, f16Reference), {
      target,
      host,
      source: HELPER_SOURCE,
    });
    const object = await readCodeObject(built.elf, HELPER_SOURCE);
    externals = new Map(
      HELPER_FORMS.map((form) => [
        form.name,
        gfxFunction(object, form.name, { ...form, ...built, denormals }),
      ]),
    );
  });

  function run(statements: string, launch: Launch) {
    const { original, text } = rewritten(statements);
    expect(text).not.toBe(original.text);
    return [original, parsePtx(text, 'rewritten.ptx')].map((module) =>
      runLaunch(ptxProgram(module, 'test', { profile, externals }), launch),
    );
  }

  function expectSame(statements: string, launch: Launch, written = 1) {
    const [expected, actual] = run(statements, launch);
    expect(actual.findings).toEqual([]);
    const bytes = Buffer.from(expected.allocations[written]);
    expect(new Set(bytes).size).toBeGreaterThan(8);
    expect(actual.allocations[written].findIndex((byte, index) => byte !== bytes[index])).toBe(-1);
  }

  it.each([
    ['mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {d0,d1}, {a0,a1}, {a4}, {a6,a7};'],
    ['mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {d0,d1}, {a0,a1,a2,a3}, {a4,a5}, {a6,a7};'],
    [
      'mma.sync.aligned.m16n8k32.row.col.f16.e4m3.e4m3.f16 {d0,d1}, {a0,a1,a2,a3}, {a4,a5}, {a6,0};',
    ],
    [
      `wmma.mma.sync.aligned.row.col.m16n16k16.f16.f16 {d0,d1,d2,d3},
        {a0,a1,a2,a3,a0,a1,a2,a3}, {a4,a5,a6,a7,a4,a5,a6,a7}, {a1,a3,a5,a7};`,
    ],
  ])('%s', (statement) => expectSame(statement, launchWith(randomWords(16, 0xbfbfbfbf))));

  // The settings for one processor differ only in mma.
  if (target.nativeFp8 || f16Reference) return;

  it.each(['', '.relu'])('cvt%s to and from e4m3, for every value', (relu) => {
    expectSame(FOUR_RESULTS(`cvt.rn.satfinite${relu}.e4m3x2.f16x2`), launchWith(EVERY_HALF));
    const fromFloats = [0, 1, 2, 3].map(
      (n) => `cvt.rn.satfinite${relu}.e4m3x2.f32 h${n}, a${n}, a${n + 4};`,
    );
    const packed = 'mov.b32 d0, {h0, h1}; mov.b32 d1, {h2, h3};';
    expectSame([...fromFloats, packed].join('\n'), launchWith(FLOATS_NEAR_TIES));
    const everyCode = words(8, (index) => (index >> 3) * 0x0301);
    expectSame(`cvt.rn${relu}.f16x2.e4m3x2 d0, h0;`, launchWith(everyCode));
  });

  it.each([
    'movmatrix.sync.aligned.m8n8.trans.b16 d0, a0;',
    'ex2.approx.f16x2 d0, a0; ex2.approx.f16x2 d1, a1;',
    'and.b16 h0, h0, 0xbfff; ex2.approx.f16 h0, h0; mov.b32 d0, {h0, h0};',
    'and.b32 a0, a0, 0xc7ffffff; cvt.rn.satfinite.f16.f32 h0, a0; mov.b32 d0, {h0, h0};',
    'set.nan.f16.f16 h0, h0, h1; @odd set.lt.and.f16.f32 h1, a2, a3, !odd; mov.b32 d0, {h0, h1};',
    'and.b32 a0, a0, 0x3fff3fff; fma.rn.relu.f16x2 d0, a0, a0, a0; neg.f16x2 a1, a0; fma.rn.relu.f16x2 d1, a0, a1, a0;',
    'red.global.add.u32 [from], a1; @odd red.global.max.s32 [from], a2; ld.global.L1::evict_last.b32 d0, [from];',
    ...['and.b32 d0, a7, 15; @odd mov.b32 d0, 16;', 'mov.b32 d0, 0;'].map(
      (
        size,
      ) => `.shared .align 16 .b8 cells[1024]; mov.u32 d1, cells; mad.lo.u32 d1, lane, 32, d1; ${size}
        cp.async.cg.shared.global [d1+16], [from+16], 16, ${size.includes('15') ? 'd0' : 'odd'};
        cp.async.wait_all; ld.shared.v4.b32 {d0, d1, d2, d3}, [d1+16];`,
    ),
    'lop3.b32 d0, a0, a1, a2, 0xca; lop3.b32 d1, a0, 0xff00ff, a2, 0x1e;',
    '@odd lop3.b32 d0, a0, a1, a2, 0x96; @!odd lop3.b32 d1, a0, a1, d1, 0xe8;',
  ])('%s', (statements) => expectSame(statements, launchWith(randomWords(8))));

  // Lanes go from two stores left of the image to past its right, and below it.
  const place = (bytes: number) =>
    `and.b32 d0, lane, 7; sub.s32 d0, d0, 2; mul.lo.s32 d0, d0, ${bytes}; shr.u32 d1, lane, 3;`;

  it.each([
    ['v4.b16', '{h0, h1, h2, h3}', 8, 'f16', 4, 5],
    ['v4.b16', '{h0, h1, h2, h3}', 8, 's16', 1, 16],
    ['v2.b16', '{h0, h1}', 4, 'unorm8', 4, 5],
    ['b32', '{a0}', 4, 's8', 2, 10],
    ['v4.b32', '{a0, a1, a2, a3}', 16, 'f32', 2, 8],
    ['v2.b32', '{a0, a1}', 8, 'u8', 1, 32],
  ] as const)(
    'sust.b.2d.%s %s of %i bytes to %s x %i',
    (shape, data, bytes, format, channels, width) => {
      const statements = `${place(bytes)} sust.b.2d.${shape}.zero [handle, {d0, d1}], ${data};`;
      const image = { width, height: 3, format, channels };
      expectSame(statements, launchWith(randomWords(1, 0xbfffbfff), image), 2);
    },
  );

  it.each([
    ['cs.v4.b16.zero', '{h0, h1, h2, h3}', 8, 'f16', 4, 5],
    ['v4.b8.trap', '{h0, h1, h2, h3}', 4, 'snorm8', 4, 8],
    ['b32.trap', '{a0}', 20, 'f32', 4, 10],
    ['b8.zero', '{h0}', 9, 'u16', 4, 7],
  ] as const)(
    'sust.b.2d.%s %s every %i bytes of %s x %i',
    (shape, data, step, format, channels, width) => {
      const inside = `and.b32 d0, lane, 7; mul.lo.s32 d0, d0, ${step}; shr.u32 d1, lane, 3;`;
      const launch = launchWith(randomWords(1, 0xbfffbfff), { width, height: 4, format, channels });
      expectSame(`${inside} sust.b.2d.${shape} [handle, {d0, d1}], ${data};`, launch, 2);
    },
  );

  it('nothing, but traps, where sust.b with .trap leaves the image', () => {
    const { text } = rewritten(`${place(4)} sust.b.2d.b32.trap [handle, {d0, d1}], {a0};`);
    const launch = launchWith(randomWords(1), { width: 5, height: 4, format: 'u8', channels: 4 });
    const program = ptxProgram(parsePtx(text, 'k.ptx'), 'test', { profile, externals });
    expect(() => runLaunch(program, launch)).toThrow(/trap/);
  });

  it.each([
    ['v4.b32.zero {d0, d1, d2, d3}', 16, 'f16', 2],
    ['v2.b32.clamp {d2, d3}', 8, 'unorm8', 1],
    ['b32.clamp {d2}', 4, 'f32', 4],
  ] as const)('suld.b.2d.%s, of %i bytes, from %s x %i', (form, bytes, format, channels) => {
    const launch = launchWith(randomWords(1), { width: 16, height: 3, format, channels });
    expectSame(`${place(bytes)} suld.b.2d.${form}, [handle, {d0, d1}];`, launch);
  });

  it.each(['f16', 'unorm8', 'snorm8'] as const)('sust.p to %s', (format) => {
    const statements = `${place(1)} sust.p.2d.v4.b32.zero [handle, {d0, d1}], {a0, a1, a2, a3};`;
    const values = floats((index) => (index === 18 ? NaN : (index - 60) / 102));
    expectSame(statements, launchWith(values, { width: 5, height: 3, format, channels: 4 }), 2);
  });

  const HALVES = 'mov.b32 d0, {h0, h1}; mov.b32 d1, {h2, h3};';
  const texture = { width: 5, height: 3, format: 'f32', channels: 4 } as const;

  describe.each(['point', 'linear'] as const)('with a normalised %s sampler,', (filter) => {
    const sampler = {
      filter,
      addressModes: ['wrap', 'clamp'],
      normalizedCoordinates: true,
    } as const;
    it.each([
      `${place(1)} tex.base.2d.v4.f32.s32 {d0, d1, d2, d3}, [handle, {d0, d1}];`,
      `${place(1)} tex.level.2d.v4.f16.s32 {h0, h1, h2, h3}, [handle, {d0, d1}], 0; ${HALVES}`,
      'tex.2d.v2.f16x2.f32 {d0, d1}, [handle, {a0, a1}];',
      'tex.level.2d.v4.f32.f32 {d0, d1, d2, d3}, [handle, {a0, a1}], a2;',
      '@odd mov.b64 handle, 0; tex.2d.v4.f32.f32 {d0, d1, d2, d3}, [handle, {a0, a1}];',
      'tld4.g.2d.v4.f32.f32 {d0, d1, d2, d3}, [handle, {a0, a1}];',
    ])('%s', (statements) => {
      const coordinates = floats((index) => ((index * 37) % 101) / 80 - 0.1);
      expectSame(statements, launchWith(coordinates, texture, { kind: 'texture', sampler }));
    });
  });

  it("tex through a surface's handle", () => {
    const statements = `${place(1)} tex.2d.v4.u32.s32 {d0, d1, d2, d3}, [handle, {d0, d1}];`;
    expectSame(statements, launchWith(randomWords(1), { ...texture, format: 'unorm8' }));
  });
});

describe('the pass', () => {
  it('moves no line, and keeps the denormal mode that an instruction asked for', () => {
    const { original, text } = rewritten('cvt.rn.satfinite.e4m3x2.f32\r\n h0,\r\n a0, a1;');
    const lineOfReturn = (ptx: string) => ptx.split('\n').findIndex((line) => /ret;/.test(line));
    expect(lineOfReturn(text)).toBe(lineOfReturn(original.text));
    expect(text).toContain('add.f32 pin, pin, pin;');
  });

  it.each([
    'lop3.b32 _, a0, a1, a2, 0x96;',
    '{ .reg .v2 .b32 pair; lop3.b32 d0, pair.x, a1, a2, 0x96; }',
    'tex.2d.v4.f32.f32 {d0, d1, d2, d3}, [handle, {a0, a1}], {a2, a3};',
  ])('leaves alone %s', (statement) => expect(rewritten(statement).helpers).toEqual([]));
});
