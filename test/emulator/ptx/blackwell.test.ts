/** The forms from sm_100 on. No card of ours runs them, so the values follow docs/evidence.md. */
import { describe, expect, it } from 'vitest';
import { f32FromBits, f32ToBits } from '../../../emulator/numerics/formats.js';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { parseTarget } from '../../../support/target.js';
import { failureOf, perThread, resultsOf, runKernel } from './run-kernel.js';

const bits = (...values) => values.map(f32ToBits);
const NAN = 0xffc00001;

/** The sources are in `%r1` and up, their low halves in `%h1` and up, and `%h0` may take the result. */
function resultOf(instruction, values) {
  const moves = values.map(
    (value, at) => `mov.b32 %r${at + 1}, ${value}; cvt.u16.u32 %h${at + 1}, %r${at + 1};`,
  );
  const widening = instruction.includes('%h0') ? 'cvt.u32.u16 %r0, %h0;' : '';
  return resultsOf(`${moves.join(' ')} ${instruction}; ${widening}`)[0] >>> 0;
}

// prettier-ignore
it.each([
  ['add.u32 %r0, %r1 + -2, %laneid + 3', [7], 8],
  ['cvt.u64.u32 %d1, %r1; mov.b64 %d2, %d1 + 2; mov.b64 {_, %r0}, %d2', [0xffffffff], 1],
  ['mov.b64 %d1, {%r1, %r2}; mul.rp.f32x2 %d1, %d1, %d1; mov.b64 {_, %r0}, %d1', [0, 0x3f800001], 0x3f800003],
  ['mov.b64 %d1, {%r1, %r2}; add.ftz.f32x2 %d1, %d1, %d1; mov.b64 {%r0, _}, %d1', [1, 1], 0],
  ['sub.f32.bf16 %r0, %h1, %r2', [0x4040, f32ToBits(1)], f32ToBits(2)],
  ['fma.rz.sat.f32.f16 %r0, %h1, %h2, %r3', [0x3800, 0x3800, f32ToBits(0.5)], f32ToBits(0.75)],
  ['min.f32 %r0, %r1, %r2, %r3', [NAN, ...bits(2, -3)], f32ToBits(-3)],
  ['max.abs.f32 %r0, %r1, %r2, %r3', bits(1, 2, -3), f32ToBits(3)],
  ['max.NaN.f32 %r0, %r1, %r2, %r3', [0, 0, NAN], 0x7fffffff],
  ['cvt.rn.f32.s32 %r2, %t; sub.f32 %r2, %r1, %r2; redux.sync.max.abs.f32 %r0, %r2, -1', bits(1), f32ToBits(30)],
  ['add.sat.s8x4 %r0, %r1, %r2', [0x7f80ff01, 0x01ff0101], 0x7f800002],
  ['sub.u8x4 %r0, %r1, %r2', [0x00050000, 0x00010001], 0x000400ff],
  ['add.sat.u32 %r0, %r1, %r1', [0x80000001], 0xffffffff],
  ['min.relu.s8x4 %r0, %r1, %r2', [0x05ff7f80, 0x03020101], 0x03000100],
  ['neg.s8x4 %r0, %r1', [0x0180ff00], 0xff800100],
  ['cvt.rn.satfinite.e2m1x2.f32 %h0, %r1, %r2', bits(2.5, -100), 0x4f],
  ['cvt.rn.satfinite.relu.e2m3x2.f32 %h0, %r1, %r2', [NAN, f32ToBits(-1)], 0x1f00],
  ['cvt.rn.satfinite.e3m2x2.f16x2 %h0, %r1', [0x7c00ac00], 0x1f21],
  ['cvt.rn.f16x2.e2m1x2 %r0, %h1', [0xf1], 0xc6003800],
  ['cvt.rn.scaled::n2::ue8m0.bf16x2.e4m3x2 %r0, %h1, %h2', [0x3838, 0xff80], 0x7fff4000],
  ['cvt.rp.ue8m0x2.f32 %h0, %r1, %r2', [f32ToBits(-3), 0x007fffff], 0x8101],
  ['cvt.rz.ue8m0x2.f32 %h0, %r1, %r2', [f32ToBits(Infinity), 0x007fffff], 0xff00],
  ['cvt.rp.satfinite.ue8m0x2.f32 %h0, %r1, %r2', [0x7f7fffff, NAN], 0xfeff],
  ['cvt.rn.bf16x2.ue8m0x2 %r0, %h1', [0x00fe], 0x00407f00],
  ['cvt.rs.f16x2.f32 %r0, %r1, %r1, %r2', [0xbf800001, 0x1fff1ffe], 0xbc01bc00],
  ['cvt.rs.satfinite.e4m3x4.f32 %r0, {%r1, %r1, %r1, %r1}, %r2', [f32ToBits(1.0625), 0x00018000], 0x39383839],
  ['cvt.rs.satfinite.e2m1x4.f32 %h0, {%r1, %r1, %r1, %r1}, %r2', [f32ToBits(0.75), 0x80000001], 0x1221],
])('%s', (instruction, values, expected) => {
  expect(resultOf(instruction, values)).toBe(expected);
});

