/** A full check of enc5 on a frame of real size. Each takes long, so it runs only once. */
import { packagePath } from '../../support/package-root.js';
import { copyCheckout, launchArguments, type Checkout } from './checkouts.js';
import { duration, figure, type Benchmark, type Row } from './figures.js';
import type { FinishedCommand } from './processes.js';

const [ACROSS, DOWN] = [50, 30];

function describe({ seconds, peakMegabytes }: FinishedCommand): string {
  return `${duration(seconds)}, ${figure(peakMegabytes)} MB`;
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
    checkout.check([...launch, '--jobs', `${cores}`], { cores, firstCore });
  const fresh = (): Promise<Checkout> => builtCheckout(packagePath(), folder);

  const alone = await checkOn(await fresh(), 1);
  const before = baseline && (await checkOn(await builtCheckout(baseline, folder), 1));
  const shared = await checkOn(await fresh(), 2);
  // Two processes that share nothing show what the machine's second core is worth.
  const pair = [await fresh(), await fresh()];
  const both = await Promise.all(pair.map((checkout, core) => checkOn(checkout, 1, core)));
  const eachOfTwo = Math.max(...both.map(({ seconds }) => seconds)) / 2;

  const againstBaseline: Partial<Row> = before
    ? {
        against: `the baseline, ${describe(before)}`,
        ratio: `${figure(alone.seconds / before.seconds)}x the time`,
      }
    : {};
  return [
    { work: `enc5 on ${ACROSS * DOWN} blocks`, ours: describe(alone), ...againstBaseline },
    {
      work: 'That check with two workers',
      ours: describe(shared),
      against: `each of two checks at once, ${duration(eachOfTwo)}`,
      ratio: `${figure(eachOfTwo / shared.seconds)}x as fast`,
    },
  ];
};
