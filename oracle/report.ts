/** The content of `report.json` and of `--json`. Later versions only add fields. */
import path from 'node:path';
import type { LineRange } from '../ptx/syntax/ast.js';
import type { Finding } from '../emulator/machine/findings.js';
import type { Dim3 } from '../emulator/machine/launch.js';
import type { DenormalModes } from '../ptx/zluda/denormal-modes.js';
import type { ExitName } from '../splicer/native/call-signature.js';
import type { InlinedResources } from '../splicer/native/inlined-object.js';
import type { ModuleReport } from '../splicer/zluda/build-module.js';
import type { Tolerance } from '../splicer/recipe/variants.js';
import type { DataSet, OverrideSettings } from '../splicer/recipe/recipe.js';
import type { Diagnostic, SourceLocation } from '../support/errors.js';
import type { BufferComparison } from './compare/buffer-comparison.js';
import type { Cause } from './compare/diagnose.js';
import type { Measurement } from './compare/distance.js';
import type { BufferExplanation } from './compare/explain-buffer.js';
import type { StageComparison } from './compare/stage-comparison.js';
import type { CostReport } from './costs/cost-report.js';
import type { CoverageReport } from './coverage/coverage-report.js';
import type { ShardReport } from './shards/shard-report.js';
import type { VerdictWord } from './verdict.js';

export const REPORT_FILE = 'report.json';
export const REPORT_FORMAT = 'splice-report';
export const REPORT_VERSION = 1;

/** `module` is module.hsaco, run whole. The others are PTX, calling native code where it is cut. */
export type SideName = 'reference' | 'tapped' | 'release' | 'module';

export interface StageReport extends Omit<StageComparison, 'evidence' | 'distance'> {
  readonly name: string;
  readonly lines: LineRange;
  /** Every value is equal, written by both sides, and not all of them are zeros or NaNs. */
  readonly identical: boolean;
  /** What the pattern of the mismatches suggests, if there are any. */
  readonly causes?: readonly Cause[];
  /** For a stage that differs: where the native source tapped it. */
  readonly tap?: SourceLocation;
  /** For a variant. */
  readonly measured?: Measurement;
}

export interface BufferReport extends BufferComparison {
  /** Absent for a variable of the module, which always has a name. */
  readonly allocation?: number;
  readonly name?: string;
  /** The native build that was compared with the reference. */
  readonly build: Exclude<SideName, 'reference'>;
  /** For a buffer that differs, if its type is known. */
  readonly explanation?: BufferExplanation;
  /** The last store of each side to the first byte that differs, unless an earlier problem explains it. */
  readonly stores?: { readonly reference?: SourceLocation; readonly native?: SourceLocation };
  /** Set if ZLUDA's build of the original took the reference's place. */
  readonly againstZluda?: true;
}

export interface WaivedFinding extends Finding {
  readonly reason: string;
}

/** One launch, run on every side. */
export interface RunReport {
  readonly data: DataSet | 'captured';
  readonly seed?: number;
  /** Its place in its sequence, from 1, if that has several launches. */
  readonly launchNumber?: number;
  /** Set if the launch was inferred from the PTX. */
  readonly inferred?: boolean;
  /** For a derived launch: the launch that it came from, and what was changed. */
  readonly derived?: string;
  readonly grid: Dim3;
  readonly block: Dim3;
  /** Fewer than the grid has if they were sampled. */
  readonly blocksRun: number;
  /** Empty if a fault ended the run. */
  readonly stages: readonly StageReport[];
  /** After a fault in the port: the names of the stages that were identical up to it. */
  readonly identicalBeforeFault?: readonly string[];
  readonly buffers: readonly BufferReport[];
  /** Why the run failed, the likeliest cause first. Empty if it passed. */
  readonly problems: readonly Diagnostic[];
  /** Those that the original shows by itself, unless waived. Older reports lack this. */
  readonly findingsOfOriginal?: readonly Finding[];
  readonly waived: readonly WaivedFinding[];
  /** Set if ZLUDA's build of the original differs from the reference, and so took its place. */
  readonly modelFault?: Diagnostic;
  /** The approximate instructions that ran, whose exact bits the emulators do not know. */
  readonly approximations: readonly string[];
  /** Warp instructions executed. */
  readonly instructions: Readonly<Partial<Record<SideName, number>>>;
  /** False if warps ended at an image whose texels were not captured. */
  readonly tailRun: boolean;
  /** Memory for which one order of the blocks does not show whether the port is right. */
  readonly dependsOnOrder?: readonly string[];
}

export interface DerivedReport extends Pick<RunReport, 'grid' | 'block' | 'blocksRun'> {
  readonly title: string;
}

/** One output buffer of one given launch. */
export interface BufferDistance extends Pick<RunReport, 'data' | 'seed' | 'launchNumber'> {
  readonly allocation: number;
  readonly name?: string;
  readonly measured: Measurement;
}

