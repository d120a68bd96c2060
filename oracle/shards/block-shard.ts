/** One job's share of the blocks of a kernel's launches, and what it must pass on to the join. */
import { WRITTEN } from '../../emulator/machine/region.js';
import type { Executions } from '../../emulator/rdna/costs/execution.js';
import { badInput, type Diagnostic } from '../../support/errors.js';
import type { Backend } from '../backends/backend.js';
import type { Input, Sequence } from '../check/inputs.js';
import type { RunOptions } from '../check/kernel-runs.js';
import type { KernelSides } from '../check/sides.js';
import { runsBlockByBlock } from '../run/launch-sides.js';
import type { Side, SideResult } from '../run/request.js';
import { hasFlag } from '../run/touched-pages.js';
import { footprintsOf } from './footprints.js';
import { launchesDigest, settingsDigest } from './identity.js';
import type {
  IfUnreached,
  Shard,
  ShardLaunch,
  ShardReport,
  ShardSequence,
  Unexercised,
} from './shard-report.js';

export function checkShardRequest(
  options: RunOptions & { variant?: string; backend?: Backend },
): void {
  const refuse = (what: string): never => {
    throw badInput('bad-option', `--shard-by blocks cannot serve ${what}`);
  };
  if (!options.blockShard) return;
  if (options.variant !== undefined) refuse('a variant, which is measured over all blocks at once');
  if (options.dumps) refuse('--dumps, which hold all blocks');
  if (options.backend === 'zluda') refuse('a card, which runs whole launches');
}

const KEPT_VARIABLES: Diagnostic = {
  code: 'shards-interact',
  message:
    "the port's blocks write variables that a later launch finds, but a shard has only its own part of them",
  hint: 'Check this kernel without --shard-by blocks.',
};

export class BlockShard {
  readonly gaps: Diagnostic[] = [];
  private readonly launches: ShardLaunch[] = [];
  private readonly sequences: ShardSequence[] = [];
  private wroteVariables = false;

  constructor(
    private readonly shard: Shard,
    private readonly kernel: KernelSides,
  ) {}

  /** The first shard does what is not shared out: derived launches, and counting whole launches. */
  get isFirst(): boolean {
    return this.shard.index === 1;
  }

  /** A launch with too few blocks, or whose blocks the port shares out anew, runs whole in every shard. */
  splits({ blocks }: Input): boolean {
    const { count } = this.shard;
    return count > 1 && blocks.length >= count && runsBlockByBlock(this.kernel.sides);
  }

  /** Neighbouring blocks stay together, as they mostly touch neighbouring memory. */
  narrow(input: Input): Input {
    if (!this.splits(input)) return input;
    const { index, count } = this.shard;
    const boundary = (part: number): number => Math.floor((part * input.blocks.length) / count);
    return { ...input, blocks: input.blocks.slice(boundary(index - 1), boundary(index)) };
  }

  /** What every shard runs is counted by the first alone: a prep kernel, or a launch that is not split. */
  countedPart(whole: Input, executions: Executions | undefined): Executions | undefined {
    if (this.isFirst) return executions;
    const own = [...(executions ?? [])].filter(([kernel]) => kernel === whole.launch.kernel);
    return this.splits(whole) ? new Map(own) : undefined;
  }

  /** @param whole With the blocks of all shards. */
  addLaunch(whole: Input, sides: readonly Side[], results: readonly SideResult[]): void {
    const isSplit = this.splits(whole);
    const footprints = isSplit
      ? sides.flatMap((side, index) => footprintsOf(whole, side, results[index]))
      : [];
    this.launches.push({ isSplit, footprints });

    // The original's variables come from a run of all its blocks, but a native side keeps its own.
    if (this.wroteVariables && this.gaps.length === 0) this.gaps.push(KEPT_VARIABLES);
    const writesVariables = ({ memory, mainMemory }: SideResult): boolean =>
      (mainMemory ?? memory)
        .slice(whole.launch.allocations.length)
        .some((each) => hasFlag(each, WRITTEN));
    this.wroteVariables ||= isSplit && results.slice(1).some(writesVariables);
  }

  endSequence(unexercised: readonly Unexercised[]): void {
    this.sequences.push({ lastRun: this.launches.length - 1, unexercised });
    this.wroteVariables = false;
  }

  report(all: readonly Sequence[], options: RunOptions, ifUnreached: IfUnreached[]): ShardReport {
    const { shard, kernel, launches, sequences } = this;
    const identity = { settings: settingsDigest(kernel, options), launches: launchesDigest(all) };
    return { ...shard, identity, launches, sequences, ifUnreached };
  }
}
