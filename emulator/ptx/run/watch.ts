/** Lets a caller look at a warp just before instructions of its choice run. */
import type { Instruction } from '../../../ptx/syntax/ast.js';
import type { FunctionCode } from './function-code.js';
import type { Warp } from './warp.js';

export interface Watcher {
  /**
   * `lanes` have reached the instruction, and `active` are those of them whose guard holds. Returning
   * true runs it by its definition, so that its accesses reach the listener of the warp's memory.
   */
  see(warp: Warp, lanes: number, active: number): boolean;
  /** Asked before each launch. An idle watcher sees nothing of it, which makes it faster. */
  isIdle?(): boolean;
}

/** Asked once for each instruction. */
export type Watch = (code: FunctionCode, instruction: Instruction) => readonly Watcher[];

/** The watchers of one function, by pc. */
export class WatchList {
  /** For each pc, the first from there on that is watched in this launch. */
  readonly nextWatched: Int32Array;

  constructor(private readonly watchers: readonly (readonly Watcher[])[]) {
    // The return at the function's end has a pc too.
    this.nextWatched = new Int32Array(watchers.length + 2).fill(watchers.length + 1);
    this.startLaunch();
  }

  startLaunch(): void {
    const { watchers, nextWatched } = this;
    for (let pc = watchers.length - 1; pc >= 0; pc--) {
      nextWatched[pc] = watchers[pc].every(isIdle) ? nextWatched[pc + 1] : pc;
    }
  }

  /** Tells the watchers of a pc, as `Watcher.see`. */
  tell(pc: number, warp: Warp, lanes: number, active: number): boolean {
    for (const watcher of this.watchers[pc]) if (watcher.see(warp, lanes, active)) return true;
    return false;
  }
}

function isIdle(watcher: Watcher): boolean {
  return watcher.isIdle?.() ?? false;
}
