// https://docs.nvidia.com/cuda/parallel-thread-execution/#instruction-operands
import type {
  AddressOperand,
  ImageOperand,
  LabelOperand,
  Operand,
  PtxFunction,
  RegisterOperand,
  SumOperand,
  SymbolOperand,
  Variable,
} from './ast.js';
import { parseConstant, parseInteger } from './constants.js';
import type { Lexer } from './lexer.js';
import { isRegister, undeclared, type Names } from './names.js';
import { isSpecialRegister } from './special-registers.js';
import { typeBits } from './types.js';

/** One or more items with commas between them. */
export function parseSeparated<T>(lexer: Lexer, parseItem: () => T): T[] {
  // A pushed-to array keeps spare room, which adds up over millions of short lists.
  const first = parseItem();
  if (!lexer.accept(',')) return [first];
  const second = parseItem();
  if (!lexer.accept(',')) return [first, second];
  const third = parseItem();
  if (!lexer.accept(',')) return [first, second, third];
  const items = [first, second, third, parseItem()];
  while (lexer.accept(',')) items.push(parseItem());
  return items;
}

/** The `+8` or `-8` after a register or symbol, if there is one. */
export function parseOffset(lexer: Lexer): bigint {
  return lexer.accept('+') || lexer.at('-') ? parseInteger(lexer) : 0n;
}

function baseOf(operand: SymbolOperand): SymbolOperand {
  return { ...operand, end: operand.start + operand.symbol.name.length, offset: 0 };
}

/** In `ld.b32 %r1, table[2]`, the element's address needs no brackets of its own. */
export function asAddress(operand: Operand, text: string): Operand {
  if (operand.kind !== 'symbol' || text[operand.end - 1] !== ']') return operand;
  const { start, end, offset } = operand;
  return { kind: 'address', start, end, base: baseOf(operand), offset: BigInt(offset) };
}

export class OperandParser {
  constructor(
    private readonly lexer: Lexer,
    private readonly names: Names,
  ) {}

  readonly operand = (): Operand => {
    const { lexer } = this;
    if (lexer.at('[')) return this.bracketed();
    const first = lexer.at('{') ? this.vector() : this.scalar();
    if (lexer.at('+')) return this.sum(first);
    if (lexer.at('[') && first.kind === 'symbol') return this.arrayElement(first);
    if (!lexer.accept('|')) return first;
    const second = this.scalar();
    return { kind: 'pair', start: first.start, end: second.end, first, second };
  };

  /** In a call, a parenthesis opens a list. Elsewhere it opens a constant expression. */
  readonly callOperand = (): Operand => {
    const { lexer } = this;
    const { start } = lexer;
    if (!lexer.accept('(')) return this.scalar();
    const elements = lexer.at(')') ? [] : parseSeparated(lexer, this.scalar);
    lexer.expect(')');
    return { kind: 'list', start, end: lexer.previousEnd, elements };
  };

  readonly label = (): LabelOperand => {
    const { start, end, line } = this.lexer;
    return this.names.useLabel(this.lexer.take('word', 'a label'), start, end, line);
  };

  guard(): RegisterOperand {
    const { lexer } = this;
    const negated = lexer.accept('!');
    const { start, end, line } = lexer;
    const name = lexer.take('word', 'a predicate');
    const register = this.names.lookUp(name);
    if (!register) throw undeclared(lexer, name, start, line);
    if (!isRegister(register) || register.type !== 'pred') {
      throw lexer.error('ptx-syntax', `the guard ${name} is not a predicate`, start, line);
    }
    return { kind: 'register', start, end, register, negated, element: undefined };
  }

  private readonly scalar = (): Operand => {
    const { lexer } = this;
    if (lexer.at('word')) return this.named(false);
    const negatesName = (lexer.at('!') || lexer.at('-')) && lexer.isFollowedByName();
    if (!negatesName) return parseConstant(lexer);

    lexer.advance();
    const { start, line } = lexer;
    const operand = this.named(true);
    if (operand.kind === 'register') return operand;
    throw lexer.error('ptx-syntax', 'only a register or a number can be negated', start, line);
  };

