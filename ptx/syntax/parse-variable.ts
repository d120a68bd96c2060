// https://docs.nvidia.com/cuda/parallel-thread-execution/#variables
import type { InitialValue, Linkage, Scope, StateSpace, SymbolOperand, Variable } from './ast.js';
import { parseConstant, parseCount, parseInteger } from './constants.js';
import type { Lexer, TokenKind } from './lexer.js';
import { isRegister, undeclared, type Binding, type Mutable } from './names.js';
import { parseOffset } from './parse-operand.js';
import { typeBits } from './types.js';

const STATE_SPACES = new Set(['reg', 'param', 'local', 'shared', 'global', 'const', 'tex']);
const VECTOR_SIZES = new Map([
  ['v2', 2],
  ['v4', 4],
  ['v8', 8],
]);
const OPAQUE_TYPES = new Set(['texref', 'samplerref', 'surfref']);

/** The part of a declaration that all its names share. */
export interface VariableType {
  readonly start: number;
  readonly linkage: Linkage | undefined;
  readonly space: StateSpace;
  readonly type: string;
  readonly vectorSize: number;
  readonly elementSize: number;
  readonly alignment: number;
}

export interface DeclarationSite {
  readonly scope: Scope | undefined;
  readonly declaredAt: number;
  readonly declare: (variable: Variable) => void;
  readonly lookUp: (name: string) => Binding | undefined;
}

/** Whether a declaration can start with this directive. */
export function startsDeclaration(name: string): boolean {
  return isStateSpace(name) || name === 'align' || name === 'hidden';
}

function isStateSpace(name: string): name is StateSpace {
  return STATE_SPACES.has(name);
}

/** `.shared .align 16 .b8`, or `.param .u64 .ptr .global .align 4`. */
export function parseVariableType(lexer: Lexer, start: number, linkage?: Linkage): VariableType {
  if (lexer.atDirective('hidden')) lexer.advance();
  let alignment = parseLeadingAlignment(lexer);
  const space = lexer.value();
  if (!lexer.at('dotted') || !isStateSpace(space)) throw lexer.unexpected('a state space');
  lexer.advance();

  let type: string | undefined;
  let vectorSize = 1;
  let describesPointee = false;
  while (lexer.at('dotted')) {
    const word = lexer.value();
    const isKnown = ['align', 'ptr', 'attribute'].includes(word) || VECTOR_SIZES.has(word);
    if (typeBits(word) !== undefined && type === undefined) type = word;
    else if (!isKnown && !(describesPointee && isStateSpace(word))) {
      throw lexer.unexpected(type ? 'a name' : 'a type');
    }
    lexer.advance();
    vectorSize = VECTOR_SIZES.get(word) ?? vectorSize;
    if (word === 'ptr') describesPointee = true;
    if (word === 'attribute') skipBalanced(lexer, '(', ')');
    if (word === 'align') {
      const bytes = parseCount(lexer);
      if (!describesPointee) alignment = bytes;
    }
  }
  if (type === undefined) throw lexer.unexpected('a type');

  const elementSize = Math.ceil((typeBits(type) ?? 0) / 8) * vectorSize;
  alignment ||= elementSize;
  return { start, linkage, space, type, vectorSize, elementSize, alignment };
}

function parseLeadingAlignment(lexer: Lexer): number | undefined {
  if (!lexer.atDirective('align')) return undefined;
  lexer.advance();
  return parseCount(lexer);
}

/** `name`, `name[4][8]`, `name[] = {…}`, or `name<3>` for `name0` to `name2`. */
export function parseVariable(
  lexer: Lexer,
  variableType: VariableType,
  site: DeclarationSite,
): Mutable<Variable> {
  const { start, linkage, space, type, vectorSize, elementSize, alignment } = variableType;
  const { line } = lexer;
  const name = lexer.take('word', 'a name');
  const dimensions = parseDimensions(lexer);
  const variable: Mutable<Variable> = {
    kind: 'variable',
    start,
    end: start,
    name,
    line,
    linkage,
    space,
    type,
    vectorSize,
    alignment,
    size: 0,
    initializer: undefined,
    scope: site.scope,
    declaredAt: site.declaredAt,
    register: undefined,
  };
  if (lexer.at('<')) return declareNumbered(lexer, { ...variable, size: elementSize }, site);
  // An initialiser may take the address of its own variable.
  site.declare(variable);

  if (lexer.accept('=')) {
    if (OPAQUE_TYPES.has(type)) skipBalanced(lexer, '{', '}');
    else {
      const shape = vectorSize > 1 ? [...dimensions, vectorSize] : dimensions;
      const values: InitialValue[] = [];
      const rows = parseInitializer(lexer, site, shape, values);
      if (dimensions[0] === 0) dimensions[0] = rows;
      variable.initializer = values;
    }
  }
  variable.size = elementSize * product(dimensions);
  variable.end = lexer.previousEnd;
  return variable;
}

