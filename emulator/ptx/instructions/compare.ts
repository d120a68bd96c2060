// https://docs.nvidia.com/cuda/parallel-thread-execution/#comparison-and-selection-instructions
import { f32, f64 } from '../../numerics/formats.js';
import { heapI32 } from '../../simd/heap.js';
import { EQUAL, GREATER, LESS, UNORDERED } from '../../simd/ptx-codes.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import type { Decoder } from '../decode/decoder.js';
import { calls, type FastForm } from '../decode/fast-form.js';
import { callOn, immediate, writingEach } from '../decode/shortcut.js';
import {
  bitsOf,
  constantSlot,
  copyRow,
  hasLane,
  LANES,
  rowCount,
  rowOf,
  rowsOf,
  sharedRows,
  SINK,
  writePredicate,
} from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import type { Warp } from '../run/warp.js';
import { byMode, flushes, isPair, narrowFormatOf } from './float-modes.js';
import { sourceAt } from './lanewise.js';

const EQUALITY = { eq: EQUAL, ne: LESS | GREATER };
const ORDER = { ...EQUALITY, lt: LESS, le: LESS | EQUAL, gt: GREATER, ge: GREATER | EQUAL };
const INTEGER_COMPARISONS = {
  ...ORDER,
  lo: ORDER.lt,
  ls: ORDER.le,
  hi: ORDER.gt,
  hs: ORDER.ge,
};
const FLOAT_COMPARISONS = {
  ...ORDER,
  ...Object.fromEntries(Object.entries(ORDER).map(([name, set]) => [`${name}u`, set | UNORDERED])),
  num: LESS | EQUAL | GREATER,
  nan: UNORDERED,
};

export const COMBINATIONS = {
  and: (a: number, b: number) => a & b,
  or: (a: number, b: number) => a | b,
  xor: (a: number, b: number) => a ^ b,
};

/** Gives a bit for each lane. */
type Test = (warp: Warp) => number;
type ValueReader = (warp: Warp, lane: number) => number | bigint;

function isFloat(type: string): boolean {
  return type.includes('f');
}

/** `half` picks the element of a pair. */
function valueReader(op: Decoder, index: number, half = 0): ValueReader {
  const type = op.typeOf(index);
  const source = sourceAt(op, index);
  const { slot } = source;
  const flush = flushes(op, type);
  if (type === 'f64') {
    return (warp, lane) => {
      const bits = source.bigint(warp.at(slot) + lane);
      return f64.decode(flush ? f64.flush(bits) : bits);
    };
  }
  if (bitsOf(type) > 32) return (warp, lane) => source.bigint(warp.at(slot) + lane);
  if (!isFloat(type)) return (warp, lane) => source.word(warp.at(slot) + lane);
  const format = narrowFormatOf(type);
  return (warp, lane) => {
    const bits = source.word(warp.at(slot) + lane) >>> (16 * half);
    return format.decode(flush ? format.flush(bits) : bits);
  };
}

function relation(a: number | bigint, b: number | bigint): number {
  if (a < b) return LESS;
  if (a > b) return GREATER;
  return a === b ? EQUAL : UNORDERED;
}

function eachLane(holds: (warp: Warp, lane: number) => boolean): Test {
  return (warp) => {
    let bits = 0;
    for (let lane = 0; lane < LANES; lane++) if (holds(warp, lane)) bits |= 1 << lane;
    return bits;
  };
}

/** The relations between the two sources for which the comparison holds. */
function acceptedRelations(op: Decoder): number {
  return op.select<number>(isFloat(op.typeOf(1)) ? FLOAT_COMPARISONS : INTEGER_COMPARISONS);
}

function comparison(op: Decoder, half: number): Test {
  const accepted = acceptedRelations(op);
  const [a, b] = [valueReader(op, 1, half), valueReader(op, 2, half)];
  return eachLane((warp, lane) => (relation(a(warp, lane), b(warp, lane)) & accepted) !== 0);
}

/** Combines an outcome with the predicate that `.and`, `.or` or `.xor` adds. */
function combination(op: Decoder): (warp: Warp, outcome: number) => number {
  const combine = op.choose(COMBINATIONS);
  if (!combine) return (_, outcome) => outcome;
  const other = op.predicate(3);
  return (warp, outcome) => combine(outcome, warp.test(other));
}

/** In `p|q`, `q` is the outcome of a pair's upper halves, and otherwise the complement. */
function setPredicate(op: Decoder): Operation {
  const [first, second] = op.pair(0);
  const [p, q] = [op.destination(first, 'pred'), second ? op.destination(second, 'pred') : SINK];
  const test = comparison(op, 0);
  const testUpper = isPair(op.type) ? comparison(op, 1) : undefined;
  const combine = combination(op);
  return (warp, lanes) => {
    const outcome = test(warp);
    const forP = combine(warp, outcome);
    const forQ = combine(warp, testUpper ? testUpper(warp) : ~outcome);
    writePredicate(warp.at(p), forP, lanes);
    writePredicate(warp.at(q), forQ, lanes);
  };
}

