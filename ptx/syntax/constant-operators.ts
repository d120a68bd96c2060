/** Arithmetic on constants. Where the manual and ptxas 13 differ, this follows ptxas. */
import type { TokenKind } from './lexer.js';

export interface Whole {
  /** Within the range of its type, s64 or u64. */
  readonly value: bigint;
  readonly isUnsigned: boolean;
}

export interface BinaryOperator {
  readonly precedence: number;
  readonly onIntegers: (left: Whole, right: Whole) => Whole;
  /** Both sides must be floats. A comparison gives an integer. */
  readonly onFloats?: (left: number, right: number) => number | Whole;
}

export function whole(value: bigint, isUnsigned: boolean): Whole {
  return { value: isUnsigned ? BigInt.asUintN(64, value) : BigInt.asIntN(64, value), isUnsigned };
}

export function truth(holds: boolean): Whole {
  return whole(BigInt(holds), false);
}

type OnValues<Result> = (left: bigint, right: bigint) => Result;

/** Both sides become unsigned if either is. */
function converted(left: Whole, right: Whole): [bigint, bigint] {
  const isUnsigned = left.isUnsigned || right.isUnsigned;
  return [whole(left.value, isUnsigned).value, whole(right.value, isUnsigned).value];
}

function arithmetic(
  precedence: number,
  apply: OnValues<bigint>,
  onFloats?: BinaryOperator['onFloats'],
): BinaryOperator {
  const onIntegers = (left: Whole, right: Whole): Whole =>
    whole(apply(...converted(left, right)), left.isUnsigned || right.isUnsigned);
  return { precedence, onIntegers, onFloats };
}

function comparison(
  precedence: number,
  holds: <Value extends number | bigint>(left: Value, right: Value) => boolean,
): BinaryOperator {
  return {
    precedence,
    onIntegers: (left, right) => truth(holds(...converted(left, right))),
    onFloats: (left, right) => truth(holds(left, right)),
  };
}

function shift(apply: OnValues<bigint>): BinaryOperator {
  const onIntegers = (left: Whole, right: Whole): Whole =>
    whole(apply(left.value, right.value & 63n), left.isUnsigned);
  return { precedence: 8, onIntegers };
}

function remainder(left: Whole, right: Whole): Whole {
  return whole(whole(left.value, true).value % whole(right.value, true).value, true);
}

// prettier-ignore
export const BINARY_OPERATORS = new Map<TokenKind, BinaryOperator>([
  ['*', arithmetic(10, (a, b) => a * b, (a, b) => a * b)],
  ['/', arithmetic(10, (a, b) => a / b, (a, b) => a / b)],
  ['%', { precedence: 10, onIntegers: remainder }],
  ['+', arithmetic(9, (a, b) => a + b, (a, b) => a + b)],
  ['-', arithmetic(9, (a, b) => a - b, (a, b) => a - b)],
  ['<<', shift((a, b) => a << b)],
  ['>>', shift((a, b) => a >> b)],
  ['<', comparison(7, (a, b) => a < b)],
  ['>', comparison(7, (a, b) => a > b)],
  ['<=', comparison(7, (a, b) => a <= b)],
  ['>=', comparison(7, (a, b) => a >= b)],
  ['==', comparison(6, (a, b) => a === b)],
  ['!=', comparison(6, (a, b) => a !== b)],
  ['&', arithmetic(5, (a, b) => a & b)],
  ['^', arithmetic(4, (a, b) => a ^ b)],
  ['|', arithmetic(3, (a, b) => a | b)],
  ['&&', { precedence: 2, onIntegers: (a, b) => truth(a.value !== 0n && b.value !== 0n) }],
  ['||', { precedence: 1, onIntegers: (a, b) => truth(a.value !== 0n || b.value !== 0n) }],
]);
