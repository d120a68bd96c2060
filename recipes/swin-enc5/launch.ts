/**
 * A launch of enc5 has five buffers: input tokens, 431,136 bytes of weights, output tokens, source
 * image and filtered image. The outputs start as seeded junk.
 */
import {
  defaultBase,
  type Allocation,
  type Image,
  type Launch,
} from '../../emulator/machine/launch.js';
import { cachedData } from '../../support/cache.js';
import { Random } from '../../support/random.js';
import { junk } from '../shared/draws.js';
import { encodeHalves } from '../shared/halves.js';
import { checkGeometry, gridOf, type Geometry, type Point } from '../shared/windows.js';
import { encodeTokens, encodeWeights } from './encode.js';
import { gentleData } from './gentle.js';
import { HEADS, MARGIN, spareShift } from './geometry.js';
import { harshData } from './harsh.js';

export const ENC5_ENTRY = 'cuda_dldn_engine_swin_enc5_kernel';

const PARAMETER_BYTES = 144;

/** Byte offsets in the parameter block. The kernel reads no other field. */
export const ENC5_PARAMETERS = {
  width: 0,
  height: 4,
  inputTokens: 8,
  weights: 40,
  outputTokens: 48,
  shiftX: 80,
  shiftY: 82,
  sourceImage: 88,
  filteredImage: 112,
} as const;

/** The numbers of a launch's allocations. */
export const ENC5_BUFFERS = {
  inputTokens: 0,
  weights: 1,
  outputTokens: 2,
  sourceImage: 3,
  filteredImage: 4,
} as const;

/** Harsh data holds the edge values already. */
const DATA_SETS = { gentle: gentleData, harsh: harshData, edge: harshData };

export interface Enc5LaunchOptions {
  readonly seed: number;
  readonly data: keyof typeof DATA_SETS;
  /** In tokens. 40 by 23 is the recorded launch, with a grid of 5 by 3. */
  readonly width?: number;
  readonly height?: number;
  /** For both axes or for each. By default gentle has none, and harsh what the grid has room for. */
  readonly shift?: number | Point;
}

function geometryOf({ data, width = 40, height = 23, shift }: Enc5LaunchOptions): Geometry {
  const chosen = shift ?? (data === 'harsh' ? [spareShift(width), spareShift(height)] : 0);
  return { width, height, shift: typeof chosen === 'number' ? [chosen, chosen] : chosen };
}

function parameterBlock({ width, height, shift }: Geometry): Uint8Array {
  const view = new DataView(new ArrayBuffer(PARAMETER_BYTES));
  view.setInt32(ENC5_PARAMETERS.width, width, true);
  view.setInt32(ENC5_PARAMETERS.height, height, true);
  view.setUint16(ENC5_PARAMETERS.shiftX, shift[0], true);
  view.setUint16(ENC5_PARAMETERS.shiftY, shift[1], true);
  return new Uint8Array(view.buffer);
}

type Contents = Omit<Allocation, 'base'>;

function makeBuffers({ seed, data }: Enc5LaunchOptions, geometry: Geometry): Contents[] {
  const random = new Random(seed);
  const { weights, tokens, texels } = DATA_SETS[data](random, geometry);
  const inputTokens = encodeTokens(tokens);
  const sourceImage = encodeHalves(texels);
  return [
    { name: 'input tokens', bytes: inputTokens },
    { name: 'weights', bytes: encodeWeights(weights) },
    { name: 'output tokens', bytes: junk(random, inputTokens.length) },
    { name: 'source image', bytes: sourceImage },
    { name: 'filtered image', bytes: junk(random, sourceImage.length) },
  ];
}

/** A seeded launch of the layer, which fits the stand-in and the original alike. */
export function enc5Launch(options: Enc5LaunchOptions): Launch {
  const geometry = geometryOf(options);
  checkGeometry(geometry, MARGIN);
  const inputs = [ENC5_ENTRY, `${options.seed} ${options.data}`, JSON.stringify(geometry)];
  const buffers = cachedData('inputs', inputs, () => makeBuffers(options, geometry));
  const image = (allocation: number): Image => {
    const { width, height } = geometry;
    return { allocation, width, height, channels: 4, format: 'f16' };
  };
  return {
    kernel: ENC5_ENTRY,
    grid: gridOf(geometry),
    block: [32, 1, HEADS],
    dynamicSharedBytes: 0,
    args: parameterBlock(geometry),
    allocations: buffers.map(({ name, bytes }, index) => ({
      name,
      // A copy, since a caller may view its `buffer` as another type.
      bytes: bytes.slice(),
      base: defaultBase(index),
    })),
    pointers: (['inputTokens', 'weights', 'outputTokens'] as const).map((name) => ({
      argumentOffset: ENC5_PARAMETERS[name],
      allocation: ENC5_BUFFERS[name],
      offset: 0,
    })),
    images: [
      {
        argumentOffset: ENC5_PARAMETERS.sourceImage,
        kind: 'texture',
        sampler: {
          filter: 'point',
          addressModes: ['clamp', 'clamp'],
          normalizedCoordinates: false,
        },
        image: image(ENC5_BUFFERS.sourceImage),
      },
      {
        argumentOffset: ENC5_PARAMETERS.filteredImage,
        kind: 'surface',
        image: image(ENC5_BUFFERS.filteredImage),
      },
    ],
  };
}
