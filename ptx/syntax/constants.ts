// https://docs.nvidia.com/cuda/parallel-thread-execution/#constants
import type { FloatOperand, IntegerOperand } from './ast.js';
import type { Lexer, TokenKind } from './lexer.js';

export type Constant = IntegerOperand | FloatOperand;

interface BinaryOperator {
  readonly precedence: number;
  readonly apply: (left: bigint, right: bigint) => bigint;
}

const BINARY_OPERATORS = new Map<TokenKind, BinaryOperator>([
  ['*', { precedence: 6, apply: (left, right) => left * right }],
  ['/', { precedence: 6, apply: (left, right) => left / right }],
  ['%', { precedence: 6, apply: (left, right) => unsigned(left) % unsigned(right) }],
  ['+', { precedence: 5, apply: (left, right) => left + right }],
  ['-', { precedence: 5, apply: (left, right) => left - right }],
  ['<<', { precedence: 4, apply: (left, right) => left << shiftAmount(right) }],
  ['>>', { precedence: 4, apply: (left, right) => left >> shiftAmount(right) }],
  ['&', { precedence: 3, apply: (left, right) => left & right }],
  ['^', { precedence: 2, apply: (left, right) => left ^ right }],
  ['|', { precedence: 1, apply: (left, right) => left | right }],
]);

const INTEGER = /^(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)u?$/i;
const EXACT_FLOAT = /^0(?:f[\da-f]{8}|d[\da-f]{16})$/i;
const DECIMAL_FLOAT = /^(?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[+-]?\d+)?$/i;

/** Most literals are among these, and sharing them spares an allocation each. */
const SMALL_INTEGERS = new Map(
  Array.from({ length: 1025 }, (_, value) => [`${value}`, BigInt(value)]),
);

const scratch = new DataView(new ArrayBuffer(8));

export function parseConstant(lexer: Lexer, minPrecedence = 1): Constant {
  let left = parseUnary(lexer);
  for (;;) {
    const operator = BINARY_OPERATORS.get(lexer.kind);
    if (!operator || operator.precedence < minPrecedence) return left;
    const divides = lexer.at('/') || lexer.at('%');
    lexer.advance();
    const right = integerOf(lexer, parseConstant(lexer, operator.precedence + 1));
    if (divides && right === 0n) throw errorAtPrevious(lexer, 'this constant divides by zero');
    left = integer(wrap(operator.apply(integerOf(lexer, left), right)), left.start, lexer);
  }
}

export function parseInteger(lexer: Lexer): bigint {
  return integerOf(lexer, parseConstant(lexer));
}

/** A size, alignment or count: one literal, with no sign and no operator. */
export function parseCount(lexer: Lexer): number {
  const value = integerOf(lexer, parseLiteral(lexer));
  if (value <= Number.MAX_SAFE_INTEGER) return Number(value);
  throw errorAtPrevious(lexer, `${value} is too large for a size or count`);
}

export function negate(constant: Constant, start: number): Constant {
  const { end } = constant;
  if (constant.kind === 'integer') return { kind: 'integer', start, end, value: -constant.value };
  const { width, bits, value } = constant;
  const sign = 1n << BigInt(width - 1);
  return { kind: 'float', start, end, width, bits: bits ^ sign, value: -value };
}

function parseUnary(lexer: Lexer): Constant {
  if (lexer.at('number')) return parseLiteral(lexer);
  lexer.descend();
  const constant = parsePrefixed(lexer);
  lexer.ascend();
  return constant;
}

function parsePrefixed(lexer: Lexer): Constant {
  const { start } = lexer;
  if (lexer.accept('-')) return negate(parseUnary(lexer), start);
  if (lexer.accept('+')) return { ...parseUnary(lexer), start };
  if (lexer.accept('~')) return integer(~integerOf(lexer, parseUnary(lexer)), start, lexer);
  if (lexer.accept('!')) return integer(BigInt(!integerOf(lexer, parseUnary(lexer))), start, lexer);
  if (lexer.accept('(')) {
    const inner = parseConstant(lexer);
    lexer.expect(')');
    return { ...inner, start, end: lexer.previousEnd };
  }
  if (!lexer.at('word') || lexer.value() !== 'WARP_SZ') throw lexer.unexpected('an operand');
  lexer.advance();
  return integer(32n, start, lexer);
}

function parseLiteral(lexer: Lexer): Constant {
  const { start, end } = lexer;
  const text = lexer.take('number', 'a number');
  const small = SMALL_INTEGERS.get(text);
  if (small !== undefined) return integer(small, start, lexer);

  if (EXACT_FLOAT.test(text)) {
    const bits = BigInt(`0x${text.slice(2)}`);
    const width = text.length === 10 ? 32 : 64;
    scratch.setBigUint64(0, bits);
    const value = width === 32 ? scratch.getFloat32(4) : scratch.getFloat64(0);
    return { kind: 'float', start, end, width, bits, value };
  }
  if (DECIMAL_FLOAT.test(text)) {
    const value = Number(text);
    scratch.setFloat64(0, value);
    return { kind: 'float', start, end, width: 64, bits: scratch.getBigUint64(0), value };
  }

  const digits = INTEGER.exec(text)?.[1];
  if (digits === undefined) throw errorAtPrevious(lexer, `'${text}' is not a number`);
  const value = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
  if (value !== unsigned(value)) throw errorAtPrevious(lexer, `${text} does not fit in 64 bits`);
  return integer(value, start, lexer);
}

function integer(value: bigint, start: number, lexer: Lexer): IntegerOperand {
  return { kind: 'integer', start, end: lexer.previousEnd, value };
}

function integerOf(lexer: Lexer, constant: Constant): bigint {
  if (constant.kind === 'integer') return constant.value;
  throw errorAtPrevious(lexer, 'expected an integer but found a floating-point number');
}

function errorAtPrevious(lexer: Lexer, message: string): Error {
  return lexer.error('ptx-syntax', message, lexer.previousEnd - 1, lexer.previousLine);
}

function unsigned(value: bigint): bigint {
  return BigInt.asUintN(64, value);
}

function wrap(value: bigint): bigint {
  return value < 0n ? BigInt.asIntN(64, value) : unsigned(value);
}

function shiftAmount(value: bigint): bigint {
  return value < 0n || value > 64n ? 64n : value;
}
