import { describe, expect, it } from 'vitest';
import { dot2For, fp8Dot4For } from '../../../emulator/numerics/matrix/dot2.js';
import type { WmmaForm } from '../../../emulator/numerics/matrix/wmma-form.js';
import { plainWmma, wmmaFor } from '../../../emulator/numerics/matrix/wmma.js';
import { hex, Registers } from './registers.js';

describe('v_dot2_f32_f16', () => {
  it.each([
    ['gfx11', '-1 + 3x8 + 8x4 is not 55', 0x48004200, 0x44004800, 0xbf800000, 0x425c0001],
    ['gfx11', '1 - 1 is not 0', 0xbc003c00, 0x3c003c00, 0, 0xb3800000],
    ['gfx11', 'a negative zero product costs a unit', 0x80003c00, 0x3c003c00, 0, 0x3f7fffff],
    ['gfx11', 'three zeros give +0', 0x80000000, 0x3c003c00, 0x80000000, 0],
    ['gfx11', 'a subnormal C is zero', 0, 0, 0x00000001, 0],
    ['gfx12', 'a subnormal C stays', 0, 0, 0x80000001, 0x80000001],
    ['gfx12', 'a C below one unit vanishes', 0x3c00, 0x3c00, 0xb3000000, 0x3f800000],
    // Captured on a gfx1201 by the authors of AMD's rocjitsu, as are the WMMA results below.
    ['gfx12', 'first capture', 0x48004200, 0x44004800, 0xbf800000, 0x425c0000],
    ['gfx12', 'second capture', 0x058ef3f3, 0x2b241c4a, 0xb8eed486, 0xc2886106],
  ] as const)('on %s: %s', (family, _, a, b, c, result) => {
    expect(hex(dot2For(family, 'f16', 'f32')(a, b, c))).toBe(hex(result));
  });

  describe.each(['gfx11', 'gfx12'] as const)('specials on %s', (family) => {
    it.each([
      ['a NaN factor comes first', 0x7c007e01, 0x00003c00, 0x7fc12345, 0xffc00a3d],
      ['infinity x 0 comes before a NaN C', 0x7c00, 0, 0x7fc12345, 0xffc00000],
      ['opposed infinite products', 0xfc007c00, 0x3c003c00, 0x7fc12345, 0xffc00000],
      ['a NaN C is quieted', 0x7c00, 0x3c00, 0x7f812345, 0x7fc12345],
      ['an infinite C against an opposite product', 0x7c00, 0x3c00, 0xff800000, 0xffc00000],
      ['an infinite product', 0xfc00, 0x3c00, 0x3f800000, 0xff800000],
    ])('%s', (_, a, b, c, result) => {
      expect(hex(dot2For(family, 'f16', 'f32')(a, b, c))).toBe(hex(result));
    });
  });
});

it('gives the factor NaN for invalid FP8 products too', () => {
  expect(hex(fp8Dot4For('e5m2', 'e5m2')(0x7c, 0, 0x7fc12345))).toBe('ffc00a3d');
  expect(hex(fp8Dot4For('e5m2', 'e4m3')(0x7c, 0x38, 0x7f812345))).toBe('7fc12345');
});

it('truncates a bf16 result, and flushes bf16 factors on gfx11 alone', () => {
  expect(hex(dot2For('gfx12', 'bf16', 'bf16')(0x3bc0, 0x3f80, 0x3f80))).toBe('3f80');
  expect(hex(dot2For('gfx12', 'bf16', 'f32')(0x0040, 0x7f00, 0))).toBe('3f800000');
  expect(hex(dot2For('gfx11', 'bf16', 'f32')(0x0040, 0x7f00, 0))).toBe('0');
});

/** Every row holds the listed elements: eight in lanes 0-15, then eight in lanes 16-31. */
function uniformOperand(text: string, digits: number) {
  const elements = text.match(new RegExp(`\\w{${digits}}`, 'g'))!.map((item) => parseInt(item, 16));
  const registers = new Registers(4);
  elements.forEach((element, index) => {
    const bit = (index & 7) * 4 * digits;
    const first = 32 * (bit >>> 5) + 16 * (index >>> 3);
    for (let lane = 0; lane < 16; lane++) registers.words[first + lane] |= element << (bit & 31);
  });
  return registers;
}

describe.each([
  ['plain', plainWmma],
  ['SIMD', wmmaFor],
])('the %s WMMA on gfx1201 captures', (_, build) => {
  it.each([
    [
      'f16',
      'c6e1 b1ea d31d 2d4f 4a45 d1f1 3362 c244 4a75 443e 5623 4ec3 57c7 b82e cf34 3660',
      'd36c c886 2f3d 30a3 d070 b2cb 4759 cf27 4ed4 3c97 ae37 b63f 35f0 3a25 b0d8 405a',
      0xbf6ba3b9,
      0x43dfc44b,
    ],
    ['e4m3', 'c313a6fe4d1574e511cc0f2cb66205df', '2e321c0663192672258c9f7db3c810f9', 1, 0x441f9360],
    [
      'e4m3',
      'ab86beb4143464d97a3726ec2330370c',
      'a17d8ef6ef30059ff2f02c0287c95b52',
      0x80000000,
      0xc747c524,
    ],
  ] as const)('%s %s', (input, aText, bText, c, result) => {
    const form: WmmaForm = {
      family: 'gfx12',
      waveSize: 32,
      k: 16,
      a: input,
      b: input,
      accumulator: 'f32',
    };
    const [a, b] = [aText, bText].map((text) => uniformOperand(text, input === 'f16' ? 4 : 2));
    const sums = new Registers(8);
    sums.words.fill(c);
    build(form)(sums.offset, a.offset, b.offset, sums.offset);
    expect([...new Set(sums.words)].map(hex)).toEqual([hex(result)]);
  });
});

describe.each(['gfx11', 'gfx12'] as const)('between the steps of a %s WMMA', (family) => {
  const [a, b, sums] = [8, 8, 8].map((count) => new Registers(count));
  const run = (form: Omit<WmmaForm, 'family' | 'waveSize' | 'k'>) => {
    wmmaFor({ family, waveSize: 32, k: 16, ...form })(sums.offset, a.offset, b.offset, sums.offset);
    return hex(sums.words[0]);
  };

  it('a clamped integer sum saturates', () => {
    // Eight products of +1, then eight of -1.
    a.words.fill(0x01010101);
    b.words.forEach(
      (_, word) => (b.words[word] = word & (family === 'gfx11' ? 64 : 16) ? -1 : 0x01010101),
    );
    sums.words.fill(0x7fffffff);
    expect(run({ a: 's8', b: 's8', accumulator: 's32', clamp: true })).toBe('7ffffff7');
  });

  it('an f16 sum is rounded', () => {
    // 2048 + 16 x 0.125: no step adds enough to reach the next f16, 2050.
    a.words.fill(0x30003000);
    b.words.fill(0x3c003c00);
    sums.words.fill(0x68006800);
    expect(run({ a: 'f16', b: 'f16', accumulator: 'f16' })).toBe('68006800');
  });
});
