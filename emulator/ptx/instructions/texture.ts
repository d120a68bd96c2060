// https://docs.nvidia.com/cuda/parallel-thread-execution/#texture-instructions
import type { ImageView } from '../../machine/images/image-view.js';
import { gather, NO_SHIFT, sample, samplerOf, type Shift } from '../../machine/images/sampling.js';
import type { Texel } from '../../machine/images/texels.js';
import type { ImageArgument } from '../../machine/launch.js';
import { f16, f32 } from '../../numerics/formats.js';
import { isRadeonProfile } from '../../numerics/profile.js';
import { flushingTinyResults } from '../../numerics/range-edges.js';
import { heapF32, heapI32 } from '../../simd/heap.js';
import { gatherCoordinate } from '../../zluda/images.js';
import type { Decoder } from '../decode/decoder.js';
import { writePredicate } from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import type { Warp } from '../run/warp.js';
import { flushes } from './float-modes.js';
import { decodeImageAccess } from './image-access.js';

type Fetch = (view: ImageView, bound: ImageArgument, x: number, y: number, shift: Shift) => Texel;

const FLUSHING_F16 = flushingTinyResults(f16);

/** ZLUDA converts a texel with an ordinary instruction. Undefined unless that has to flush or round up. */
function flushedHalf(word: number): number | undefined {
  const value = f32.decode(word);
  return Math.abs(value) < 2 ** f16.minExponent ? FLUSHING_F16.encode(value) : undefined;
}

function halfResults(op: Decoder): (texel: Texel, view: ImageView) => readonly number[] {
  const isFlushed = flushes(op, 'f16');
  return (texel, { unit }) => {
    const [r, g, b, a] = texel.map(
      (word) => (isFlushed ? flushedHalf(word) : undefined) ?? unit.halfResult(word),
    );
    return op.type === 'f16' ? [r, g, b, a] : [r | (g << 16), b | (a << 16)];
  };
}

/** The optional `{x, y}` that moves a fetch by whole texels.  */
function decodeShift(op: Decoder): (warp: Warp, lane: number) => Shift {
  const index = op.form.operands.length - 1;
  if (index >= op.operandCount) return () => NO_SHIFT;
  const [x, y] = op.elements(index, 2).map((each) => op.source(each, 's32'));
  return (warp, lane) => [heapI32[warp.at(x) + lane], heapI32[warp.at(y) + lane]];
}

function textureRead(op: Decoder, fetch: Fetch): Operation {
  const [type, coordinateType] = op.form.types;
  const [vector, resident] = op.pair(0);
  const registers = op
    .elements(vector, op.form.vectorSize)
    .map((each) => op.destination(each, type));
  const isResident = resident ? op.destination(resident, 'pred') : undefined;
  const isZluda = isRadeonProfile(op.profile);
  const takesSurfaces = isZluda && coordinateType === 's32';
  const kinds = takesSurfaces ? (['texture', 'surface'] as const) : (['texture'] as const);
  const { x, y, forEachLane } = decodeImageAccess(op, 1, kinds, coordinateType);
  const shiftOf = decodeShift(op);
  const coordinates = coordinateType === 'f32' ? heapF32 : heapI32;
  const toHalves = type.startsWith('f16') ? halfResults(op) : undefined;

  const write = (warp: Warp, lane: number, words: readonly number[] = [0, 0, 0, 0]): void => {
    for (let index = 0; index < registers.length; index++) {
      heapI32[warp.at(registers[index]) + lane] = words[index];
    }
    if (isResident !== undefined) writePredicate(warp.at(isResident), -1, 1 << lane);
  };
  const read = (warp: Warp, lane: number, view: ImageView, bound: ImageArgument): void => {
    const across = coordinates[warp.at(x) + lane];
    const down = coordinates[warp.at(y) + lane];
    const texel = fetch(view, bound, across, down, shiftOf(warp, lane));
    write(warp, lane, toHalves ? toHalves(texel, view) : texel);
  };
  return forEachLane(read, isZluda ? write : undefined);
}

/** Whole coordinates pass the sampler by, and give zeros outside the image. */
const fetchWhole: Fetch = (view, _, x, y, [right, down]) => view.load(x + right, y + down);

const fetchSampled: Fetch = (view, bound, x, y, shift) =>
  sample(view, samplerOf(view, bound), x, y, shift);

/** An image has one level, which every level of detail and every gradient selects. */
function texture(op: Decoder): Operation {
  if (op.has('level')) op.source(2);
  if (op.has('grad')) [2, 3].forEach((index) => op.elements(index, 2));
  return textureRead(op, op.form.types[1] === 'f32' ? fetchSampled : fetchWhole);
}

function gatherFour(op: Decoder): Operation {
  const channel = op.select({ r: 0, g: 1, b: 2, a: 3 });
  const isZluda = isRadeonProfile(op.profile);
  return textureRead(op, (view, bound, x, y, shift) => {
    const sampler = samplerOf(view, bound);
    const across = isZluda ? gatherCoordinate(sampler, x, view.image.width) : x;
    const down = isZluda ? gatherCoordinate(sampler, y, view.image.height) : y;
    return gather(view, sampler, across, down, channel, shift);
  });
}

export const TEXTURE_EXECUTIONS = {
  tex: define(texture),
  tld4: define(gatherFour),
} satisfies Executions;
