// https://docs.nvidia.com/cuda/parallel-thread-execution/#texture-instructions
import type { ImageView } from '../../machine/images/image-view.js';
import { fetchTexel, gather, NO_SHIFT, sample, type Shift } from '../../machine/images/sampling.js';
import type { Texel } from '../../machine/images/texels.js';
import type { TextureUnit } from '../../machine/images/texture-unit.js';
import type { Sampler } from '../../machine/launch.js';
import { heapF32, heapI32 } from '../../simd/heap.js';
import type { Decoder } from '../decode/decoder.js';
import { writePredicate } from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import type { Warp } from '../run/warp.js';
import { decodeImageAccess } from './image-access.js';

type Fetch = (view: ImageView, sampler: Sampler, x: number, y: number, shift: Shift) => Texel;

function halfResults(texel: Texel, type: string, unit: TextureUnit): readonly number[] {
  const [r, g, b, a] = texel.map(unit.halfResult);
  return type === 'f16' ? [r, g, b, a] : [r | (g << 16), b | (a << 16)];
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
  const { x, y, forEachLane } = decodeImageAccess(op, 1, 'texture', coordinateType);
  const shiftOf = decodeShift(op);
  const coordinates = coordinateType === 'f32' ? heapF32 : heapI32;
  const givesHalves = type.startsWith('f16');
  return forEachLane((warp, lane, view, sampler) => {
    const texel = fetch(
      view,
      sampler,
      coordinates[warp.at(x) + lane],
      coordinates[warp.at(y) + lane],
      shiftOf(warp, lane),
    );
    const words = givesHalves ? halfResults(texel, type, view.unit) : texel;
    for (let index = 0; index < words.length; index++) {
      heapI32[warp.at(registers[index]) + lane] = words[index];
    }
    if (isResident !== undefined) writePredicate(warp.at(isResident), -1, 1 << lane);
  });
}

const fetchWhole: Fetch = (view, sampler, x, y, [right, down]) =>
  view.unit.addressesWholeCoordinates
    ? fetchTexel(view, sampler, x + right, y + down)
    : view.load(x + right, y + down);

/** An image has one level, which every level of detail and every gradient selects. */
function texture(op: Decoder): Operation {
  if (op.has('level')) op.source(2);
  if (op.has('grad')) [2, 3].forEach((index) => op.elements(index, 2));
  return textureRead(op, op.form.types[1] === 'f32' ? sample : fetchWhole);
}

function gatherFour(op: Decoder): Operation {
  const channel = op.select({ r: 0, g: 1, b: 2, a: 3 });
  return textureRead(op, (view, sampler, x, y, shift) =>
    gather(view, sampler, x, y, channel, shift),
  );
}

export const TEXTURE_EXECUTIONS = {
  tex: define(texture),
  tld4: define(gatherFour),
} satisfies Executions;
