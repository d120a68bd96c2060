// https://docs.nvidia.com/cuda/parallel-thread-execution/#integer-arithmetic-instructions
import { DIVISION_BY_ZERO } from '../../../ptx/zluda/doubtful-forms.js';
import { clamp, highProduct, signExtend } from '../../numerics/bits.js';
import { isRadeonProfile } from '../../numerics/profile.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import type { Decoder } from '../decode/decoder.js';
import { calls, routine, type FastForm } from '../decode/fast-form.js';
import { callOn } from '../decode/shortcut.js';
import { bitsOf, constantSlot, hasLane, LANES } from '../decode/slots.js';
import { define, type Definition, type Executions, type Operation } from '../decode/execution.js';
import {
  byWidth,
  eitherWidth,
  onWords,
  packed,
  partOf,
  sourceAt,
  writeBigint,
  type LaneFunction,
} from './lanewise.js';

const ZERO = constantSlot(0n);

function saturateS32(value: number): number {
  return clamp(value, -(2 ** 31), 2 ** 31 - 1);
}

const highProductOfHalves = (a: number, b: number): number => Math.floor((a * b) / 2 ** 16);

/** `mul` is `mad` with an addend of zero. */
function multiplyAdd(op: Decoder): Operation {
  const adds = op.form.opcode === 'mad';
  if (!op.has('hi')) {
    const narrow: LaneFunction<number> = (a, b, c) => Math.imul(a, b) + (adds ? c : 0);
    return byWidth(op, narrow, (a, b, c) => a * b + c);
  }
  const high = bitsOf(op.type) === 16 ? highProductOfHalves : highProduct;
  const sum: LaneFunction<number> = (a, b, c) => high(a, b) + (adds ? c : 0);
  if (op.form.saturation) return onWords(op, (a, b, c, d) => saturateS32(sum(a, b, c, d)));
  return byWidth(op, sum, (a, b, c) => ((a * b) >> 64n) + c);
}

function withoutAddend(multiplyAdd: WarpRoutine): FastForm {
  return calls(2, (d, a, b) => [callOn(multiplyAdd, d, a, b, ZERO)]);
}

function multiplyAdd24(op: Decoder): Operation {
  const adds = op.form.opcode === 'mad24';
  const [high, saturates] = [op.has('hi'), op.form.saturation];
  return onWords(op, (a, b, c) => {
    const product = partOf(a, 0, 24, op.type) * partOf(b, 0, 24, op.type);
    const sum = (high ? Math.floor(product / 2 ** 16) : product) + (adds ? c : 0);
    return saturates ? saturateS32(sum) : sum;
  });
}

/** The manual leaves division by zero open. NVIDIA's cards set every bit. */
function division(narrow: LaneFunction<number>, wide: LaneFunction<bigint>): Definition {
  return (op) => {
    let dividesByZero = false;
    const byZero = (): number => {
      dividesByZero = true;
      return -1;
    };
    const divide = byWidth(
      op,
      (a, b) => (b === 0 ? byZero() : narrow(a, b, 0, 0)),
      (a, b) => (b === 0n ? BigInt(byZero()) : wide(a, b, 0n, 0n)),
    );
    if (!isRadeonProfile(op.profile)) return divide;
    return (warp, lanes) => {
      dividesByZero = false;
      divide(warp, lanes);
      if (dividesByZero) warp.context.block.approximations.add(DIVISION_BY_ZERO);
    };
  };
}

function extreme(op: Decoder): Operation {
  const takesLess = op.form.opcode === 'min';
  const choose = <Value>(a: Value, b: Value): Value => (a < b === takesLess ? a : b);
  const floor = op.form.relu ? 0 : -Infinity;
  const extend = (value: number): number => (op.type === 's16x2' ? signExtend(value, 16) : value);
  const one: LaneFunction<number> = (a, b) => Math.max(choose(extend(a), extend(b)), floor);
  return byWidth(op, op.type.endsWith('x2') ? packed(one) : one, choose);
}

