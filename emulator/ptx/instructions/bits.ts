// https://docs.nvidia.com/cuda/parallel-thread-execution/#logic-and-shift-instructions
import { bitLength, countOnes, signExtend } from '../../numerics/bits.js';
import { isRadeonProfile } from '../../numerics/profile.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import type { Decoder, PredicateSource } from '../decode/decoder.js';
import { calls, routine, type FastForm } from '../decode/fast-form.js';
import { callOn, immediate, writing, type Shortcut } from '../decode/shortcut.js';
import {
  bitsOf,
  constantSlot,
  hasLane,
  isSigned,
  rowOf,
  sharedRows,
  writePredicate,
  type Slot,
} from '../decode/slots.js';
import {
  define,
  type Definition,
  type Execution,
  type Executions,
  type Operation,
} from '../decode/execution.js';
import { byWidth, eitherWidth, onBigints, onWords, type LaneFunction } from './lanewise.js';

const NOT_FOUND = -1;
const SPARE = sharedRows(1);

export function predicateShortcut(
  d: Slot,
  a: PredicateSource,
  b: PredicateSource,
  combine: (a: number, b: number) => number,
): Shortcut {
  // The routine ignores the fifth bit. It is set because an `immediate` must not be 0.
  const truthTable = (combine(0b1100 ^ a.flip, 0b1010 ^ b.flip) & 0b1111) | 0b10000;
  return writing(d, 0, (to) => [
    callOn(simd.combinePredicates, to, a.slot, b.slot, immediate(truthTable)),
  ]);
}

/** A predicate is a word of lanes, so the function of 32-bit values serves it too. */
function logic(narrow: (a: number, b: number) => number, wide: LaneFunction<bigint>): Definition {
  return (op) => {
    if (op.type !== 'pred') return byWidth(op, narrow, wide);
    const last = op.form.operands.length - 1;
    const [to, a, b] = [op.destination(0), op.predicate(1), op.predicate(last)];
    op.shortcut = predicateShortcut(to, a, b, narrow);
    return (warp, lanes) => writePredicate(warp.at(to), narrow(warp.test(a), warp.test(b)), lanes);
  };
}

function wordByWord(opcode: string, run: WarpRoutine): Execution['fastForms'] {
  const onBothWords = calls(2, (d, a, b) =>
    [0, 1].map((row) => callOn(run, rowOf(d, row), rowOf(a, row), rowOf(b, row))),
  );
  return { [`${opcode}.b16|b32`]: routine(run), [`${opcode}.b64`]: onBothWords };
}

function lookUpTable(a: number, b: number, c: number, table: number): number {
  let result = 0;
  for (let row = 0; row < 8; row++) {
    if (hasLane(table, row)) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  }
  return result;
}

const shiftLeft = eitherWidth(
  (a, count) => (count > 31 ? 0 : a << count),
  (a, count) => (count > 63n ? 0n : a << count),
);

function shiftRight(op: Decoder): Operation {
  const narrow: LaneFunction<number> = isSigned(op.type)
    ? (a, count) => a >> Math.min(count, 31)
    : (a, count) => (count > 31 ? 0 : a >>> count);
  return byWidth(op, narrow, (a, count) => a >> count);
}

function funnelShift(op: Decoder): Operation {
  const [left, clamps] = [op.has('l'), op.has('clamp')];
  return onWords(op, (low, high, c) => {
    const count = clamps ? Math.min(c, 32) : c & 31;
    const rightCount = left ? 32 - count : count;
    if (rightCount === 0) return low;
    return rightCount === 32 ? high : (low >>> rightCount) | (high << (32 - rightCount));
  });
}

function reverse(value: bigint, bits: number): bigint {
  return BigInt(`0b${[...value.toString(2).padStart(bits, '0')].reverse().join('')}`);
}

function findHighestBit(op: Decoder): Operation {
  const top = bitsOf(op.type) - 1;
  const asShift = op.has('shiftamt');
  return onBigints(op, (a) => {
    const position = bitLength(a < 0n ? ~a : a) - 1;
    return BigInt(asShift && position !== NOT_FOUND ? top - position : position);
  });
}

function findNthSetBit(mask: number, base: number, offset: number): number {
  if (offset === 0) return hasLane(mask, base) ? base : NOT_FOUND;
  let remaining = Math.abs(offset);
  for (let position = base; position >= 0 && position < 32; position += Math.sign(offset)) {
    if (hasLane(mask, position) && --remaining === 0) return position;
  }
  return NOT_FOUND;
}

/** Positions and lengths have 8 bits, but an H100 and ZLUDA take the whole register for 64-bit fields. */
function fieldCount(op: Decoder): (count: bigint) => bigint {
  if (bitsOf(op.type) < 64) return (count) => count & 0xffn;
  return (count) => (count > 0xffn ? 0xffn : count);
}

/** Sources arrive sign- or zero-extended, so a field that passes the top bit needs no care. */
function extractField(op: Decoder): Operation {
  const signed = isSigned(op.type);
  const count = fieldCount(op);
  const narrow: LaneFunction<number> = (a, b, c) => {
    const [position, length] = [b & 0xff, Math.min(c & 0xff, 32)];
    if (length === 0 || (position > 31 && !signed)) return 0;
    if (signed) return signExtend(a >> Math.min(position, 31), length);
    return (a >>> position) & (-1 >>> (32 - length));
  };
  return byWidth(op, narrow, (a, b, c) =>
    (signed ? BigInt.asIntN : BigInt.asUintN)(Number(count(c)), a >> count(b)),
  );
}

