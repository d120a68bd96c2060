// https://docs.nvidia.com/cuda/parallel-thread-execution/#video-instructions
import type { Operand } from '../../../ptx/syntax/ast.js';
import { clamp } from '../../numerics/bits.js';
import { heapI32 } from '../../simd/heap.js';
import type { Decoder } from '../decode/decoder.js';
import { hasLane, isSigned, LANES, SINK } from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import { partOf } from './lanewise.js';

type Binary = (a: number, b: number) => number;
type Ternary = (a: number, b: number, c: number) => number;

/** Parts of `bits` bits each, counted from the low end. */
interface Selection {
  readonly bits: number;
  /** For the lowest element first. */
  readonly parts: readonly number[];
}

const ARITHMETIC: Readonly<Record<string, Binary>> = {
  vadd: (a, b) => a + b,
  vsub: (a, b) => a - b,
  vabsdiff: (a, b) => Math.abs(a - b),
  vmin: Math.min,
  vmax: Math.max,
  vavrg: (a, b) => (a + b >= 0 ? (a + b + 1) >> 1 : (a + b) >> 1),
};

const COMPARISONS: Readonly<Record<string, Binary>> = {
  eq: (a, b) => Number(a === b),
  ne: (a, b) => Number(a !== b),
  lt: (a, b) => Number(a < b),
  le: (a, b) => Number(a <= b),
  gt: (a, b) => Number(a > b),
  ge: (a, b) => Number(a >= b),
};

/** Reads a selector such as `b3210` or `h1`. */
function selectionOf(op: Decoder, index: number, byDefault: Selection): Selection {
  const operand = op.operand(index);
  if (operand.kind !== 'register' || !operand.element) return byDefault;
  const [, unit, digits] = /^([bh])([0-7]+)$/.exec(operand.element) ?? [];
  if (!unit) throw op.unmodelledOperand(operand);
  return { bits: unit === 'b' ? 8 : 16, parts: [...digits].reverse().map(Number) };
}

function withoutSelector(op: Decoder, index: number): Operand {
  const operand = op.operand(index);
  return operand.kind === 'register' ? { ...operand, element: undefined } : operand;
}

function onRegisters(op: Decoder, compute: Ternary): Operation {
  const to = op.destination(withoutSelector(op, 0), 'b32');
  const [a, b] = [1, 2].map((index) => op.source(withoutSelector(op, index), 'b32'));
  const c = op.operandCount > 3 ? op.source(3) : SINK;
  return (warp, lanes) => {
    for (let lane = 0; lane < LANES; lane++) {
      if (!hasLane(lanes, lane)) continue;
      const [x, y, z] = [a, b, c].map((slot) => heapI32[warp.at(slot) + lane]);
      heapI32[warp.at(to) + lane] = compute(x, y, z);
    }
  };
}

function insert(word: number, part: number, bits: number, value: number): number {
  const field = (-1 >>> (32 - bits)) << (part * bits);
  return (word & ~field) | ((value << (part * bits)) & field);
}

function saturator(op: Decoder, bits: number): (value: number) => number {
  if (!op.form.saturation) return (value) => value;
  const least = isSigned(op.type) ? -(2 ** (bits - 1)) : 0;
  return (value) => clamp(value, least, least + 2 ** bits - 1);
}

/** An H100 saturates a part as if it were unsigned, and an unsigned sum of words not at all. */
function scalarSaturator(op: Decoder, bits: number): (value: number) => number {
  const saturate = saturator(op, bits);
  if (op.profile.name !== 'sm_90' || !op.form.saturation) return saturate;
  if (bits < 32) return (value) => saturate(value < 0 ? Infinity : value);
  const wraps = op.form.opcode === 'vadd' && !op.form.types.some(isSigned);
  return wraps ? (value) => value : saturate;
}

