/** ZLUDA's errors name no line. These find it, in the module that the user gave. */
import { parseEntry } from '../../corpus/lookup.js';
import type { LineRange, Span } from '../../ptx/syntax/ast.js';
import { locationOf, textOf } from '../../ptx/syntax/location.js';
import { cannotRun, type SourceLocation, type SpliceError } from '../../support/errors.js';
import { applyEdits, lineBeforeEdits } from '../edits.js';
import type { ZludaJob } from './job.js';
import { instructionsOf, replaceKeepingLines, statementsOf } from './kernel-text.js';
import { runCompiler } from './run-compiler.js';

type Node = Span & LineRange;

const MAX_QUOTED_LINES = 8;
const MAX_QUOTED_COLUMNS = 300;

/** Ends a run right after the translation, which is all that a search needs. */
const NO_PROCESSOR = 'none';

/** What a cut wrote is blamed on the cut's first line. */
export function originalLocation({ plan, module }: ZludaJob, node: Node): SourceLocation {
  const { file, text } = plan.source;
  const quoted = locationOf(module, node).text;
  for (let line = node.firstLine; line > 0; line--) {
    const original = lineBeforeEdits(text, plan.edits, line);
    if (original !== undefined) return { file, line: original, text: quoted };
  }
  return { file };
}

export function entryLocation({ plan: { source } }: ZludaJob): SourceLocation {
  return { file: source.file, line: parseEntry(source).entry.firstLine };
}

/** Without the warnings about data layouts that open every run. */
export function quoteOutput(stderr: string): string {
  const lines = stderr.split('\n').filter((line) => line.trim() && !line.startsWith('warning: '));
  const shown = lines.slice(0, MAX_QUOTED_LINES).map((line) => line.slice(0, MAX_QUOTED_COLUMNS));
  return [...shown, ...(lines.length > shown.length ? ['…'] : [])].join('\n');
}

/** For a run that ended before it had translated the PTX. */
export async function refusalError(job: ZludaJob, stderr: string): Promise<SpliceError> {
  const said = `The compiler said:\n${quoteOutput(stderr)}`;
  const culprit = quotedStatement(job, stderr) ?? (await searchForCulprit(job));
  if (!culprit) {
    return cannotRun('zluda-failed', `the compiler did not translate ${job.plan.source.name}`, {
      location: { file: job.compiler.program },
      hint: said,
    });
  }
  return cannotRun('zluda-refused', 'ZLUDA cannot compile this, and no helper stands in for it', {
    location: originalLocation(job, culprit),
    hint: `Take it into the cut, or use a ZLUDA with d4r's patches.\n${said}`,
  });
}

/** zoc prints a refused statement as it is, and d4r_emit as a Rust string. */
function quotedStatement({ module, entry }: ZludaJob, stderr: string): Node | undefined {
  const squeeze = (text: string): string => text.replace(/\\[nrt]|\s/g, '');
  const quoted = /UnrecognizedStatement(?::|\(")([^;]*;)/.exec(stderr)?.[1];
  if (quoted === undefined) return undefined;
  const wanted = squeeze(quoted);
  return statementsOf(entry).find((each) => squeeze(textOf(module, each)) === wanted);
}

/** Bisects for the first instruction with which the translation fails. */
async function searchForCulprit(job: ZludaJob): Promise<Node | undefined> {
  const { module, entry } = job;
  const suspects = instructionsOf(entry).filter(({ opcode }) => opcode !== 'ret');
  const translates = async (kept: number): Promise<boolean> => {
    const blanks = suspects.slice(kept).map((each) => replaceKeepingLines(module, each, ''));
    const text = applyEdits(module.text, blanks);
    return (await runCompiler(job, { text, processor: NO_PROCESSOR })).translated !== undefined;
  };
  if (!(await translates(0))) return undefined;
  let [good, bad] = [0, suspects.length];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if (await translates(middle)) good = middle;
    else bad = middle;
  }
  return suspects.at(bad - 1);
}
