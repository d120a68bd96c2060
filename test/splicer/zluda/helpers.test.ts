import { beforeAll, describe, expect, it } from 'vitest';
import { findEntry } from '../../../ptx/syntax/functions.js';
import { parsePtx } from '../../../ptx/syntax/parse.js';
import type { Image, Launch } from '../../../emulator/machine/launch.js';
import { runLaunch } from '../../../emulator/machine/machine.js';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { ptxProgram } from '../../../emulator/ptx/program.js';
import { readCodeObject } from '../../../emulator/rdna/code-object.js';
import { gfxFunction } from '../../../emulator/rdna/function.js';
import { applyEdits } from '../../../splicer/edits.js';
import { buildCallableObject } from '../../../splicer/native/callable-object.js';
import { callHelpers } from '../../../splicer/zluda/call-helpers.js';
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

function launchWith(input: Uint32Array, image?: Omit<Image, 'allocation'>): Launch {
  const buffers = [input, new Uint8Array(input.byteLength / 2), new Uint8Array(2048).fill(0x55)];
  const launch = launchOf(buffers, [32, 1, 1], { grid: [input.length / 256, 1, 1] });
  if (!image) return launch;
  const surface = {
    argumentOffset: 16,
    kind: 'surface',
    image: { ...image, allocation: 2 },
  } as const;
  return { ...launch, pointers: launch.pointers.slice(0, 2), images: [surface] };
}

const EVERY_HALF = words(128, (index) => (2 * index) | ((2 * index + 1) << 16));
const FOUR_RESULTS = (convert: string) =>
  [0, 1, 2, 3]
    .map((n) => `${convert} h0, a${2 * n}; ${convert} h1, a${2 * n + 1}; mov.b32 d${n}, {h0, h1};`)
    .join('\n');

/** Every sign, exponent and top four fraction bits, each exactly and with its lowest bit set. */
const FLOATS_NEAR_TIES = words(64, (index) => ((index >> 1) << 19) | (index & 1));

describe.each(DEFAULT_TARGETS)('on %s, a helper gives the bits of', (name) => {
  const target = parseTarget(name);
  const profile = parseProfile('zluda', { target });
  const denormals = { f32: 'preserve', f16AndF64: 'preserve' } as const;
  let externals;

  beforeAll(async () => {
    const host = { denormals, maxThreads: 32, sharedBytes: 0 };
    const built = await buildCallableObject(
      await compileHelpers(target),
      target,
      host,
      HELPER_SOURCE,
    );
    const object = await readCodeObject(built.elf, HELPER_SOURCE);
    externals = new Map(
      HELPER_FORMS.map((form) => [
        form.name,
        gfxFunction(object, form.name, { ...form, ...built, denormals }),
      ]),
    );
  });

  function run(statements: string, launch: Launch) {
    const { original, text, helpers } = rewritten(statements);
    expect(helpers).not.toEqual([]);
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
  ])('%s', (statement) => expectSame(statement, launchWith(randomWords(16, 0xbfbfbfbf))));

  // The targets of one processor differ only in mma.
  if (target.nativeFp8) return;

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
    'lop3.b32 d0, a0, a1, a2, 0xca; lop3.b32 d1, a0, 0xff00ff, a2, 0x1e;',
    '@odd lop3.b32 d0, a0, a1, a2, 0x96; @!odd lop3.b32 d1, a0, a1, d1, 0xe8;',
  ])('%s', (statements) => expectSame(statements, launchWith(randomWords(8))));

  // Lanes go from two stores left of the image to past its right, and below it.
  const place = (bytes: number) =>
    `and.b32 d0, lane, 7; sub.s32 d0, d0, 2; mul.lo.s32 d0, d0, ${bytes}; shr.u32 d1, lane, 3;`;

  it.each([
    ['v4.b16', '{h0, h1, h2, h3}', 8, 'f16', 4, 5],
    ['v4.b16', '{h0, h1, h2, h3}', 8, 's16', 1, 14],
    ['v2.b16', '{h0, h1}', 4, 'unorm8', 4, 5],
    ['b32', '{a0}', 4, 's8', 2, 10],
    ['v4.b32', '{a0, a1, a2, a3}', 16, 'f32', 2, 7],
    ['v2.b32', '{a0, a1}', 8, 'u8', 1, 28],
  ] as const)(
    'sust.b.2d.%s %s of %i bytes to %s x %i',
    (shape, data, bytes, format, channels, width) => {
      const statements = `${place(bytes)} sust.b.2d.${shape}.zero [handle, {d0, d1}], ${data};`;
      const image = { width, height: 3, format, channels };
      expectSame(statements, launchWith(randomWords(1, 0xbfffbfff), image), 2);
    },
  );

  it('sust.p', () => {
    const statements = `${place(1)} sust.p.2d.v4.b32.zero [handle, {d0, d1}], {a0, a1, a2, a3};`;
    const image = { width: 5, height: 3, format: 'f16', channels: 4 } as const;
    expectSame(
      statements,
      launchWith(
        words(1, (index) => 0x3f800000 + index * 40_000),
        image,
      ),
      2,
    );
  });

  it('nothing, but traps, where sust.b writes a part of a texel', () => {
    const launch = launchWith(randomWords(1), { width: 5, height: 4, format: 'f32', channels: 4 });
    expect(() => run(`${place(4)} sust.b.2d.b32.zero [handle, {d0, d1}], {a0};`, launch)).toThrow(
      /trap/,
    );
  });
});

describe('the pass', () => {
  it('moves no line, and keeps the denormal mode that an instruction asked for', () => {
    const { original, text } = rewritten('cvt.rn.satfinite.e4m3x2.f16x2\r\n h0,\r\n a0;');
    const lineOfReturn = (ptx: string) => ptx.split('\n').findIndex((line) => /ret;/.test(line));
    expect(lineOfReturn(text)).toBe(lineOfReturn(original.text));
    expect(text).toContain('add.f16 pin, pin, pin;');
  });

  it.each([
    'lop3.b32 _, a0, a1, a2, 0x96;',
    '{ .reg .v2 .b32 pair; lop3.b32 d0, pair.x, a1, a2, 0x96; }',
    'sust.b.2d.b32.clamp [handle, {d0, d1}], {a0};',
  ])('leaves alone %s', (statement) => expect(rewritten(statement).helpers).toEqual([]));
});
