import path from 'node:path';
import { formatLocation, type Diagnostic, type SourceLocation } from '../../support/errors.js';
import { pathUnder } from '../../support/paths.js';
import { colors } from './colors.js';

/** Relative to the working folder, if the file lies under it. */
export function shortPath(file: string): string {
  return (path.isAbsolute(file) && pathUnder(process.cwd(), file)) || file;
}

export function indent(text: string): string {
  return text.replace(/^(?=.)/gm, '  ');
}

function place(location: SourceLocation): string {
  return formatLocation({ ...location, file: shortPath(location.file) });
}

function quote({ text }: SourceLocation): string[] {
  return text ? [colors.dim(`| ${text.trim()}`)] : [];
}

const SEVERITY_COLORS = { error: 'red', warning: 'yellow' } as const;

export function formatDiagnostic(
  diagnostic: Diagnostic,
  severity?: keyof typeof SEVERITY_COLORS,
): string {
  const { location, message, related = [], hint } = diagnostic;
  const [summary, ...explanation] = message.split('\n');
  const heading = [
    ...(severity ? [colors[SEVERITY_COLORS[severity]](colors.bold(severity))] : []),
    ...(location ? [place(location)] : []),
    summary,
  ];
  const details = [
    ...explanation,
    ...(location ? quote(location) : []),
    ...related.flatMap((other) => [`see also ${place(other)}`, ...quote(other)]),
    ...(hint ? [hint] : []),
  ];
  // A message may quote a user's file, which must not be able to steer the terminal.
  const printable = (line: string): string => line.replace(/(?![\t\n]|\p{Cc}\[\d+m)\p{Cc}/gu, '?');
  return [heading.join(': '), ...details.map(indent)].map(printable).join('\n');
}

const MAX_PROBLEMS_SHOWN = 5;

export function formatProblems(problems: readonly Diagnostic[]): string[] {
  const shown = problems.slice(0, MAX_PROBLEMS_SHOWN).map((problem) => formatDiagnostic(problem));
  const hidden = problems.length - shown.length;
  return hidden > 0 ? [...shown, `and ${hidden} more; --json lists them all`] : shown;
}
