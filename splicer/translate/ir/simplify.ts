/**
 * Rewrites of integer arithmetic. Their aim is to move constants outwards, so that two addresses
 * which differ by a constant end as one base with two offsets, however the PTX computed them.
 */
import type { Builder } from './builder.js';
import type { Operation, Value } from './graph.js';
import { lowestBit, mayBeSetOf } from './known-bits.js';
import { integer, type IntegerName } from './operations.js';
import { allOnes } from './types.js';

type Rule = (build: Builder, args: readonly Value[], bits: number) => Value | undefined;

/** A value as `base + offset`. A constant has no base. */
export interface Offset {
  readonly base: Value | undefined;
  readonly offset: bigint;
}

export function splitOffset(value: Value): Offset {
  if (value.bits !== undefined) return { base: undefined, offset: value.bits };
  const offset = value.is('add') ? value.args[1].bits : undefined;
  return offset === undefined ? { base: value, offset: 0n } : { base: value.args[0], offset };
}

function withOffset(build: Builder, { base, offset }: Offset, bits: number): Value {
  const constant = build.constant(bits, offset);
  if (!base) return constant;
  return constant.bits === 0n ? base : build.unsimplified(integer('add', bits), base, constant);
}

/** Two values that have no bit in common and add up to this one, if it is such a sum. */
function disjointParts(build: Builder, value: Value): [Value, Value] | undefined {
  if (!value.is('add')) return undefined;
  const [first, second] = value.args;
  if ((first.mayBeSet & second.mayBeSet) === 0n) return [first, second];
  // The part of a constant that lies below all bits of the base never carries.
  const low = (second.bits ?? 0n) & (lowestBit(first.mayBeSet) - 1n);
  return low === 0n ? undefined : [build.add(value, -low), build.constant(value.type.bits, low)];
}

/** For an operation that treats each bit by itself. `keeps` has the bits that reach its result. */
function partByPart(
  build: Builder,
  value: Value,
  keeps: bigint,
  operate: (part: Value) => Value,
): Value | undefined {
  const parts = disjointParts(build, value);
  const shrinks = parts?.some((part) => part.bits !== undefined || (part.mayBeSet & keeps) === 0n);
  return parts && shrinks ? build.add(operate(parts[0]), operate(parts[1])) : undefined;
}

/** For an operation that distributes over a sum. */
function pastOffset(
  build: Builder,
  value: Value,
  operate: (part: Value) => Value,
): Value | undefined {
  const hasOffset = value.is('add') && value.args[1].bits !== undefined;
  return hasOffset ? build.add(operate(value.args[0]), operate(value.args[1])) : undefined;
}

function addOrSubtract(name: 'add' | 'sub'): Rule {
  return (build, args, bits) => {
    const [first, second] = args.map(splitOffset);
    const offset = name === 'add' ? first.offset + second.offset : first.offset - second.offset;
    if (!second.base) return withOffset(build, { base: first.base, offset }, bits);
    if (!first.base && name === 'add') return withOffset(build, { ...second, offset }, bits);
    const left = first.base ?? build.constant(bits, 0);
    const base = build.unsimplified(integer(name, bits), left, second.base);
    return withOffset(build, { base, offset }, bits);
  };
}

function orOrXor(name: 'or' | 'xor'): Rule {
  return (build, [first, second], bits) => {
    if (second.bits === 0n) return first;
    if (bits === 1) return undefined;
    if ((first.mayBeSet & second.mayBeSet) === 0n) return build.add(first, second);
    for (const [sum, other] of [
      [first, second],
      [second, first],
    ]) {
      const [rest, constant] = disjointParts(build, sum) ?? [];
      if (!rest || constant?.bits === undefined || constant.bits & other.mayBeSet) continue;
      return build.add(build.integer(name, rest, other), constant);
    }
    return undefined;
  };
}

function mayBeNegative({ mayBeSet, type }: Value): boolean {
  return mayBeSet >> BigInt(type.bits - 1) !== 0n;
}

function extend(isSigned: boolean): Rule {
  return (build, [value], bits) => {
    if (value.is('zero-extend')) return build.resize(value.args[0], bits);
    if (isSigned && !mayBeNegative(value)) return build.resize(value, bits);
    const operate = (part: Value): Value => build.resize(part, bits, isSigned);
    const { base, offset } = splitOffset(value);
    const cannotWrap = base && !isSigned && base.mayBeSet + offset <= allOnes(value.type.bits);
    return cannotWrap ? pastOffset(build, value, operate) : partByPart(build, value, -1n, operate);
  };
}

