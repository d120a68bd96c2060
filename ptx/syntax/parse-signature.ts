// https://docs.nvidia.com/cuda/parallel-thread-execution/#kernel-and-function-directives
import type { FunctionDirective, Variable } from './ast.js';
import { parseCount } from './constants.js';
import type { Lexer } from './lexer.js';
import type { Names } from './names.js';
import { parseSeparated } from './parse-operand.js';
import { parseVariable, parseVariableType, startsDeclaration } from './parse-variable.js';

/** After a prototype with no semicolon, one of these starts the next item. */
const ITEM_STARTS = /^(entry|func|visible|extern|weak|common|file|section|alias)$/;

/** `(…)` if it is there. A `.callprototype` passes no `names`, as its parameters are all `_`. */
export function parseParameters(lexer: Lexer, names: Names | undefined): Variable[] {
  if (!lexer.accept('(')) return [];
  const parameters = lexer.at(')') ? [] : parseSeparated(lexer, () => parseParameter(lexer, names));
  lexer.expect(')');
  return parameters;
}

function parseParameter(lexer: Lexer, names: Names | undefined): Variable {
  const variableType = parseVariableType(lexer, lexer.start);
  const parameter = parseVariable(lexer, variableType, {
    scope: names?.scope,
    declaredAt: -1,
    declare: () => undefined,
    lookUp: () => undefined,
  });
  if (!names || parameter.name === '_') return parameter;
  if (parameter.space !== 'reg') names.declareVariable(parameter);
  else parameter.register = names.declareRegister(parameter.name, parameter);
  return parameter;
}

/** Any directive is taken, so that one from a later ISA does not stop the parse. */
export function parseFunctionDirectives(lexer: Lexer): FunctionDirective[] {
  const directives: FunctionDirective[] = [];
  while (
    lexer.at('dotted') &&
    !ITEM_STARTS.test(lexer.value()) &&
    !startsDeclaration(lexer.value())
  ) {
    const { start } = lexer;
    const name = lexer.take('dotted', 'a directive');
    if (name === 'pragma') parsePragma(lexer);
    else if (lexer.at('string')) parseSeparated(lexer, () => lexer.take('string', 'a string'));
    const values = lexer.at('number') ? parseSeparated(lexer, () => parseCount(lexer)) : [];
    directives.push({ start, end: lexer.previousEnd, name, values });
  }
  return directives;
}

/** What follows `.pragma`. */
export function parsePragma(lexer: Lexer): void {
  parseSeparated(lexer, () => lexer.take('string', 'a string'));
  lexer.expect(';');
}