export interface ZludaDistanceReport {
  readonly buffers: readonly BufferDistance[];
  /** Why some or all launches were not measured. */
  readonly unknown?: string;
}

/** Of ZLUDA's build of the original. */
export interface ZludaBuildReport {
  /** Whether it was a side of every run. */
  readonly compared: boolean;
  /** If not, why. */
  readonly skipped?: string;
  /** The first place where splice's model of ZLUDA differs from it. */
  readonly modelFault?: Diagnostic;
  /** The verdict holds for a game whose ZLUDA has these. */
  readonly settings: { readonly ignoreDenormal: boolean; readonly f16Reference: boolean };
}

export interface CheckReport {
  readonly verdict: VerdictWord;
  /** The arithmetic that the PTX ran under, such as `zluda on gfx1100`. */
  readonly numerics: string;
  /** What the user chose to leave out. */
  readonly partial: readonly string[];
  /** What went unchecked without the user's choosing. Any makes the verdict inconclusive. */
  readonly gaps: readonly Diagnostic[];
  /** Absent if no launch was derived, as after a failure on the user's own. */
  readonly coverage?: CoverageReport;
  /** The derived launches that passed. One that failed is the last of `runs`. */
  readonly derived?: readonly DerivedReport[];
  /** Under `wmma`, for a kernel that ZLUDA computes otherwise: how far its results lie from these. */
  readonly zludaDistance?: ZludaDistanceReport;
  /** Whether module.hsaco was a side of every run. Absent if none was built. */
  readonly moduleChecked?: boolean;
  /** What went unchecked in the module.hsaco around a port's cuts, but outside them. It cannot be packaged. */
  readonly moduleGaps?: readonly Diagnostic[];
  /** Absent on a card, for a variant, and under other numerics than `zluda`. */
  readonly zludaBuild?: ZludaBuildReport;
  /** Module variables that the verdict takes to keep their initial values. Absent if there is none. */
  readonly initialisedTables?: readonly string[];
  /** Set if other shards have the rest of the blocks. */
  readonly shard?: ShardReport;
  /** Up to the first that failed. */
  readonly runs: readonly RunReport[];
}

export interface CutReport {
  readonly callee: string;
  readonly declaration: string;
  readonly lines: LineRange;
  readonly liveIns: number;
  readonly argumentWords: number;
  readonly resultWords: number;
  /** Live-outs that the spliced PTX computes again. */
  readonly recomputed: readonly string[];
  readonly exits: readonly ExitName[];
}

export interface BuildReport {
  /** Empty for an override. */
  readonly bitcode: string;
  readonly llvm: string;
  readonly inlined: InlinedResources;
  /** What clang said of the release build. Older reports lack it. */
  readonly warnings?: readonly Diagnostic[];
  /** module.hsaco. */
  readonly module?: ModuleReport;
  /** Why there is none, unless the user turned it off. */
  readonly moduleRefusal?: Diagnostic;
}

/** Of one kernel on one target. */
export interface TargetReport {
  readonly format: typeof REPORT_FORMAT;
  readonly version: typeof REPORT_VERSION;
  readonly recipe: string;
  readonly target: string;
  readonly module: {
    readonly name: string;
    readonly sha256: string;
    readonly fnv1a64: string;
    readonly standIn: boolean;
    /** Set if the original is a code object or a HIP source. The hashes are then of its machine code. */
    readonly lacksPtx?: true;
  };
  readonly entry: string;
  readonly phases: { readonly total: number; readonly cut: readonly number[] };
  readonly cuts: readonly CutReport[];
  /** Present if the kernel is overridden. */
  readonly replacement?: Omit<OverrideSettings, 'stageNames'>;
  readonly variant?: { readonly name: string; readonly tolerance?: Tolerance };
  /** The modes that the callee inherits. */
  readonly denormals: DenormalModes;
  readonly build?: BuildReport;
  /** Of the release build. What it executed is known only after a check. */
  readonly costs?: CostReport;
  readonly check?: CheckReport;
}

/** Whether the verdict rests on a launch that no program is known to make. */
export function ranInferredLaunch({ runs }: CheckReport): boolean {
  return runs.some(({ inferred }) => inferred);
}

/** What a verdict holds under, to be said beside it. */
export function describeBasis(check: CheckReport): string {
  return `numerics: ${check.numerics}${ranInferredLaunch(check) ? '; launch inferred' : ''}`;
}

/** Names a report among those of its recipe. */
export function reportTitle(report: TargetReport): string {
  return hasSeveralKernels(report) ? `${report.target} ${report.entry}` : report.target;
}

/** Whether the recipe has other kernels, so that the target alone does not name this report. */
export function hasSeveralKernels({ replacement }: TargetReport): boolean {
  return (replacement?.kernelCount ?? 1) > 1;
}

/** Where a report and its files lie in the output folder of its recipe. */
export function homeOf(folder: string, report: TargetReport): string {
  return path.join(folder, hasSeveralKernels(report) ? report.entry : '', report.target);
}