/**
 * What `.min` and `.max` compare with `c`. An H100 cuts a sum or difference to a signed word, and
 * for an unsigned result it takes whatever is negative as larger than every word.
 */
function secondaryOperand(op: Decoder): (value: number) => number {
  if (op.profile.name !== 'sm_90') return (value) => value;
  const isCut = ['vadd', 'vsub'].includes(op.form.opcode);
  return (whole) => {
    const value = isCut ? whole | 0 : whole;
    return value < 0 && !isSigned(op.type) ? (value >>> 0) + 2 ** 32 : value;
  };
}

/** On one byte, half or word of each source. The result joins `c`, or replaces a part of it. */
function scalar(op: Decoder, compute: Binary): Operation {
  const [aType, bType] = [op.typeOf(1), op.typeOf(2)];
  const [d, a, b] = [0, 1, 2].map((index) => selectionOf(op, index, { bits: 32, parts: [0] }));
  const saturate = scalarSaturator(op, d.bits);
  const combine = op.choose<Binary>({ add: ARITHMETIC.vadd, min: Math.min, max: Math.max });
  const secondary = secondaryOperand(op);
  return onRegisters(op, (x, y, z) => {
    const left = partOf(x, a.parts[0], a.bits, aType);
    const result = saturate(compute(left, partOf(y, b.parts[0], b.bits, bType)));
    return combine
      ? combine(secondary(result), partOf(z, 0, 32, op.type))
      : insert(z, d.parts[0], d.bits, result);
  });
}

/** On two halves or four bytes, which the selectors pick from both sources together. */
function packed(op: Decoder, count: number, compute: Binary): Operation {
  const bits = 32 / count;
  const [aType, bType] = [op.typeOf(1), op.typeOf(2)];
  const from = (first: number): Selection => ({
    bits,
    parts: Array.from({ length: count }, (_, index) => first + index),
  });
  const [d, a, b] = [0, 0, count].map((first, index) => selectionOf(op, index, from(first)));
  if (
    [a, b].some(({ parts }) => parts.length !== count) ||
    [d, a, b].some((each) => each.bits !== bits)
  ) {
    throw op.malformed('has a selector of another instruction');
  }
  const saturate = saturator(op, bits);
  const accumulates = op.has('add');
  return onRegisters(op, (x, y, z) => {
    const element = (part: number, type: string): number =>
      partOf(part < count ? x : y, part % count, bits, type);
    return d.parts.reduce((word, index) => {
      const result = saturate(
        compute(element(a.parts[index], aType), element(b.parts[index], bType)),
      );
      return accumulates ? word + result : insert(word, index, bits, result);
    }, z);
  });
}

/** The shifted value has 34 bits, the highest being its sign. An H100 compares 64 bits of it. */
function shift(op: Decoder): Operation {
  const direction = op.form.opcode === 'vshl' ? 1 : -1;
  const clamps = op.has('clamp');
  const compares = (op.has('min') || op.has('max')) && !op.form.saturation;
  const bits = compares && op.profile.name === 'sm_90' ? 64 : 34;
  return scalar(op, (a, b) => {
    const count = direction * (clamps ? Math.min(b, 32) : b & 31);
    return Number(BigInt.asIntN(bits, BigInt(a) << BigInt(count)));
  });
}

export const VIDEO_EXECUTIONS = {
  videoArithmetic: define((op) => scalar(op, ARITHMETIC[op.form.opcode])),
  videoShift: define(shift),
  vset: define((op) => scalar(op, op.select(COMPARISONS))),
  videoOnHalves: define((op) => packed(op, 2, ARITHMETIC[op.form.opcode.slice(0, -1)])),
  vset2: define((op) => packed(op, 2, op.select(COMPARISONS))),
  videoOnBytes: define((op) => packed(op, 4, ARITHMETIC[op.form.opcode.slice(0, -1)])),
  vset4: define((op) => packed(op, 4, op.select(COMPARISONS))),
} satisfies Executions;