  private named(negated: boolean): Operand {
    const { lexer } = this;
    const { start, end, line } = lexer;
    const name = lexer.value();
    const binding = this.names.lookUp(name);
    if (!binding && name === 'WARP_SZ') return parseConstant(lexer);
    lexer.advance();

    if (binding && isRegister(binding)) {
      return { kind: 'register', start, end, register: binding, negated, element: this.element() };
    }
    if (binding) return this.symbol(binding, start);
    if (name === '_') return { kind: 'sink', start, end };
    if (!isSpecialRegister(name)) return this.names.useLabel(name, start, end, line);
    const element = this.element();
    return { kind: 'special', start, end: lexer.previousEnd, name, element };
  }

  private element(): string | undefined {
    return this.lexer.at('dotted') ? this.lexer.take('dotted', 'an element') : undefined;
  }

  private symbol(symbol: Variable | PtxFunction, start: number): SymbolOperand {
    const offset = Number(parseOffset(this.lexer));
    const end = this.lexer.previousEnd;
    return { kind: 'symbol', start, end, symbol, offset, mask: undefined };
  }

  private sum(term: Operand): SumOperand {
    const { lexer } = this;
    if (term.kind !== 'register' && term.kind !== 'special') throw lexer.unexpected("',' or ';'");
    const offset = parseOffset(lexer);
    const end = lexer.previousEnd;
    return { kind: 'sum', start: term.start, end, term, offset, array: undefined };
  }

  private arrayElement(array: SymbolOperand): SymbolOperand | SumOperand {
    const { lexer } = this;
    const { start, symbol } = array;
    if (symbol.kind !== 'variable') throw lexer.unexpected("',' or ';'");
    lexer.expect('[');
    const first = this.scalar();
    const index = first.kind === 'integer' ? first : this.sum(first);
    lexer.expect(']');
    const end = lexer.previousEnd;
    if (index.kind === 'sum') return { ...index, start, end, array };
    const elementBytes = (symbol.vectorSize * (typeBits(symbol.type) ?? 0)) / 8;
    return { ...array, end, offset: Number(index.value) * elementBytes };
  }

  private vector(): Operand {
    const { lexer } = this;
    const { start } = lexer;
    lexer.expect('{');
    const elements = parseSeparated(lexer, this.scalar);
    lexer.expect('}');
    return { kind: 'vector', start, end: lexer.previousEnd, elements };
  }

  private bracketed(): AddressOperand | ImageOperand {
    const { lexer } = this;
    const { start, line } = lexer;
    lexer.expect('[');
    const first = this.scalar();
    if (lexer.accept(',')) return this.image(first, start);

    let base: AddressOperand['base'];
    let offset: bigint;
    if (first.kind === 'register') {
      base = first;
      offset = parseOffset(lexer);
    } else if (first.kind === 'symbol') {
      base = baseOf(first);
      offset = BigInt(first.offset);
    } else if (first.kind === 'integer') offset = first.value;
    else if (first.kind === 'label') throw undeclared(lexer, first.label.name, first.start, line);
    else throw lexer.error('ptx-syntax', 'this cannot be used as an address', start, line);
    lexer.expect(']');
    // `[a].unified` only marks the variable's kind.
    if (lexer.atDirective('unified')) lexer.advance();
    return { kind: 'address', start, end: lexer.previousEnd, base, offset };
  }

  private image(handle: Operand, start: number): ImageOperand {
    const { lexer } = this;
    let sampler: Operand | undefined;
    let last = lexer.at('{') ? this.vector() : this.scalar();
    if (last.kind !== 'vector' && lexer.accept(',')) {
      sampler = last;
      last = lexer.at('{') ? this.vector() : this.scalar();
    }
    lexer.expect(']');
    const coordinates = last.kind === 'vector' ? last.elements : [last];
    return { kind: 'image', start, end: lexer.previousEnd, handle, sampler, coordinates };
  }
}
