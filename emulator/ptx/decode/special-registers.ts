// https://docs.nvidia.com/cuda/parallel-thread-execution/#special-registers
import type { SpecialOperand } from '../../../corpus/syntax/ast.js';
import type { Dim3 } from '../../machine/launch.js';
import type { WaveContext } from '../../machine/wave-context.js';
import { RESERVED_SHARED } from '../layout/reach.js';
import type { Warp } from '../run/warp.js';

export type LaneValues = (warp: Warp) => (lane: number) => number;

export function uniformly(valueOf: (warp: Warp) => number): LaneValues {
  return (warp) => {
    const value = valueOf(warp);
    return () => value;
  };
}

const ORIGIN: Dim3 = [0, 0, 0];
const AXES = ['x', 'y', 'z'];

const VECTORS = new Map<string, (context: WaveContext, lane: number) => Dim3>([
  ['%tid', ({ threadPositions }, lane) => threadPositions[lane] ?? ORIGIN],
  ['%ntid', ({ device }) => device.launch.block],
  ['%ctaid', ({ blockPosition }) => blockPosition],
  ['%nctaid', ({ device }) => device.launch.grid],
]);

const SCALARS = new Map<string, (context: WaveContext, lane: number) => number>([
  ['%laneid', (_, lane) => lane],
  ['%warpid', ({ index }) => index],
  ['%nwarpid', () => 64],
  ['%lanemask_eq', (_, lane) => 2 ** lane],
  ['%lanemask_lt', (_, lane) => 2 ** lane - 1],
  ['%lanemask_le', (_, lane) => 2 ** (lane + 1) - 1],
  ['%lanemask_gt', (_, lane) => 2 ** 32 - 2 ** (lane + 1)],
  ['%lanemask_ge', (_, lane) => 2 ** 32 - 2 ** lane],
  ['%dynamic_smem_size', ({ device }) => device.launch.dynamicSharedBytes],
  // Blocks run one after another, as on a card with a single multiprocessor.
  ['%smid', () => 0],
  ['%nsmid', () => 1],
  // Only a cooperative launch sets these.
  ['%envreg1', () => 0],
  ['%envreg2', () => 0],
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
    const vector = VECTORS.get(name);
    const axis = AXES.indexOf(element);
    if (!vector || axis < 0) return undefined;
    return ({ context }) =>
      (lane) =>
        vector(context, lane)[axis];
  }
  if (name === RESERVED_SHARED) return uniformly(({ kernel }) => kernel.reservedShared);
  const scalar = SCALARS.get(name);
  if (scalar)
    return ({ context }) =>
      (lane) =>
        scalar(context, lane);
  const timer = TIMERS.get(name);
  return timer && uniformly((warp) => timer(readTimer(warp, name)));
}
