import { MEETING_APART } from '../../../ptx/zluda/doubtful-forms.js';
import { kernelFault, type SourceLocation, type SpliceError } from '../../../support/errors.js';
import { alignUp } from '../../machine/block.js';
import type { Callee, Runnable, RunState, Wave } from '../../machine/kernel.js';
import type { WaveContext } from '../../machine/wave-context.js';
import { isRadeonProfile } from '../../numerics/profile.js';
import { heapI32 } from '../../simd/heap.js';
import { setParameterBase, setStackBase } from '../decode/addresses.js';
import type { PredicateSource } from '../decode/decoder.js';
import { ALL_LANES, LANES, locate, type Slot } from '../decode/slots.js';
import { AsyncCopies } from './async-copies.js';
import type { Collective } from './collective.js';
import { FramePool, type CallSite, type Frame } from './frames.js';
import type { FunctionCode } from './function-code.js';
import type { LoadedEntry } from './kernel.js';
import { Ordering } from './ordering.js';
import { Paths, type Meeting, type Path } from './paths.js';
import { SpinDetector } from './spin-detector.js';
import type { WarpStretch } from './stretch.js';

const MAX_CALL_DEPTH = 1024;

/** Runs a warp's paths, and gives instructions the means to steer them. */
export class Warp implements Wave {
  /** The `base` of the running frame. */
  base = 0;
  /** The instruction that is running, or that ran last. */
  pc = 0;
  /** `CC.CF`, a bit for each lane. */
  carry = 0;
  /** Stands for time, which is not modelled: it only advances when a timer is read. */
  ticks = 0;
  frame: Frame;
  /** `%tid` along each axis, as the two rows of a 64-bit value. */
  readonly threadIndices: readonly Int32Array[];
  readonly ordering: Ordering;
  readonly copies: AsyncCopies;
  private path: Path;
  private readonly paths = new Paths();
  private readonly frames: FramePool;
  private readonly callees = new Map<string, Callee>();
  /** The running path stops when its pc gets here. An instruction sets it to 0 to stop it now. */
  private limit = 0;
  private readonly spins = new SpinDetector();
  private givesWay = false;
  /** What the whole warp is busy with: an external function, or waiting at a barrier. */
  private guest: Runnable | undefined;

  constructor(
    readonly kernel: LoadedEntry,
    readonly context: WaveContext,
  ) {
    this.threadIndices = [0, 1, 2].map((axis) => {
      const rows = new Int32Array(2 * LANES);
      rows.set(context.threadPositions.map((position) => position[axis]));
      return rows;
    });
    this.ordering = new Ordering(context);
    this.copies = new AsyncCopies(context.memory);
    this.frames = new FramePool(context.device);
    for (const [name, loaded] of kernel.externals)
      this.callees.set(name, loaded.createCallee(context));
    this.path = this.enter();
    this.frame = this.path.frame;
  }

  /** The lanes that have not exited. */
  get live(): number {
    return this.paths.live;
  }

  start(): void {
    this.path = this.enter();
    this.frame = this.path.frame;
    this.pc = this.path.pc;
    this.carry = this.context.device.poison | 0;
    this.spins.reset();
    this.givesWay = false;
    this.ticks = 0;
    this.guest = undefined;
    this.ordering.reset();
    this.copies.reset();
    if (this.context.index === 0) this.kernel.startBlock(this.context.block);
  }

  run(): RunState {
    setParameterBase(this.context.device.parameters);
    for (;;) {
      const state = this.guest?.run() ?? 'finished';
      if (state !== 'finished') return state;
      this.guest = undefined;
      if (this.live === 0) return 'finished';
      if (this.context.fuel <= 0 || this.givesWay) {
        this.givesWay = false;
        return 'yielded';
      }
      const meeting = this.paths.takeMeeting();
      if (meeting) this.performMeeting(meeting);
      else this.runPath(this.paths.next() ?? this.failToMeet());
    }
  }

  location(): SourceLocation {
    return this.guest?.location() ?? this.frame.code.locationOf(this.pc);
  }

  /** The index into `heapI32` of a slot's first word. */
  at(slot: Slot): number {
    return locate(this.base, slot);
  }

  test({ slot, flip }: PredicateSource): number {
    return heapI32[this.at(slot)] ^ flip;
  }

  jump(lanes: number, pc: number): void {
    if (lanes === this.path.lanes) this.path.pc = pc;
    else this.divert(lanes).pc = pc;
  }

  /** Sends `lanes` into a function, and returns its frame for the caller to put arguments in. */
  call(lanes: number, code: FunctionCode, passResults: CallSite['passResults']): Frame {
    const stackOffset = alignUp(this.frame.stackEnd, code.stack.alignment);
    this.checkStack(stackOffset + code.stack.bytes);
    const path = this.divert(lanes);
    const site = { frame: path.frame, returnPc: path.pc, passResults };
    path.frame = this.frames.open(code, lanes, stackOffset, site);
    path.pc = code.pcOf(0);
    return path.frame;
  }

  calleeFor(name: string): Callee {
    const callee = this.callees.get(name);
    if (!callee) throw new Error(`the external function ${name} was not loaded`);
    return callee;
  }

  checkStack(end: number): void {
    const { privateBytes } = this.kernel;
    if (end <= privateBytes && this.frame.depth < MAX_CALL_DEPTH) return;
    const limits = `${privateBytes} bytes and ${MAX_CALL_DEPTH} calls`;
    throw this.fault('stack-overflow', `overflows its stack, which has room for ${limits}`);
  }

