/** Edits of the PTX that ZLUDA is given. They move no line, so its errors can be traced back. */
import type { Instruction, PtxFunction, PtxModule, Span, Statement } from '../../ptx/syntax/ast.js';
import { textOf } from '../../ptx/syntax/location.js';
import { reachOf } from '../../emulator/ptx/layout/reach.js';
import { findEntry } from '../../ptx/syntax/functions.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { applyEdits, type TextEdit } from '../edits.js';

/** Of the entry and all that it calls, in the order of the text. */
export function statementsOf(entry: PtxFunction): Statement[] {
  return [...reachOf(entry).functions]
    .sort((first, second) => first.start - second.start)
    .flatMap(({ statements }) => statements);
}

export function instructionsOf(entry: PtxFunction): Instruction[] {
  return statementsOf(entry).filter((statement) => statement.kind === 'instruction');
}

export function replaceKeepingLines(module: PtxModule, span: Span, line: string): TextEdit {
  const lineBreaks = textOf(module, span).replace(/[^\r\n]/g, '');
  return { start: span.start, end: span.end, text: line + lineBreaks };
}

/** The text of a module that holds one of its kernels alone, in a form that ZLUDA takes. */
export function kernelAlone(text: string, file: string, entryName: string): string {
  const module = parsePtx(text, file);
  const entry = findEntry(module, entryName);
  const edits = [...dropOtherFunctions(module, entry), ...splitDeclarations(module, entry)];
  return applyEdits(text, edits);
}

/**
 * An override holds one kernel. Another could be refused, or put the whole module in strict mode.
 * A table of functions that the kernel cannot reach goes with them.
 */
function dropOtherFunctions(module: PtxModule, entry: PtxFunction): TextEdit[] {
  const { functions, variables } = reachOf(entry);
  const tables = module.variables.filter(
    (variable) =>
      !variables.includes(variable) && variable.initializer?.some(({ kind }) => kind === 'symbol'),
  );
  const unneeded = [
    ...module.functions.filter((candidate) => candidate.body && !functions.has(candidate)),
    ...module.items.filter(({ start, end }) =>
      tables.some((table) => start <= table.start && table.start < end),
    ),
  ];
  return unneeded.map((span) => replaceKeepingLines(module, span, ''));
}

/** ZLUDA takes a range such as `%r<8>` only in a declaration of its own. */
function splitDeclarations(module: PtxModule, entry: PtxFunction): TextEdit[] {
  return statementsOf(entry).flatMap((statement) => {
    if (statement.kind !== 'declaration') return [];
    const { registerNames, type } = statement;
    if (registerNames.length < 2 || registerNames.every(({ count }) => !count)) return [];
    const vector = /\.v\d\b/.exec(textOf(module, statement))?.[0] ?? '';
    const declarations = registerNames.map(
      ({ name, count }) => `.reg ${vector} .${type} ${name}${count ? `<${count}>` : ''};`,
    );
    return replaceKeepingLines(module, statement, declarations.join(' '));
  });
}
