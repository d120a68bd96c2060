import { simd, type WarpRoutine } from '../../simd/routines.js';
import {
  F16,
  F32,
  F64,
  I16,
  I32,
  I64,
  U16,
  U32,
  U64,
  unflushed,
  type FloatKind,
  type Kind,
  type Value,
} from '../alu/kinds.js';
import { test, type OperationTable } from '../alu/operation.js';
import { derive } from '../opcode.js';
import { classOf } from './float-parts.js';

type Relations<V> = Readonly<Record<string, (a: V, b: V) => boolean>>;

const ORDERED: Relations<Value> = {
  lt: (a, b) => a < b,
  eq: (a, b) => a === b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
};

const INTEGER_RELATIONS: Relations<Value> = { ...ORDERED, ne: (a, b) => a !== b };

const FLOAT_RELATIONS: Relations<number> = {
  ...ORDERED,
  lg: (a, b) => a < b || a > b,
  o: (a, b) => a <= b || a > b,
  u: (a, b) => Number.isNaN(a) || Number.isNaN(b),
  nlt: (a, b) => !(a < b),
  neq: (a, b) => a !== b,
  nle: (a, b) => !(a <= b),
  ngt: (a, b) => !(a > b),
  nge: (a, b) => !(a >= b),
  nlg: (a, b) => !(a < b || a > b),
};

/** A pair that is less, equal, greater and unordered. */
const OUTCOMES = [
  [0, 1],
  [0, 0],
  [1, 0],
  [NaN, 0],
];

function relationOf(holds: (a: number, b: number) => boolean): number {
  return OUTCOMES.reduce((bits, [a, b], outcome) => bits | (Number(holds(a, b)) << outcome), 0);
}

function routineFor({ bits, signed, format }: Kind): WarpRoutine | undefined {
  if (bits === 64) return undefined;
  const type = format ? 'F' : signed ? 'S' : 'U';
  return simd[`maskRelation${type}${bits === 16 ? 16 : 32}`];
}

export function integerComparisons(type: string, T: Kind): OperationTable {
  return derive(
    INTEGER_RELATIONS,
    (holds) => test([T, T], holds, { flagSimd: routineFor(T), relation: relationOf(holds) }),
    `*_${type}`,
  );
}

export function floatComparisons<V extends Value>(T: FloatKind<V>): OperationTable {
  const { format } = T;
  return derive(
    FLOAT_RELATIONS,
    (holds) =>
      test([T, T], (a, b) => holds(format.decode(a), format.decode(b)), {
        flagSimd: routineFor(T),
        relation: relationOf(holds),
      }),
    `*_f${format.width}`,
  );
}

function classTest<V extends Value>(T: FloatKind<V>, Mask: Kind<number>): OperationTable {
  const { format } = T;
  const matches = test([unflushed(T), Mask], (a, b) => ((b >>> classOf(format, a)) & 1) === 1);
  return { [`class_f${format.width}`]: matches };
}

/** By what follows `v_cmp_` or `v_cmpx_`. */
export const VECTOR_COMPARISONS: OperationTable = {
  ...integerComparisons('i16', I16),
  ...integerComparisons('u16', U16),
  ...integerComparisons('i32', I32),
  ...integerComparisons('u32', U32),
  ...integerComparisons('i64', I64),
  ...integerComparisons('u64', U64),
  ...floatComparisons(F16),
  ...floatComparisons(F32),
  ...floatComparisons(F64),
  ...classTest(F16, U16),
  ...classTest(F32, U32),
  ...classTest(F64, U32),
};
