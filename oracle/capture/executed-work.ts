/** Estimates how much matrix work each kernel of a capture did, by emulating a few of its blocks. */
import fs from 'node:fs';
import path from 'node:path';
import { findEntryModule } from '../../corpus/lookup.js';
import { volume, type Launch } from '../../emulator/machine/launch.js';
import { Machine } from '../../emulator/machine/machine.js';
import { parseProfile } from '../../emulator/numerics/profile.js';
import { ptxProgram } from '../../emulator/ptx/program.js';
import type { Watch, Watcher } from '../../emulator/ptx/run/watch.js';
import type { PtxModule } from '../../ptx/syntax/ast.js';
import { SpliceError, type Diagnostic } from '../../support/errors.js';
import { remembered } from '../../support/lazy.js';
import { launchFoldersIn } from '../launch-folder/find.js';
import { MANIFEST_FILE, PTX_FILE } from '../launch-folder/format.js';
import { Manifest } from '../launch-folder/manifest-line.js';
import { kernelOf, readLaunchFolder } from '../launch-folder/read.js';
import { sampleBlocks } from '../run/sample-blocks.js';
import { readSummary } from './summary.js';

const SAMPLED_BLOCKS = 4;

export interface ExecutedWork {
  readonly launches: number;
  /** M x N x K of every `mma` that a warp ran. Null if no launch of the kernel could be emulated. */
  readonly multiplyAdds: number | null;
}

export interface CaptureWork {
  /** By kernel. */
  readonly work: ReadonlyMap<string, ExecutedWork>;
  /** One for each launch that could not be emulated. */
  readonly problems: readonly Diagnostic[];
}

interface Measured {
  launches: number;
  threads: number;
  multiplyAdds: number;
}

/** Launches that a capture only counted are taken to do as much per thread as those it recorded. */
export async function measureCapture(
  folder: string,
  corpus: string,
  kernels: ReadonlySet<string>,
): Promise<CaptureWork> {
  const counted = readSummary(folder)?.kernels;
  const launchFolders = launchFoldersIn(folder);
  const measured = new Map<string, Measured>();
  const problems: Diagnostic[] = [];
  for (const each of launchFolders.length > 0 || counted ? launchFolders : [folder]) {
    const kernel = kernelOf(new Manifest(path.join(each, MANIFEST_FILE)));
    if (!kernels.has(kernel)) continue;
    const sum = remembered(measured, kernel, () => ({ launches: 0, threads: 0, multiplyAdds: 0 }));
    sum.launches++;
    try {
      const launch = readLaunchFolder(each);
      const own = path.join(each, PTX_FILE);
      const { module } = await findEntryModule(fs.existsSync(own) ? own : corpus, kernel);
      sum.multiplyAdds += multiplyAddsOf(module, launch);
      sum.threads += volume(launch.grid) * volume(launch.block);
    } catch (error) {
      if (!(error instanceof SpliceError)) throw error;
      problems.push(error.diagnostic);
    }
  }

  const all = counted ?? [...measured].map(([name, sum]) => ({ name, ...sum }));
  const work = all.map(({ name, launches, threads }): [string, ExecutedWork] => {
    const sum = measured.get(name);
    const multiplyAdds = sum?.threads
      ? Math.round((sum.multiplyAdds * threads) / sum.threads)
      : null;
    return [name, { launches, multiplyAdds }];
  });
  return { work: new Map(work), problems };
}

function multiplyAddsOf(module: PtxModule, launch: Launch): number {
  let total = 0;
  const watch: Watch = (_, { form: { mma } }) => {
    if (!mma) return [];
    const see: Watcher['see'] = (_warp, _lanes, active) => {
      if (active !== 0) total += mma.m * mma.n * mma.k;
      return false;
    };
    return [{ see }];
  };
  const profile = parseProfile('sm_90', {});
  const machine = new Machine(ptxProgram(module, launch.kernel, { profile, watch }), launch);
  const blocks = sampleBlocks(launch.grid, SAMPLED_BLOCKS);
  try {
    for (const block of blocks) machine.runBlock(block);
  } finally {
    machine.release();
  }
  return (total * volume(launch.grid)) / blocks.length;
}
