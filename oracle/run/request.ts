/** What passes between the main thread and the workers. All of it is plain data. */
import type { Finding } from '../../emulator/machine/findings.js';
import type { Dim3, Launch, Patch } from '../../emulator/machine/launch.js';
import type { Disturbance } from '../../emulator/numerics/matrix/disturbance.js';
import type { Executions } from '../../emulator/rdna/costs/execution.js';
import type { PhaseMarks } from '../../emulator/rdna/costs/phase-marks.js';
import type { LaunchShape, LaunchWords } from '../../splicer/override/launch-words.js';
import type { RejectedTap, TapLayout } from '../../splicer/taps/tap-table.js';
import type { Diagnostic, ExitStatus, SourceLocation } from '../../support/errors.js';
import type { ComparisonRules, StageComparison } from '../compare/stage-comparison.js';
import type { Values } from '../compare/tally.js';
import type { SideName } from '../report.js';
import type { RivalTap } from './grid-taps.js';
import type { ProgramSpec } from './program-spec.js';
import type { RegionContents } from './sequence.js';
import type { TouchedMemory } from './touched-pages.js';

/** How d4r launches an override. */
export interface Launching {
  readonly words: LaunchWords;
  /** Whether native block n does all the work of the original's block n. */
  readonly keepsBlocks: boolean;
  /** What the kernel declares, before the launch adds to it. */
  readonly ldsBytes: number;
}

/** One of the programs that run on the same inputs. */
export interface Side {
  /** The release side also has its costs measured. */
  readonly name: SideName;
  readonly program: ProgramSpec;
  readonly tapped: boolean;
  /** Has its costs measured, as a baseline or to be set beside one. */
  readonly isCounted?: boolean;
  /** Its runs are kept in the cache. */
  readonly isCached?: boolean;
  /** Of its entry, as a first guess at the work of a warp. */
  readonly statementCount?: number;
  /** Of the reference: a block ends once all its warps are on lines that are 1 here. */
  readonly linesPastStages?: Uint8Array;
  /** Of an override. */
  readonly launching?: Launching;
  /** Set if an earlier launch has run the override's prep kernel on the same key. */
  readonly skipsPrep?: boolean;
  /** In place of the launch's own. */
  readonly shape?: LaunchShape;
  /** What earlier kernels left in the writable memory that is not an allocation. */
  readonly memory?: RegionContents;
  /** By allocation, what earlier kernels of the launch wrote to it. */
  readonly patches?: readonly (readonly Patch[])[];
}

/** Each side runs on its own copy of the launch. The stages of two tapped sides are compared. */
export interface RunRequest extends ComparisonRules {
  readonly sides: readonly Side[];
  readonly launch: Launch;
  /** The numbers of the blocks to run, in order. */
  readonly blocks: readonly number[];
  readonly taps: TapLayout;
  /** The original's grid, if the tap buffer is to hold all of it, for the caller to compare. */
  readonly tapGrid?: Dim3;
  /** From a tapped side that ran in an earlier request. */
  readonly phaseMarks?: PhaseMarks;
  readonly disturbance?: Disturbance;
  /** Saves measuring costs, where no report will hold them. */
  readonly skipsCosts?: boolean;
  /** By allocation, a byte whose last store each side is to name. That buffer is then slow. */
  readonly watchedBytes?: ReadonlyMap<number, number>;
  /** Keeps every stage of every block, instead of only comparing them. */
  readonly keepStages: boolean;
  readonly instructionBudget: number | undefined;
}

/** The request's blocks from position `first` up to just before `end`. */
export interface BlockRange {
  readonly first: number;
  readonly end: number;
}

export interface VariablePlace {
  readonly name: string;
  readonly region: number;
  readonly offset: number;
  readonly size: number;
}

/** How one launch of an override stands to those before it. */
export interface LaunchHistory {
  /** Whether a later launch could go wrong where this one did not. */
  readonly matters: boolean;
  /** Whether this is such a later launch. */
  readonly isRepeat: boolean;
}

export interface SideResult {
  /** The launch's allocations, then the other memory that a kernel can write. */
  readonly memory: readonly TouchedMemory[];
  /** Where in `memory` the module's writable variables start. */
  readonly variables: readonly VariablePlace[];
  /** Those of an override, which shares none with the module, whatever it calls them. */
  readonly ownVariables?: readonly VariablePlace[];
  readonly findings: readonly Finding[];
  readonly approximations: readonly string[];
  readonly calledFunctions: readonly string[];
  readonly instructions: number;
  readonly rejectedTap: RejectedTap | undefined;
  /** By stage name, the native line that tapped it. */
  readonly tapLines?: ReadonlyMap<string, number>;
  /** By allocation, the last store to the watched byte. */
  readonly watchedStores?: ReadonlyMap<number, SourceLocation>;
  readonly tailSkippedAt: SourceLocation | undefined;
  /** If they were kept: by block, then by stage, up to the last instance that was written. */
  readonly stages: readonly (readonly Values[])[];
  /** The tap buffer, if the request has a `tapGrid`. */
  readonly gridTaps?: Values;
  readonly rivalTap?: RivalTap;
  /** Of a tapped side, if the request has a `tapGrid`. */
  readonly phaseMarks?: PhaseMarks;
  /** Of the release side, and one that `isCounted`. */
  readonly executions?: Executions;
  readonly history?: LaunchHistory;
  /** After a prep kernel: the `memory` of the main kernel alone. */
  readonly mainMemory?: readonly TouchedMemory[];
}

/** What ended a run early. */
export interface Stop {
  readonly side: number;
  readonly status: ExitStatus;
  readonly diagnostic: Diagnostic;
  /** Set if a block went out of bounds, with the address at which its access ended. */
  readonly strayAccess?: { readonly block: number; readonly lastByte: number };
}

export interface RunResult {
  /** Empty if a side could not be loaded. */
  readonly sides: readonly SideResult[];
  /** One for each of the layout's places. */
  readonly comparisons: readonly StageComparison[];
  /** By stage name: the instances needed, where the layout had too few. The rest is then void. */
  readonly shortfalls: ReadonlyMap<string, number>;
  readonly stop: Stop | undefined;
}
