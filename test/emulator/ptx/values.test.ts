/** What the H100's recordings cannot show: the Radeon profiles, and forms that they leave out. */
import { describe, expect, it } from 'vitest';
import { amdApproximateF32 } from '../../../emulator/numerics/approximate.js';
import { f32FromBits, f32ToBits } from '../../../emulator/numerics/formats.js';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { parseTarget } from '../../../support/target.js';
import { resultsOf, runKernel } from './run-kernel.js';

const target = parseTarget('gfx1201');

/** Runs one instruction with `values` in `%r1` and up. The `or` keeps them from being constants. */
function resultOf(instruction, values, profile = { name: 'sm_90' }) {
  const moves = values.map((value, index) => `or.b32 %r${index + 1}, %t, ${value};`);
  return resultsOf(`${moves.join(' ')} ${instruction};`, { options: { profile } })[0] >>> 0;
}

describe('under zluda', () => {
  const profile = parseProfile('zluda', { target });
  const rcp = (value) => f32FromBits(amdApproximateF32('rcp', f32ToBits(value)));

  it.each([
    ['add.f32 %r0, %r1, %r2', [0x7f800123, 0], 0x7fc00123],
    ['mul.f32 %r0, %r1, %r2', [0x7f800000, 0], 0xffc00000],
    ['mul.ftz.f32 %r0, %r1, %r2', [0x00800000, 0x3f7fffff], 0],
    ['fma.rn.f32 %r0, %r1, %r2, %r3', [0, 0x7f800000, 0x7fc00123], 0xffc00000],
    ['neg.f16x2 %r0, %r1', [0x7e013c00], 0xfe01bc00],
    ['cvt.u16.u32 %h0, %r1; cvt.rn.f16x2.e4m3x2 %r0, %h0', [0xff7f], 0xffff7fff],
    ['rcp.approx.ftz.f32 %r0, %r1', [0x00400000], 0x7f800000],
    ['rcp.approx.f32 %r0, %r1', [0x00400000], f32ToBits(2 ** 127)],
    ['rsqrt.approx.f32 %r0, %r1', [0x00200000], f32ToBits(2 ** 64)],
    ['sqrt.approx.f32 %r0, %r1', [0x00200000], f32ToBits(2 ** -64)],
    ['lg2.approx.f32 %r0, %r1', [1], f32ToBits(-149)],
    ['ex2.approx.f32 %r0, %r1', [f32ToBits(-140)], 0x200],
    ['ex2.approx.f16x2 %r0, %r1', [0xbc004200], 0x38004800],
    ['div.approx.f32 %r0, %r1, %r2', [7, 3].map(f32ToBits), f32ToBits(7 * rcp(3))],
    ['div.full.f32 %r0, %r1, %r2', [2 ** 100, 2 ** 127].map(f32ToBits), f32ToBits(2 ** -27)],
  ])('%s of %j', (instruction, values, expected) => {
    expect(resultOf(instruction, values, profile)).toBe(expected);
  });

  it.each(['add.f32 %r0, %r1, %r1', 'sqrt.approx.ftz.f32 %r0, %r1'])(
    '%s leaves a NaN signalling on gfx11, where IEEE mode is off',
    (instruction) => {
      const onGfx11 = parseProfile('zluda', { target: parseTarget('gfx1100') });
      expect(resultOf(instruction, [0x7f800123], onGfx11)).toBe(0x7f800123);
    },
  );

  it("takes the gfx emulator's reciprocal, which is not always the nearest", () => {
    const words = resultsOf(
      'add.u32 %r1, %t, 1; cvt.rn.f32.u32 %r2, %r1; rcp.approx.ftz.f32 %r0, %r2;',
      {
        options: { profile },
      },
    );
    const values = words.map(f32FromBits);
    expect(values).toEqual(values.map((_, t) => rcp(t + 1)));
    expect(values).not.toEqual(values.map((_, t) => Math.fround(1 / (t + 1))));
  });

  it('flushes f32 without .ftz only if told to ignore denormals', () => {
    const flushing = parseProfile('zluda', { target, ignoreDenormal: true });
    expect(resultOf('add.f32 %r0, %r1, %r1', [1], profile)).toBe(2);
    expect(resultOf('add.f32 %r0, %r1, %r1', [1], flushing)).toBe(0);
    expect(resultOf('add.f16x2 %r0, %r1, %r1', [1], flushing)).toBe(2);
  });
});

it('lists the approximate instructions and the timers that ran', () => {
  const body =
    'mov.pred %p1, 0; @%p1 sin.approx.f32 %r0, %t; ex2.approx.f32 %r0, %t; mov.u32 %r0, %clock;';
  expect(runKernel(body).approximations).toEqual(['%clock', 'ex2.approx.f32']);
});

it.each([
  ['vadd4.u32.u32.u32.sat %r0, %r1, %r2, %r3', [0xff800102, 0x01800304, 0], 0xffff0406],
  ['vsub2.s32.s32.s32.sat %r0.h1, %r1, %r2, %r3', [0x80000000, 0x00010000, 0x1234], 0x80001234],
  ['vabsdiff4.u32.u32.u32.add %r0, %r1, %r2, %r3', [0x0a000a00, 0x000a0105, 100], 134],
  ['vavrg4.s32.s32.s32 %r0, %r1.b0123, %r2.b4444, %r3', [0x03fd0000, 0, 0], 0x0000fe02],
  ['vset4.s32.s32.lt %r0, %r1, %r2, %r3', [0x80017f00, 0, 0], 0x01000000],
  ['vadd.s32.u32.s32.sat %r0.b1, %r1.b3, %r2.h0, %r3', [0xff000000, 1, 0x11223344], 0x11227f44],
  ['vshr.u32.u32.u32.clamp.add %r0, %r1, %r2, %r3', [0x80000000, 4, 1], 0x08000001],
])('%s of %j', (instruction, values, expected) => {
  expect(resultOf(instruction, values)).toBe(expected);
});
