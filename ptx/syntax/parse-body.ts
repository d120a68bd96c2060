// https://docs.nvidia.com/cuda/parallel-thread-execution/#statements
import { remembered } from '../../support/lazy.js';
import { decodeForm, type InstructionForm } from '../instruction/form.js';
import type {
  Declaration,
  Directive,
  Instruction,
  Label,
  Operand,
  RegisterOperand,
  Statement,
  Variable,
} from './ast.js';
import { parseCount } from './constants.js';
import type { Lexer } from './lexer.js';
import type { Names } from './names.js';
import { asAddress, OperandParser, parseSeparated } from './parse-operand.js';
import { parseFunctionDirectives, parseParameters, parsePragma } from './parse-signature.js';
import {
  parseVariable,
  parseVariableType,
  startsDeclaration,
  type VariableType,
} from './parse-variable.js';

const NONE: readonly never[] = [];
const NAMED_DIRECTIVES = new Set(['branchtargets', 'calltargets', 'callprototype']);

/** Parses the statements of one function. Scopes are tracked in `names`, not by recursion. */
export class BodyParser {
  readonly statements: Statement[] = [];
  readonly variables: Variable[] = [];
  private readonly operands: OperandParser;
  /** Where the statement being parsed began. */
  private start = 0;
  private firstLine = 0;

  constructor(
    private readonly lexer: Lexer,
    private readonly names: Names,
    /** Shared by a module, so that each mnemonic is decoded once. */
    private readonly forms: Map<string, InstructionForm>,
    private readonly parsePrototype: () => void,
  ) {
    this.operands = new OperandParser(lexer, names);
  }

  parse(): void {
    const { lexer, names, statements } = this;
    lexer.expect('{');
    while (!lexer.at('}') || names.scope.parent) {
      this.start = lexer.start;
      this.firstLine = lexer.line;
      if (!lexer.accept(';')) statements.push(this.statement());
    }
    names.closeScope(statements.length);
    names.resolveLabels();
    lexer.advance();
  }

  private statement(): Statement {
    const { lexer } = this;
    lexer.countStatement();
    if (lexer.at('word')) {
      lexer.widenToMnemonic();
      const word = lexer.take('word', 'a statement');
      return lexer.accept(':') ? this.labelled(word) : this.instruction(word, undefined);
    }
    if (lexer.accept('@')) {
      const guard = this.operands.guard();
      if (lexer.at('word')) lexer.widenToMnemonic();
      return this.instruction(lexer.take('word', 'an instruction'), guard);
    }
    if (lexer.at('{')) return this.openScope();
    if (lexer.at('}')) return this.closeScope();
    if (!lexer.at('dotted')) throw lexer.unexpected("a statement or '}'");
    return startsDeclaration(lexer.value()) ? this.declaration() : this.directive();
  }

  /** The fields that every statement has, once its last token is consumed. */
  private position(): Omit<Statement, 'kind'> {
    return {
      start: this.start,
      end: this.lexer.previousEnd,
      firstLine: this.firstLine,
      lastLine: this.lexer.previousLine,
      index: this.statements.length,
      scope: this.names.scope,
    };
  }

  /** Inline asm makes braces nearly as common as instructions, so this too avoids a spread. */
  private brace(kind: 'open' | 'close'): Statement {
    const { start, end, firstLine, lastLine, index, scope } = this.position();
    return { kind, start, end, firstLine, lastLine, index, scope };
  }

  private openScope(): Statement {
    this.lexer.descend();
    this.lexer.advance();
    this.names.openScope(this.statements.length);
    return this.brace('open');
  }

  private closeScope(): Statement {
    this.lexer.ascend();
    this.lexer.advance();
    const statement = this.brace('close');
    this.names.closeScope(statement.index);
    return statement;
  }

  private instruction(word: string, guard: RegisterOperand | undefined): Instruction {
    const { lexer } = this;
    let spelling = word;
    // Hand-written PTX may leave blanks between modifiers.
    while (lexer.at('dotted')) {
      lexer.widenToMnemonic();
      spelling += `.${lexer.take('dotted', 'a modifier')}`;
    }
    let form = this.forms.get(spelling) ?? this.decode(spelling);
    const operands = this.operandsOf(form);
    if (operands.length > form.operands.length) form = this.longerForm(spelling, operands.length);
    lexer.expect(';');
    // Spelt out, because spreading `position()` would slow down the commonest statement.
    return {
      kind: 'instruction',
      start: this.start,
      end: lexer.previousEnd,
      firstLine: this.firstLine,
      lastLine: lexer.previousLine,
      index: this.statements.length,
      scope: this.names.scope,
      mnemonic: form.mnemonic,
      opcode: form.opcode,
      form,
      guard,
      operands,
    };
  }

