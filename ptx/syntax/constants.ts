// https://docs.nvidia.com/cuda/parallel-thread-execution/#constants
import type { FloatOperand, IntegerOperand, Span } from './ast.js';
import {
  BINARY_OPERATORS,
  truth,
  whole,
  type BinaryOperator,
  type Whole,
} from './constant-operators.js';
import type { Lexer } from './lexer.js';

export type Constant = IntegerOperand | FloatOperand;

type Float = Omit<FloatOperand, keyof Span | 'kind'>;
type Value = Whole | Float;

const INTEGER = /^(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)(u?)$/i;
const EXACT_FLOAT = /^0(?:f[\da-f]{8}|d[\da-f]{16})$/i;
const DECIMAL_FLOAT = /^(?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[+-]?\d+)?$/i;

/** Most literals are among these, and sharing them spares an allocation each. */
const SMALL_INTEGERS = new Map(
  Array.from({ length: 1025 }, (_, value) => [`${value}`, whole(BigInt(value), false)]),
);
const [LARGEST_SIGNED, LARGEST_UNSIGNED] = [2n ** 63n - 1n, 2n ** 64n - 1n];
const WARP_SIZE = whole(32n, false);

const scratch = new DataView(new ArrayBuffer(8));

export function parseConstant(lexer: Lexer): Constant {
  const { start, end: endOfFirstToken } = lexer;
  const result = parseExpression(lexer);
  const end = lexer.previousEnd;
  if ('bits' in result) {
    const { width, bits, value } = result;
    return { kind: 'float', start, end, width, bits, value };
  }
  const isLiteral = end === endOfFirstToken;
  return { kind: 'integer', start, end, value: isLiteral ? result.value : signed(result) };
}

export function parseInteger(lexer: Lexer): bigint {
  return signed(integerOf(lexer, parseExpression(lexer)));
}

/** The bits are the same either way, but an offset such as `~3` is meant to be negative. */
function signed({ value, isUnsigned }: Whole): bigint {
  return isUnsigned ? BigInt.asIntN(64, value) : value;
}

/** A size, alignment or count: one literal, with no sign and no operator. */
export function parseCount(lexer: Lexer): number {
  const { value } = integerOf(lexer, parseLiteral(lexer, 'a number'));
  if (value <= Number.MAX_SAFE_INTEGER) return Number(value);
  throw errorAtPrevious(lexer, `${value} is too large for a size or count`);
}

function parseExpression(lexer: Lexer): Value {
  const first = parseBinary(lexer, 1);
  if (!lexer.accept('?')) return first;
  const holds = integerOf(lexer, first).value !== 0n;
  lexer.descend();
  const ifTrue = parseExpression(lexer);
  lexer.expect(':');
  const ifFalse = parseExpression(lexer);
  lexer.ascend();
  return holds ? ifTrue : ifFalse;
}

function parseBinary(lexer: Lexer, minPrecedence: number): Value {
  let left = parseUnary(lexer);
  for (;;) {
    const operator = BINARY_OPERATORS.get(lexer.kind);
    if (!operator || operator.precedence < minPrecedence) return left;
    const divides = lexer.at('/') || lexer.at('%');
    lexer.advance();
    const right = parseBinary(lexer, operator.precedence + 1);
    if (divides && Number(right.value) === 0) {
      throw errorAtPrevious(lexer, 'this constant divides by zero');
    }
    left = apply(lexer, operator, left, right);
  }
}

function apply(lexer: Lexer, operator: BinaryOperator, left: Value, right: Value): Value {
  if (operator.onFloats && 'bits' in left && 'bits' in right) {
    const result = operator.onFloats(left.value, right.value);
    return typeof result === 'number' ? double(result) : result;
  }
  return operator.onIntegers(integerOf(lexer, left), integerOf(lexer, right));
}

function parseUnary(lexer: Lexer): Value {
  if (lexer.at('number')) return parseLiteral(lexer, 'an operand');
  lexer.descend();
  const value = parsePrefixed(lexer);
  lexer.ascend();
  return value;
}

function parsePrefixed(lexer: Lexer): Value {
  if (lexer.accept('-')) return negate(parseUnary(lexer));
  if (lexer.accept('+')) return parseUnary(lexer);
  if (lexer.accept('~')) return whole(~integerOf(lexer, parseUnary(lexer)).value, true);
  if (lexer.accept('!')) return truth(integerOf(lexer, parseUnary(lexer)).value === 0n);
  if (!lexer.accept('(')) return parseLiteral(lexer, 'an operand');
  if (lexer.atDirective('s64') || lexer.atDirective('u64')) return parseCast(lexer);
  const inner = parseExpression(lexer);
  lexer.expect(')');
  return inner;
}

/** What follows the opening parenthesis of `(.u64)-1`. */
function parseCast(lexer: Lexer): Whole {
  const type = lexer.take('dotted', 'a type');
  lexer.expect(')');
  return whole(integerOf(lexer, parseUnary(lexer)).value, type === 'u64');
}

function negate(operand: Value): Value {
  if (!('bits' in operand)) return whole(-operand.value, operand.isUnsigned);
  const { width, bits, value } = operand;
  return { width, bits: bits ^ (1n << BigInt(width - 1)), value: -value };
}

function parseLiteral(lexer: Lexer, expected: string): Value {
  if (lexer.at('word') && lexer.value() === 'WARP_SZ') {
    lexer.advance();
    return WARP_SIZE;
  }
  const text = lexer.take('number', expected);
  const small = SMALL_INTEGERS.get(text);
  if (small) return small;

  if (EXACT_FLOAT.test(text)) {
    const bits = BigInt(`0x${text.slice(2)}`);
    const width = text.length === 10 ? 32 : 64;
    scratch.setBigUint64(0, bits);
    return { width, bits, value: width === 32 ? scratch.getFloat32(4) : scratch.getFloat64(0) };
  }
  if (DECIMAL_FLOAT.test(text)) return double(Number(text));

  const match = INTEGER.exec(text);
  if (!match) throw errorAtPrevious(lexer, `'${text}' is not a number`);
  const digits = match[1];
  const value = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
  if (value > LARGEST_UNSIGNED) throw errorAtPrevious(lexer, `${text} does not fit in 64 bits`);
  return { value, isUnsigned: match[2] !== '' || value > LARGEST_SIGNED };
}

function double(value: number): Float {
  scratch.setFloat64(0, value);
  return { width: 64, bits: scratch.getBigUint64(0), value };
}

function integerOf(lexer: Lexer, value: Value): Whole {
  if (!('bits' in value)) return value;
  throw errorAtPrevious(lexer, 'expected an integer but found a floating-point number');
}

function errorAtPrevious(lexer: Lexer, message: string): Error {
  return lexer.error('ptx-syntax', message, lexer.previousEnd - 1, lexer.previousLine);
}
