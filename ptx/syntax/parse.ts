// https://docs.nvidia.com/cuda/parallel-thread-execution/#syntax
import { badInput } from '../../support/errors.js';
import type { InstructionForm } from '../instruction/form.js';
import type { Linkage, PtxFunction, PtxModule, Span, Variable } from './ast.js';
import { parseCount } from './constants.js';
import { Lexer } from './lexer.js';
import { PTX_LIMITS } from './limits.js';
import { Names, undeclared, type Mutable } from './names.js';
import { BodyParser } from './parse-body.js';
import { parseSeparated } from './parse-operand.js';
import { parseFunctionDirectives, parseParameters, parsePragma } from './parse-signature.js';
import {
  parseVariable,
  parseVariableType,
  skipBalanced,
  startsDeclaration,
} from './parse-variable.js';

const LINKAGES: readonly Linkage[] = ['visible', 'extern', 'weak', 'common'];

/** Checks syntax and names, but not opcodes or operand types: those are for whoever runs the code. */
export function parsePtx(text: string, file: string): PtxModule {
  if (text.length > PTX_LIMITS.moduleBytes) {
    const message = `the module has ${text.length} characters; the limit is ${PTX_LIMITS.moduleBytes}`;
    throw badInput('ptx-too-large', message, { location: { file } });
  }
  return new ModuleParser(new Lexer(text, file)).parse();
}

class ModuleParser {
  private readonly symbols = new Map<string, Variable | PtxFunction>();
  private readonly forms = new Map<string, InstructionForm>();
  private readonly variables: Variable[] = [];
  private readonly functions: PtxFunction[] = [];
  private readonly items: Span[] = [];

  constructor(private readonly lexer: Lexer) {}

  parse(): PtxModule {
    const { lexer, variables, functions, items } = this;
    const header = this.header();
    while (!lexer.at('end')) {
      const { start } = lexer;
      this.item();
      items.push({ start, end: lexer.previousEnd });
    }
    return { file: lexer.file, text: lexer.text, ...header, variables, functions, items };
  }

  private header(): Pick<PtxModule, 'targets' | 'addressSize' | 'headerEnd'> {
    const { lexer } = this;
    const { start } = lexer;
    if (!lexer.atDirective('version')) {
      const cause = lexer.at('end') ? 'it holds no code' : 'it does not start with .version';
      throw lexer.error('not-ptx', `this is not a PTX module: ${cause}`);
    }
    lexer.advance();
    lexer.take('number', 'a version such as 8.0');
    if (!lexer.atDirective('target')) throw lexer.unexpected('.target');
    lexer.advance();
    const targets = this.targets();
    let addressSize = 32;
    if (lexer.atDirective('address_size')) {
      lexer.advance();
      addressSize = parseCount(lexer);
    }
    this.items.push({ start, end: lexer.previousEnd });
    return { targets, addressSize, headerEnd: lexer.previousEnd };
  }

  private targets(): string[] {
    return parseSeparated(this.lexer, () => this.lexer.take('word', 'a target such as sm_89'));
  }

  private item(): void {
    const { lexer } = this;
    const { start, line } = lexer;
    lexer.countStatement();
    if (lexer.accept(';')) return;
    const linkage = LINKAGES.find((name) => lexer.atDirective(name));
    if (linkage) lexer.advance();

    const name = lexer.at('dotted') ? lexer.value() : '';
    if (name === 'entry' || name === 'func') this.function(name, start, line);
    else if (startsDeclaration(name) && name !== 'reg') this.variableDeclaration(linkage, start);
    else {
      const parseRest = linkage ? undefined : this.directives.get(name);
      if (!parseRest) throw lexer.unexpected('a function, a variable or a directive');
      lexer.advance();
      parseRest();
    }
  }

  /** What follows each top-level directive. Debug information is checked only for its shape. */
  private readonly directives = new Map<string, () => unknown>([
    ['pragma', () => parsePragma(this.lexer)],
    ['target', () => this.targets()],
    ['alias', () => this.alias()],
    ['file', () => this.skipFile()],
    ['section', () => this.skipSection()],
    ['metadata_section', () => skipBalanced(this.lexer, '{', '}')],
  ]);

  private skipFile(): void {
    const { lexer } = this;
    parseCount(lexer);
    lexer.take('string', 'a file name');
    lexer.accept('string');
    while (lexer.accept(',')) parseCount(lexer);
  }

