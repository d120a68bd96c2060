import type { FormName } from '../../../ptx/instruction/table.js';
import type { Warp } from '../run/warp.js';
import type { Decoder } from './decoder.js';
import type { FastForm } from './fast-form.js';

/** A decoded instruction. `lanes` has a bit for each lane that executes it, and is never 0. */
export type Operation = (warp: Warp, lanes: number) => void;

/** What an instruction does, in plain TypeScript. */
export type Definition = (op: Decoder) => Operation;

/** How the emulator runs one entry of ptx/instruction/table.ts. */
export interface Execution {
  readonly definition: Definition;
  /**
   * SIMD shortcuts for its commonest forms, by lines of syntax. Each must give the bits of the
   * definition, which still runs whatever a routine declines. A shortcut that needs more than
   * single values is offered by the definition itself, as `op.shortcut`.
   */
  readonly fastForms: Readonly<Record<string, FastForm>>;
}

export type Executions = Partial<Record<FormName, Execution>>;

export function define(definition: Definition, fastForms: Execution['fastForms'] = {}): Execution {
  return { definition, fastForms };
}

export function inTurn(operations: readonly Operation[]): Operation {
  return (warp, lanes) => {
    for (const operation of operations) operation(warp, lanes);
  };
}
