import { bitsOf, isSigned, LANES, writePredicate } from '../decode/slots.js';
import { EQUAL, GREATER, INTEGER_COMPARISONS, LESS } from '../instructions/compare.js';
import { flushes } from '../instructions/float-modes.js';
import type { FastForm } from './fast-form.js';
import { hasNan, lessF32, lessInteger, type LessTest } from './loops.js';

const F32_MAGNITUDE = 0x7fffffff;
const F32_INFINITY = 0x7f800000;

function lessTestOf(type: string): LessTest {
  if (type === 'f32') return lessF32;
  const bits = bitsOf(type);
  if (bits <= 32) return lessInteger(32 - bits, isSigned(type));
  const [low, high] = [lessInteger(0, false), lessInteger(0, isSigned(type))];
  return (a, b) => high(a + LANES, b + LANES) | (low(a, b) & ~high(b + LANES, a + LANES));
}

function setPredicate(accepted: number, type: string): FastForm {
  const less = lessTestOf(type);
  const isFloat = type === 'f32';
  // Without NaNs, a relation that counts as equality does needs no test.
  const ifEqual = accepted & EQUAL ? -1 : 0;
  const [testsLess, testsGreater] = [LESS, GREATER].map(
    (each) => Boolean(accepted & each) !== Boolean(ifEqual),
  );
  return (op, plain) => {
    const slots = op.scalarSlots();
    if (!slots || flushes(op, type)) return undefined;
    const [to, first, second] = slots;
    return (warp, lanes) => {
      const a = warp.at(first);
      const b = warp.at(second);
      if (
        isFloat &&
        (hasNan(a, F32_MAGNITUDE, F32_INFINITY) || hasNan(b, F32_MAGNITUDE, F32_INFINITY))
      ) {
        return plain(warp, lanes);
      }
      const differing = (testsLess ? less(a, b) : 0) | (testsGreater ? less(b, a) : 0);
      writePredicate(warp.at(to), differing ^ ifEqual, lanes);
    };
  };
}

export function comparisonForms(): [string, FastForm][] {
  const integers = ['s16', 's32', 's64', 'u16', 'u32', 'u64'];
  return (['eq', 'ne', 'lt', 'le', 'gt', 'ge'] as const).flatMap((name) => {
    const bits = name === 'eq' || name === 'ne' ? ['b16', 'b32', 'b64'] : [];
    const form = (type: string): FastForm => setPredicate(INTEGER_COMPARISONS[name], type);
    return [
      ...[...integers, ...bits, 'f32'].map((type): [string, FastForm] => [
        `setp.${name}.${type}`,
        form(type),
      ]),
      [`setp.${name}u.f32`, form('f32')],
    ];
  });
}