  private skipSection(): void {
    if (!this.lexer.accept('word')) this.lexer.take('dotted', 'a section name');
    skipBalanced(this.lexer, '{', '}');
  }

  /** The alias's prototype, which earlier calls point to, becomes a copy of its target. */
  private alias(): void {
    const alias = this.declaredFunction();
    this.lexer.expect(',');
    Object.assign(alias, this.declaredFunction(), { name: alias.name });
    this.lexer.expect(';');
  }

  private declaredFunction(): PtxFunction {
    const { start, line } = this.lexer;
    const name = this.lexer.take('word', 'a function name');
    const symbol = this.symbols.get(name);
    if (symbol?.kind !== 'func') throw undeclared(this.lexer, name, start, line);
    return symbol;
  }

  private variableDeclaration(linkage: Linkage | undefined, start: number): void {
    const { lexer, symbols } = this;
    const variableType = parseVariableType(lexer, start, linkage);
    const site = {
      scope: undefined,
      declaredAt: -1,
      lookUp: (name: string) => symbols.get(name),
      declare: (variable: Variable) => this.declareVariable(variable),
    };
    parseSeparated(lexer, () => {
      const variable = parseVariable(lexer, variableType, site);
      const known = symbols.get(variable.name);
      if (known && known !== variable && linkage !== 'extern') Object.assign(known, variable);
    });
    lexer.expect(';');
  }

  /** A name keeps one object, which an `.extern` declaration and its definition share. */
  private declareVariable(variable: Variable): void {
    const known = this.symbols.get(variable.name);
    if (!known) {
      this.symbols.set(variable.name, variable);
      this.variables.push(variable);
    } else if (known.kind !== 'variable' || ![known.linkage, variable.linkage].includes('extern')) {
      throw this.duplicate(variable.name, variable.start, variable.line);
    }
  }

  private function(
    kind: PtxFunction['kind'],
    start: number,
    firstLine: number,
    mayHaveBody = true,
  ): void {
    const { lexer } = this;
    const names = new Names(lexer, this.symbols);
    lexer.advance();
    if (lexer.atDirective('attribute')) {
      lexer.advance();
      skipBalanced(lexer, '(', ')');
    }
    const returns = parseParameters(lexer, names);
    const name = lexer.take('word', 'a function name');
    const parameters = parseParameters(lexer, names);
    const directives = parseFunctionDirectives(lexer);
    const header = { start, end: lexer.previousEnd };
    const body = new BodyParser(lexer, names, this.forms, () => this.prototypeInBody());
    const hasBody = mayHaveBody && lexer.at('{');
    if (!hasBody && !lexer.accept(';') && !lexer.at('dotted')) throw lexer.unexpected("'{' or ';'");

    const declared = this.declareFunction(hasBody, {
      kind,
      name,
      start,
      end: lexer.previousEnd,
      firstLine,
      lastLine: lexer.previousLine,
      parameters,
      returns,
      directives,
      header,
      body: undefined,
      statements: body.statements,
      registers: names.registers,
      variables: body.variables,
    });
    if (!hasBody) return;
    const open = lexer.start;
    body.parse();
    declared.body = { start: open, end: lexer.previousEnd };
    declared.end = lexer.previousEnd;
    declared.lastLine = lexer.previousLine;
  }

  /** It is known from there to the end of the module. */
  private prototypeInBody(): void {
    const { lexer } = this;
    const { start, line } = lexer;
    if (lexer.atDirective('extern')) lexer.advance();
    if (!lexer.atDirective('func')) throw lexer.unexpected('.func');
    this.function('func', start, line, false);
  }

  /** A definition fills the object of its prototype, which earlier calls point to. */
  private declareFunction(hasBody: boolean, declared: PtxFunction): Mutable<PtxFunction> {
    const known = this.symbols.get(declared.name);
    if (!known) {
      this.symbols.set(declared.name, declared);
      this.functions.push(declared);
      return declared;
    }
    if (known.kind !== declared.kind || (known.body && hasBody)) {
      throw this.duplicate(declared.name, declared.start, declared.firstLine);
    }
    return hasBody ? Object.assign(known, declared) : known;
  }

  private duplicate(name: string, offset: number, line: number): Error {
    return this.lexer.error('ptx-duplicate-name', `${name} is defined twice`, offset, line);
  }
}
