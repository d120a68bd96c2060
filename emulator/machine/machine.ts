import { kernelFault, type SpliceError } from '../../support/errors.js';
import { Block } from './block.js';
import { Device } from './device.js';
import type { Finding } from './findings.js';
import type { Program, Wave } from './kernel.js';
import { positionOf, volume, type Launch } from './launch.js';
import { WaveContext } from './wave-context.js';

export const DEFAULT_INSTRUCTION_BUDGET = 100_000_000;
export const DEFAULT_POISON = 0xdeadbeef;

/** A wave runs until it waits, or for this many instructions, so a spinning one lets others on. */
const TIME_SLICE = 50_000;
/** The slice for a block that may be stopped early, so that no wave runs far past that point. */
const SHORT_SLICE = 500;

export interface MachineOptions {
  /** Wave instructions per block, after which a run counts as endless. */
  readonly instructionBudget?: number;
  /** Give two sides different words, so that reading what nothing wrote cannot match. */
  readonly poison?: number;
}

interface Slot {
  readonly context: WaveContext;
  readonly wave: Wave;
}

/** Runs the blocks of one launch, one at a time. Call `release` when done. */
export class Machine {
  readonly device: Device;
  /** Wave instructions executed so far. */
  instructions = 0;
  private readonly block: Block;
  private readonly slots: readonly Slot[];
  private readonly budget: number;

  constructor(program: Program, launch: Launch, options: MachineOptions = {}) {
    this.budget = options.instructionBudget ?? DEFAULT_INSTRUCTION_BUDGET;
    this.device = new Device(launch, options.poison ?? DEFAULT_POISON);
    try {
      const kernel = program.load(this.device);
      for (const { name, bytes } of launch.variables ?? []) this.device.setVariable(name, bytes);
      this.block = new Block(this.device, kernel);
      this.slots = Array.from({ length: this.block.waveCount }, (_, index) => {
        const context = new WaveContext(this.block, index);
        return { context, wave: kernel.createWave(context) };
      });
    } catch (error) {
      this.release();
      throw error;
    }
  }

  findings(): Finding[] {
    return this.block.findings.list();
  }

  approximations(): string[] {
    return [...this.block.approximations].sort();
  }

  calledFunctions(): string[] {
    return [...this.block.calledFunctions];
  }

  runAllBlocks(): void {
    const count = volume(this.device.launch.grid);
    for (let index = 0; index < count; index++) this.runBlock(index);
  }

  /**
   * @param isDone Asked now and then, with the waves that are still running, whether to stop.
   * @param budget In place of the machine's `instructionBudget`.
   */
  runBlock(
    index: number,
    isDone?: (waves: readonly Wave[]) => boolean,
    budget = this.budget,
  ): void {
    this.block.start(positionOf(index, this.device.launch.grid));
    for (const { context, wave } of this.slots) {
      context.start();
      wave.start();
    }
    const limit = this.instructions + budget;
    let live = this.slots;
    const slice = isDone ? SHORT_SLICE : TIME_SLICE;
    while (live.length > 0 && !isDone?.(live.map(({ wave }) => wave))) {
      const ready = live.filter(({ context }) => context.tryToResume());
      if (ready.length === 0) throw this.deadlock(live);
      this.block.races.forgetIfSeenBy(live.map(({ context }) => context));
      const finished = ready.filter((slot) => this.runSlice(slot, slice, limit, budget));
      live = live.filter((slot) => !finished.includes(slot));
    }
  }

  release(): void {
    this.device.arena.release();
  }

  /** Returns whether the wave has finished. */
  private runSlice({ context, wave }: Slot, slice: number, limit: number, budget: number): boolean {
    const fuel = Math.min(slice, limit + 1 - this.instructions);
    context.fuel = fuel;
    context.memory.enter();
    const state = wave.run();
    this.block.races.compareRivalStores();
    this.instructions += fuel - context.fuel;
    if (state === 'finished') {
      context.exit();
      return true;
    }
    if (this.instructions <= limit) return false;
    const message = `${context.describe()} is still running after ${budget} instructions of its block`;
    throw kernelFault('instruction-budget', message, {
      location: wave.location(),
      hint: 'If this is no endless loop, raise --max-instructions.',
    });
  }

  private deadlock(live: readonly Slot[]): SpliceError {
    const waits = live.flatMap(({ context: { index, awaited } }) =>
      awaited ? [{ index, ...awaited }] : [],
    );
    const who = waits.map(({ index, round }) => `warp ${index} at barrier ${round.id}`);
    const [location, ...related] = new Set(waits.map((wait) => wait.location));
    const message = `no barrier of ${this.block.describe()} can complete: ${who.join(', ')}`;
    return kernelFault('barrier-deadlock', message, { location, related });
  }
}

export interface LaunchResult {
  /** Each allocation as it stands after the launch. */
  readonly allocations: Uint8Array[];
  readonly findings: Finding[];
  readonly approximations: string[];
  readonly instructions: number;
}

/** Runs a whole launch on this thread. */
export function runLaunch(
  program: Program,
  launch: Launch,
  options?: MachineOptions,
): LaunchResult {
  const machine = new Machine(program, launch, options);
  try {
    machine.runAllBlocks();
    return {
      allocations: machine.device.allocations.map(({ bytes }) => bytes.slice()),
      findings: machine.findings(),
      approximations: machine.approximations(),
      instructions: machine.instructions,
    };
  } finally {
    machine.release();
  }
}