function setValue(op: Decoder): Operation {
  const [resultType, type] = op.form.types;
  const destination = op.destination(0);
  const truth = isFloat(resultType) ? narrowFormatOf(resultType).encode(1) : -1;
  const truths = isPair(type) ? [truth & 0xffff, truth << 16] : [truth];
  const tests = truths.map((_, half) => comparison(op, half));
  const combine = combination(op);
  return (warp, lanes) => {
    const outcomes = tests.map((test) => combine(warp, test(warp)));
    const to = warp.at(destination);
    for (let lane = 0; lane < LANES; lane++) {
      if (!hasLane(lanes, lane)) continue;
      const parts = truths.filter((_, half) => hasLane(outcomes[half], lane));
      heapI32[to + lane] = parts.reduce((word, part) => word | part, 0);
    }
  };
}

function select(op: Decoder, choosesFirst: Test): Operation {
  const [to, a, b] = [op.destination(0), op.source(1), op.source(2)];
  const words = rowCount(op.type) * LANES;
  return (warp, lanes) => {
    const first = choosesFirst(warp);
    for (let row = 0; row < words; row += LANES) {
      copyRow(warp.at(to) + row, warp.at(a) + row, lanes & first);
      copyRow(warp.at(to) + row, warp.at(b) + row, lanes & ~first);
    }
  };
}

function selectByPredicate(op: Decoder): Operation {
  const predicate = op.predicate(3);
  op.shortcut = (guard) => {
    const [ifSet, ifClear] = (predicate.flip ? [2, 1] : [1, 2]).map((at) => op.source(at));
    return writingEach(rowsOf(op.destination(0), op.type), (to, row) =>
      callOn(simd.selectByMask, to, rowOf(ifClear, row), rowOf(ifSet, row), predicate.slot),
    )(guard);
  };
  return select(op, (warp) => warp.test(predicate));
}

function selectBySign(op: Decoder): Operation {
  const c = valueReader(op, 3);
  return select(
    op,
    eachLane((warp, lane) => c(warp, lane) >= 0),
  );
}

/** As the manual says, both zeros count as normal. */
function testClass(op: Decoder): Operation {
  const leastNormal = 2 ** (op.type === 'f64' ? f64 : f32).minExponent;
  const isSubnormal = (value: number): boolean => value !== 0 && Math.abs(value) < leastNormal;
  const holds = op.select<(value: number) => boolean>({
    finite: Number.isFinite,
    infinite: (value) => Math.abs(value) === Infinity,
    number: (value) => !Number.isNaN(value),
    notanumber: Number.isNaN,
    normal: (value) => Number.isFinite(value) && !isSubnormal(value),
    subnormal: isSubnormal,
  });
  const [to, a] = [op.destination(0), valueReader(op, 1)];
  const test = eachLane((warp, lane) => holds(Number(a(warp, lane))));
  return (warp, lanes) => writePredicate(warp.at(to), test(warp), lanes);
}

const [LEFT, RIGHT] = [sharedRows(1), sharedRows(1)];
const SIXTEEN = constantSlot(16n);

/** `prepare` first brings each source into the form that `relate` takes. */
function relating(relate: WarpRoutine, prepare?: WarpRoutine): FastForm {
  return (op) => {
    const accepted = immediate(op.perForm(acceptedRelations));
    return calls(0, (d, a, b) => {
      if (!prepare) return [callOn(relate, d, a, b, accepted)];
      const prepared = [callOn(prepare, LEFT, a, SIXTEEN), callOn(prepare, RIGHT, b, SIXTEEN)];
      return [...prepared, callOn(relate, d, LEFT, RIGHT, accepted)];
    })(op);
  };
}

const SETP = `setp.${Object.keys(ORDER).join('|')}`;
const SETP_FLOAT = `setp.${Object.keys(FLOAT_COMPARISONS).join('|')}`;

export const COMPARE_EXECUTIONS = {
  setp: define(setPredicate, {
    [`${SETP}.s16`]: relating(simd.relateS32, simd.shiftLeft32),
    [`${SETP}.u16|b16`]: relating(simd.relateU32, simd.shiftLeft32),
    [`${SETP}.s32`]: relating(simd.relateS32),
    [`${SETP}.s64`]: relating(simd.relateS64),
    [`${SETP}.u32|b32`]: relating(simd.relateU32),
    [`${SETP}.u64|b64`]: relating(simd.relateU64),
    [`${SETP_FLOAT}{.ftz}.f32`]: byMode(
      relating(simd.relateF32),
      relating(simd.relateF32, simd.flushF32),
    ),
  }),
  set: define(setValue),
  selp: define(selectByPredicate),
  slct: define(selectBySign),
  testp: define(testClass),
} satisfies Executions;
