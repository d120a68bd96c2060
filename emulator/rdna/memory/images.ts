/** 2D images of one mip level. Operands are the data, the address, the image and any sampler. */
import { ImageView, imageWithoutTexels } from '../../machine/images/image-view.js';
import { gather, GUESSED_SAMPLER, sample } from '../../machine/images/sampling.js';
import { wordToHalf, type Texel } from '../../machine/images/texels.js';
import type { Sampler } from '../../machine/launch.js';
import { convert } from '../../numerics/arithmetic.js';
import { f16, f32, f32FromBits } from '../../numerics/formats.js';
import { heapI32 } from '../../simd/heap.js';
import { storedImage } from '../../zluda/images.js';
import type { Instruction } from '../instruction.js';
import {
  derive,
  memoryOpcode,
  type Compiler,
  type CompilerTable,
  type OpcodeTable,
} from '../opcode.js';
import { registersOf } from '../operands.js';
import type { Action } from '../action.js';
import type { GfxWave } from '../wave.js';
import { imageIn, isNullImage, samplerIn } from './image-descriptors.js';
import { takeCachePolicy } from './cache-policy.js';

const ALL_CHANNELS = [0, 1, 2, 3];

/** `address` is x, y and, for some instructions, a mip level. */
type LaneVisit = (wave: GfxWave, lane: number, view: ImageView, address: number[]) => void;

/** What the modifiers that all image instructions share say. */
interface Form {
  /** Those that `dmask` selects. Registers hold them in order, without gaps. */
  readonly channels: readonly number[];
  /** `d16`: two to a register. */
  readonly halves: boolean;
  readonly unnormalized: boolean;
}

function takeForm(instruction: Instruction): Form {
  if (instruction.take('dim') !== 'SQ_RSRC_IMG_2D') throw instruction.unsupported('this dim');
  takeCachePolicy(instruction);
  const mask = instruction.takeNumber('dmask');
  if (mask === 0) throw instruction.unsupported('an empty dmask');
  return {
    channels: ALL_CHANNELS.filter((channel) => (mask >> channel) & 1),
    halves: instruction.takeFlag('d16'),
    unnormalized: instruction.takeFlag('unorm'),
  };
}

function viewOf(instruction: Instruction, { context, sgprs }: GfxWave): ImageView {
  const { location } = instruction.site;
  const bound = imageIn(context.device, sgprs, instruction.sgpr(2).index);
  if (!bound)
    throw instruction.unsupported('unless it comes from a handle of the launch, the image');
  if (!bound.image) throw imageWithoutTexels(bound, location);
  return new ImageView(context, storedImage(bound.kind, bound.image), location);
}

function forEachLane(instruction: Instruction, visit: LaneVisit): Action {
  const addressRegisters = registersOf(instruction.operands[1]).flatMap(({ index, count }) =>
    Array.from({ length: count }, (_, offset) => index + offset),
  );
  return (wave) => {
    if ((wave.lanes | wave.highLanes) === 0) return;
    const view = viewOf(instruction, wave);
    for (let lane = 0; lane < wave.size; lane++) {
      if (!wave.isActive(lane)) continue;
      visit(
        wave,
        lane,
        view,
        addressRegisters.map((register) => heapI32[wave.wordOf(register) + lane]),
      );
    }
    view.recordReads();
  };
}

function narrowed({ context, format, image }: ImageView, word: number): number {
  if (format.isInteger) return word & 0xffff;
  if (image.format !== 'f16') context.block.approximations.add('d16 image conversion');
  return wordToHalf(word);
}

function widened({ format, image }: ImageView, half: number): number {
  if (!format.isInteger) return convert(f16, f32, half, 'nearest-even', 'amd');
  return image.format.startsWith('s') ? (half << 16) >> 16 : half & 0xffff;
}

function readZeros(wave: GfxWave, { index, count }: { index: number; count: number }): void {
  for (let register = index; register < index + count; register++) {
    for (let lane = 0; lane < wave.size; lane++) {
      if (wave.isActive(lane)) heapI32[wave.wordOf(register) + lane] = 0;
    }
  }
}

