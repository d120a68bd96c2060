// https://docs.nvidia.com/cuda/parallel-thread-execution/#special-registers
import type { SpecialOperand } from '../../../ptx/syntax/ast.js';
import type { Dim3 } from '../../machine/launch.js';
import type { WaveContext } from '../../machine/wave-context.js';
import { heapI32 } from '../../simd/heap.js';
import { simd } from '../../simd/routines.js';
import { RESERVED_SHARED } from '../layout/reach.js';
import type { Warp } from '../run/warp.js';
import { LANES } from './slots.js';

/** Writes a 64-bit value for each lane to two rows, given the index of the first. */
export type LaneValues = (warp: Warp, low: number) => void;

export function uniformly(valueOf: (warp: Warp) => number): LaneValues {
  return (warp, low) => {
    const value = valueOf(warp);
    simd.broadcast(4 * low, value | 0);
    simd.broadcast(4 * (low + LANES), Math.floor(value / 2 ** 32) | 0);
  };
}

function byLane(valueOf: (lane: number) => number): LaneValues {
  const words = new Int32Array(2 * LANES).map((_, lane) => (lane < LANES ? valueOf(lane) : 0));
  return (_, low) => heapI32.set(words, low);
}

function threadIndex(axis: number): LaneValues {
  return ({ threadIndices }, low) => heapI32.set(threadIndices[axis], low);
}

function uniformVector(vectorOf: (context: WaveContext) => Dim3): (axis: number) => LaneValues {
  return (axis) => uniformly(({ context }) => vectorOf(context)[axis]);
}

const AXES = ['x', 'y', 'z'];

const VECTORS = new Map<string, (axis: number) => LaneValues>([
  ['%tid', threadIndex],
  ['%ntid', uniformVector(({ device }) => device.launch.block)],
  ['%ctaid', uniformVector(({ blockPosition }) => blockPosition)],
  ['%nctaid', uniformVector(({ device }) => device.launch.grid)],
]);

const SCALARS = new Map<string, LaneValues>([
  ['%laneid', byLane((lane) => lane)],
  ['%warpid', uniformly(({ context }) => context.index)],
  ['%nwarpid', uniformly(() => 64)],
  ['%lanemask_eq', byLane((lane) => 2 ** lane)],
  ['%lanemask_lt', byLane((lane) => 2 ** lane - 1)],
  ['%lanemask_le', byLane((lane) => 2 ** (lane + 1) - 1)],
  ['%lanemask_gt', byLane((lane) => 2 ** 32 - 2 ** (lane + 1))],
  ['%lanemask_ge', byLane((lane) => 2 ** 32 - 2 ** lane)],
  ['%dynamic_smem_size', uniformly(({ context }) => context.device.launch.dynamicSharedBytes)],
  // Blocks run one after another, as on a card with a single multiprocessor.
  ['%smid', uniformly(() => 0)],
  ['%nsmid', uniformly(() => 1)],
  // Only a cooperative launch sets these.
  ['%envreg1', uniformly(() => 0)],
  ['%envreg2', uniformly(() => 0)],
]);

/** How much of a warp's `ticks` each shows. */
const TIMERS = new Map<string, (ticks: number) => number>([
  ['%clock', (ticks) => ticks % 2 ** 32],
  ['%clock_hi', (ticks) => Math.floor(ticks / 2 ** 32)],
  ['%clock64', (ticks) => ticks],
  ['%globaltimer', (ticks) => ticks],
  ['%globaltimer_lo', (ticks) => ticks % 2 ** 32],
  ['%globaltimer_hi', (ticks) => Math.floor(ticks / 2 ** 32)],
]);
const TICKS_PER_READ = 100;

export const SUPPORTED_SPECIAL_REGISTERS = [
  ...VECTORS.keys(),
  ...SCALARS.keys(),
  ...TIMERS.keys(),
  RESERVED_SHARED,
];

function readTimer(warp: Warp, name: string): number {
  warp.context.block.approximations.add(name);
  warp.ticks += TICKS_PER_READ;
  return warp.ticks;
}

/** Gives a function that reads the register for all lanes at one moment. */
export function specialRegister({ name, element }: SpecialOperand): LaneValues | undefined {
  if (element !== undefined) {
    const axis = AXES.indexOf(element);
    return axis < 0 ? undefined : VECTORS.get(name)?.(axis);
  }
  if (name === RESERVED_SHARED) return uniformly(({ kernel }) => kernel.reservedShared);
  const timer = TIMERS.get(name);
  return timer ? uniformly((warp) => timer(readTimer(warp, name))) : SCALARS.get(name);
}