  private decode(mnemonic: string): InstructionForm {
    if (!/^[a-z]/i.test(mnemonic) || mnemonic.split('.').includes('')) {
      const message = `'${mnemonic}' is not an instruction`;
      throw this.lexer.error('ptx-syntax', message, this.start, this.firstLine);
    }
    const form = decodeForm(mnemonic);
    this.forms.set(mnemonic, form);
    return form;
  }

  private longerForm(mnemonic: string, operandCount: number): InstructionForm {
    return remembered(this.forms, `${mnemonic} ${operandCount}`, () =>
      decodeForm(mnemonic, operandCount),
    );
  }

  private operandsOf({ opcode, operands: roles }: InstructionForm): readonly Operand[] {
    const { lexer, operands } = this;
    if (opcode === 'bra') return [operands.label()];
    if (lexer.at(';')) return NONE;
    const parsed = parseSeparated(
      lexer,
      opcode === 'call' ? operands.callOperand : operands.operand,
    );
    for (let at = 0; at < parsed.length && at < roles.length; at++) {
      if (roles[at].role === 'address') parsed[at] = asAddress(parsed[at], lexer.text);
    }
    return parsed;
  }

  private labelled(name: string): Statement {
    const { lexer } = this;
    const label = this.names.declareLabel(name, this.statements.length);
    if (lexer.at('dotted') && NAMED_DIRECTIVES.has(lexer.value())) return this.named(label);
    return { kind: 'label', ...this.position(), label };
  }

  private named(label: Label): Directive {
    const { lexer } = this;
    const name = lexer.take('dotted', 'a directive');
    let operands: readonly Operand[] = NONE;
    if (name === 'callprototype') {
      parseParameters(lexer, undefined);
      lexer.take('word', "'_'");
      parseParameters(lexer, undefined);
      parseFunctionDirectives(lexer);
    } else {
      const parseTarget = name === 'branchtargets' ? this.operands.label : this.operands.operand;
      operands = parseSeparated(lexer, parseTarget);
    }
    lexer.expect(';');
    return { kind: 'directive', ...this.position(), name, label, operands };
  }

  private directive(): Directive {
    const name = this.skipDirective();
    return { kind: 'directive', ...this.position(), name, label: undefined, operands: NONE };
  }

  /** Returns its name. */
  private skipDirective(): string {
    const { lexer } = this;
    const name = lexer.value();
    if (name === 'extern' || name === 'func') {
      this.parsePrototype();
      return 'func';
    }
    if (!['loc', 'pragma', 'target'].includes(name)) throw lexer.unexpected("a statement or '}'");
    lexer.advance();
    if (name === 'loc') this.skipSourcePosition();
    else if (name === 'pragma') parsePragma(lexer);
    else parseSeparated(lexer, () => lexer.take('word', 'a target such as sm_89'));
    return name;
  }

  /** `.loc 1 20 5, function_name $L__info_string0+4, inlined_at 1 30 2`, with no semicolon. */
  private skipSourcePosition(): void {
    const { lexer } = this;
    do {
      if (lexer.at('word') && lexer.take('word', 'an attribute') === 'function_name') {
        if (!lexer.accept('dotted')) lexer.take('word', 'a label');
        if (lexer.accept('+')) lexer.take('number', 'an offset');
      } else {
        for (const part of ['a file number', 'a line', 'a column']) lexer.take('number', part);
      }
    } while (lexer.accept(','));
  }

  private declaration(): Declaration {
    const { lexer, names } = this;
    const variableType = parseVariableType(lexer, this.start);
    const { space, type } = variableType;
    let registerNames: Declaration['registerNames'] = NONE;
    if (space === 'reg') registerNames = parseSeparated(lexer, () => this.register(variableType));
    else {
      const site = {
        scope: names.scope,
        declaredAt: this.statements.length,
        lookUp: (name: string) => names.lookUp(name),
        declare: (variable: Variable) => {
          names.declareVariable(variable);
          this.variables.push(variable);
        },
      };
      parseSeparated(lexer, () => parseVariable(lexer, variableType, site));
    }
    lexer.expect(';');
    return { kind: 'declaration', ...this.position(), type, registerNames };
  }

  private register({ type, vectorSize }: VariableType): Declaration['registerNames'][number] {
    const { lexer, names } = this;
    const name = lexer.take('word', 'a register name');
    const declaredAt = this.statements.length;
    if (!lexer.accept('<')) {
      names.declareRegister(name, { type, vectorSize, declaredAt });
      return { name, count: undefined };
    }
    const count = parseCount(lexer);
    lexer.expect('>');
    names.declareRegisterRange(name, count, { type, vectorSize, declaredAt });
    return { name, count };
  }
}