  /** Returns from the running function. */
  leave(lanes: number): void {
    const { frame } = this;
    if (!frame.caller) return this.exit(lanes);
    frame.caller.passResults(this, frame, frame.caller.frame, lanes);
    frame.lanes &= ~lanes;
    const path = this.divert(lanes);
    path.frame = frame.caller.frame;
    path.pc = frame.caller.returnPc;
  }

  exit(lanes: number): void {
    for (let frame: Frame | undefined = this.frame; frame; frame = frame.caller?.frame) {
      frame.lanes &= ~lanes;
    }
    this.paths.exit(this.path, lanes);
    this.limit = 0;
  }

  /** Ends every lane, wherever it is. */
  abandon(): void {
    this.paths.live = 0;
    this.limit = 0;
  }

  /** Performs the instruction now, or once the lanes that it waits for have come. */
  meet<Operands>(collective: Collective<Operands>, lanes: number): void {
    const { base, paths } = this;
    if (lanes === paths.live || paths.satisfied(collective, base, lanes, lanes) === lanes) {
      collective.perform(this, [{ operands: collective.operands, base, lanes }]);
    } else {
      this.divert(lanes).waitingAt = collective;
    }
  }

  /** No lane goes on until `guest` has finished. */
  handOver(guest: Runnable): void {
    this.guest = guest;
    this.limit = 0;
  }

  /** Notes a read that may be part of waiting for another thread. `signature` sums up what it saw. */
  poll(signature = 0): void {
    if (!this.spins.poll(this.frame.code.steps[this.pc], signature)) return;
    this.givesWay = true;
    this.path.spinning = true;
    this.limit = 0;
  }

  fault(code: string, what: string, location = this.location()): SpliceError {
    return kernelFault(code, `${this.context.describe()} ${what}`, { location });
  }

  private performMeeting({ collective, parties }: Meeting): void {
    if (parties.length > 1 && isRadeonProfile(this.kernel.entry.options.profile)) {
      this.context.block.approximations.add(MEETING_APART);
    }
    collective.perform(this, parties);
  }

  private enter(): Path {
    const { entry } = this.kernel;
    const code = entry.codeOf(entry.definition);
    const lanes = (ALL_LANES >>> (LANES - this.context.threadPositions.length)) | 0;
    this.frames.freeAll();
    return this.paths.reset(this.frames.open(code, lanes, this.kernel.stackStart), code.pcOf(0));
  }

  private divert(lanes: number): Path {
    this.limit = 0;
    return this.paths.split(this.path, lanes);
  }

  private runPath(path: Path): void {
    const { context } = this;
    const { base, code } = path.frame;
    const { steps } = code;
    this.path = path;
    this.frame = path.frame;
    this.base = base;
    setStackBase(path.frame.stackOffset);
    this.limit = this.paths.limitFor(path);
    do {
      const wantsDefinition = code.watchList !== undefined && this.tellWatcher(path);
      if (!wantsDefinition && this.runStretch(path)) continue;
      const step = steps[path.pc];
      this.pc = path.pc;
      path.pc = step.next;
      const lanes = path.lanes & (heapI32[locate(base, step.guard)] ^ step.guardFlip);
      if (lanes !== 0) step.operation(this, lanes);
      context.fuel--;
    } while (context.fuel > 0 && path.pc < this.limit);
  }

  private tellWatcher({ pc, lanes, frame: { base, code } }: Path): boolean {
    if (code.watchList?.nextWatched[pc] !== pc) return false;
    const { guard, guardFlip } = code.steps[pc];
    return code.watchList.tell(pc, this, lanes, lanes & (heapI32[locate(base, guard)] ^ guardFlip));
  }

  /** False if the instruction that the path is now at has to run by its definition. */
  private runStretch(path: Path): boolean {
    const { pc, lanes } = path;
    const { base, code } = path.frame;
    const step = code.steps[pc];
    let stretch = lanes === ALL_LANES ? step.whole : step.partial;
    if (stretch === undefined) {
      stretch = code.buildStretch(pc, this.limit, lanes === ALL_LANES ? 'whole' : 'partial');
    }
    if (!stretch) return false;

    const end = code.watchList
      ? Math.min(stretch.end, code.watchList.nextWatched[pc + 1])
      : stretch.end;
    const stop = Math.min(end, this.limit, pc + this.context.fuel);
    const reached = stretch.run(base, pc, stop, lanes);
    this.context.fuel -= reached - pc;
    this.pc = reached - 1;
    path.pc = reached < stop ? reached : code.steps[reached - 1].next;
    if (reached < stop) return false;
    return path.pc !== stretch.end || path.pc >= this.limit || this.runLoop(path, stretch);
  }

  /** If the path is at a branch back into the stretch that it has just run, goes round in there. */
  private runLoop(path: Path, stretch: WarpStretch): boolean {
    const { base, code } = path.frame;
    const branch = code.steps[path.pc];
    const { target } = branch;
    if (target < stretch.start || target >= stretch.end || code.watchList) return true;
    const ran = stretch.repeat(base, target, branch, path.lanes, this.context.fuel);
    this.context.fuel -= ran;
    const intoRound = ran % (stretch.end + 1 - target);
    if (intoRound === 0) return true;
    path.pc = target + intoRound - 1;
    return false;
  }

  private failToMeet(): never {
    const [location, ...related] = new Set(this.paths.waits().map((wait) => wait.location));
    const message = `the lanes of ${this.context.describe()} wait for each other at instructions that cannot meet`;
    throw kernelFault('barrier-deadlock', message, { location, related });
  }
}
