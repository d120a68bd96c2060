// https://docs.nvidia.com/cuda/parallel-thread-execution/#integer-arithmetic-instructions
import type { Decoder } from '../decode/decoder.js';
import { bitsOf, hasLane, isSigned, LANES } from '../decode/slots.js';
import { define, type Definition, type Operation } from '../decode/syntax.js';
import {
  alike,
  byWidth,
  clamp,
  onBigints,
  onWords,
  packed,
  signExtend,
  sourceAt,
  writeBigint,
  type LaneFunction,
} from './lanewise.js';

export const INTEGERS = 'u16|u32|u64|s16|s32|s64';
const CARRYING = 'u32|s32|u64|s64';

function simple(
  syntax: string,
  sources: number,
  narrow: LaneFunction<number>,
  wide: LaneFunction<bigint>,
): Definition {
  return define(syntax, (op) => byWidth(op, alike(op, sources), narrow, wide));
}

function saturateS32(value: number): number {
  return clamp(value, -(2 ** 31), 2 ** 31 - 1);
}

/** The product's upper half. Splitting `b` keeps every step exact in a double. */
function highProduct(bits: number): (a: number, b: number) => number {
  if (bits === 16) return (a, b) => Math.floor((a * b) / 2 ** 16);
  return (a, b) => {
    const upper = Math.floor(b / 2 ** 16);
    const carried = Math.floor((a * (b & 0xffff)) / 2 ** 16);
    return Math.floor((a * upper + carried) / 2 ** 16);
  };
}

/** `mul` is `mad` with an addend of zero. */
function multiplyAdd(op: Decoder): Operation {
  const { type } = op;
  const bits = bitsOf(type);
  const result = op.has('wide') ? `${type[0]}${2 * bits}` : type;
  const adds = op.instruction.opcode === 'mad';
  const types = adds ? [result, type, type, result] : [result, type, type];
  if (!op.has('hi')) {
    const narrow: LaneFunction<number> = (a, b, c) => Math.imul(a, b) + (adds ? c : 0);
    return byWidth(op, types, narrow, (a, b, c) => a * b + c);
  }
  const high = highProduct(bits);
  const sum: LaneFunction<number> = (a, b, c) => high(a, b) + (adds ? c : 0);
  if (op.has('sat')) return onWords(op, types, (a, b, c, d) => saturateS32(sum(a, b, c, d)));
  return byWidth(op, types, sum, (a, b, c) => ((a * b) >> 64n) + c);
}

function multiplyAdd24(op: Decoder): Operation {
  const adds = op.instruction.opcode === 'mad24';
  const factor = (value: number): number =>
    isSigned(op.type) ? signExtend(value, 24) : value & 0xffffff;
  const [high, saturates] = [op.has('hi'), op.has('sat')];
  return onWords(op, alike(op, adds ? 3 : 2), (a, b, c) => {
    const product = factor(a) * factor(b);
    const sum = (high ? Math.floor(product / 2 ** 16) : product) + (adds ? c : 0);
    return saturates ? saturateS32(sum) : sum;
  });
}

function extreme(choose: (a: number, b: number) => number): Definition['decode'] {
  return (op) => {
    const floor = op.has('relu') ? 0 : -Infinity;
    const extend = (value: number): number => (op.type === 's16x2' ? signExtend(value, 16) : value);
    const one: LaneFunction<number> = (a, b) => Math.max(choose(extend(a), extend(b)), floor);
    return onWords(op, alike(op, 2), op.type.endsWith('x2') ? packed(one) : one);
  };
}

/** Sums the products of `count` elements of `a` with as many bytes of `b`. */
function dotProduct(count: 2 | 4): Definition['decode'] {
  return (op) => {
    const [aType, bType] = op.types;
    const firstByte = op.has('hi') ? 2 : 0;
    const element = (word: number, index: number, bits: number, signed: boolean): number => {
      const raw = (word >>> (index * bits)) & ((1 << bits) - 1);
      return signed ? signExtend(raw, bits) : raw;
    };
    const [aSigned, bSigned] = [isSigned(aType), isSigned(bType)];
    return onWords(op, ['s32', 's32', 's32', 's32'], (a, b, c) => {
      let sum = c;
      for (let index = 0; index < count; index++) {
        sum += element(a, index, 32 / count, aSigned) * element(b, firstByte + index, 8, bSigned);
      }
      return sum;
    });
  };
}

/**
 * `terms` gives two unsigned values to add, together with the carry. A subtraction adds the
 * complement, so its flag is the inverse of a borrow.
 */
