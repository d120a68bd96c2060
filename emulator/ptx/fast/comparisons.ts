import { heapI32 } from '../../numerics/heap.js';
import { simd } from '../../numerics/simd-kernels.js';
import { bitsOf, constantSlot, isSigned, sharedRows, writePredicate } from '../decode/slots.js';
import { EQUAL, GREATER, INTEGER_COMPARISONS, LESS } from '../instructions/compare.js';
import { flushes } from '../instructions/float-modes.js';
import type { FastForm } from './fast-form.js';

const ROW_BYTES = 128;
const [MASK, LEFT, RIGHT] = [1, 1, 1].map((rows) => 4 * -sharedRows(rows));
const [ZEROS, SIXTEEN] = [0n, 16n].map((value) => 4 * -constantSlot(value));

/** The lanes in which `a` is less than `b`, given their heap byte offsets. */
type LessTest = (a: number, b: number) => number;

const lessSigned: LessTest = (a, b) => {
  simd.maskLessS32(MASK, a, b, 0);
  return heapI32[MASK >> 2];
};

const lessUnsigned: LessTest = (a, b) => {
  simd.maskLessU32(MASK, a, b, 0);
  return heapI32[MASK >> 2];
};

function lessTestOf(type: string): LessTest {
  const less = isSigned(type) || type === 'f32' ? lessSigned : lessUnsigned;
  if (bitsOf(type) === 32) return less;
  if (bitsOf(type) === 64) {
    return (a, b) =>
      less(a + ROW_BYTES, b + ROW_BYTES) |
      (lessUnsigned(a, b) & ~less(b + ROW_BYTES, a + ROW_BYTES));
  }
  return (a, b) => {
    simd.shiftLeft32(LEFT, a, SIXTEEN, 0);
    simd.shiftLeft32(RIGHT, b, SIXTEEN, 0);
    return less(LEFT, RIGHT);
  };
}

function setPredicate(accepted: number, type: string): FastForm {
  const less = lessTestOf(type);
  // Without NaNs, a relation that counts as equality does needs no test.
  const ifEqual = accepted & EQUAL ? -1 : 0;
  const [testsLess, testsGreater] = [LESS, GREATER].map(
    (each) => Boolean(accepted & each) !== Boolean(ifEqual),
  );
  const compare = (a: number, b: number): number =>
    ((testsLess ? less(a, b) : 0) | (testsGreater ? less(b, a) : 0)) ^ ifEqual;

  return (op, plain) => {
    const slots = op.scalarSlots();
    if (!slots || flushes(op, type)) return undefined;
    const [to, a, b] = slots;
    if (type !== 'f32') {
      return (warp, lanes) =>
        writePredicate(warp.at(to), compare(4 * warp.at(a), 4 * warp.at(b)), lanes);
    }
    // A difference has the sign of the relation, as an integer too once adding zero has mended -0.
    return (warp, lanes) => {
      if (!simd.subF32(LEFT, 4 * warp.at(a), 4 * warp.at(b), 0)) return plain(warp, lanes);
      simd.addF32(LEFT, LEFT, ZEROS, 0);
      writePredicate(warp.at(to), compare(LEFT, ZEROS), lanes);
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
