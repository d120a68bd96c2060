/** What an emulator gives the machine. PTX and gfx code both run behind these interfaces. */
import type { SourceLocation } from '../../support/errors.js';
import type { Device } from './device.js';
import type { WaveContext } from './wave-context.js';

/**
 * Why `run` returned: the code is finished, it called `context.waitFor`, or `context.fuel` ran out
 * (a wave that sleeps or spins may also yield early).
 */
export type RunState = 'finished' | 'waiting' | 'yielded';

export interface Runnable {
  /** Executes instructions, taking one from `context.fuel` for each. */
  run(): RunState;
  /** The instruction that runs next, for messages. */
  location(): SourceLocation;
}

/** One warp or wavefront. It is created once and used again for each block. */
export interface Wave extends Runnable {
  /** Poisons the registers and goes to the entry point of `context.blockPosition`. */
  start(): void;
}

/** An entry whose variables have been placed on a device. */
export interface Kernel {
  readonly waveSize: 32 | 64;
  /** Static shared memory, a callee's included. Dynamic shared memory follows it. */
  readonly sharedBytes: number;
  /** Per lane: PTX's local memory and gfx's scratch are the same space. */
  readonly privateBytes: number;
  /** WGP mode: a block's waves may run on two compute units, each with a cache of its own. */
  readonly spansComputeUnits?: boolean;
  createWave(context: WaveContext): Wave;
}

/** A decoded entry. It can be loaded for any number of launches. */
export interface Program {
  load(device: Device): Kernel;
}

/** Word `w` of lane `l` is at `32 * w + l`. */
export type WarpWords = Int32Array;

export interface ExternalCall {
  /** Bit `l` is set if lane `l` takes part. */
  readonly lanes: number;
  readonly argumentWords: WarpWords;
  /** Filled by the time the callee is finished. */
  readonly resultWords: WarpWords;
  /** Where the caller's own private memory ends; a multiple of 16. */
  readonly stackOffset: number;
}

/** One warp's state in an external function. `run` is finished when the function returns. */
export interface Callee extends Runnable {
  start(call: ExternalCall): void;
}

export interface LoadedFunction {
  /** Where the function's own shared memory ends, or 0. It lies after the kernel's. */
  readonly sharedEnd: number;
  /** Bytes before it that lie unused only in a check, and so count against no limit. */
  readonly sharedGap?: number;
  /** The stack that one call needs, per lane. */
  readonly privateBytes: number;
  /**
   * Set for a callee that was compiled as a kernel. Its frame must start at offset 0 of private
   * memory, so the caller's frame starts after this many bytes.
   */
  readonly fixedPrivateBytes?: number;
  createCallee(context: WaveContext): Callee;
}

/** Machine code that PTX reaches through an `.extern .func` with one word array each way. */
export interface ExternalFunction {
  readonly argumentWords: number;
  readonly resultWords: number;
  load(device: Device): LoadedFunction;
}
