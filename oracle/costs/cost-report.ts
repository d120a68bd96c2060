/** The `costs` of a report. They are counts; none is a timing. docs/checking.md explains them. */
import type { Figure } from '../../emulator/rdna/costs/figures.js';
import type { KernelNeeds, Occupancy } from '../../emulator/rdna/costs/occupancy.js';
import type { InstructionClass } from '../../emulator/rdna/effects.js';
import type { BudgetName } from '../../splicer/recipe/budgets.js';
import type { Diagnostic, SourceLocation } from '../../support/errors.js';

export type Figures = Readonly<Record<Figure, number>>;

export interface PhaseCosts extends Readonly<Record<InstructionClass, number>> {
  /** Null for what waves execute after their last phase. */
  readonly phase: number | null;
  readonly issueCycles: number;
}

/** One LDS instruction that met conflicts. */
export interface ConflictSite {
  /** Its `text` is the instruction. */
  readonly location: SourceLocation;
  readonly access: 'load' | 'store';
  readonly executions: number;
  readonly conflicts: number;
}

/** Summed over every launch of the check, in instructions of whole waves. */
export interface ExecutedCosts {
  readonly blocks: number;
  readonly waves: number;
  readonly total: Figures;
  /** Each figure's own highest, which need not be of the same block. */
  readonly mostPerBlock: Figures;
  /** Absent if taps did not show where the phases lie. */
  readonly phases?: readonly PhaseCosts[];
  /** The worst first. */
  readonly conflicts: readonly ConflictSite[];
  /** Executions by mnemonic, the most frequent first. */
  readonly opcodes: Readonly<Record<string, number>>;
}

export interface KernelResources extends KernelNeeds {
  /** The callees of a cut recipe, or a kernel of a code object. */
  readonly name: string;
  readonly sgprs: number;
  /** Per lane. */
  readonly scratchBytes: number;
  /** All that a block has. Dynamic LDS is included once a launch has run. */
  readonly ldsBytes: number;
}

export interface KernelCosts extends KernelResources {
  /** For the launches that ran, the lowest. Without any, for the largest block allowed. */
  readonly occupancy: Occupancy;
  readonly executed?: ExecutedCosts;
}

export interface BudgetResult {
  readonly figure: BudgetName;
  readonly budget: number;
  /** Absent if it was not measured. */
  readonly value?: number;
  readonly status: 'met' | 'broken' | 'not-measured';
}

/** What a build needs, and what it executed in all launches, its prep and post kernels included. */
export interface Workload extends Pick<KernelResources, 'vgprs' | 'scratchBytes' | 'ldsBytes'> {
  readonly wavesPerSimd: number;
  readonly total: Figures;
}

/** Another build on the same launches. Against a whole kernel, the `port` of a cut is module.hsaco. */
export type Baseline = {
  /** ZLUDA's build of the PTX, an original that has no PTX, the translated port, or the last run's. */
  readonly of: 'zluda' | 'original' | 'translation' | 'last-run';
} & ({ readonly port: Workload; readonly baseline: Workload } | { readonly unavailable: string });

export interface CostReport {
  /** The kernel that the budgets are for, then its prep and post kernels. */
  readonly kernels: readonly KernelCosts[];
  /** Whether `--blocks` left some blocks out of the counts. */
  readonly sampled: boolean;
  readonly baselines?: readonly Baseline[];
  readonly budgets: readonly BudgetResult[];
  /** Why some budgets were not measured. */
  readonly notMeasured?: string;
  /** The budgets that fail the gate. They leave the verdict on the bits as it is. */
  readonly problems: readonly Diagnostic[];
}
