import { kernelFault, type SourceLocation, type SpliceError } from '../../support/errors.js';
import type { BarrierRound } from '../machine/barriers.js';
import type { Runnable, RunState } from '../machine/kernel.js';
import type { WaveContext } from '../machine/wave-context.js';
import { heapI32 } from '../simd/heap.js';
import type { Code, ModeCode } from './code.js';
import { observerFor, type WaveObserver } from './costs/observer.js';
import { borrow, type Borrowed } from './decode.js';
import type { FloatMode } from './float-mode.js';
import type { Hazard } from './hazards/rule.js';
import type { HazardOutcome, HazardState } from './hazards/state.js';
import type { WaveSize } from './object/listing.js';
import { Outstanding, slotName, type Missed } from './outstanding.js';
import { waveBytes } from './places.js';
import { ROW_LANES, Sgpr, sgprOffset, Vgpr } from './registers.js';
import type { GfxStretch } from './stretch.js';

const WORD = 2 ** 32;

/** The state of one wavefront, and the loop that runs it. */
export class GfxWave implements Runnable {
  readonly size: WaveSize;
  readonly rows: number;
  readonly sgprs: Int32Array;
  /** The heap offset of v0. A register's lanes are consecutive words. */
  readonly vgprs: number;
  outstanding = Outstanding.NONE;
  /** Runs each instruction's plain definition, which is what tests hold stretches against. */
  runsPlainly = false;
  /** The index of the next instruction. */
  pc = 0;
  /** On gfx12, the barrier that the wave has signalled and not yet waited for. */
  signalled: BarrierRound | undefined;
  /** What the clocks show. */
  ticks = 0;
  observer: WaveObserver | undefined;
  private current: ModeCode;
  private hazards: HazardState;
  private readonly reported = new WeakSet<Hazard>();
  /** The stretch that `pc` is in the middle of. */
  private unfinished: GfxStretch | undefined;

  /** @param returnAddress A jump to it finishes the run, as it ends a called function. */
  constructor(
    readonly context: WaveContext,
    readonly code: Code,
    readonly loadAddress: number,
    private readonly initialMode: number,
    readonly returnAddress?: number,
  ) {
    this.size = code.waveSize;
    this.current = code.under(initialMode);
    this.hazards = code.hazardsAtEntry(returnAddress !== undefined);
    this.rows = this.size / ROW_LANES;
    this.vgprs = context.device.arena.allocate(waveBytes(this.size));
    this.sgprs = new Int32Array(
      heapI32.buffer,
      this.vgprs + sgprOffset(this.size, 0),
      Sgpr.count,
    ).fill(0);
    // A log's length must be valid also in a wave whose stores nobody follows.
    heapI32.fill(0, this.wordOf(Vgpr.storeLog), this.wordOf(Vgpr.storeLog + 1));
    const laneIds = this.wordOf(Vgpr.laneIds);
    for (let lane = 0; lane < this.size; lane++) heapI32[laneIds + lane] = lane;
  }

  get scc(): number {
    return this.sgprs[Sgpr.scc];
  }

  set scc(bit: number) {
    this.sgprs[Sgpr.scc] = bit;
  }

  get floatMode(): FloatMode {
    return this.current.mode;
  }

  get mode(): number {
    return this.current.mode.bits;
  }

  set mode(bits: number) {
    this.current = this.code.under(bits);
  }

  /** Poisons every register but EXEC, which takes the two masks. */
  reset(entry: number, lanes: number, highLanes: number): void {
    const { device } = this.context;
    device.fillWithPoison(this.vgprs, 4 * this.size * Vgpr.architectural);
    this.sgprs.fill(device.poison, 0, Sgpr.exec).fill(-1, Sgpr.ones, Sgpr.ones + 2);
    this.sgprs[Sgpr.exec] = lanes;
    this.sgprs[Sgpr.exec + 1] = highLanes;
    this.scc = device.poison & 1;
    this.pc = entry;
    this.observer ??= observerFor(this);
    this.observer?.started(entry);
    this.mode = this.initialMode;
    this.signalled = undefined;
    this.ticks = 0;
    this.outstanding = Outstanding.NONE;
    this.hazards = this.code.hazardsAtEntry(this.returnAddress !== undefined);
    this.unfinished = undefined;
    // Whether the stores of the PTX that calls this code were waited for is ZLUDA's matter.
    this.context.noteStoresLanded();
  }

