import { expect, it } from 'vitest';
import {
  amdApproximateF16,
  amdApproximateF32,
  roundedFunction,
} from '../../../emulator/numerics/approximate.js';
import { f32 } from '../../../emulator/numerics/formats.js';
import { Random } from '../../../support/random.js';

it.each([
  ['rcp', -4, -0.25],
  ['rcp', -0, -Infinity],
  ['rsqrt', 16, 0.25],
  ['sqrt', 9, 3],
  ['ex2', -126, 2 ** -126],
  ['ex2', 128, Infinity],
  ['ex2', -Infinity, 0],
  ['lg2', 2 ** 29, 29],
  ['sinTurns', 2.5, 0],
  ['sinTurns', -0.25, -1],
  ['cosTurns', 0.75, 0],
  ['cosTurns', 1e30, 1],
] as const)('%s(%d) is exactly %d', (name, x, result) => {
  expect(f32.decode(amdApproximateF32(name, f32.encode(x)))).toBe(result);
});

it.each([
  ['rcp', (x: number) => 1 / x],
  ['rsqrt', (x: number) => x ** -0.5],
  ['sqrt', Math.sqrt],
  ['ex2', (x: number) => Math.exp(x * Math.LN2)],
  ['lg2', (x: number) => Math.log(x) / Math.LN2],
  ['sinTurns', (x: number) => Math.sin(2 * Math.PI * x)],
  ['cosTurns', (x: number) => Math.cos(2 * Math.PI * x)],
] as const)('%s gives a neighbour, and about half the time the farther one', (name, exact) => {
  const random = new Random(7);
  let farther = 0;
  for (let draw = 0; draw < 1000; draw++) {
    const bits = f32.encode(random.uniform(0.01, 9));
    const value = exact(f32.decode(bits));
    const result = amdApproximateF32(name, bits);
    expect([f32.encode(value, 'down'), f32.encode(value, 'up')]).toContain(result);
    if (result !== roundedFunction(f32, name, bits, 'amd')) farther++;
  }
  expect(Math.abs(farther - 500)).toBeLessThan(60);
});

it('flushes f32 subnormals but not those of f16', () => {
  expect(amdApproximateF32('rcp', 0x807fffff)).toBe(0xff800000);
  expect(amdApproximateF32('ex2', f32.encode(-130))).toBe(0);
  expect(amdApproximateF16('rcp', 0x0200)).toBe(0x7800);
  expect(amdApproximateF16('rcp', 0x7800)).toBe(0x0200);
});

it("returns AMD's NaNs", () => {
  expect(amdApproximateF32('rsqrt', f32.encode(-1))).toBe(0xffc00000);
  expect(amdApproximateF32('lg2', 0x7f800001)).toBe(0x7fc00001);
  expect(amdApproximateF16('sqrt', 0xbc00)).toBe(0xfe00);
});
