/** Whole checks of enc5, through the command line. */
import fs from 'node:fs';
import path from 'node:path';
import { findRecipe } from '../../recipes/bundled.js';
import { preprocess } from '../../splicer/native/compile.js';
import { planKernels } from '../../splicer/plan.js';
import { kernelRecipes } from '../../splicer/recipe/kernel-recipes.js';
import { llvmTool, requireLlvm } from '../../support/llvm.js';
import { parseTarget } from '../../support/target.js';
import { figure, speedRow, type Benchmark, type Rival, type Setting } from './figures.js';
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

/** The folders of the cache that hold builds. */
const BUILDS = ['llvm', 'listing'];

interface CheckOptions {
  readonly args?: readonly string[];
  readonly cores?: number;
  /** What it finds in the cache. */
  readonly cached?: 'all' | 'builds';
}

let filled: Promise<unknown> | undefined;

/** Each check has a cache of its own, copied from a full one. Anything but a match fails it. */
async function check(
  { folder }: Setting,
  { args = [], cores = 1, cached = 'builds' }: CheckOptions,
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
  const finished = await run(own, ['--jobs', `${cores}`, ...args], { cores });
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