/** Sums the products of `count` elements of `a` with as many bytes of `b`. */
function dotProduct(count: 2 | 4): Definition {
  return (op) => {
    const firstByte = op.has('hi') ? 2 : 0;
    const [aType, bType] = op.form.types;
    return onWords(op, (a, b, c) => {
      let sum = c;
      for (let index = 0; index < count; index++) {
        sum += partOf(a, index, 32 / count, aType) * partOf(b, firstByte + index, 8, bType);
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
  terms: (op: Decoder, a: bigint, b: bigint, c: bigint) => [bigint, bigint],
): Definition {
  return (op) => {
    const { opcode, effects, writesCarry, operands } = op.form;
    const bits = bitsOf(op.type);
    const subtracts = opcode.startsWith('sub');
    const destination = op.destination(0);
    const inputs = operands.slice(1).map((_, index) => sourceAt(op, index + 1));
    return (warp, lanes) => {
      for (let lane = 0; lane < LANES; lane++) {
        if (!hasLane(lanes, lane)) continue;
        const [a, b, c] = inputs.map((input) => input.bigint(warp.at(input.slot) + lane));
        const [left, right] = terms(op, a, b, c).map((term) => BigInt.asUintN(bits, term));
        const carry = effects.readsCarry ? hasLane(warp.carry, lane) : subtracts;
        const sum = left + right + BigInt(carry);
        writeBigint(warp.at(destination) + lane, sum, bits > 32);
        if (!writesCarry) continue;
        warp.carry = (warp.carry & ~(1 << lane)) | (Number(sum >> BigInt(bits)) << lane);
      }
    };
  };
}

const addWithCarry = withCarry((_, a, b) => [a, b]);
const subtractWithCarry = withCarry((_, a, b) => [a, ~b]);
const multiplyAddWithCarry = withCarry((op, a, b, c) => [
  op.has('hi') ? (a * b) >> BigInt(bitsOf(op.type)) : a * b,
  c,
]);

// prettier-ignore
export const INTEGER_EXECUTIONS = {
  addInteger: define(eitherWidth((a, b) => a + b, (a, b) => a + b), {
    'add.s16|u16|s32|u32': routine(simd.add32),
    'add.s64|u64': routine(simd.addWide, 2),
  }),
  subtractInteger: define(eitherWidth((a, b) => a - b, (a, b) => a - b), {
    'sub.s16|u16|s32|u32': routine(simd.sub32),
    'sub.s64|u64': routine(simd.subWide, 2),
  }),
  addSaturating: define((op) => onWords(op, (a, b) => saturateS32(a + b))),
  subtractSaturating: define((op) => onWords(op, (a, b) => saturateS32(a - b))),
  addIntegerPairs: define((op) => onWords(op, packed((a, b) => a + b))),

  multiplyInteger: define(multiplyAdd, {
    'mul.lo.s16|u16|s32|u32': routine(simd.mul32),
    'mad.lo.s16|u16|s32|u32': routine(simd.mad32),
    'mul.hi.s32': routine(simd.upperProductS32),
    'mul.hi.u32': routine(simd.mulHighU32),
    'mul.lo.s64|u64': withoutAddend(simd.mad64),
    'mad.lo.s64|u64': routine(simd.mad64, 2),
    'mul.wide.s32': withoutAddend(simd.madWideS32),
    'mul.wide.u32': withoutAddend(simd.madU64U32),
    'mad.wide.s32': routine(simd.madWideS32, 2),
    'mad.wide.u32': routine(simd.madU64U32, 2),
  }),
  multiply24: define(multiplyAdd24),

  sad: define(eitherWidth((a, b, c) => c + Math.abs(a - b), (a, b, c) => c + (a < b ? b - a : a - b))),
  divideInteger: define(division((a, b) => Math.trunc(a / b), (a, b) => a / b)),
  rem: define(division((a, b) => a % b, (a, b) => a % b)),
  absInteger: define(eitherWidth((a) => Math.abs(a), (a) => (a < 0n ? -a : a)), {
    'abs.s32': routine(simd.absoluteS32),
  }),
  negateInteger: define(eitherWidth((a) => 0 - a, (a) => -a), {
    'neg.s32': calls(1, (d, a) => [callOn(simd.sub32, d, ZERO, a)]),
  }),

  minMaxInteger: define(extreme, {
    'min.s32': routine(simd.minS32),
    'min.u32': routine(simd.minU32),
    'max.s32': routine(simd.maxS32),
    'max.u32': routine(simd.maxU32),
  }),

  dp4a: define(dotProduct(4), { 'dp4a.s32.s32': routine(simd.dotSignedBytes) }),
  dp2a: define(dotProduct(2)),

  addSettingCarry: define(addWithCarry),
  addc: define(addWithCarry),
  subtractSettingCarry: define(subtractWithCarry),
  subc: define(subtractWithCarry),
  madSettingCarry: define(multiplyAddWithCarry),
  madc: define(multiplyAddWithCarry),
} satisfies Executions;
