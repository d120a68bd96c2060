/** What a check of a part of the blocks adds to its report, so that the parts can be joined. */
import type { Diagnostic } from '../../support/errors.js';

/** Part `index` of `count`, counted from 1. */
export interface Shard {
  readonly index: number;
  readonly count: number;
}

/** How one side's blocks used one piece of memory. */
export interface Footprint {
  readonly side: string;
  /** Alike in every shard, such as `allocation 2`. */
  readonly memory: string;
  /** Whether it is a buffer of the launch, which every side has. */
  readonly isBuffer: boolean;
  readonly start: number;
  /** The access flags of each byte from `start` on, deflated and in base64. */
  readonly flags: string;
}

export interface ShardLaunch {
  /** False if every shard ran all its blocks. */
  readonly isSplit: boolean;
  readonly footprints: readonly Footprint[];
}

/** Something that the launches of a sequence left without a meaningful test. */
export interface Unexercised {
  readonly subject: string;
  readonly problem: Diagnostic;
  /** Set if it is a stage that no block ran. */
  readonly unreachedStage?: string;
}

export function stageSubject(name: string): string {
  return `stage ${name}`;
}

/** What a stage that no shard ran adds to the verdict. */
export interface IfUnreached {
  readonly stage: string;
  readonly partial: readonly string[];
  readonly gaps: readonly Diagnostic[];
}

export interface ShardSequence {
  /** The place of its last launch among the report's runs. */
  readonly lastRun: number;
  /** It fails the check only if every shard says so. */
  readonly unexercised: readonly Unexercised[];
}

export interface ShardReport extends Shard {
  /** Digests, which all shards of one check have in common. */
  readonly identity: { readonly settings: string; readonly launches: string };
  /** One for each of the report's runs that came to its end. */
  readonly launches: readonly ShardLaunch[];
  readonly sequences: readonly ShardSequence[];
  /** For each stage that neither this shard's blocks nor its derived launches exercised. */
  readonly ifUnreached: readonly IfUnreached[];
}