describe('a store', () => {
  it('leaves memory as it was under a sink, where another warp may write', () => {
    const { output, codes } = runKernel(
      `setp.eq.u32 %p0, %t, 0; setp.eq.u32 %p1, %t, 32;
      @%p0 st.global.v8.b32 [%out], {_, 5, _, _, _, _, _, 6}; @%p1 st.global.b32 [%out+8], 7;`,
      { threads: 64 },
    );
    expect([[...output.subarray(0, 9)], codes]).toEqual([[0, 5, 7, 0, 0, 0, 0, 6, 0], []]);
    const misaligned = 'st.global.v4.b64 [%out+16], {%out, _, _, _};';
    expect(failureOf(misaligned).code).toBe('misaligned-access');
  });

  it('in bulk clears as many bytes as it names', () => {
    const body = `mov.u32 %r1, s; mad.lo.u32 %r2, %t, 4, %r1; st.shared.b32 [%r2], 9;
      setp.eq.u32 %p0, %t, 0; @%p0 st.bulk.shared::cta [%r1+8], 24, 0; ld.shared.b32 %r0, [%r2];`;
    expect(resultsOf(body, { declarations: '.shared .align 8 .b8 s[128];' })).toEqual(
      perThread((t) => (t >= 2 && t < 8 ? 0 : 9)),
    );
  });
});

describe('matrices of bytes', () => {
  const declarations = '.shared .align 16 .b8 s[512];';
  /** Row `%t` is at `%r1`, and a byte is the low bits of its own address. */
  const fill = `mov.u32 %r1, s; mad.lo.u32 %r1, %t, 16, %r1; and.b32 %r2, %t, 15;
    ${[0, 4, 8, 12].map((at) => `mad.lo.u32 %r3, %r2, 0x10101010, ${0x03020100 + at * 0x01010101}; st.shared.b32 [%r1+${at}], %r3;`).join('')}`;
  const word = (byteOf) => [0, 1, 2, 3].reduce((sum, at) => sum | (byteOf(at) << (8 * at)), 0);
  const run = (body) => resultsOf(fill + body, { declarations });

  it('are loaded transposed', () => {
    expect(run('ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%r4, %r0}, [%r1];')).toEqual(
      perThread((t) => word((at) => 16 * (4 * (t & 3) + at) + 8 + (t >> 2))),
    );
  });

  it('are unpacked', () => {
    const load = 'ldmatrix.sync.aligned.m8n16.x2.shared.b8x16.b4x16_p64 {%r4, %r0}, [%r1];';
    expect(run(load)).toEqual(
      perThread((t) => word((at) => (at & 1 ? 8 + (t >> 2) : 2 * (t & 3) + at / 2))),
    );
  });

  it('are stored transposed', () => {
    const body = `mad.lo.u32 %r4, %t, 0x04040404, 0x03020100; and.b32 %r5, %t, 7;
      stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [%r1], {%r4};
      mov.u32 %r1, s; mad.lo.u32 %r1, %r5, 16, %r1; ld.shared.u8 %r0, [%r1+11];`;
    expect(run(body)).toEqual(perThread((t) => 4 * (12 + ((t & 7) >> 1)) + 2 + (t & 1)));
  });
});

