// https://docs.nvidia.com/cuda/cuda-c-programming-guide/#texture-fetching
import type { AddressMode, ImageArgument, Sampler } from '../launch.js';
import type { ImageView } from './image-view.js';
import type { Texel } from './texels.js';
import { SUBTEXEL_STEPS } from './texture-unit.js';

export const DEFAULT_SAMPLER: Sampler = {
  filter: 'point',
  addressModes: ['clamp', 'clamp'],
  normalizedCoordinates: false,
};

/** Stands among a run's approximations if it sampled a texture whose sampler the launch lacks. */
export const GUESSED_SAMPLER = 'a guessed sampler';

/** For an instruction that goes through the sampler. */
export function samplerOf({ context }: ImageView, { sampler }: ImageArgument): Sampler {
  if (!sampler) context.block.approximations.add(GUESSED_SAMPLER);
  return sampler ?? DEFAULT_SAMPLER;
}

/** Whole texels to add to x and y. */
export type Shift = readonly [x: number, y: number];
export const NO_SHIFT: Shift = [0, 0];

function modulo(value: number, period: number): number {
  return ((value % period) + period) % period;
}

/** Under `border` the index stays outside the image, where texels are zero. */
function addressed(index: number, size: number, mode: AddressMode): number {
  switch (mode) {
    case 'clamp':
      return Math.min(Math.max(index, 0), size - 1);
    case 'border':
      return index;
    case 'wrap':
      return modulo(index, size);
    case 'mirror':
      return Math.min(modulo(index, 2 * size), modulo(-1 - index, 2 * size));
  }
}

function inTexels(view: ImageView, sampler: Sampler, coordinate: number, axis: 0 | 1): number {
  const size = axis === 0 ? view.image.width : view.image.height;
  const scaled = sampler.normalizedCoordinates
    ? view.unit.scale(coordinate, size, sampler.addressModes[axis])
    : coordinate;
  return Math.min(Math.max(scaled || 0, -(2 ** 31)), 2 ** 31);
}

/** The first of the two texels around a coordinate, and how many steps it is to the coordinate. */
function straddle(coordinate: number): [number, number] {
  const steps = Math.round((coordinate - 0.5) * SUBTEXEL_STEPS);
  const first = Math.floor(steps / SUBTEXEL_STEPS);
  return [first, steps - first * SUBTEXEL_STEPS];
}

/** The texel at whole coordinates, after the sampler's address modes. */
function fetchTexel(
  view: ImageView,
  sampler: Sampler,
  x: number,
  y: number,
  format = view.format,
): Texel {
  const { width, height } = view.image;
  const modes = view.unit.addressModes(sampler);
  return view.load(addressed(x, width, modes[0]), addressed(y, height, modes[1]), format);
}

export function sample(
  view: ImageView,
  sampler: Sampler,
  x: number,
  y: number,
  shift = NO_SHIFT,
): Texel {
  if (sampler.filter === 'linear' && !view.format.isInteger)
    return blend(view, sampler, x, y, shift);
  const column = Math.floor(inTexels(view, sampler, x, 0));
  const row = Math.floor(inTexels(view, sampler, y, 1));
  return fetchTexel(view, sampler, column + shift[0], row + shift[1]);
}

/** One channel of the four texels that linear filtering would blend, anticlockwise from (0, 1). */
export function gather(
  view: ImageView,
  sampler: Sampler,
  x: number,
  y: number,
  channel: number,
  shift = NO_SHIFT,
): Texel {
  const [left] = straddle(inTexels(view, sampler, x, 0));
  const [top] = straddle(inTexels(view, sampler, y, 1));
  const at = (dx: number, dy: number): number =>
    fetchTexel(view, sampler, left + shift[0] + dx, top + shift[1] + dy)[channel];
  return [at(0, 1), at(1, 1), at(1, 0), at(0, 0)];
}

function blend(view: ImageView, sampler: Sampler, x: number, y: number, shift: Shift): Texel {
  const { unit, image, context } = view;
  if (!unit.isMeasured) context.block.approximations.add('linear filtering');
  const [left, right] = straddle(inTexels(view, sampler, x, 0));
  const [top, below] = straddle(inTexels(view, sampler, y, 1));
  const corners = unit.weights(right, below).flatMap((weight, corner) => {
    const [dx, dy] = [corner & 1, corner >> 1];
    if ((dx && right === 0) || (dy && below === 0)) return [];
    const [column, row] = [left + shift[0] + dx, top + shift[1] + dy];
    return [
      { weight, texel: fetchTexel(view, sampler, column, row, unit.filterFormats?.[image.format]) },
    ];
  });
  const channel = (index: number): number =>
    unit.mix(
      corners.map(({ weight, texel }) => ({ weight, word: texel[index] })),
      image.format,
    ) | 0;
  return [channel(0), channel(1), channel(2), channel(3)];
}
