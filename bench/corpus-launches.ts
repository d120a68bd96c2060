// Usage: npx tsx bench/corpus-launches.ts LIBRARY [--entries 100] [--seed 1] [--slice FIRST-LAST] [--target NAMES]
// Runs the built `splice port` on each of a seeded sample of a corpus's matrix entries, with no launch
// and nothing cached. It needs Linux, for the CPU time.
import path from 'node:path';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import { table, type Column } from '../cli/terminal/layout.js';
import { templateOf, withoutSignature } from '../corpus/demangle.js';
import type { ListedEntry } from '../corpus/report/listing.js';
import type { TargetReport } from '../oracle/report.js';
import { verdictOf } from '../oracle/verdict.js';
import { ExitStatus, type Diagnostic } from '../support/errors.js';
import { requireLlvm } from '../support/llvm.js';
import { packagePath } from '../support/package-root.js';
import { withTemporaryFolder } from '../support/temporary-folder.js';
import { sampleMatrixEntries } from './corpus-sample.js';
import { childrenCpuSeconds } from './speed/processes.js';

const TIME_LIMIT_SECONDS = 120;

/** What `--json` prints. */
interface Printed {
  readonly reports?: readonly TargetReport[];
  readonly errors?: readonly Diagnostic[];
}

interface Outcome {
  readonly family: string;
  readonly status: number | undefined;
  /** Whether the port executed a WMMA on every target. */
  readonly multiplied: boolean;
  /** The share of the original's instructions that the check ran. */
  readonly coverage: number | undefined;
  readonly seconds: number;
  readonly cpuSeconds: number;
  /** Why the status is not 0. */
  readonly reasons: readonly string[];
}

async function port(library: string, entry: ListedEntry, flags: string[]): Promise<Outcome> {
  const llvm = await requireLlvm();
  const cpuBefore = childrenCpuSeconds();
  const command = [
    'port',
    'sample',
    '--corpus',
    library,
    '--entry',
    entry.name,
    '--json',
    ...flags,
  ];
  const { exitCode, stdout, stderr, durationMs } = await withTemporaryFolder((cwd) =>
    execa(process.execPath, [packagePath('dist/cli/main.js'), ...command], {
      cwd,
      env: { SPLICE_CACHE: path.join(cwd, 'cache'), SPLICE_LLVM: llvm.folder },
      reject: false,
    }),
  );
  const { reports = [], errors = [] } = JSON.parse(stdout || '{}') as Printed;
  const problems = [...errors, ...reports.flatMap((report) => verdictOf(report).problems)];
  const instructions = reports.at(0)?.check?.coverage?.instructions;
  return {
    family: templateOf(entry.demangled ?? entry.name),
    status: exitCode,
    multiplied: reports.length > 0 && reports.every(ranWmma),
    coverage: instructions && instructions.met / instructions.total,
    seconds: durationMs / 1000,
    cpuSeconds: childrenCpuSeconds() - cpuBefore,
    reasons: stdout ? [...new Set(problems.map(({ code }) => code))] : stderr.split('\n', 1),
  };
}

function ranWmma({ costs }: TargetReport): boolean {
  const opcodes = Object.keys(costs?.kernels[0].executed?.opcodes ?? {});
  return opcodes.some((opcode) => opcode.startsWith('v_wmma_'));
}

function isChecked({ status, multiplied }: Outcome): boolean {
  return multiplied && (status === ExitStatus.done || status === ExitStatus.inconclusive);
}

function describe(outcome: Outcome): string {
  const { status, multiplied, coverage, seconds, cpuSeconds, reasons } = outcome;
  const facts = [
    `status ${status}`,
    multiplied ? 'ran WMMAs' : 'ran no WMMA',
    coverage === undefined ? 'no coverage' : `${Math.floor(100 * coverage)}% covered`,
    `${seconds.toFixed(0)} s (${cpuSeconds.toFixed(0)} of CPU)`,
    ...reasons,
  ];
  return facts.filter(Boolean).join(', ');
}

/** The least, the median and the most. */
function spreadOf(numbers: readonly number[]): string {
  const sorted = numbers.toSorted((first, second) => first - second).map(Math.floor);
  return [sorted.at(0), sorted.at(Math.floor(sorted.length / 2)), sorted.at(-1)].join(' / ');
}

function summarize(outcomes: readonly Outcome[]): string[] {
  type Group = readonly [name: string, members: readonly Outcome[]];
  const groups = [...new Set(outcomes.map(({ family }) => family))].sort().map((name): Group => {
    return [name, outcomes.filter(({ family }) => family === name)];
  });
  const count = (title: string, counts: (outcome: Outcome) => boolean): Column<Group> => ({
    title,
    cell: ([, members]: Group): number => members.filter(counts).length,
  });
  const spread = (title: string, figureOf: (outcome: Outcome) => number | []): Column<Group> => ({
    title,
    cell: ([, members]: Group): string => spreadOf(members.flatMap(figureOf)),
  });
  const columns = [
    { title: 'family', cell: ([name]: Group): string => name },
    count('entries', () => true),
    count('exit 0', (each) => isChecked(each) && each.status === ExitStatus.done),
    count('exit 4', (each) => isChecked(each) && each.status === ExitStatus.inconclusive),
    count('of those in time', (each) => isChecked(each) && each.cpuSeconds < TIME_LIMIT_SECONDS),
    spread('% covered', ({ coverage }) => (coverage === undefined ? [] : 100 * coverage)),
    spread('s of CPU', ({ cpuSeconds }) => cpuSeconds),
  ];
  return table(columns, [...groups, ['all', outcomes] as const]);
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    entries: { type: 'string', default: '100' },
    seed: { type: 'string', default: '1' },
    slice: { type: 'string', default: '1' },
    target: { type: 'string' },
  },
});
if (positionals.length !== 1) {
  console.error('Usage: npx tsx bench/corpus-launches.ts LIBRARY [OPTIONS]');
  process.exit(2);
}

const library = path.resolve(positionals[0]);
const sample = await sampleMatrixEntries(library, Number(values.entries), Number(values.seed));
const [first, last = sample.length] = values.slice.split('-').map(Number);
const flags = values.target === undefined ? [] : ['--target', values.target];
const outcomes: Outcome[] = [];
for (const [index, entry] of sample.slice(first - 1, last).entries()) {
  const outcome = await port(library, entry, flags);
  const name = withoutSignature(entry.demangled ?? entry.name);
  console.log(`${first + index} ${name}: ${describe(outcome)}`);
  outcomes.push(outcome);
}
console.log(['', ...summarize(outcomes)].join('\n'));
