/** Times other processes, each held to the cores that its row allows. */
import fs from 'node:fs';
import path from 'node:path';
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
export async function quickestOfEach<const Results extends readonly Finished[]>(
  runs: {
    readonly [Index in keyof Results]: () => Promise<Results[Index]>;
  },
  costOf: (finished: Results[number]) => number = ({ seconds }) => seconds,
): Promise<Results> {
  const quickest: Finished[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, run] of runs.entries()) {
      const finished = await run();
      if (round === 0 || costOf(finished) < costOf(quickest[index])) quickest[index] = finished;
    }
  }
  return quickest as readonly Finished[] as Results;
}

/** Makes a Node process end by printing its peak resident size in KiB, and its proc_pid_stat(5). */
const PRINT_USAGE = `data:text/javascript,${[
  "import fs from 'node:fs';",
  "const stat = () => fs.readFileSync('/proc/self/stat', 'utf8').trim();",
  "process.on('exit', () => console.error(`${process.resourceUsage().maxRSS}\\n${stat()}`));",
].join('')}`;

export interface FinishedCommand extends Finished {
  /** With that of the tools that it ran. */
  readonly cpuSeconds: number;
  readonly peakMegabytes: number;
}

const CLOCK_TICKS_PER_SECOND = 100;
/** In a line of proc_pid_stat(5): utime and stime, then the same for children that have ended. */
const [OWN_TIMES, CHILDREN_TIMES] = [13, 15];

function secondsAt(stat: string, field: number): number {
  const [user, system] = stat.split(' ').slice(field);
  return (Number(user) + Number(system)) / CLOCK_TICKS_PER_SECOND;
}

export function childrenCpuSeconds(): number {
  return secondsAt(fs.readFileSync('/proc/self/stat', 'utf8'), CHILDREN_TIMES);
}

/** Runs the built command. */
export async function timeSplice(
  args: readonly string[],
  { checkout = packagePath(), ...options }: ProcessOptions & { readonly checkout?: string },
): Promise<FinishedCommand> {
  const command = [
    process.execPath,
    '--import',
    PRINT_USAGE,
    path.join(checkout, 'dist/cli/main.js'),
  ];
  const finished = await timeProcess([...command, ...args], options);
  const [kibibytes, stat] = finished.stderr.split('\n').slice(-2);
  const cpuSeconds = secondsAt(stat, OWN_TIMES) + secondsAt(stat, CHILDREN_TIMES);
  return { ...finished, cpuSeconds, peakMegabytes: (1024 * Number(kibibytes)) / 1e6 };
}
