/** The checks that someone writing a port waits for, here and in the last release. */
import fs from 'node:fs';
import path from 'node:path';
import { packagePath } from '../../support/package-root.js';
import { copyCheckout, launchArguments, type Checkout } from './checkouts.js';
import { duration, figure, type Benchmark, type Row } from './figures.js';
import { quickestOfEach, type FinishedCommand } from './processes.js';

const NATIVE_SOURCE = 'native-kernels/swin/enc5.hip';
const ONE_JOB = ['--jobs', '1'];

type Check = (checkout: Checkout, isBaseline: boolean) => Promise<FinishedCommand>;

function afterEdit(checkout: Checkout): Promise<FinishedCommand> {
  // This moves every line, so no build can come from the cache.
  const source = path.join(checkout.folder, NATIVE_SOURCE);
  fs.writeFileSync(source, `\n${fs.readFileSync(source, 'utf8')}`);
  return checkout.check([], { cores: 2 });
}

function describe({ seconds, cpuSeconds, peakMegabytes }: FinishedCommand): string {
  return `${duration(seconds)} (CPU ${duration(cpuSeconds)}), ${figure(peakMegabytes)} MB`;
}

function rowOf(work: string, [ours, baseline]: readonly FinishedCommand[]): Row {
  if (!baseline) return { work, ours: describe(ours) };
  const times = (key: 'seconds' | 'cpuSeconds' | 'peakMegabytes'): string =>
    `${figure(ours[key] / baseline[key])}x`;
  return {
    work,
    ours: describe(ours),
    against: `the baseline, ${describe(baseline)}`,
    ratio: `${times('seconds')} the time (CPU ${times('cpuSeconds')}), ${times('peakMegabytes')} the memory`,
  };
}

export const editLoopRows: Benchmark = async ({ folder, baseline }) => {
  const checkouts = [await copyCheckout(packagePath(), folder)];
  if (baseline) checkouts.push(await copyCheckout(baseline, folder));
  const measure = async (work: string, check: Check): Promise<Row> => {
    const runs = checkouts.map((checkout, index) => () => check(checkout, index > 0));
    for (const fillCache of runs) await fillCache();
    // Other work on the machine disturbs CPU time less than it does wall time.
    return rowOf(work, await quickestOfEach(runs, ({ cpuSeconds }) => cpuSeconds));
  };
  // As many blocks as the baseline's own check runs. It derives no launches, and has no such option.
  const sameWork = [...ONE_JOB, ...launchArguments(folder, 6, 5)];
  return [
    await measure('The enc5 check on gfx1100, repeated, on one core', (each) =>
      each.check(ONE_JOB),
    ),
    await measure('The same on one launch of 30 blocks, and none derived', (each, isBaseline) =>
      each.check(isBaseline ? sameWork : [...sameWork, '--no-derive']),
    ),
    await measure('The enc5 check after an edit of its native source, on two cores', afterEdit),
  ];
};
