import { SpliceError } from '../../support/errors.js';
import { Lexer } from './lexer.js';

/**
 * The names of the entries that a module defines, many times faster than a parse. Only the headers
 * are read, so this says nothing about whether the module is valid.
 */
export function scanEntryNames(text: string): string[] {
  const names: string[] = [];
  const landmark = /\/\/[^\r\n]*|\/\*|"[^"\r\n]*"|\.entry\b/g;
  for (let match = landmark.exec(text); match; match = landmark.exec(text)) {
    if (match[0] === '/*') {
      const close = text.indexOf('*/', landmark.lastIndex);
      landmark.lastIndex = close < 0 ? text.length : close + 2;
    } else if (match[0] === '.entry') {
      const name = definedName(text.slice(landmark.lastIndex));
      if (name !== undefined) names.push(detach(name));
    }
  }
  return names;
}

/** Undefined for a prototype. A damaged header counts, so that the parser gets to explain it. */
function definedName(header: string): string | undefined {
  let name: string | undefined;
  try {
    const lexer = new Lexer(header, '');
    if (lexer.at('word')) name = lexer.value();
    while (!lexer.at('{') && !lexer.at('end')) {
      if (lexer.at(';') || lexer.atDirective('entry') || lexer.atDirective('func'))
        return undefined;
      // A pragma brings its own semicolon.
      if (lexer.accept('string')) lexer.accept(';');
      else lexer.advance();
    }
  } catch (error) {
    if (!(error instanceof SpliceError)) throw error;
  }
  return name;
}

/** A substring keeps its whole module's text in memory. A copy does not. */
export function detach<T>(data: T): T {
  return structuredClone(data);
}
