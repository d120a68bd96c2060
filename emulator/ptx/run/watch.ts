/** Lets a caller look at a warp just before instructions of its choice run. */
import type { Instruction } from '../../../ptx/syntax/ast.js';
import type { FunctionCode } from './function-code.js';
import type { Warp } from './warp.js';

/**
 * `lanes` have reached the instruction, and `active` are those of them whose guard holds. Returning
 * true runs it by its definition, so that its accesses reach the listener of the warp's memory.
 */
export type Watcher = (warp: Warp, lanes: number, active: number) => boolean;

/** Asked once for each instruction. */
export type Watch = (code: FunctionCode, instruction: Instruction) => Watcher | undefined;

/** The watchers of one function, by pc. */
export class WatchList {
  /** For each pc, the first later one that is watched. */
  readonly nextWatched: Int32Array;

  constructor(readonly watchers: readonly (Watcher | undefined)[]) {
    this.nextWatched = new Int32Array(watchers.length + 1).fill(watchers.length + 1);
    for (let pc = watchers.length - 2; pc >= 0; pc--) {
      this.nextWatched[pc] = watchers[pc + 1] ? pc + 1 : this.nextWatched[pc + 1];
    }
  }
}
