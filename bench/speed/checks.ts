/** Whole checks of enc5, through the command line. */
import fs from 'node:fs';
import path from 'node:path';
import { volume } from '../../emulator/machine/launch.js';
import { writeLaunchFolder } from '../../oracle/launch-folder/write.js';
import { findRecipe } from '../../recipes/bundled.js';
import { enc5Launch } from '../../recipes/swin-enc5/launch.js';
import { preprocess } from '../../splicer/native/compile.js';
import { planKernels } from '../../splicer/plan.js';
import { kernelRecipes } from '../../splicer/recipe/kernel-recipes.js';
import { llvmTool, requireLlvm } from '../../support/llvm.js';
import { parseTarget } from '../../support/target.js';
import { duration, figure, speedRow, type Benchmark, type Rival, type Setting } from './figures.js';
import {
  quickestOfEach,
  timeProcess,
  timeSplice,
  type Finished,
  type FinishedCommand,
  type ProcessOptions,
} from './processes.js';

const RECIPE = 'swin-enc5';
const TARGET = 'gfx1100';

/** In tokens: 5 by 3 windows, and 15 by 10. */
const SMALL_FIELD = { width: 40, height: 23 };
const LARGE_FIELD = { width: 120, height: 79 };

/** The folders of the cache that hold builds. */
const BUILDS = ['llvm', 'listing'];

interface CheckOptions {
  readonly args?: readonly string[];
  readonly cores?: number;
  readonly firstCore?: number;
  /** What it finds in the cache. */
  readonly cached?: 'all' | 'builds';
}

let filled: Promise<unknown> | undefined;

/** Each check has a cache of its own, copied from a full one. Anything but a match fails it. */
async function check(
  { folder }: Setting,
  { args = [], cores = 1, firstCore, cached = 'builds' }: CheckOptions,
): Promise<FinishedCommand> {
  const llvm = (await requireLlvm()).folder;
  const run = (
    cache: string,
    more: readonly string[],
    on: ProcessOptions,
  ): Promise<FinishedCommand> =>
    timeSplice(['--recipe', RECIPE, '--target', TARGET, '--zluda', 'none', ...more], {
      env: { SPLICE_CACHE: cache, SPLICE_LLVM: llvm },
      ...on,
    });
  const full = path.join(folder, 'full-cache');
  // Each worker keeps its own share of the reference.
  const fill = (jobs: string): Promise<unknown> => run(full, ['--jobs', jobs], { cores: 2 });
  await (filled ??= fill('1').then(() => fill('2')));

  const own = fs.mkdtempSync(path.join(folder, 'cache-'));
  for (const kind of fs.readdirSync(full)) {
    const isKept = cached === 'all' || BUILDS.includes(kind);
    if (isKept) fs.cpSync(path.join(full, kind), path.join(own, kind), { recursive: true });
  }
  const finished = await run(own, ['--jobs', `${cores}`, ...args], { cores, firstCore });
  fs.rmSync(own, { recursive: true });
  return finished;
}

/** From the preprocessed text, without taps, to machine code. */
async function compile({ folder }: Setting): Promise<Finished> {
  const [plan] = await planKernels(kernelRecipes(await findRecipe(RECIPE), {}));
  const { options, text } = await preprocess(plan, parseTarget(TARGET), 'release');
  const clang = await llvmTool('clang');
  const output = ['-Xclang', '-emit-obj', '-c', '-o', path.join(folder, 'native.o')];
  return timeProcess([clang, '-x', 'hip', '-nogpuinc', ...options, ...output, '-'], {
    input: text,
  });
}

export const enc5Rows: Benchmark = async (setting) => {
  const [clang, again, first, firstPhase, shared] = await quickestOfEach([
    () => compile(setting),
    () => check(setting, { cached: 'all' }),
    () => check(setting, {}),
    () => check(setting, { args: ['--phase', '1'] }),
    () => check(setting, { cores: 2 }),
  ]);
  const compiling = { name: 'one clang compile of its native body', seconds: clang.seconds };
  const firstAs = (name: string): Rival => ({ name, seconds: first.seconds });
  return [
    speedRow(`enc5 on ${TARGET}, all stages, run again`, again.seconds, compiling),
    speedRow('The same with nothing but the builds cached', first.seconds, compiling),
    {
      work: 'Peak memory of that check',
      ours: `${figure(first.peakMegabytes)} MB`,
    },
    speedRow('That check with `--phase 1`', firstPhase.seconds, firstAs('all phases')),
    speedRow('That check with two workers', shared.seconds, firstAs('one')),
  ];
};

function launchOf(
  { folder }: Setting,
  field: typeof SMALL_FIELD,
): { readonly args: string[]; readonly blocks: number } {
  const launch = enc5Launch({ seed: 1, data: 'gentle', ...field });
  const written = path.join(folder, `field-${field.width}`);
  writeLaunchFolder(written, launch);
  return { args: ['--launch', written, '--no-derive'], blocks: volume(launch.grid) };
}

/** Two processes that share nothing show what the machine's second core is worth. */
async function twoChecksAtOnce(setting: Setting, args: string[]): Promise<Finished> {
  const both = await Promise.all([0, 1].map((firstCore) => check(setting, { args, firstCore })));
  return both[0].seconds > both[1].seconds ? both[0] : both[1];
}

export const growthRows: Benchmark = async (setting) => {
  const [few, many] = [SMALL_FIELD, LARGE_FIELD].map((field) => launchOf(setting, field));
  const [small, large, shared, pair] = await quickestOfEach([
    () => check(setting, { args: few.args }),
    () => check(setting, { args: many.args }),
    () => check(setting, { args: many.args, cores: 2 }),
    () => twoChecksAtOnce(setting, many.args),
  ]);
  const growth = large.seconds / small.seconds;
  const alone = { name: 'one', seconds: large.seconds };
  const inTurn = { name: 'one after the other', seconds: 2 * large.seconds };
  return [
    {
      work: `enc5 on one launch of ${many.blocks} blocks`,
      ours: duration(large.seconds),
      against: `${few.blocks} blocks, ${duration(small.seconds)}`,
      ratio: `${figure(growth)}x the time`,
    },
    {
      work: 'Peak memory of that check',
      ours: `${figure(large.peakMegabytes)} MB`,
      against: `${few.blocks} blocks, ${figure(small.peakMegabytes)} MB`,
      ratio: `${figure(large.peakMegabytes / small.peakMegabytes)}x the memory`,
    },
    speedRow('That check with two workers', shared.seconds, alone),
    speedRow('Two such checks at once, a core each', pair.seconds, inTurn),
  ];
};