  run(): RunState {
    while (this.context.fuel > 0) {
      const state = this.runsPlainly ? this.runPlainAction() : this.runStretch();
      if (state === 'finished') this.observer?.finished(this.pc);
      if (state !== undefined) return state;
    }
    return 'yielded';
  }

  /** For an action, during which `pc` is already past its instruction. */
  jumpTo(index: number): void {
    this.observer?.jumped?.(this.pc, index);
    this.pc = index;
  }

  location(): SourceLocation {
    return this.code.location(this.code.has(this.pc) ? this.pc : this.pc - 1);
  }

  /** The index into `heapI32` of a vector register's lane 0. */
  wordOf(register: number): number {
    return (this.vgprs >>> 2) + register * this.size;
  }

  get lanes(): number {
    return this.sgprs[Sgpr.exec];
  }

  get highLanes(): number {
    return this.size === 64 ? this.sgprs[Sgpr.exec + 1] : 0;
  }

  get allActive(): boolean {
    return this.lanes === -1 && (this.size === 32 || this.highLanes === -1);
  }

  isActive(lane: number): boolean {
    return ((this.sgprs[Sgpr.exec + (lane >>> 5)] >>> lane) & 1) === 1;
  }

  /** A pair of scalar registers as an address. */
  addressIn(register: number): number {
    return (this.sgprs[register + 1] >>> 0) * WORD + (this.sgprs[register] >>> 0);
  }

  setAddress(register: number, address: number): void {
    this.sgprs[register] = address;
    this.sgprs[register + 1] = address / WORD;
  }

  fault(code: string, what: string, location: SourceLocation): SpliceError {
    return kernelFault(code, `${this.context.describe()} ${what}`, { location });
  }

  /** @param deed What the wave does with the register, such as `uses`. */
  reportMissedLoad(deed: string, { slot, load }: Missed, location: SourceLocation): void {
    const what = `${deed} ${slotName(slot)} without waiting for the load that writes it`;
    this.context.report('load-not-waited', what, location, [load.location]);
  }

  private pastTheEnd(): never {
    throw this.fault('bad-jump', 'runs past the end of the code', this.location());
  }

  private runPlainAction(): RunState | undefined {
    const next = this.current.decodedAt(this.pc) ?? this.pastTheEnd();
    const issued = borrow(next, this.pc);
    this.noteHazards(this.hazards.after([issued]));
    this.begin(issued);
    return next.action(this);
  }

  private runStretch(): RunState | undefined {
    if (this.unfinished) return this.runOneOf(this.unfinished);
    const stretch = this.current.stretchAt(this.pc, this.allActive) ?? this.pastTheEnd();
    const passage = stretch.passageFrom(this.hazards, this.outstanding);
    this.noteHazards(passage);
    const { outstanding } = passage;
    if (!outstanding || stretch.length > this.context.fuel) return this.runOneOf(stretch);
    this.outstanding = outstanding;
    this.context.fuel -= stretch.length;
    this.pc += stretch.length;
    return stretch.runAll(this);
  }

  /**
   * Runs a single instruction. That is needed where the time slice ends inside the stretch, and to
   * report a missing wait at the right instruction.
   */
  private runOneOf(stretch: GfxStretch): RunState | undefined {
    const position = this.pc - stretch.start;
    this.unfinished = position + 1 < stretch.length ? stretch : undefined;
    this.begin(stretch.instructions[position]);
    return stretch.runOne(this, position);
  }

  private begin({ lender, renaming }: Borrowed): void {
    const missed = this.outstanding.missedBy(lender, renaming);
    if (missed) this.reportMissedLoad('uses', missed, this.location());
    this.outstanding = this.outstanding.afterAll(lender.events);
    this.context.fuel--;
    this.pc++;
  }

  /** Takes in what the hazard rules make of the instructions that are about to run. */
  private noteHazards({ state, hazards }: HazardOutcome): void {
    this.hazards = state;
    for (const hazard of hazards) {
      if (this.reported.has(hazard)) continue;
      this.reported.add(hazard);
      const { what, remedy, index, cause } = hazard;
      const hint = `Put ${remedy} between the two. LLVM does so in its own code, but not around inline assembly.`;
      const [location, related] = [index, cause].map((each) => this.code.location(each));
      this.context.report('hazard', what, location, [related], hint);
    }
  }
}