function insertField(op: Decoder): Operation {
  const count = fieldCount(op);
  return onBigints(op, (a, b, c, d) => {
    const position = count(c);
    const field = ((1n << count(d)) - 1n) << position;
    return (b & ~field) | ((a << position) & field);
  });
}

/** For a position and a length that are literals, and a field that lies inside the word. */
const insertLiteralField: FastForm = (op) => {
  const slots = op.scalarSlots();
  const [position, length] = op.instruction.operands.slice(3);
  if (!slots || position.kind !== 'integer' || length.kind !== 'integer') return undefined;
  if (position.value < 0n || length.value < 1n || position.value + length.value > 32n)
    return undefined;
  const [d, field, rest, count] = slots;
  const mask = constantSlot(((1n << length.value) - 1n) << position.value);
  return writing(d, 1, (to) => [
    callOn(simd.shiftLeft32, SPARE, field, count),
    callOn(simd.bitSelect32, to, mask, SPARE, rest),
  ]);
};

function widthLimit(op: Decoder): (count: number) => number {
  return op.has('clamp') ? (count) => Math.min(count, 32) : (count) => count & 31;
}

function extendField(op: Decoder): Operation {
  const limit = widthLimit(op);
  const signed = isSigned(op.type);
  return onWords(op, (a, b) => {
    const length = limit(b);
    return signed ? signExtend(a, length) : a & (2 ** length - 1);
  });
}

/** ZLUDA wraps the counts even for `.clamp`. */
function bitMask(op: Decoder): Operation {
  const limit = isRadeonProfile(op.profile) ? (count: number) => count & 31 : widthLimit(op);
  return onWords(op, (a, b) => (2 ** limit(b) - 1) * 2 ** limit(a));
}

/** For each mode, the four selectors that the low two bits of `c` choose among. */
const PERMUTE_MODES = {
  f4e: [0x3210, 0x4321, 0x5432, 0x6543],
  b4e: [0x5670, 0x6701, 0x7012, 0x0123],
  rc8: [0x0000, 0x1111, 0x2222, 0x3333],
  ecl: [0x3210, 0x3211, 0x3222, 0x3333],
  ecr: [0x0000, 0x1110, 0x2210, 0x3210],
  rc16: [0x1010, 0x3232, 0x1010, 0x3232],
};

function permute(op: Decoder): Operation {
  const mode = op.choose(PERMUTE_MODES);
  return onWords(op, (a, b, c) => {
    const selectors = mode ? mode[c & 3] : c;
    let result = 0;
    for (let index = 0; index < 4; index++) {
      const selector = selectors >>> (4 * index);
      const byte = signExtend((selector & 4 ? b : a) >>> (8 * (selector & 3)), 8);
      result |= ((selector & 8 ? byte >> 7 : byte) & 0xff) << (8 * index);
    }
    return result;
  });
}

function countWideBits(a: bigint): bigint {
  return BigInt(countOnes(Number(a >> 32n)) + countOnes(Number(BigInt.asIntN(32, a))));
}

// prettier-ignore
export const BIT_EXECUTIONS = {
  and: define(logic((a, b) => a & b, (a, b) => a & b), wordByWord('and', simd.and32)),
  or: define(logic((a, b) => a | b, (a, b) => a | b), wordByWord('or', simd.or32)),
  xor: define(logic((a, b) => a ^ b, (a, b) => a ^ b), wordByWord('xor', simd.xor32)),
  not: define(logic((a) => ~a, (a) => ~a), { 'not.b16|b32': routine(simd.not32) }),
  cnot: define((op) => onBigints(op, (a) => BigInt(a === 0n))),
  lop3: define((op) => onWords(op, lookUpTable)),

  shl: define(shiftLeft, {
    'shl.b16|b32': routine(simd.shiftLeft32),
    'shl.b64': routine(simd.clampedShiftLeft64, 2),
  }),
  shr: define(shiftRight, {
    'shr.s32': routine(simd.shiftRightS32),
    'shr.u32|b32': routine(simd.shiftRightU32),
    'shr.s64': routine(simd.clampedShiftRightS64, 2),
    'shr.u64|b64': routine(simd.clampedShiftRightU64, 2),
  }),
  shf: define(funnelShift),

  popc: define(eitherWidth(countOnes, countWideBits)),
  clz: define(eitherWidth(Math.clz32, (a) => BigInt(64 - bitLength(a)))),
  brev: define((op) => onBigints(op, (a) => reverse(a, bitsOf(op.type)))),
  bfind: define(findHighestBit),
  fns: define((op) => onWords(op, findNthSetBit)),

  bfe: define(extractField),
  bfi: define(insertField, { 'bfi.b32': insertLiteralField }),
  szext: define(extendField),
  bmsk: define(bitMask),
  prmt: define(permute, { 'prmt.b32': routine(simd.permuteByNibbles) }),
} satisfies Executions;
