// https://docs.nvidia.com/cuda/cuda-c-programming-guide/#texture-fetching
import { f32FromBits, f32ToBits } from '../../numerics/formats.js';
import type { AddressMode, Sampler } from '../launch.js';
import type { ImageView } from './image-view.js';
import type { Texel } from './texels.js';

export const DEFAULT_SAMPLER: Sampler = {
  filter: 'point',
  addressModes: ['clamp', 'clamp'],
  normalizedCoordinates: false,
};

/** Both vendors keep 8 fractional bits of a filtered coordinate. */
const SUBTEXEL_STEPS = 256;
const FARTHEST = 2 ** 31;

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

function inTexels(coordinate: number, size: number, { normalizedCoordinates }: Sampler): number {
  const scaled = normalizedCoordinates ? coordinate * size : coordinate;
  return Math.min(Math.max(scaled || 0, -FARTHEST), FARTHEST);
}

/** The first of the two texels around a coordinate, and the weight of the second. */
function straddle(coordinate: number, size: number, sampler: Sampler): [number, number] {
  const steps = Math.round((inTexels(coordinate, size, sampler) - 0.5) * SUBTEXEL_STEPS);
  const first = Math.floor(steps / SUBTEXEL_STEPS);
  return [first, steps / SUBTEXEL_STEPS - first];
}

/** The texel at whole coordinates, after the sampler's address modes. */
export function fetchTexel(view: ImageView, sampler: Sampler, x: number, y: number): Texel {
  const { width, height } = view.image;
  const [xMode, yMode] = sampler.addressModes;
  return view.load(addressed(x, width, xMode), addressed(y, height, yMode));
}

export function sample(view: ImageView, sampler: Sampler, x: number, y: number): Texel {
  if (sampler.filter === 'linear' && !view.format.isInteger) return blend(view, sampler, x, y);
  const column = Math.floor(inTexels(x, view.image.width, sampler));
  const row = Math.floor(inTexels(y, view.image.height, sampler));
  return fetchTexel(view, sampler, column, row);
}

/** One channel of the four texels that linear filtering would blend, anticlockwise from (0, 1). */
export function gather(
  view: ImageView,
  sampler: Sampler,
  x: number,
  y: number,
  channel: number,
): Texel {
  const [left] = straddle(x, view.image.width, sampler);
  const [top] = straddle(y, view.image.height, sampler);
  const at = (dx: number, dy: number): number =>
    fetchTexel(view, sampler, left + dx, top + dy)[channel];
  return [at(0, 1), at(1, 1), at(1, 0), at(0, 0)];
}

/** Neither vendor says how its filter rounds. This one rounds once. */
function blend(view: ImageView, sampler: Sampler, x: number, y: number): Texel {
  view.context.block.approximations.add('linear filtering');
  const [left, right] = straddle(x, view.image.width, sampler);
  const [top, below] = straddle(y, view.image.height, sampler);
  const sums = [-0, -0, -0, -0];
  for (const dy of [0, 1]) {
    for (const dx of [0, 1]) {
      const weight = (dx ? right : 1 - right) * (dy ? below : 1 - below);
      if (weight === 0) continue;
      const texel = fetchTexel(view, sampler, left + dx, top + dy);
      texel.forEach((word, channel) => (sums[channel] += weight * f32FromBits(word)));
    }
  }
  const [r, g, b, a] = sums.map((sum) => f32ToBits(sum) | 0);
  return [r, g, b, a];
}
