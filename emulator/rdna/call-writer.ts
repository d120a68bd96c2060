import { kernelCall, withRegisters, type KernelCall } from '../numerics/kernel-calls.js';
import { simd, type WarpKernel } from '../numerics/simd-kernels.js';
import { renamed, type Renaming } from './object/forms.js';
import type { WaveSize } from './object/listing.js';
import type { CounterEvent } from './outstanding.js';
import { rowOf, spreadPlace, vectorPlace, type Place } from './places.js';
import { ROW_LANES, Sgpr, sgprOffset } from './registers.js';
import type { Step } from './step.js';

const DECLINE = kernelCall(simd.decline, 0, 0);

/** Collects the kernel calls of a stretch. */
export class CallWriter {
  readonly rows: number;
  readonly calls: KernelCall[] = [];
  /** For each call, the step that does its work if it declines. A renamed call has none. */
  readonly fallbacks: (Step | undefined)[] = [];
  /** For a call whose fallback does the work of later calls too, the call to go on with. */
  readonly resumptions = new Map<number, number>();
  readonly events: CounterEvent[] = [];
  /** The scalar registers whose spread rows are up to date. */
  private readonly spread = new Set<number>();
  private renaming: Renaming | undefined;

  /** @param allActive If false, the calls must be right for any EXEC. */
  constructor(
    readonly waveSize: WaveSize,
    public allActive: boolean,
  ) {
    this.rows = waveSize / ROW_LANES;
  }

  add(step: Step): void {
    if (step.write) step.write(this);
    else this.plainly(step);
  }

  /** Adds the calls of another instruction's step, on this one's registers. */
  addRenamed(step: Step, renaming: Renaming | undefined): void {
    this.renaming = renaming;
    this.add(step);
    this.renaming = undefined;
  }

  /** Leaves WebAssembly for a step. */
  plainly(step: Step): void {
    this.call(DECLINE, step);
  }

  call(call: KernelCall, fallback?: Step): void {
    this.calls.push(this.renaming ? withRegisters(call, this.rename) : call);
    this.fallbacks.push(this.renaming ? undefined : fallback);
  }

  /** The calls that `write` adds run if `guard` does not decline, and else `fallback` does. */
  guarded(guard: KernelCall, fallback: Step, write: () => void): void {
    const index = this.calls.length;
    this.call(guard, fallback);
    write();
    this.resumptions.set(index, this.calls.length);
  }

  /** For a kernel that never declines. */
  kernel(kernel: WarpKernel, d: Place, a: Place, b?: Place, c?: Place): void {
    this.call(kernelCall(kernel, d, a, b, c));
  }

  count(event: CounterEvent): void {
    this.events.push(event);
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
    if (this.allActive) this.kernel(simd.copy32, d, source);
    else this.kernel(simd.selectByMask, d, d, source, this.scalar(Sgpr.exec + row));
  }

  spreadScalar(register: number): void {
    if (this.spread.has(register)) return;
    this.kernel(simd.broadcastWord, spreadPlace(this.waveSize, register), this.scalar(register));
    // EXEC and SCC change without being named.
    if (register < Sgpr.exec) this.spread.add(register);
  }

  scalarChanged(register: number): void {
    this.spread.delete(register);
  }

  /** A place may lie within its register. Constants and scalars are in none that is renamed. */
  private readonly rename = (place: Place): Place => {
    if (place < 0 || !this.renaming) return place;
    const register = Math.floor(place / vectorPlace(this.waveSize, 1));
    return place + vectorPlace(this.waveSize, renamed(this.renaming, register) - register);
  };
}
