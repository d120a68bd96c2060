/** A full check of enc5 on a frame of real size. Each takes long, so the baseline runs only once. */
import { packagePath } from '../../support/package-root.js';
import { copyCheckout, launchArguments, type Checkout } from './checkouts.js';
import { duration, figure, type Benchmark, type Row } from './figures.js';
import type { FinishedCommand } from './processes.js';

const [ACROSS, DOWN] = [50, 30];
/** The machine's speed drifts by more than a second worker loses, so that ratio is a median. */
const WORKER_ROUNDS = 5;

function describe({ seconds, peakMegabytes }: FinishedCommand): string {
  return `${duration(seconds)}, ${figure(peakMegabytes)} MB`;
}

/** The frame's own, and those of derived launches, which the baseline may not know. */
function blocksRun({ stdout }: FinishedCommand): number {
  type Runs = readonly { blocksRun: number }[];
  const { reports } = JSON.parse(stdout) as {
    reports: { check: { runs: Runs; derived?: Runs } }[];
  };
  const runs = reports.flatMap(({ check }) => [...check.runs, ...(check.derived ?? [])]);
  return runs.reduce((sum, run) => sum + run.blocksRun, 0);
}

function compareTimes(ours: FinishedCommand, theirs: FinishedCommand): string {
  const inAll = ours.seconds / theirs.seconds;
  const perBlock = (inAll * blocksRun(theirs)) / blocksRun(ours);
  return `${figure(inAll)}x the time, ${figure(perBlock)}x for each of its ${blocksRun(ours)} blocks`;
}

/** With its builds in the cache, and nothing else that a check of the frame could use. */
async function builtCheckout(original: string, scratch: string): Promise<Checkout> {
  const checkout = await copyCheckout(original, scratch);
  await checkout.check(launchArguments(scratch, 2, 1), { cores: 2 });
  return checkout;
}

export const frameRows: Benchmark = async ({ folder, baseline }) => {
  const launch = launchArguments(folder, ACROSS, DOWN);
  const checkOn = (checkout: Checkout, cores: number, firstCore = 0): Promise<FinishedCommand> =>
    checkout.check([...launch, '--json', '--jobs', `${cores}`], { cores, firstCore });
  const fresh = (): Promise<Checkout> => builtCheckout(packagePath(), folder);

  const alone = await checkOn(await fresh(), 1);
  const before = baseline && (await checkOn(await builtCheckout(baseline, folder), 1));
  const rounds: { shared: FinishedCommand; eachOfTwo: number; ratio: number }[] = [];
  while (rounds.length < WORKER_ROUNDS) {
    const shared = await checkOn(await fresh(), 2);
    // Two processes that share nothing show what the machine's second core is worth.
    const pair = [await fresh(), await fresh()];
    const both = await Promise.all(pair.map((checkout, core) => checkOn(checkout, 1, core)));
    const eachOfTwo = Math.max(...both.map(({ seconds }) => seconds)) / 2;
    rounds.push({ shared, eachOfTwo, ratio: eachOfTwo / shared.seconds });
  }
  rounds.sort((first, second) => first.ratio - second.ratio);
  const { shared, eachOfTwo, ratio } = rounds[Math.floor(WORKER_ROUNDS / 2)];
  const allRatios = rounds.map((round) => round.ratio.toFixed(3)).join(', ');

  const againstBaseline: Partial<Row> = before
    ? {
        against: `the baseline, ${describe(before)}`,
        ratio: compareTimes(alone, before),
      }
    : {};
  return [
    { work: `enc5 on ${ACROSS * DOWN} blocks`, ours: describe(alone), ...againstBaseline },
    {
      work: 'That check with two workers',
      ours: describe(shared),
      against: `each of two checks at once, ${duration(eachOfTwo)}`,
      ratio: `${figure(ratio)}x as fast, the median of ${allRatios}`,
    },
  ];
};
