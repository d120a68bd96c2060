// https://docs.nvidia.com/cuda/parallel-thread-execution/#warp-level-matrix-instructions-wmma-mma
import { loweringOf } from '../../../ptx/zluda/matrix-forms.js';
import { convert } from '../../numerics/arithmetic.js';
import { f16, f32 } from '../../numerics/formats.js';
import { heapI32 } from '../../simd/heap.js';
import { nanRuleOf } from '../../numerics/profile.js';
import { simd } from '../../simd/routines.js';
import type { Decoder } from '../decode/decoder.js';
import { define, inTurn, type Executions, type Operation } from '../decode/execution.js';
import { callOn, onWholeWarp } from '../decode/shortcut.js';
import { LANES, rowOf, sharedRows, type Slot } from '../decode/slots.js';
import { wholeWarp } from './collectives.js';
import { fragmentAt, productFor, productFormOf, runProduct, type MmaOperands } from './mma.js';
import { copyRows } from './move.js';
import { distinctWords, fragmentWords, tilingOf, type WmmaOperand } from './wmma-fragments.js';

const SUM_ROWS = sharedRows(8);

/** Between f16 pairs and f32 values, in the order of their elements. */
function resize(op: Decoder, to: readonly Slot[], from: readonly Slot[]): Operation {
  if (to.length === from.length) return copyRows(to, from);
  const rule = nanRuleOf(op.profile);
  const widens = to.length > from.length;
  return (warp) => {
    to.forEach((row, index) => {
      for (let lane = 0; lane < LANES; lane++) {
        const word = (source: number): number => heapI32[warp.at(from[source]) + lane];
        const narrow = (source: number): number =>
          convert(f32, f16, word(source), 'nearest-even', rule);
        heapI32[warp.at(row) + lane] = widens
          ? convert(f16, f32, word(index >> 1) >>> (16 * (index & 1)), 'nearest-even', rule)
          : narrow(2 * index) | (narrow(2 * index + 1) << 16);
      }
    });
  };
}

function part(rows: readonly Slot[], index: number, count: number): Slot[] {
  const length = rows.length / count;
  return rows.slice((index % count) * length, ((index % count) + 1) * length);
}

/** The layouts were already applied by the loads, so they change nothing here. */
function multiply(op: Decoder): Operation {
  const mma = op.required(op.form.mma);
  if (op.profile.name === 'zluda' && !loweringOf(mma)) {
    throw op.undefinedInProfile('These do: --numerics sm_90 or exact, and for most types wmma.');
  }
  const form = productFormOf(op);
  const fragment = (index: number, operand: WmmaOperand): Slot[] => {
    const rows = fragmentAt(op, index, fragmentWords(mma, operand, op.typeOf(index)));
    return rows.slice(0, distinctWords(mma, operand, op.typeOf(index)));
  };
  const [d, c, a, b] = [fragment(0, 'c'), fragment(3, 'c'), fragment(1, 'a'), fragment(2, 'b')];

  const sumType = form.c === form.d ? form.d : 'f32';
  const sums = Array.from({ length: distinctWords(mma, 'c', sumType) }, (_, row) =>
    rowOf(SUM_ROWS, row),
  );
  const { isTransposed, stepRows, rows, columns, depth } = tilingOf(mma);
  // An H100 adds up tf32 products four at a time here, though its `mma` can take all eight.
  const passes = form.a === 'tf32' ? 2 : 1;
  const shape = `m${stepRows}n8k${depth / passes}`;
  const product = productFor(op, { ...form, shape, c: sumType, d: sumType });
  const [left, right] = isTransposed ? [b, a] : [a, b];
  const [down, across] = [rows / stepRows, columns / 8];
  const steps = Array.from({ length: down * across }, (_, step) => {
    const sum = part(sums, step, down * across);
    const factors = [part(left, step, down), part(right, step, across)];
    return Array.from({ length: passes }, (_, pass): MmaOperands => {
      const [first, second] = factors.map((factor) => part(factor, pass, passes));
      return [sum, first, second, sum];
    });
  }).flat();

  const { callsOn } = product;
  if (callsOn && form.c === form.d) {
    op.shortcut = onWholeWarp(() => [
      ...c.map((row, index) => callOn(simd.copy32, sums[index], row)),
      ...steps.flatMap(callsOn),
      ...d.map((row, index) => callOn(simd.copy32, row, sums[index])),
    ]);
  }
  const products = steps.map((operands) => runProduct(product, operands));
  return wholeWarp(op, inTurn([resize(op, sums, c), ...products, resize(op, d, sums)]));
}

export const WMMA_EXECUTIONS = { wmmaMultiply: define(multiply) } satisfies Executions;
