/** The f32 arithmetic from sm_100 on: pairs, 16-bit sources, and extremes of three. */
import { add, convert, fma, mul, sub } from '../../numerics/arithmetic.js';
import { f32 } from '../../numerics/formats.js';
import { max, min } from '../../numerics/min-max.js';
import { nanRuleOf } from '../../numerics/profile.js';
import { heapI32, heapU32 } from '../../simd/heap.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import type { Decoder } from '../decode/decoder.js';
import { define, type Definition, type Executions, type Operation } from '../decode/execution.js';
import { calls, type FastForm } from '../decode/fast-form.js';
import { callOn } from '../decode/shortcut.js';
import { hasLane, LANES, rowOf, sharedRows, SINK } from '../decode/slots.js';
import { byMode, inMode, narrowFormatOf, onFloats, type FloatFunction } from './float-modes.js';
import { onWords, type LaneFunction } from './lanewise.js';

const ARITHMETIC: Readonly<Record<string, FloatFunction>> = {
  add: ({ format, rounding, rule }, a, b) => add(format, a, b, rounding, rule),
  sub: ({ format, rounding, rule }, a, b) => sub(format, a, b, rounding, rule),
  mul: ({ format, rounding, rule }, a, b) => mul(format, a, b, rounding, rule),
  fma: ({ format, rounding, rule }, a, b, c) => fma(format, a, b, c, rounding, rule),
};

function arithmeticOf(op: Decoder): LaneFunction<number> {
  return inMode(op, f32, ARITHMETIC[op.form.opcode]);
}

function onPairs(op: Decoder): Operation {
  const compute = arithmeticOf(op);
  const slots = op.form.operands.map((_, at) => (at === 0 ? op.destination(0) : op.source(at)));
  return (warp, lanes) => {
    const [d, a, b, c = warp.at(SINK)] = slots.map((slot) => warp.at(slot));
    for (let word = 0; word < 2 * LANES; word++) {
      if (!hasLane(lanes, word % LANES)) continue;
      heapI32[d + word] = compute(heapU32[a + word], heapU32[b + word], heapU32[c + word], 0);
    }
  };
}

/** The low result waits here, since the call for the high one may decline. */
const LOW_RESULT = sharedRows(1);

function twice(run: WarpRoutine): FastForm {
  return calls(2, (d, a, b, c) => [
    callOn(run, LOW_RESULT, a, b, c),
    callOn(run, rowOf(d, 1), rowOf(a, 1), rowOf(b, 1), rowOf(c, 1)),
    callOn(simd.copy32, d, LOW_RESULT),
  ]);
}

function pairForm(opcode: 'add' | 'sub' | 'mul' | 'fma'): FastForm {
  return byMode(twice(simd[`${opcode}F32`]), twice(simd[`${opcode}F32Flushing`]));
}

/** All sources but the last are widened first, which is exact. */
function mixed(op: Decoder): Operation {
  const compute = arithmeticOf(op);
  const [narrow, rule] = [narrowFormatOf(op.form.types[1]), nanRuleOf(op.profile)];
  const widen = (bits: number): number => convert(narrow, f32, bits, 'nearest-even', rule);
  if (op.form.opcode === 'fma') return onWords(op, (a, b, c) => compute(widen(a), widen(b), c, 0));
  return onWords(op, (a, c) => compute(widen(a), c, 0, 0));
}

function extremeOfThree(choose: typeof min): Definition {
  return (op) => {
    const winning = op.has('NaN') ? 'all' : 'none';
    const dropsSigns = op.has('abs');
    return onFloats(op, ({ format, rule }, ...sources) =>
      sources
        .map((bits) => (dropsSigns && format.hasSign(bits) ? format.negate(bits) : bits))
        .reduce((best, next) => choose(format, best, next, rule, winning)),
    );
  };
}

export const WIDE_FLOAT_EXECUTIONS = {
  onSinglePairs: define(onPairs, {
    'add{.rn}{.ftz}.f32x2': pairForm('add'),
    'sub{.rn}{.ftz}.f32x2': pairForm('sub'),
    'mul{.rn}{.ftz}.f32x2': pairForm('mul'),
    'fma.rn{.ftz}.f32x2': pairForm('fma'),
  }),
  addMixed: define(mixed),
  fmaMixed: define(mixed),
  minOfThree: define(extremeOfThree(min)),
  maxOfThree: define(extremeOfThree(max)),
} satisfies Executions;