const truncate: Rule = (build, [value], bits) => {
  const [first, second] = value.args;
  const narrow = (part: Value): Value => build.resize(part, bits);
  const { name } = value.operation;
  if (name === 'zero-extend' || name === 'sign-extend' || name === 'truncate') {
    return build.resize(first, bits, name === 'sign-extend');
  }
  // The low word of a generic address is the address within its space.
  if (name === 'join' || name === 'to-generic') return narrow(first);
  if (value.type.bits < 64) return undefined;
  if (name === 'add' || name === 'mul') return build.integer(name, narrow(first), narrow(second));
  const isShortShift = name === 'shl' && second.bits !== undefined && second.bits < bits;
  return isShortShift ? build.integer(name, narrow(first), second) : undefined;
};

const RULES: Readonly<Partial<Record<string, Rule>>> = {
  add: addOrSubtract('add'),
  sub: addOrSubtract('sub'),
  or: orOrXor('or'),
  xor: orOrXor('xor'),
  truncate,
  'zero-extend': extend(false),
  'sign-extend': extend(true),
  mul: (build, [value, { bits: factor }]) => {
    if (factor === undefined) return undefined;
    if (factor === lowestBit(factor))
      return build.integer('shl', value, factor.toString(2).length - 1);
    return pastOffset(build, value, (part) => build.integer('mul', part, factor));
  },
  shl: (build, [value, count]) => {
    if (count.bits === 0n) return value;
    if (count.bits === undefined) return undefined;
    return pastOffset(build, value, (part) => build.integer('shl', part, count));
  },
  shr: (build, [value, count], bits) => {
    if (count.bits === 0n) return value;
    if (count.bits === undefined) return undefined;
    if (value.is('join') && count.bits === BigInt(bits / 2))
      return build.resize(value.args[1], bits);
    return partByPart(build, value, -1n << count.bits, (part) => build.integer('shr', part, count));
  },
  sar: (build, [value, count]) => {
    if (count.bits === 0n) return value;
    return mayBeNegative(value) ? undefined : build.integer('shr', value, count);
  },
  and: (build, [value, mask]) => {
    if (mask.bits === undefined) return undefined;
    if ((value.mayBeSet & ~mask.bits) === 0n) return value;
    return partByPart(build, value, mask.bits, (part) => build.integer('and', part, mask));
  },
  join: (_, [low, high], bits) => {
    const [whole] = low.args;
    if (!low.is('truncate') || !high.is('truncate') || whole.type.bits !== bits) return undefined;
    const [shifted] = high.args;
    const isUpperHalf = shifted.is('shr') && shifted.args[1].bits === BigInt(bits / 2);
    return isUpperHalf && shifted.args[0] === whole ? whole : undefined;
  },
  select: (_, [condition, ifSet, ifClear]) => {
    if (condition.bits === 1n || ifSet === ifClear) return ifSet;
    return condition.bits === 0n ? ifClear : undefined;
  },
};

type Fold = (a: bigint, b: bigint, sourceBits: number) => bigint;

const FOLDS: Readonly<Partial<Record<string, Fold>> & Record<IntegerName, Fold>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  shl: (a, b) => a << b,
  shr: (a, b) => a >> b,
  sar: (a, b, bits) => BigInt.asIntN(bits, a) >> b,
  join: (a, b, bits) => a | (b << BigInt(bits)),
  truncate: (a) => a,
  'zero-extend': (a) => a,
  'sign-extend': (a, _, bits) => BigInt.asIntN(bits, a),
};

/** A simpler value that equals the operation's result, if there is one. */
export function simplify(
  build: Builder,
  operation: Operation,
  args: readonly Value[],
): Value | undefined {
  const { name = '', gives, commutes, immediate = 0 } = operation;
  const [first, second] = args;
  if (name === 'element' && first.is('vector')) return first.args[immediate];
  const fold = FOLDS[name];
  const rule = RULES[name];
  if (!rule) return undefined;

  if (fold && first.bits !== undefined && args.every(({ bits }) => bits !== undefined)) {
    return build.constant(gives.bits, fold(first.bits, second?.bits ?? 0n, first.type.bits));
  }
  if ((mayBeSetOf(operation, args) & allOnes(gives.bits)) === 0n)
    return build.constant(gives.bits, 0);
  // The rules expect a constant second.
  if (commutes && first.bits !== undefined) return build.apply(operation, second, first);
  return rule(build, args, gives.bits);
}
