import { badInput, type SpliceError } from '../../support/errors.js';
import { PTX_LIMITS } from './limits.js';
import { locationAt } from './location.js';

/** A `word` is a name, a `dotted` is a dot and a name, and punctuation is its own kind. */
export type TokenKind = 'word' | 'dotted' | 'number' | 'string' | 'end' | Punctuation;

const SINGLE_PUNCTUATION = [
  ...['{', '}', '(', ')', '[', ']', '<', '>', ',', ';', ':', '=', '@'],
  ...['+', '-', '*', '/', '%', '!', '~', '&', '|', '^', '?'],
] as const;
const DOUBLE_PUNCTUATION = ['<<', '>>', '<=', '>=', '==', '!=', '&&', '||'] as const;
type Punctuation = (typeof SINGLE_PUNCTUATION | typeof DOUBLE_PUNCTUATION)[number];

const PUNCTUATION_BY_CODE = new Map(SINGLE_PUNCTUATION.map((kind) => [kind.charCodeAt(0), kind]));
const TAB = 9;
const LINE_FEED = 10;
const CARRIAGE_RETURN = 13;
const SPACE = 32;
const QUOTE = 34;
const HASH = 35;
const STAR = 42;
const PLUS = 43;
const MINUS = 45;
const DOT = 46;
const SLASH = 47;
const EQUALS = 61;
const BACKSLASH = 92;

const DECIMAL_UP_TO_EXPONENT = /^[\d.]+e$/i;

/** V8 compiles these to machine code at once, whereas a loop over characters starts slowly. */
const WORD = /(?:%[\w$]|[A-Za-z_$])[\w$]*/y;
const NAME = /[\w$]+/y;
const DOTTED_NAMES = /[\w$.]+/y;
const REST_OF_LINE = /[^\r\n]*/y;
/** What a C preprocessor leaves behind. It counts as a comment. */
const LINE_MARKER = /#[ \t]*(?:line[ \t]+)?\d+[ \t]+"[^\r\n]*/y;

