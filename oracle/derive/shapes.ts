/** Derivations that change a launch's parameters, grid or block. Each gives nothing if it cannot. */
import { POINTER_BYTES, volume, type Dim3, type Image } from '../../emulator/machine/launch.js';
import { imageBytes, LAUNCH_LIMITS } from '../launch-folder/format.js';
import { sampleBlocks } from '../run/sample-blocks.js';
import type { Derivation } from './derivation.js';
import { valueOf, withValue, type Scalar } from './scalars.js';

const NEW_BUFFER_BYTES = 4096;
const WARP_THREADS = 32;

function reshaped(
  parent: Derivation,
  change: string,
  shape: Partial<Derivation['shape']>,
  sizes = parent.sizes,
): Derivation {
  const { grid } = { ...parent.shape, ...shape };
  return {
    ...parent,
    changes: [...parent.changes, change],
    shape: { ...parent.shape, ...shape },
    sizes,
    // The first and the last block lie on every border.
    blocks: shape.grid ? withOffDiagonal(grid) : sampleBlocks(grid, 2),
  };
}

/** Where two axes are equally long, a third block tells their indices apart. */
function withOffDiagonal(grid: Dim3): number[] {
  const [x, y, z] = grid;
  const last = volume(grid) - 1;
  const isAlike = (x > 1 && (x === y || x === z)) || (y > 1 && y === z);
  const offDiagonal = isAlike ? [last - (x > 1 ? 1 : 0) - (y > 1 && y === z ? x * y : 0)] : [];
  return [...new Set([0, ...offDiagonal, last])];
}

export function withScalar(parent: Derivation, scalar: Scalar, value: number): Derivation[] {
  const args = withValue(scalar, parent.shape.args, value);
  if (!args) return [];
  const [before, after] = [parent.shape.args, args].map((each) => short(valueOf(scalar, each)));
  return [
    reshaped(parent, `${after} for ${before} at parameter offset ${scalar.offset}`, { args }),
  ];
}

function short(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(4));
}

/** Makes a pointer null, or gives a null one a buffer: either may choose other code. */
export function withPointerToggled(parent: Derivation, offset: number): Derivation[] {
  const { pointers, args } = parent.shape;
  const where = `at parameter offset ${offset}`;
  const others = pointers.filter(({ argumentOffset }) => argumentOffset !== offset);
  if (others.length < pointers.length) {
    const cleared = Uint8Array.from(args).fill(0, offset, offset + POINTER_BYTES);
    return [reshaped(parent, `a null pointer ${where}`, { pointers: others, args: cleared })];
  }
  if (args.subarray(offset, offset + POINTER_BYTES).some((byte) => byte !== 0)) return [];
  const added = { argumentOffset: offset, allocation: parent.sizes.length, offset: 0 };
  const sizes = [...parent.sizes, NEW_BUFFER_BYTES];
  return [reshaped(parent, `a buffer ${where}`, { pointers: [...pointers, added] }, sizes)];
}

/** The same object if no scalar bounds these axes. */
function withBoundsScaled(
  { shape }: Derivation,
  axes: readonly number[],
  factor: number,
  scalars: readonly Scalar[],
): Uint8Array {
  let { args } = shape;
  for (const scalar of scalars.filter(({ bounds }) => bounds.some((axis) => axes.includes(axis)))) {
    args = withValue(scalar, args, factor * valueOf(scalar, shape.args)) ?? args;
  }
  return args;
}

/**
 * Multiplies the grid along `axes`, and with it the scalars that bound those axes and the sides of
 * images. Buffers grow later, as the original runs past their ends.
 */
export function withLargerFrame(
  parent: Derivation,
  axes: readonly number[],
  factor: number,
  scalars: readonly Scalar[],
  boundFactor = factor,
): Derivation[] {
  const along = (axis: number, extent: number): number =>
    extent * (axes.includes(axis) ? factor : 1);
  const [x, y, z] = parent.shape.grid.map((extent, axis) => along(axis, extent));
  const grid: Dim3 = [x, y, z];
  if (grid.some((extent, axis) => extent > LAUNCH_LIMITS.grid[axis])) return [];

  const args = withBoundsScaled(parent, axes, boundFactor, scalars);
  const sizes = [...parent.sizes];
  const enlarged = (image: Image): Image => {
    const larger = { ...image, width: along(0, image.width), height: along(1, image.height) };
    sizes[image.allocation] = Math.max(sizes[image.allocation], imageBytes(larger));
    return larger;
  };
  const images = parent.shape.images.map((each) => ({
    ...each,
    image: each.image && enlarged(each.image),
  }));
  const sides = images.flatMap(({ image }) => (image ? [image.width, image.height] : []));
  if (sides.some((side) => side > LAUNCH_LIMITS.imageSide)) return [];
  const bounded = args === parent.shape.args ? '' : ` and ${boundFactor} times its bounds`;
  return [reshaped(parent, `a grid of (${grid.join()})${bounded}`, { grid, args, images }, sizes)];
}

/** Only for a block of one warp, in which a port can ignore the warp's number unnoticed. */
export function withMoreWarps(
  parent: Derivation,
  maxThreads: number,
  scalars: readonly Scalar[],
): Derivation[] {
  const [x, y, z] = parent.shape.block;
  if (volume(parent.shape.block) !== WARP_THREADS) return [];
  const counts = [3, 2].filter((warps) => warps * WARP_THREADS <= maxThreads);
  return counts.flatMap((warps) => {
    const args = withBoundsScaled(parent, [0, 1, 2], warps, scalars);
    const bounded = args === parent.shape.args ? '' : ` and ${warps} times its bounds`;
    const blocks: Dim3[] = [
      [warps * x, y, z],
      [x, warps * y, z],
    ];
    return blocks.map((block) =>
      reshaped(parent, `a block of (${block.join()})${bounded}`, { block, args }),
    );
  });
}
