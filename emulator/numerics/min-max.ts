import type { FloatFormat } from './formats.js';
import { nanResult, type NanRule } from './nans.js';

/**
 * Which NaN operands become the result; otherwise the other operand does.
 * - `none`: IEEE's minimumNumber: PTX `min`, gfx12's `v_min_num`, gfx11's `v_min` outside IEEE mode.
 * - `signalling`: gfx11's `v_min` in IEEE mode.
 * - `all`: IEEE's minimum: PTX `min.NaN`, gfx12's `v_minimum`.
 */
export type WinningNans = 'none' | 'signalling' | 'all';

function chooseWithNan<Bits>(
  format: FloatFormat<Bits>,
  a: Bits,
  b: Bits,
  rule: NanRule,
  winning: WinningNans,
): Bits {
  if (winning === 'signalling') {
    if (format.isSignalling(a)) return nanResult(format, rule, a);
    if (format.isSignalling(b)) return nanResult(format, rule, b);
  }
  if (winning === 'all' || format.isNan(a) === format.isNan(b))
    return nanResult(format, rule, a, b);
  return format.encode(format.decode(format.isNan(a) ? b : a));
}

type Ordering = <Bits>(
  format: FloatFormat<Bits>,
  a: Bits,
  b: Bits,
  rule: NanRule,
  winning?: WinningNans,
) => Bits;

function ordering(choose: (x: number, y: number) => number): Ordering {
  return (format, a, b, rule, winning = 'none') => {
    const value = choose(format.decode(a), format.decode(b));
    return Number.isNaN(value) ? chooseWithNan(format, a, b, rule, winning) : format.encode(value);
  };
}

/** In both, -0 is less than +0. */
export const min = ordering(Math.min);
export const max = ordering(Math.max);

/** Clamps to [+0, 1] and sends NaN to +0: PTX's `.sat` and AMD's `clamp`. */
export function saturate<Bits>(format: FloatFormat<Bits>, bits: Bits): Bits {
  const value = format.decode(bits);
  return format.encode(value > 0 ? Math.min(value, 1) : 0);
}
