/** What surrounds translated code: a kernel of its own, or the function that a cut calls. */
import type { Instruction, Register, Variable } from '../../ptx/syntax/ast.js';
import type { DenormalModes } from '../../ptx/zluda/denormal-modes.js';
import type { FlushRule } from '../../ptx/zluda/flushing.js';
import type { PtxKernel } from '../kernel.js';
import type { StageSource } from '../taps/stages.js';
import type { Builder } from './ir/builder.js';
import type { Value } from './ir/graph.js';

export interface TranslationJob {
  readonly kernel: PtxKernel;
  /** The modes that the native code runs in. */
  readonly denormals: DenormalModes;
  /** Which instructions flush subnormals in the reference. */
  readonly flushes: FlushRule;
  /** The products that the reference rounds straight to f16. */
  readonly narrowedProducts: ReadonlySet<Instruction>;
  readonly maxThreads: number;
  /** The block's x. Undefined stands for any multiple of 32. */
  readonly blockWidth: number | 'any' | undefined;
  /** Those that get taps. */
  readonly stages: readonly StageSource[];
}

/** One way out of the translated statements. */
export interface FrameExit {
  /** The C++ statement that leaves. */
  readonly statement: string;
  /** Whether nothing at all runs after it. */
  readonly endsThread: boolean;
  /** The registers that it hands on, each with the C++ object that takes it. */
  readonly results: ReadonlyMap<Register, string>;
}

export interface Frame {
  /** The entry's statements that are translated, both ends included. */
  readonly first: number;
  readonly last: number;
  /** Whether all lanes of a warp are known to start together. */
  readonly startsWhole: boolean;
  /** Instructions from outside that run first, because computing a value again beats passing it. */
  readonly prelude: readonly Instruction[];
  /** The other registers that have a value at the start, each with the C++ that gives it. */
  readonly liveIns: ReadonlyMap<Register, string>;
  /** The C++ for the number that this warp's first visit to a stage has. */
  readonly firstInstance: string;

  /** @param target The statement that runs next, or the instruction that ends the thread. */
  exitTo(target: number | 'ret' | 'exit'): FrameExit;
  /** The address of the kernel's parameter block. */
  parameters(build: Builder): Value;
  /** Within the variable's own space. Undefined if the code cannot reach it. */
  addressOf(build: Builder, variable: Variable): Value | undefined;
  /** The C++ function that stands for an `.extern .func` of the PTX, if there is one. */
  externalFunction(name: string): string | undefined;

  /** The whole C++ definition, after the declarations that it needs. */
  wrap(body: readonly string[]): string[];
}
