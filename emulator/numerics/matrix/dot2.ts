import type { GfxFamily } from '../../../support/target.js';
import { ascending, innerProductOf, type Summation } from './summation.js';

/** One lane's dot instruction, on its packed factors and the bits of C. */
export type Dot = (a: number, b: number, c: number) => number;

function oneStep(summation: Omit<Summation, 'order'>): Dot {
  const order = ascending(summation.stepLength);
  const innerProduct = innerProductOf({ ...summation, order: () => order });
  const unpack = (word: number): number[] => order.map((k) => word >>> ((32 / order.length) * k));
  return (a, b, c) => innerProduct(unpack(a), unpack(b), c, 0);
}

/** `v_dot2_<accumulator>_<input>` and `v_dot2acc`. */
export function dot2For(
  family: GfxFamily,
  input: 'f16' | 'bf16',
  accumulator: 'f32' | 'f16' | 'bf16',
  saturates = false,
): Dot {
  const types = { a: input, b: input, c: accumulator, d: accumulator, running: accumulator };
  return oneStep({ ...types, step: family, stepLength: 2, saturates });
}

/** gfx12's `v_dot4_f32_<a>_<b>`. */
export function fp8Dot4For(a: 'e4m3' | 'e5m2', b: 'e4m3' | 'e5m2'): Dot {
  return oneStep({ a, b, c: 'f32', d: 'f32', running: 'f32', step: 'gfx12-fp8', stepLength: 4 });
}
