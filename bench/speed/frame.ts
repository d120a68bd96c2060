/** A full check of enc5 on a frame of real size. Each takes long, so few are repeated. */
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

function compareTimes(inAll: number, ours: FinishedCommand, theirs: FinishedCommand): string {
  const perBlock = (inAll * blocksRun(theirs)) / blocksRun(ours);
  const blocks = blocksRun(ours);
  return `${figure(inAll)}x the time, ${perBlock.toFixed(3)}x for each of its ${blocks} blocks`;
}

/** With its builds in the cache, and nothing else that a check of the frame could use. */
async function builtCheckout(original: string, scratch: string): Promise<Checkout> {
  const checkout = await copyCheckout(original, scratch);
  await checkout.check(launchArguments(scratch, 2, 1), { cores: 2 });
  return checkout;
}

interface Frame {
  /** A check that is ready to start, on so many cores with as many workers. */
  prepare(original: string, cores?: number, firstCore?: number): Promise<Check>;
  readonly baseline: string | undefined;
}

type Check = () => Promise<FinishedCommand>;

async function aloneRow({ prepare, baseline }: Frame): Promise<Row> {
  const ours = await (await prepare(packagePath()))();
  const row = { work: `enc5 on ${ACROSS * DOWN} blocks`, ours: describe(ours) };
  if (!baseline) return row;
  const theirs = await (await prepare(baseline))();
  const ratio = compareTimes(ours.seconds / theirs.seconds, ours, theirs);
  return { ...row, against: `the baseline, ${describe(theirs)}`, ratio };
}

async function twoInARow(prepare: () => Promise<Check>): Promise<() => Promise<FinishedCommand[]>> {
  const [first, second] = [await prepare(), await prepare()];
  return async () => [await first(), await second()];
}

function meanCpuSeconds(checks: readonly FinishedCommand[]): number {
  return checks.reduce((sum, { cpuSeconds }) => sum + cpuSeconds, 0) / checks.length;
}

/**
 * Each core of a virtual machine changes its speed by itself. Programs that take turns on one meet
 * the same changes. Two checks in a row last about as long as the baseline's one.
 */
async function inTurnsRow({ prepare }: Frame, baseline: string): Promise<Row> {
  const twice = await twoInARow(() => prepare(packagePath()));
  const ofBaseline = await prepare(baseline);
  const [ours, theirs] = await Promise.all([twice(), ofBaseline()]);
  return {
    work: 'The same, taking turns with the baseline on one core',
    ours: `CPU ${duration(meanCpuSeconds(ours))}`,
    against: `the baseline, CPU ${duration(theirs.cpuSeconds)}`,
    ratio: compareTimes(meanCpuSeconds(ours) / theirs.cpuSeconds, ours[0], theirs),
  };
}

/** One check with two workers, and then two checks at once. */
interface WorkerRound {
  readonly shared: FinishedCommand;
  readonly pair: readonly FinishedCommand[];
}

/** How much of their cores' time the checks used. The rest was idle, or went to other programs. */
function busyShare(checks: readonly FinishedCommand[], coresOfEach: number): number {
  const wallSeconds = checks.reduce((sum, { seconds }) => sum + seconds, 0) / checks.length;
  return meanCpuSeconds(checks) / (coresOfEach * wallSeconds);
}

/**
 * A second worker loses time in two ways: it repeats work, and a core stands idle. The first is
 * measured in turns with a check on each core, and the second in the rounds, where none took turns.
 */
async function workersInTurnsRow({ prepare }: Frame, rounds: readonly WorkerRound[]): Promise<Row> {
  const twice = await twoInARow(() => prepare(packagePath(), 2));
  const pair = [await prepare(packagePath(), 1, 0), await prepare(packagePath(), 1, 1)];
  const [shared, ...single] = await Promise.all([twice(), ...pair.map((check) => check())]);
  const sharedAlone = rounds.map((round) => round.shared);
  const singleAlone = rounds.flatMap((round) => round.pair);
  const ours = { cpu: meanCpuSeconds(shared), busy: busyShare(sharedAlone, 2) };
  const theirs = { cpu: meanCpuSeconds(single), busy: busyShare(singleAlone, 1) };
  const ratio = theirs.cpu / theirs.busy / (ours.cpu / ours.busy);
  const describeUse = ({ cpu, busy }: typeof ours): string =>
    `CPU ${duration(cpu)}, ${figure(100 * busy)}% busy`;
  return {
    work: 'The same, taking turns with those two checks',
    ours: describeUse(ours),
    against: `each of them, ${describeUse(theirs)}`,
    ratio: `${ratio.toFixed(3)}x as fast`,
  };
}

async function twoWorkersRows(frame: Frame): Promise<Row[]> {
  const { prepare } = frame;
  const rounds: (WorkerRound & { eachOfTwo: number; ratio: number })[] = [];
  while (rounds.length < WORKER_ROUNDS) {
    const shared = await (await prepare(packagePath(), 2))();
    // Two processes that share nothing show what the machine's second core is worth.
    const checks = [await prepare(packagePath(), 1, 0), await prepare(packagePath(), 1, 1)];
    const pair = await Promise.all(checks.map((check) => check()));
    const eachOfTwo = Math.max(...pair.map(({ seconds }) => seconds)) / 2;
    rounds.push({ shared, pair, eachOfTwo, ratio: eachOfTwo / shared.seconds });
  }
  rounds.sort((first, second) => first.ratio - second.ratio);
  const { shared, eachOfTwo, ratio } = rounds[Math.floor(WORKER_ROUNDS / 2)];
  const allRatios = rounds.map((round) => round.ratio.toFixed(3)).join(', ');
  const byWallTime = {
    work: 'That check with two workers',
    ours: describe(shared),
    against: `each of two checks at once, ${duration(eachOfTwo)}`,
    ratio: `${ratio.toFixed(3)}x as fast, the median of ${allRatios}`,
  };
  return [byWallTime, await workersInTurnsRow(frame, rounds)];
}

export const frameRows: Benchmark = async ({ folder, baseline }) => {
  const launch = launchArguments(folder, ACROSS, DOWN);
  const prepare: Frame['prepare'] = async (original, cores = 1, firstCore = 0) => {
    const checkout = await builtCheckout(original, folder);
    return () => checkout.check([...launch, '--json', '--jobs', `${cores}`], { cores, firstCore });
  };
  const frame = { prepare, baseline };
  const rows = [await aloneRow(frame)];
  if (baseline) rows.push(await inTurnsRow(frame, baseline));
  return [...rows, ...(await twoWorkersRows(frame))];
};