/** If so, the pattern's `lastIndex` is where the match ends. */
function matchesAt(pattern: RegExp, text: string, offset: number): boolean {
  pattern.lastIndex = offset;
  return pattern.test(text);
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

/** A cursor over the tokens of a module. It holds one token and allocates nothing for it. */
export class Lexer {
  kind: TokenKind = 'end';
  start = 0;
  end = 0;
  line = 1;
  /** Where the token before this one ended, which is where a finished node ends. */
  previousEnd = 0;
  previousLine = 1;
  private depth = 0;
  private tokens = 0;
  private statements = 0;

  constructor(
    readonly text: string,
    readonly file: string,
  ) {
    this.advance();
  }

  /** The token's text, without the dot of a dotted one. */
  value(): string {
    return this.text.slice(this.kind === 'dotted' ? this.start + 1 : this.start, this.end);
  }

  at(kind: TokenKind): boolean {
    return this.kind === kind;
  }

  atDirective(name: string): boolean {
    return this.kind === 'dotted' && this.value() === name;
  }

  accept(kind: TokenKind): boolean {
    if (this.kind !== kind) return false;
    this.advance();
    return true;
  }

  expect(kind: Punctuation): void {
    if (!this.accept(kind)) throw this.unexpected(`'${kind}'`);
  }

  /** Consumes a token of this kind and returns its value. */
  take(kind: TokenKind, description: string): string {
    if (this.kind !== kind) throw this.unexpected(description);
    const value = this.value();
    this.advance();
    return value;
  }

  /** Widens the current word over its modifiers, so that a whole mnemonic is looked up at once. */
  widenToMnemonic(): void {
    const { text } = this;
    for (;;) {
      if (matchesAt(DOTTED_NAMES, text, this.end)) this.end = DOTTED_NAMES.lastIndex;
      if (!text.startsWith('::', this.end)) return;
      this.end += 2;
    }
  }

  /** Tells `!%p1` and `-%r1` from `!0` and `-1`, the one place that needs to look ahead. */
  isFollowedByName(): boolean {
    const { line } = this;
    const next = this.skipBlanksAndComments(this.end);
    this.line = line;
    return /[%A-Za-z_$]/.test(this.text.charAt(next)) && !this.text.startsWith('WARP_SZ', next);
  }

  /** Every recursive rule passes through here, which bounds the stack. */
  descend(): void {
    if (++this.depth <= PTX_LIMITS.nesting) return;
    throw this.error('ptx-too-deep', `nesting goes deeper than the limit of ${PTX_LIMITS.nesting}`);
  }

  ascend(): void {
    this.depth--;
  }

  countTokens(count: number): void {
    this.tokens += count;
    if (this.tokens > PTX_LIMITS.tokens) throw this.tooMany('tokens');
  }

  countStatement(): void {
    if (++this.statements > PTX_LIMITS.statements) throw this.tooMany('statements');
  }

  private tooMany(what: 'tokens' | 'statements'): SpliceError {
    return this.error(
      'ptx-too-large',
      `the module passes the limit of ${PTX_LIMITS[what]} ${what}`,
    );
  }

  error(code: string, message: string, offset = this.start, line = this.line): SpliceError {
    return badInput(code, message, { location: locationAt(this, offset, line) });
  }

  unexpected(expected: string): SpliceError {
    if (this.kind === 'end') {
      const message = `the file ends where ${expected} should follow; it may be cut short`;
      return this.error('ptx-truncated', message, this.previousEnd, this.previousLine);
    }
    const found = this.text.slice(this.start, Math.min(this.end, this.start + 40));
    return this.error('ptx-syntax', `expected ${expected} but found '${found}'`);
  }

  advance(): void {
    this.countTokens(1);
    this.previousEnd = this.end;
    this.previousLine = this.line;
    const start = (this.start = this.skipBlanksAndComments(this.end));
    const code = this.codeAt(start);
    if (matchesAt(WORD, this.text, start)) this.setToken('word', WORD.lastIndex);
    else if (start >= this.text.length) this.setToken('end', start);
    else if (isDigit(code) || (code === DOT && isDigit(this.codeAt(start + 1)))) {
      this.setToken('number', this.endOfNumber(start));
    } else if (code === DOT && matchesAt(NAME, this.text, start + 1)) {
      this.setToken('dotted', NAME.lastIndex);
    } else if (code === QUOTE) this.setToken('string', this.endOfString(start));
    else this.readPunctuation(code);
  }

  /** -1 past the end, because a NaN would slow every comparison down. */
  private codeAt(offset: number): number {
    return offset < this.text.length ? this.text.charCodeAt(offset) : -1;
  }

  private setToken(kind: TokenKind, end: number): void {
    this.kind = kind;
    this.end = end;
  }

  private readPunctuation(code: number): void {
    const kind = PUNCTUATION_BY_CODE.get(code);
    if (kind === undefined) {
      const name = `U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
      const shown = code > SPACE && code < 127 ? `'${String.fromCharCode(code)}'` : name;
      if (this.previousEnd > 0) {
        throw this.error('ptx-syntax', `the character ${shown} cannot appear in PTX code`);
      }
      throw this.error('not-ptx', `this is not a PTX module: its code starts with ${shown}`);
    }
    const next = this.codeAt(this.start + 1);
    const double = next === code || next === EQUALS ? this.doublePunctuation() : undefined;
    this.setToken(double ?? kind, this.start + (double ? 2 : 1));
  }

  private doublePunctuation(): Punctuation | undefined {
    return DOUBLE_PUNCTUATION.find((kind) => this.text.startsWith(kind, this.start));
  }

  private skipBlanksAndComments(from: number): number {
    let offset = from;
    for (;;) {
      const code = this.codeAt(offset);
      if (code === SPACE || code === TAB) offset++;
      else if (code > TAB && code <= CARRIAGE_RETURN) {
        if (this.endsLine(code, offset)) this.line++;
        offset++;
      } else if (code === HASH && matchesAt(LINE_MARKER, this.text, offset)) {
        offset = LINE_MARKER.lastIndex;
      } else if (code !== SLASH) return offset;
      else if (this.codeAt(offset + 1) === SLASH) offset = this.endOfLineComment(offset);
      else if (this.codeAt(offset + 1) === STAR) offset = this.endOfBlockComment(offset);
      else return offset;
    }
  }

  /** LF, CRLF and a lone CR each end one line. */
  private endsLine(code: number, offset: number): boolean {
    if (code === CARRIAGE_RETURN) return this.codeAt(offset + 1) !== LINE_FEED;
    return code === LINE_FEED;
  }

  private endOfLineComment(start: number): number {
    matchesAt(REST_OF_LINE, this.text, start);
    return REST_OF_LINE.lastIndex;
  }

  private endOfBlockComment(start: number): number {
    const close = this.text.indexOf('*/', start + 2);
    if (close < 0) throw this.error('ptx-truncated', 'this comment is never closed', start);
    for (let offset = start; offset < close; offset++) {
      if (this.endsLine(this.codeAt(offset), offset)) this.line++;
    }
    return close + 2;
  }

  private endOfName(from: number): number {
    return matchesAt(NAME, this.text, from) ? NAME.lastIndex : from;
  }

  private endOfNumber(start: number): number {
    let end = this.endOfName(start);
    if (this.codeAt(end) === DOT) end = this.endOfName(end + 1);
    const next = this.codeAt(end);
    const isSign = next === PLUS || next === MINUS;
    if (isSign && DECIMAL_UP_TO_EXPONENT.test(this.text.slice(start, end))) {
      end = this.endOfName(end + 1);
    }
    if (end - start <= PTX_LIMITS.numberLength) return end;
    const message = `this number is longer than the limit of ${PTX_LIMITS.numberLength} characters`;
    throw this.error('ptx-too-large', message);
  }

  private endOfString(start: number): number {
    for (let offset = start + 1; ; offset++) {
      const code = this.codeAt(offset);
      if (code === QUOTE) return offset + 1;
      if (code < 0 || code === LINE_FEED || code === CARRIAGE_RETURN) {
        throw this.error('ptx-syntax', 'this string is never closed');
      }
      if (code === BACKSLASH && this.codeAt(offset + 1) >= SPACE) offset++;
    }
  }
}