function withCarry(
  sources: number,
  terms: (op: Decoder, a: bigint, b: bigint, c: bigint) => [bigint, bigint],
): Definition['decode'] {
  return (op) => {
    const { opcode } = op.instruction;
    const bits = bitsOf(op.type);
    const subtracts = opcode.startsWith('sub');
    const [readsCarry, writesCarry] = [opcode.endsWith('c'), op.has('cc')];
    const destination = op.destination(0, op.type);
    const inputs = [1, 2, 3].slice(0, sources).map((index) => sourceAt(op, index, op.type));
    return (warp, lanes) => {
      for (let lane = 0; lane < LANES; lane++) {
        if (!hasLane(lanes, lane)) continue;
        const [a, b, c] = inputs.map((input) => input.bigint(warp.at(input.slot) + lane));
        const [left, right] = terms(op, a, b, c).map((term) => BigInt.asUintN(bits, term));
        const carry = readsCarry ? hasLane(warp.carry, lane) : subtracts;
        const sum = left + right + BigInt(carry);
        writeBigint(warp.at(destination) + lane, sum, bits > 32);
        if (!writesCarry) continue;
        warp.carry = (warp.carry & ~(1 << lane)) | (Number(sum >> BigInt(bits)) << lane);
      }
    };
  };
}

const addWithCarry = withCarry(2, (_, a, b) => [a, b]);
const subtractWithCarry = withCarry(2, (_, a, b) => [a, ~b]);
const multiplyAddWithCarry = withCarry(3, (op, a, b, c) => [
  op.has('hi') ? (a * b) >> BigInt(bitsOf(op.type)) : a * b,
  c,
]);

// prettier-ignore
export const INTEGER_DEFINITIONS: readonly Definition[] = [
  simple(`add.${INTEGERS}`, 2, (a, b) => a + b, (a, b) => a + b),
  simple(`sub.${INTEGERS}`, 2, (a, b) => a - b, (a, b) => a - b),
  define('add.sat.s32', (op) => onWords(op, alike(op, 2), (a, b) => saturateS32(a + b))),
  define('sub.sat.s32', (op) => onWords(op, alike(op, 2), (a, b) => saturateS32(a - b))),
  define('add.u16x2|s16x2', (op) => onWords(op, alike(op, 2), packed((a, b) => a + b))),

  define(`mul.hi|lo.${INTEGERS}`, multiplyAdd),
  define(`mad.hi|lo.${INTEGERS}`, multiplyAdd),
  define('mul.wide.u16|u32|s16|s32', multiplyAdd),
  define('mad.wide.u16|u32|s16|s32', multiplyAdd),
  define('mad.hi.sat.s32', multiplyAdd),
  define('mul24.hi|lo.u32|s32', multiplyAdd24),
  define('mad24.hi|lo.u32|s32', multiplyAdd24),
  define('mad24.hi.sat.s32', multiplyAdd24),

  simple(`sad.${INTEGERS}`, 3, (a, b, c) => c + Math.abs(a - b), (a, b, c) => c + (a < b ? b - a : a - b)),
  // The manual leaves division by zero open. NVIDIA's cards set every bit.
  simple(`div.${INTEGERS}`, 2, (a, b) => (b === 0 ? -1 : Math.trunc(a / b)), (a, b) => (b === 0n ? -1n : a / b)),
  simple(`rem.${INTEGERS}`, 2, (a, b) => (b === 0 ? -1 : a % b), (a, b) => (b === 0n ? -1n : a % b)),
  simple('abs.s16|s32|s64', 1, (a) => Math.abs(a), (a) => (a < 0n ? -a : a)),
  simple('neg.s16|s32|s64', 1, (a) => 0 - a, (a) => -a),

  define('min.u16|u32|s16|u16x2', extreme(Math.min)),
  define('max.u16|u32|s16|u16x2', extreme(Math.max)),
  define('min{.relu}.s32|s16x2', extreme(Math.min)),
  define('max{.relu}.s32|s16x2', extreme(Math.max)),
  define('min.u64|s64', (op) => onBigints(op, alike(op, 2), (a, b) => (a < b ? a : b))),
  define('max.u64|s64', (op) => onBigints(op, alike(op, 2), (a, b) => (a > b ? a : b))),

  define('dp4a.u32|s32.u32|s32', dotProduct(4)),
  define('dp2a.lo|hi.u32|s32.u32|s32', dotProduct(2)),

  define(`add.cc.${CARRYING}`, addWithCarry),
  define(`addc{.cc}.${CARRYING}`, addWithCarry),
  define(`sub.cc.${CARRYING}`, subtractWithCarry),
  define(`subc{.cc}.${CARRYING}`, subtractWithCarry),
  define(`mad.hi|lo.cc.${CARRYING}`, multiplyAddWithCarry),
  define(`madc.hi|lo{.cc}.${CARRYING}`, multiplyAddWithCarry),
];
