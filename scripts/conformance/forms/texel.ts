/** Images of one channel, which show how texels are converted and how finely coordinates count. */
import type { Sampler, TexelFormat } from '../../../emulator/machine/launch.js';
import { channelBytes } from '../../../oracle/launch-folder/format.js';
import { Random } from '../../../support/random.js';
import { FLOAT_FORMATS, floatRange } from '../float-values.js';
import { valuesOf, type Form, type FormImage } from '../form.js';
import { range, type Values } from '../values.js';

const { f32 } = FLOAT_FORMATS;
const FLOAT_TEXELS = ['f32', 'f16', 'unorm8', 'snorm8'] as const;
const POINT: Sampler = {
  filter: 'point',
  addressModes: ['clamp', 'clamp'],
  normalizedCoordinates: false,
};
const LINEAR: Sampler = { ...POINT, filter: 'linear' };
const SAMPLE = 'tex.2d.v4.f32.f32 {%d0, %r1, %r2, %r3}, [%image, {%a0, 0f3F000000}];';

function row(format: TexelFormat, elements: readonly bigint[], sampler?: Sampler): FormImage {
  const words = new Uint8Array(BigUint64Array.from(elements).buffer);
  return {
    kind: sampler ? 'texture' : 'surface',
    sampler,
    shape: { width: elements.length, height: 1, channels: 1, format },
    texels: words.filter((_, index) => index % 8 < channelBytes(format)),
  };
}

function counting(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

function edgeTexels(format: TexelFormat): readonly bigint[] {
  return format in FLOAT_FORMATS ? valuesOf(format).edges : counting(256).map(BigInt);
}

function loads(format: TexelFormat): Form {
  const texels = edgeTexels(format);
  return {
    name: `every kind of ${format} texel, read as f32 and as f16`,
    inputs: [range(0, texels.length - 1, counting(texels.length))],
    outputs: [32, 16],
    body: `
      tex.2d.v4.f32.s32 {%d0, %r1, %r2, %r3}, [%image, {%a0, 0}];
      tex.2d.v4.f16.s32 {%d1, %h1, %h2, %h3}, [%image, {%a0, 0}];`,
    randomSamples: 0,
    image: row(format, texels, POINT),
  };
}

function stores(format: TexelFormat): Form {
  const fractions = floatRange(f32, [-1.1, 1.1]);
  return {
    name: `every kind of f32, stored as ${format}`,
    inputs: [{ ...fractions, edges: valuesOf('f32').edges }],
    outputs: [],
    body: 'sust.p.2d.b32.zero [%image, {%index, 0}], {%a0};',
    randomSamples: 512,
    image: row(format, Array<bigint>(16_384).fill(0n)),
  };
}

/** Within a few units in the last place of a multiple of `step`, from `low` to `high`. */
function nearMultiples(step: number, low: number, high: number): Values {
  return {
    width: 32,
    edges: [],
    draw(random) {
      const multiple = Math.round(random.uniform(low, high) / step) * step;
      const reach = random.pick([2, 16, 200]);
      return BigInt.asUintN(
        32,
        f32.encode(multiple || step) + BigInt(random.integer(-reach, reach)),
      );
    },
  };
}

/** Each texel holds its own position, so the result is the coordinate as the card saw it. */
function positions(width: number, sampler: Sampler): Form {
  const { filter, addressModes, normalizedCoordinates } = sampler;
  const step = filter === 'linear' ? 1 / 512 : 1;
  const texels = counting(width).map((position) => f32.encode(position));
  const unit = normalizedCoordinates ? 'normalized' : 'texels';
  return {
    name: `coordinates on ${width} texels, ${filter} ${addressModes[0]} ${unit}`,
    inputs: [
      normalizedCoordinates
        ? nearMultiples(step / width, -1.2, 2.2)
        : nearMultiples(step, -1, width + 1),
    ],
    outputs: [32],
    body: SAMPLE,
    randomSamples: 256,
    image: row('f32', texels, sampler),
  };
}

function blends(format: TexelFormat, height: number): Form {
  const random = new Random(4);
  const edges = edgeTexels(format);
  const texels = counting(512).map(() =>
    format in FLOAT_FORMATS && random.chance(0.85)
      ? valuesOf(format).draw(random, [])
      : random.pick(format in FLOAT_FORMATS ? edges.slice(0, 25) : edges),
  );
  const [image, width] = [row(format, texels, LINEAR), texels.length / height];
  return {
    name: `every kind of ${format} texel, filtered in ${width}x${height}`,
    inputs: [floatRange(f32, [0, width]), floatRange(f32, [0, height])],
    outputs: [32, 16],
    body: `
      tex.2d.v4.f32.f32 {%d0, %r1, %r2, %r3}, [%image, {%a0, %a1}];
      tex.2d.v4.f16.f32 {%d1, %h1, %h2, %h3}, [%image, {%a0, %a1}];`,
    randomSamples: 512,
    image: { ...image, shape: { ...image.shape, width, height } },
  };
}

export function texelForms(): Form[] {
  const samplers = [POINT, LINEAR].flatMap((sampler) => [
    sampler,
    ...(['clamp', 'wrap', 'mirror'] as const).map((mode): Sampler => ({
      ...sampler,
      addressModes: [mode, mode],
      normalizedCoordinates: true,
    })),
  ]);
  return [
    ...FLOAT_TEXELS.flatMap((format) => [
      loads(format),
      stores(format),
      blends(format, 1),
      blends(format, 16),
    ]),
    ...[5, 1920, 10_000].flatMap((width) => samplers.map((sampler) => positions(width, sampler))),
    ...[8192, 8193, 32_767].map((width) => positions(width, samplers[1])),
  ];
}
