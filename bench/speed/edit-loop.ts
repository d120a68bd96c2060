/** The two checks that someone writing a port waits for, here and in another checkout. */
import fs from 'node:fs';
import path from 'node:path';
import { requireLlvm } from '../../support/llvm.js';
import { packagePath } from '../../support/package-root.js';
import { duration, figure, type Benchmark, type Row } from './figures.js';
import { quickestOfEach, timeSplice, type FinishedCommand } from './processes.js';

const CHECK = ['--recipe', 'swin-enc5', '--target', 'gfx1100', '--zluda', 'none'];
const NATIVE_SOURCE = 'native-kernels/swin/enc5.hip';
const NEEDED_TO_RUN = ['package.json', 'dist', 'native-kernels', 'corpus/modules', 'emulator'];

interface Checks {
  readonly again: () => Promise<FinishedCommand>;
  readonly afterEdit: () => Promise<FinishedCommand>;
}

/** Works on a copy of a built checkout, since it edits the port, and fills a cache for it. */
async function checksOf(original: string, scratch: string): Promise<Checks> {
  const checkout = fs.mkdtempSync(path.join(scratch, 'checkout-'));
  for (const name of NEEDED_TO_RUN) {
    fs.cpSync(path.join(original, name), path.join(checkout, name), { recursive: true });
  }
  fs.symlinkSync(path.join(original, 'node_modules'), path.join(checkout, 'node_modules'));
  const llvm = await requireLlvm();
  const env = { SPLICE_CACHE: path.join(checkout, 'cache'), SPLICE_LLVM: llvm.folder };

  const again = (): Promise<FinishedCommand> =>
    timeSplice([...CHECK, '--jobs', '1'], { checkout, env });
  const afterEdit = (): Promise<FinishedCommand> => {
    // This moves every line, so no build can come from the cache.
    const source = path.join(checkout, NATIVE_SOURCE);
    fs.writeFileSync(source, `\n${fs.readFileSync(source, 'utf8')}`);
    return timeSplice(CHECK, { checkout, env, cores: 2 });
  };
  await afterEdit();
  await again();
  return { again, afterEdit };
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
  const checkouts = [await checksOf(packagePath(), folder)];
  if (baseline) checkouts.push(await checksOf(baseline, folder));
  // Other work on the machine disturbs this less than it does wall time.
  const cpuTime = ({ cpuSeconds }: FinishedCommand): number => cpuSeconds;
  const repeated = await quickestOfEach(
    checkouts.map(({ again }) => again),
    cpuTime,
  );
  const edited = await quickestOfEach(
    checkouts.map(({ afterEdit }) => afterEdit),
    cpuTime,
  );
  return [
    rowOf('The enc5 check on gfx1100, repeated, on one core', repeated),
    rowOf('The same after an edit of its native source, on two cores', edited),
  ];
};