/** Returns `pattern`, which itself is not declared. */
function declareNumbered(lexer: Lexer, pattern: Variable, site: DeclarationSite): Variable {
  lexer.expect('<');
  const count = parseCount(lexer);
  lexer.expect('>');
  for (let index = 0; index < count; index++) {
    lexer.countStatement();
    site.declare({ ...pattern, end: lexer.previousEnd, name: `${pattern.name}${index}` });
  }
  return pattern;
}

export function skipBalanced(lexer: Lexer, open: TokenKind, close: TokenKind): void {
  if (!lexer.accept(open)) throw lexer.unexpected(`'${open}'`);
  for (let depth = 1; depth > 0; lexer.advance()) {
    if (lexer.at('end')) throw lexer.unexpected(`'${close}'`);
    if (lexer.at(open)) depth++;
    if (lexer.at(close)) depth--;
  }
}

function parseDimensions(lexer: Lexer): number[] {
  const dimensions: number[] = [];
  while (lexer.accept('[')) {
    lexer.descend();
    dimensions.push(lexer.at(']') ? 0 : parseCount(lexer));
    lexer.expect(']');
  }
  dimensions.forEach(() => lexer.ascend());
  return dimensions;
}

/** Appends to `values`, filling short rows with zeros, and returns the number of rows given. */
function parseInitializer(
  lexer: Lexer,
  site: DeclarationSite,
  shape: readonly number[],
  values: InitialValue[],
): number {
  if (shape.length === 0) {
    values.push(parseInitialValue(lexer, site));
    return 1;
  }
  const [length, ...rowShape] = shape;
  const rowSize = product(rowShape);
  const first = values.length;
  let rows = 0;
  lexer.expect('{');
  while (!lexer.at('}')) {
    if (rows > 0) lexer.expect(',');
    if (rows === length && length > 0) {
      throw lexer.error('ptx-syntax', `the initialiser has more than ${length} elements`);
    }
    padWithZeros(lexer, values, first + rows++ * rowSize);
    parseInitializer(lexer, site, rowShape, values);
  }
  lexer.advance();
  return rows;
}

function padWithZeros(lexer: Lexer, values: InitialValue[], length: number): void {
  if (values.length >= length) return;
  lexer.countTokens(length - values.length);
  const zero: InitialValue = { kind: 'integer', start: lexer.start, end: lexer.start, value: 0n };
  while (values.length < length) values.push(zero);
}

/** A constant, an address, or one byte of either: `0xFF00(generic(table)+8)`. */
function parseInitialValue(lexer: Lexer, site: DeclarationSite): InitialValue {
  if (startsAddress(lexer)) return parseAddressOf(lexer, site);
  const constant = parseConstant(lexer);
  if (constant.kind !== 'integer' || !lexer.accept('(')) return constant;
  const { start, value: mask } = constant;
  const masked = startsAddress(lexer) ? parseAddressOf(lexer, site) : parseInteger(lexer);
  lexer.expect(')');
  const end = lexer.previousEnd;
  if (typeof masked !== 'bigint') return { ...masked, start, end, mask };
  const lowestBit = mask & -mask;
  return { kind: 'integer', start, end, value: mask === 0n ? 0n : (masked & mask) / lowestBit };
}

function startsAddress(lexer: Lexer): boolean {
  return lexer.at('word') && lexer.value() !== 'WARP_SZ';
}

function parseAddressOf(lexer: Lexer, site: DeclarationSite): SymbolOperand {
  const { start, line } = lexer;
  let name = lexer.take('word', 'a name');
  if (name === 'generic' && lexer.accept('(')) {
    name = lexer.take('word', 'a name');
    lexer.expect(')');
  }
  const symbol = site.lookUp(name);
  if (!symbol || isRegister(symbol)) throw undeclared(lexer, name, start, line);
  const offset = Number(parseOffset(lexer));
  const end = lexer.previousEnd;
  return { kind: 'symbol', start, end, symbol, offset, mask: undefined };
}

function product(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total * number, 1);
}