describe.each([
  ['exact', parseProfile('exact')],
  ['wmma', parseProfile('wmma', { target: parseTarget('gfx1201') })],
])('under %s an mma', (_, profile) => {
  const E2M1 = [0, 0.5, 1, 1.5, 2, 3, 4, 6];
  const fp4 = (code) => (code & 8 ? -1 : 1) * E2M1[code & 7];
  const scrambled = (index) => Math.imul((index + 1) ** 2, 0x9e3779b1) ^ (index * 0x01234567);

  /** Each lane has eight words: A, B, and the scales of each. C is 1. Returns D by row and column. */
  function product(form, wordOf, scales = '') {
    const input = Int32Array.from({ length: 256 }, (_, index) => wordOf(index >> 3, index & 7));
    const { output } = runKernel(
      `mad.wide.u32 %d0, %t, 32, %in; ld.v4.b32 {%r0, %r1, %r2, %r3}, [%d0];
      ld.v4.b32 {%r4, %r5, %r6, %r7}, [%d0+16];
      mma.sync.aligned.row.col.${form} {%r7, %r6, %r1, %r0}, {%r0, %r1, %r2, %r3}, {%r4, %r5}, {1.0, 1.0, 1.0, 1.0}${scales};
      mad.wide.u32 %d0, %t, 16, %out; st.v4.b32 [%d0], {%r7, %r6, %r1, %r0};`,
      { input, options: { profile } },
    );
    return matrix((row, column) =>
      f32FromBits(output[16 * (row & 7) + 4 * (column >> 1) + 2 * (row >> 3) + (column & 1)]),
    );
  }
  const matrix = (entryOf) =>
    Array.from({ length: 128 }, (_, index) => entryOf(index >> 3, index & 7));

  /** `termOf` gets the bits of two factors that are `width` wide, and their k. */
  function sumOf(wordOf, width, row, column, termOf) {
    const perWord = 32 / width;
    let sum = 1;
    for (let k = 0; k < 8 * perWord; k++) {
      const [thread, half] = [Math.floor(k / perWord) & 3, Math.floor(k / perWord) >> 2];
      const shift = (k % perWord) * width;
      const a = wordOf(4 * (row & 7) + thread, 2 * half + (row >> 3)) >> shift;
      sum += termOf(a, wordOf(4 * column + thread, 4 + half) >> shift, k);
    }
    return sum;
  }

  it('of kind::f8f6f4 is the plain one for FP8', () => {
    const wordOf = (lane, at) => scrambled(8 * lane + at) & 0xbbbbbbbb;
    const types = 'f32.e4m3.e5m2.f32';
    expect(product(`m16n8k32.kind::f8f6f4.${types}`, wordOf)).toEqual(
      product(`m16n8k32.${types}`, wordOf),
    );
  });

  it('finds FP4 in the middle of a byte, and FP6 at its low end', () => {
    const wordOf = (lane, at) => scrambled(8 * lane + at) & (at < 4 ? 0x3c3c3c3c : 0x2f2f2f2f);
    const fp6 = (code) => ((code & 32 ? -1 : 1) * (code & 15)) / 8;
    expect(product('m16n8k32.kind::f8f6f4.f32.e2m1.e2m3.f32', wordOf)).toEqual(
      matrix((row, column) => sumOf(wordOf, 8, row, column, (a, b) => fp4(a >> 2) * fp6(b))),
    );
  });

  it.each([
    [
      'kind::mxf4.f32.e2m1.e2m1.f32.ue8m0',
      32,
      2,
      0x7c7c7c7c,
      0x03030303,
      (code) => 2 ** (code - 127),
    ],
    [
      'kind::mxf4nvf4.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3',
      16,
      0,
      0x38383838,
      0x07070707,
      (code) => (code - 0x30) / 8,
    ],
  ])('scales the blocks of %s', (form, length, firstByte, base, varied, decode) => {
    const wordOf = (lane, at) =>
      at < 6 ? scrambled(8 * lane + at) : base | (scrambled(8 * lane + at) & varied);
    const scale = (lane, at, k) =>
      decode((wordOf(lane, at) >> (8 * (firstByte + Math.floor(k / length)))) & 0xff);
    const selectors = `, %r6, {${firstByte}, 1}, {%r7}, {${firstByte}, 3}`;
    expect(product(`m16n8k64.block_scale.${form}`, wordOf, selectors)).toEqual(
      matrix((row, column) =>
        sumOf(wordOf, 4, row, column, (a, b, k) => {
          const ofRow = scale(4 * (row & 7) + 2 + (row >> 3), 6, k);
          return fp4(a) * fp4(b) * ofRow * scale(4 * column + 3, 7, k);
        }),
      ),
    );
  });
});
