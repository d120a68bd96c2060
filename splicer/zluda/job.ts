import type { PtxFunction, PtxModule } from '../../ptx/syntax/ast.js';
import type { Target } from '../../support/target.js';
import type { SplicePlan } from '../plan.js';
import type { ZludaCompiler } from './find-compiler.js';
import type { Helper } from '../../ptx/zluda/helper-forms.js';

export const MODULE_FILE = 'module.hsaco';

/** One attempt to compile a spliced kernel, or its original. */
export interface ZludaJob {
  readonly plan: SplicePlan;
  readonly target: Target;
  readonly compiler: ZludaCompiler;
  /** What ZLUDA reads. Its lines are those of the spliced or the original PTX. */
  readonly module: PtxModule;
  readonly entry: PtxFunction;
  /** The functions that the PTX declares and `bitcode` defines: the cuts' and the helpers'. */
  readonly callees: readonly Helper[];
  /** The release build of the native source, and any helpers. */
  readonly bitcode: Uint8Array | undefined;
  /** Ends whichever tool is running. */
  readonly deadline?: AbortSignal;
}
