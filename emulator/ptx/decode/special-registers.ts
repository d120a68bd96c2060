// https://docs.nvidia.com/cuda/parallel-thread-execution/#special-registers
import type { SpecialOperand } from '../../../corpus/syntax/ast.js';
import type { Dim3 } from '../../machine/launch.js';
import type { WaveContext } from '../../machine/wave-context.js';

export type SpecialRegister = (context: WaveContext, lane: number) => number;

const ORIGIN: Dim3 = [0, 0, 0];
const AXES = ['x', 'y', 'z'];

const VECTORS = new Map<string, (context: WaveContext, lane: number) => Dim3>([
  ['%tid', ({ threadPositions }, lane) => threadPositions[lane] ?? ORIGIN],
  ['%ntid', ({ device }) => device.launch.block],
  ['%ctaid', ({ blockPosition }) => blockPosition],
  ['%nctaid', ({ device }) => device.launch.grid],
]);

const SCALARS = new Map<string, SpecialRegister>([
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
]);

export const SUPPORTED_SPECIAL_REGISTERS = [...VECTORS.keys(), ...SCALARS.keys()];

export function specialRegister({ name, element }: SpecialOperand): SpecialRegister | undefined {
  if (element === undefined) return SCALARS.get(name);
  const vector = VECTORS.get(name);
  const axis = AXES.indexOf(element);
  return vector && axis >= 0 ? (context, lane) => vector(context, lane)[axis] : undefined;
}
