import type { FloatFormat } from './formats.js';

/** Whose NaNs an operation returns. */
export type NanRule = 'amd' | 'nvidia';

/**
 * The NaN that an operation on `a`, `b` and `c` returns, given that it returns one. AMD passes on
 * the first NaN operand, quieted, and makes a new NaN negative with an empty payload. NVIDIA has
 * one canonical NaN, except in f64, where it differs from AMD only in looking at `a` last.
 */
export function nanResult<Bits>(
  format: FloatFormat<Bits>,
  rule: NanRule,
  a: Bits,
  b: Bits = a,
  c: Bits = a,
): Bits {
  if (rule === 'nvidia' && format.width < 64) return format.canonicalNan;
  if (rule === 'amd' && format.isNan(a)) return format.quiet(a);
  if (format.isNan(b)) return format.quiet(b);
  if (format.isNan(c)) return format.quiet(c);
  return format.isNan(a) ? format.quiet(a) : format.quietNan(true, 0);
}

/** Keeps the sign and the top of the payload, except where NVIDIA has no f64 on either side. */
export function convertNan<From, To>(
  from: FloatFormat<From>,
  to: FloatFormat<To>,
  bits: From,
  rule: NanRule,
): To {
  if (rule === 'nvidia' && from.width < 64 && to.width < 64) return to.canonicalNan;
  return to.quietNan(from.hasSign(bits), from.payloadOf(bits));
}