function readingAction(
  instruction: Instruction,
  { halves }: Form,
  counter: 'load' | 'sample',
  read: (wave: GfxWave, view: ImageView, address: number[]) => readonly number[],
): Action {
  const data = instruction.vectorDestination();
  const visit: LaneVisit = (wave, lane, view, address) => {
    read(wave, view, address).forEach((word, index) => {
      const at = wave.wordOf(data.index + (halves ? index >> 1 : index)) + lane;
      if (!halves) heapI32[at] = word;
      else if (index % 2 === 0) heapI32[at] = narrowed(view, word);
      else heapI32[at] |= narrowed(view, word) << 16;
    });
  };
  instruction.counters = [instruction.site.family === 'gfx11' ? 'load' : counter];
  const readImage = forEachLane(instruction, visit);
  const image = instruction.sgpr(2).index;
  return (wave) => (isNullImage(wave.sgprs, image) ? readZeros(wave, data) : readImage(wave));
}

/** Any level but 0 is outside the image. */
function load(instruction: Instruction): Action {
  const form = takeForm(instruction);
  return readingAction(instruction, form, 'load', (_, view, [x, y, level = 0]) => {
    const texel = level === 0 ? view.load(x, y) : [0, 0, 0, 0];
    return form.channels.map((channel) => texel[channel]);
  });
}

/** A channel that `dmask` leaves out gets 0 on gfx11, and the first value on gfx12. */
function store(instruction: Instruction): Action {
  const { channels, halves } = takeForm(instruction);
  const data = instruction.vgpr(0).index;
  instruction.counters = ['store'];
  const fillsWithFirst = instruction.site.family === 'gfx12';
  return forEachLane(instruction, (wave, lane, view, [x, y, level = 0]) => {
    const values = channels.map((_, index) => {
      const word = heapI32[wave.wordOf(data + (halves ? index >> 1 : index)) + lane];
      return halves ? widened(view, word >>> (16 * (index & 1))) : word;
    });
    const absent = fillsWithFirst ? values[0] : 0;
    const texel = ALL_CHANNELS.map((channel) => values[channels.indexOf(channel)] ?? absent);
    if (level === 0) view.store(x, y, texel as Texel);
  });
}

type Filter = (
  view: ImageView,
  sampler: Sampler,
  x: number,
  y: number,
  form: Form,
) => readonly number[];

/** With one level and one filter, the level of detail changes nothing. */
function sampling(filter: Filter): Compiler {
  return (instruction) => {
    const form = takeForm(instruction);
    const samplerRegister = instruction.sgpr(3).index;
    return readingAction(instruction, form, 'sample', ({ sgprs, context }, view, [x, y]) => {
      const bound = imageIn(context.device, sgprs, instruction.sgpr(2).index);
      if (!bound?.sampler) context.block.approximations.add(GUESSED_SAMPLER);
      const sampler = samplerIn(sgprs, samplerRegister);
      if (!sampler) throw instruction.unsupported("one of the sampler's settings");
      const normalizedCoordinates = sampler.normalizedCoordinates && !form.unnormalized;
      return filter(
        view,
        { ...sampler, normalizedCoordinates },
        f32FromBits(x),
        f32FromBits(y),
        form,
      );
    });
  };
}

const sampleChannels = sampling((view, sampler, x, y, { channels }) => {
  const texel = sample(view, sampler, x, y);
  return channels.map((channel) => texel[channel]);
});

const gatherChannel = sampling((view, sampler, x, y, { channels }) =>
  gather(view, sampler, x, y, channels[0]),
);

/** Width, height, depth and the number of levels. */
function sizeOf(instruction: Instruction): Action {
  const form = takeForm(instruction);
  return readingAction(instruction, form, 'load', (_, { image }, [level]) => {
    if (level !== 0) throw instruction.unsupported('a mip level');
    return form.channels.map((channel) => [image.width, image.height, 1, 1][channel]);
  });
}

const READERS: CompilerTable = {
  image_load: load,
  image_load_mip: load,
  image_sample: sampleChannels,
  image_sample_l: sampleChannels,
  image_sample_lz: sampleChannels,
  image_gather4: gatherChannel,
  image_gather4_l: gatherChannel,
  image_gather4_lz: gatherChannel,
  image_get_resinfo: sizeOf,
};

const STORE = memoryOpcode({ path: 'image', kind: 'store', bytes: 0 }, store);

export const IMAGES: OpcodeTable = {
  ...derive(READERS, (read) => memoryOpcode({ path: 'image', kind: 'load', bytes: 0 }, read)),
  image_store: STORE,
  image_store_mip: STORE,
};
