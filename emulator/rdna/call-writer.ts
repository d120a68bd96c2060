import { routineCall, withRegisters, type RoutineCall } from '../simd/routine-calls.js';
import { simd, type WarpRoutine } from '../simd/routines.js';
import type { GfxEffects } from './effects.js';
import { renamed, type Renaming } from './object/forms.js';
import type { WaveSize } from './object/listing.js';
import { rowOf, spreadPlace, vectorPlace, type Place } from './places.js';
import { ROW_LANES, Sgpr, sgprOffset } from './registers.js';
import type { Action } from './action.js';

const DECLINE = routineCall(simd.decline, 0, 0);

/** Collects the routine calls of a stretch. */
export class CallWriter {
  readonly rows: number;
  readonly calls: RoutineCall[] = [];
  /** For each call, the action that does its work if it declines. A renamed call has none. */
  readonly fallbacks: (Action | undefined)[] = [];
  /** For a call whose fallback does the work of later calls too, the call to go on with. */
  readonly resumptions = new Map<number, number>();
  private renaming: Renaming | undefined;
  private readonly spreadScalars = new Set<number>();

  /** @param allActive If false, the calls must be right for any EXEC. */
  constructor(
    readonly waveSize: WaveSize,
    public allActive: boolean,
  ) {
    this.rows = waveSize / ROW_LANES;
  }

  add(action: Action): void {
    if (action.write) action.write(this);
    else this.plainly(action);
  }

  /** Adds the next instruction. With a `renaming`, the action is another one's, on other registers. */
  addInstruction(action: Action, effects: GfxEffects, renaming?: Renaming): void {
    this.renaming = renaming;
    this.add(action);
    this.renaming = undefined;
    if (effects.isIndexed) this.spreadScalars.clear();
    for (const { type, index, count } of effects.writes) {
      if (type !== 'sgpr') continue;
      for (let sgpr = index; sgpr < index + count; sgpr++) this.spreadScalars.delete(sgpr);
    }
  }

  /** Gives every lane of the register's `spreadPlace` its value, unless they still have it. */
  spread(sgpr: number): void {
    if (this.spreadScalars.has(sgpr)) return;
    this.routine(simd.broadcastWord, spreadPlace(this.waveSize, sgpr), this.scalar(sgpr));
    // From VCC on, a register may change without being among an instruction's writes: DPP narrows EXEC.
    if (sgpr < Sgpr.vcc) this.spreadScalars.add(sgpr);
  }

  /** Leaves WebAssembly for an action. */
  plainly(action: Action): void {
    this.call(DECLINE, action);
  }

  call(call: RoutineCall, fallback?: Action): void {
    this.calls.push(this.renaming ? withRegisters(call, this.rename) : call);
    this.fallbacks.push(this.renaming ? undefined : fallback);
  }

  /** The calls that `write` adds run if `guard` does not decline, and else `fallback` does. */
  guarded(guard: RoutineCall, fallback: Action, write: () => void): void {
    const index = this.calls.length;
    this.call(guard, fallback);
    write();
    // Those calls may be skipped.
    this.spreadScalars.clear();
    this.resumptions.set(index, this.calls.length);
  }

  /** For a routine that never declines. */
  routine(routine: WarpRoutine, d: Place, a: Place, b?: Place, c?: Place): void {
    this.call(routineCall(routine, d, a, b, c));
  }

  vector(register: number, row: number): Place {
    return this.row(vectorPlace(this.waveSize, register), row);
  }

  row(place: Place, row: number): Place {
    return rowOf(this.waveSize, place, row);
  }

  scalar(register: number): Place {
    return sgprOffset(this.waveSize, register);
  }

  /** Copies the active lanes of one row. */
  merge(to: number, from: number, row: number): void {
    const [d, source] = [this.vector(to, row), this.vector(from, row)];
    if (this.allActive) this.routine(simd.copy32, d, source);
    else this.routine(simd.selectByMask, d, d, source, this.scalar(Sgpr.exec + row));
  }

  /** A place may lie within its register. Constants and scalars are in none that is renamed. */
  private readonly rename = (place: Place): Place => {
    if (place < 0 || !this.renaming) return place;
    const register = Math.floor(place / vectorPlace(this.waveSize, 1));
    return place + vectorPlace(this.waveSize, renamed(this.renaming, register) - register);
  };
}
