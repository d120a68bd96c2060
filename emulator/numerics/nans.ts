import type { FloatFormat } from './formats.js';

/**
 * Whose NaNs an operation returns. `amd-unquieted` is gfx11 outside IEEE mode, as ZLUDA runs it: a
 * signalling NaN then stays signalling.
 */
export type NanRule = 'amd' | 'amd-unquieted' | 'nvidia';

function passedOn<Bits>(format: FloatFormat<Bits>, rule: NanRule, nan: Bits): Bits {
  const staysSignalling = rule === 'amd-unquieted' && format.isSignalling(nan);
  return staysSignalling ? format.signalling(nan) : format.quiet(nan);
}

/**
 * The NaN that an operation on `a`, `b` and `c` returns, given that it returns one. AMD passes on
 * the first NaN operand, and makes a new NaN negative with an empty payload. NVIDIA has one
 * canonical NaN, except in f64, where it differs from AMD only in looking at `a` last.
 */
export function nanResult<Bits>(
  format: FloatFormat<Bits>,
  rule: NanRule,
  a: Bits,
  b: Bits = a,
  c: Bits = a,
): Bits {
  if (rule === 'nvidia' && format.width < 64) return format.canonicalNan;
  if (rule !== 'nvidia' && format.isNan(a)) return passedOn(format, rule, a);
  if (format.isNan(b)) return passedOn(format, rule, b);
  if (format.isNan(c)) return passedOn(format, rule, c);
  return format.isNan(a) ? format.quiet(a) : format.quietNan(true, 0);
}

/** The NaN of `a` x `b` + `c`. On a Radeon, 0 x infinity makes a new one even if `c` is a NaN. */
export function fusedNan<Bits>(
  format: FloatFormat<Bits>,
  rule: NanRule,
  a: Bits,
  b: Bits,
  c: Bits,
): Bits {
  const productDecides = rule !== 'nvidia' && Number.isNaN(format.decode(a) * format.decode(b));
  return productDecides ? nanResult(format, rule, a, b) : nanResult(format, rule, a, b, c);
}

/**
 * Keeps the sign and the top of the payload, except where NVIDIA has no f64 on either side.
 * Narrowing quiets under every rule.
 */
export function convertNan<From, To>(
  from: FloatFormat<From>,
  to: FloatFormat<To>,
  bits: From,
  rule: NanRule,
): To {
  if (rule === 'nvidia' && from.width < 64 && to.width < 64) return to.canonicalNan;
  const quiet = to.quietNan(from.hasSign(bits), from.payloadOf(bits));
  const mayStaySignalling = rule === 'amd-unquieted' && to.mantissaBits >= from.mantissaBits;
  return mayStaySignalling && from.isSignalling(bits) ? to.signalling(quiet) : quiet;
}
