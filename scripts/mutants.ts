/**
 * Makes single edits to the bundled ports, and runs the default check of one target on each.
 * It exits with 1 if fewer than 98% of the mutants that are not equivalent fail.
 *
 *   npm run mutants -- [FAMILY...] [--seed N] [--count N] [--only FILE:LINE...]
 */
import { parseArgs } from 'node:util';
import { tuneEngine } from '../cli/tune-engine.js';
import { ExitStatus } from '../support/errors.js';
import { withTemporaryFolder } from '../support/temporary-folder.js';
import { EQUIVALENT } from './mutants/equivalent.js';
import { FAMILIES, mutantsOf, type Family, type Mutant } from './mutants/families.js';
import { TrialCopy, type Fate } from './mutants/trial-copy.js';

const LEAST_SHARE = 0.98;
/** Those of a mutant that builds, and to other code than the port does. */
const COUNTED = ['failed', 'failed on a derived launch', 'no verdict', 'equivalent', 'SURVIVED'];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: 'string', default: '1' },
    count: { type: 'string' },
    only: { type: 'string', multiple: true },
  },
});

function labelOf(fate: Fate, { file, line, edited }: Mutant): string {
  if (fate.kind === 'failed') return fate.onDerived ? 'failed on a derived launch' : 'failed';
  if (fate.kind !== 'survived') return fate.kind;
  const places = [file, `${file}:${line}`];
  const isEquivalent = EQUIVALENT.some(
    ([place, text]) => places.includes(place) && text === edited,
  );
  return isEquivalent ? 'equivalent' : 'SURVIVED';
}

/** Returns the label of each mutant that counts. */
async function runFamily(family: Family, folder: string): Promise<string[]> {
  const copy = await TrialCopy.open(family, folder);
  const labels: string[] = [];
  for (const mutant of mutantsOf(family, Number(values.seed))) {
    const place = `${mutant.file}:${mutant.line}`;
    if (labels.length === Number(values.count ?? family.count)) break;
    if (values.only && !values.only.includes(place)) continue;
    const fate = await copy.try(mutant);
    const label = labelOf(fate, mutant);
    const reason = 'reason' in fate ? ` (${fate.reason})` : '';
    console.log(`${family.name}  ${label}${reason}  ${place}  ${mutant.kind}:  ${mutant.edited}`);
    if (COUNTED.includes(label)) labels.push(label);
  }
  return labels;
}

const unknown = positionals.find((name) => FAMILIES.every((family) => family.name !== name));
if (unknown !== undefined) {
  console.error(`the families are ${FAMILIES.map(({ name }) => name).join(', ')}`);
  process.exit(ExitStatus.badInput);
}

tuneEngine();
const chosen = FAMILIES.filter(
  ({ name }) => positionals.length === 0 || positionals.includes(name),
);
const rows: Record<string, Record<string, number>> = {};
const all: string[] = [];
for (const family of chosen) {
  const labels = await withTemporaryFolder((folder) => runFamily(family, folder));
  const counts = COUNTED.map((label) => [label, labels.filter((each) => each === label).length]);
  rows[family.name] = Object.fromEntries(counts);
  all.push(...labels);
}
console.table(rows);

const faulty = all.filter((label) => label !== 'equivalent');
const failed = faulty.filter((label) => label.startsWith('failed'));
console.log(`${failed.length} of ${faulty.length} mutants that are not equivalent fail the check`);
if (!(failed.length / faulty.length >= LEAST_SHARE)) process.exitCode = ExitStatus.failed;
