/** Checks the kernels of a family one by one, so that the fault of one does not hide the others. */
import { demangle, withoutSignature } from '../../corpus/demangle.js';
import { ranInferredLaunch, type TargetReport } from '../../oracle/report.js';
import { verdictOf } from '../../oracle/verdict.js';
import { ExitStatus, SpliceError } from '../../support/errors.js';
import type { RecipeResult } from '../gate/result.js';
import { runRecipes, type GoalOptions } from '../gate/run-recipes.js';
import { formatDiagnostic } from '../terminal/diagnostic.js';
import { table } from '../terminal/layout.js';
import type { WrittenPort } from './write-port.js';

interface Row {
  readonly entry: string;
  readonly result: string;
  readonly report?: TargetReport;
}

export async function checkFamily(
  port: WrittenPort,
  options: GoalOptions,
): Promise<RecipeResult[]> {
  const results: RecipeResult[] = [];
  const rows: Row[] = [];
  for (const entry of port.entries) {
    const goal = port.launched.has(entry) ? 'check' : 'build';
    // Only the table is printed, as with --json.
    const [result] = await runRecipes(goal, { ...options, entry, json: true });
    results.push(result);
    if (result.error) rows.push({ entry, result: result.error.diagnostic.message });
    for (const { report } of result.outcome?.targets ?? []) {
      const { word = 'built, but not checked: it has no launch', problems } = verdictOf(report);
      const verdict = [word, ...reservationsOf(report)].join(', ');
      rows.push({
        entry,
        report,
        result: [verdict, problems.at(0)?.message].filter(Boolean).join(': '),
      });
    }
    if (goal === 'build' && result.outcome) results.push({ name: entry, error: unchecked(entry) });
  }
  for (const [entry, error] of port.refused) {
    console.error(formatDiagnostic(error.diagnostic, 'error'));
    results.push({ name: entry, error });
    rows.push({ entry, result: `refused: ${error.diagnostic.message}` });
  }
  if (!options.json) console.log((await formatRows(rows)).join('\n'));
  return results;
}

function reservationsOf({ check }: TargetReport): string[] {
  if (!check) return [];
  return [
    ...(check.partial.length > 0 ? ['partial'] : []),
    ...(ranInferredLaunch(check) ? ['launch inferred'] : []),
  ];
}

export function unchecked(entry: string): SpliceError {
  const hint =
    "Fill in the recipe's `launch`, or pass --launch with a launch folder for each kernel.";
  return new SpliceError(ExitStatus.inconclusive, {
    code: 'no-launch',
    message: `nothing launches ${entry}`,
    hint,
  });
}

async function formatRows(rows: readonly Row[]): Promise<string[]> {
  const readable = await demangle(rows.map(({ entry }) => entry));
  const columns = [
    { title: 'kernel', cell: ({ entry }: Row) => withoutSignature(readable.get(entry) ?? entry) },
    { title: 'target', cell: ({ report }: Row) => report?.target ?? '' },
    { title: 'VGPRs', cell: ({ report }: Row) => report?.build?.inlined.vgprs ?? '' },
    { title: 'scratch', cell: ({ report }: Row) => report?.build?.inlined.scratchBytes ?? '' },
    { title: 'result', cell: ({ result }: Row) => result },
  ];
  return table(columns, rows);
}
