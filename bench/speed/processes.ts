/** Times other processes, each held to the cores that its row allows. */
import { execa } from 'execa';
import { packagePath } from '../../support/package-root.js';

export interface Finished {
  readonly seconds: number;
  readonly stdout: string;
  readonly stderr: string;
}

export interface ProcessOptions {
  readonly cores?: number;
  readonly firstCore?: number;
  readonly env?: Readonly<Record<string, string>>;
  readonly input?: Uint8Array;
}

/** Fails if the command does. */
export async function timeProcess(
  command: readonly string[],
  { cores = 1, firstCore = 0, env, input }: ProcessOptions = {},
): Promise<Finished> {
  const args = ['--cpu-list', `${firstCore}-${firstCore + cores - 1}`, ...command];
  const { durationMs, stdout, stderr } = await execa('taskset', args, {
    env,
    input,
    cwd: packagePath(),
  });
  return { seconds: durationMs / 1000, stdout, stderr };
}

const ROUNDS = 3;

/** Runs them in turn, a few times over, so that a slow spell of the machine does not fall on one alone. */
export async function quickestOfEach<const Results extends readonly Finished[]>(runs: {
  readonly [Index in keyof Results]: () => Promise<Results[Index]>;
}): Promise<Results> {
  const quickest: Finished[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, run] of runs.entries()) {
      const finished = await run();
      if (round === 0 || finished.seconds < quickest[index].seconds) quickest[index] = finished;
    }
  }
  return quickest as readonly Finished[] as Results;
}

/** Makes a Node process end by printing its peak resident size, in KiB. */
const PRINT_PEAK = `data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))`;

export interface FinishedCommand extends Finished {
  readonly peakMegabytes: number;
}

/** Runs the built command. */
export async function timeSplice(
  args: readonly string[],
  options: ProcessOptions,
): Promise<FinishedCommand> {
  const command = [process.execPath, '--import', PRINT_PEAK, packagePath('dist', 'cli', 'main.js')];
  const finished = await timeProcess([...command, ...args], options);
  const kibibytes = Number(finished.stderr.split('\n').at(-1));
  return { ...finished, peakMegabytes: (1024 * kibibytes) / 1e6 };
}
