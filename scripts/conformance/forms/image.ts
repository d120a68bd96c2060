import type { AddressMode, Sampler, TexelFormat } from '../../../emulator/machine/launch.js';
import { channelBytes, TEXEL_FORMATS } from '../../../oracle/launch-folder/format.js';
import { Random } from '../../../support/random.js';
import { FLOAT_FORMATS, floatRange } from '../float-values.js';
import { registers, repeat, valuesOf, widthOf, type Form, type FormImage } from '../form.js';
import { spellings, typeOf } from '../spellings.js';
import { randomBits, range, uniformBits, type Values } from '../values.js';

type Shape = FormImage['shape'];

const [WIDTH, HEIGHT] = [5, 4];
const { f32 } = FLOAT_FORMATS;
const SPECIALS = [NaN, Infinity, -Infinity, 1e9];
const inTexels = floatRange(f32, [-2, 7], [0, 0.5, 1, 3.999, 4, 5, -1e-9, -1, ...SPECIALS]);
const normalized = floatRange(f32, [-2, 3], [0, 0.25, 0.2, 0.6, 1, 2, -1e-9, -1, ...SPECIALS]);
const whole = range(-2, 6, [0, 3, 4, 5, -1, 1 << 30]);

/** Float texels are moderate numbers, and the others any bits. */
function texelsOf({ width, height, channels, format }: Shape): Uint8Array {
  const random = new Random(2);
  const size = channelBytes(format);
  const elements = BigUint64Array.from({ length: width * height * channels }, () =>
    format in FLOAT_FORMATS
      ? FLOAT_FORMATS[format].encode(random.uniform(-4, 4))
      : randomBits(random, 8 * size),
  );
  return new Uint8Array(elements.buffer).filter((_, index) => index % 8 < size);
}

function samplerOf(filter: Sampler['filter'], mode: AddressMode, isNormalized: boolean): Sampler {
  return { filter, addressModes: [mode, mode], normalizedCoordinates: isNormalized };
}

const CLAMPED = samplerOf('point', 'clamp', false);

function texture(
  mnemonic: string,
  format: TexelFormat,
  channels: Shape['channels'],
  sampler = CLAMPED,
  lastOperands = '',
): Form {
  const shape = { width: WIDTH, height: HEIGHT, channels, format };
  const floats = sampler.normalizedCoordinates ? normalized : inTexels;
  const resultType = mnemonic.split('.').at(-2) ?? '';
  const count = resultType === 'f16x2' ? 2 : 4;
  const unit = sampler.normalizedCoordinates ? 'normalized' : 'texels';
  const setting = [sampler.filter, ...sampler.addressModes, unit].join(' ');
  return {
    name: `${mnemonic}${lastOperands} on ${format}x${channels}, ${setting}`,
    inputs: repeat(typeOf(mnemonic) === 's32' ? whole : floats, 2),
    outputs: repeat(widthOf(resultType), count),
    body: `${mnemonic} {${registers('%d', count)}}, [%image, {%a0, %a1}]${lastOperands};`,
    image: { kind: 'texture', shape, sampler, texels: texelsOf(shape) },
  };
}

function everySampler(filter: Sampler['filter']): Sampler[] {
  const modes = ['clamp', 'border', 'wrap', 'mirror'] as const;
  return [
    ...modes.flatMap((mode) => [samplerOf(filter, mode, false), samplerOf(filter, mode, true)]),
    { filter, addressModes: ['mirror', 'border'], normalizedCoordinates: true },
  ];
}

const TEX = 'tex.2d.v4.f32.f32';
const FLOAT_TEXELS = ['f32', 'f16', 'unorm8', 'snorm8'] as const;
const CHANNELS = [1, 2, 4] as const;

function textures(): Form[] {
  const border = samplerOf('point', 'border', false);
  return [
    ...everySampler('point').map((sampler) => texture(TEX, 'f32', 4, sampler)),
    ...FLOAT_TEXELS.flatMap((format) =>
      CHANNELS.map((channels) => texture('tex.2d.v4.f32.s32', format, channels, border)),
    ),
    ...(['u8', 's8', 'u16', 's16', 'u32', 's32'] as const).flatMap((format) =>
      CHANNELS.map((channels) => texture(`tex.2d.v4.${format[0]}32.f32`, format, channels)),
    ),
    ...spellings('tex.2d.{v4.f16,v2.f16x2}.f32').flatMap((mnemonic) =>
      FLOAT_TEXELS.map((format) => texture(mnemonic, format, 4)),
    ),
    texture('tex.2d.v4.f32.s32', 'f32', 2),
    texture('tex.base.2d.v4.f32.f32', 'f32', 2),
    texture('tex.level.2d.v4.f32.f32', 'f32', 2, CLAMPED, ', 0f00000000'),
    texture(TEX, 'f32', 2, CLAMPED, ', {1, -2}'),
    ...everySampler('point').map((sampler) => texture('tld4.r.2d.v4.f32.f32', 'f32', 1, sampler)),
    ...spellings('tld4.{g,b,a}.2d.v4.f32.f32').map((mnemonic) => texture(mnemonic, 'f16', 4)),
    texture('tld4.g.2d.v4.u32.f32', 'u8', 2),
    texture('tld4.a.2d.v4.f32.f32', 'f32', 2),
    texture('tld4.r.2d.v4.f32.f32', 'f32', 1, border, ', {-1, 2}'),
    texture('tex.2d.v4.f32.s32', 'f32', 1, CLAMPED, ', {2, -1}'),
    texture('tex.2d.v4.f32.s32', 'f32', 1, samplerOf('linear', 'wrap', true)),
  ];
}

function filteredTextures(): Form[] {
  const linear = samplerOf('linear', 'clamp', false);
  const weights = texture('tex.base.2d.v4.f32.f32', 'f32', 4, linear);
  const identity = Float32Array.from({ length: 16 }, (_, index) => Number(index % 5 === 0));
  const shape = { width: 2, height: 2, channels: 4, format: 'f32' } as const;
  return [
    ...everySampler('linear').map((sampler) => texture(TEX, 'f32', 1, sampler)),
    ...FLOAT_TEXELS.map((format) => texture(TEX, format, 2, linear)),
    ...FLOAT_TEXELS.map((format) => texture(TEX, format, 4, samplerOf('linear', 'border', true))),
    texture(TEX, 'f32', 1, samplerOf('linear', 'mirror', true), ', {-3, 1}'),
    {
      ...weights,
      name: 'the four weights of linear filtering',
      inputs: repeat(floatRange(f32, [0.5, 1.5]), 2),
      image: { kind: 'texture', shape, sampler: linear, texels: new Uint8Array(identity.buffer) },
    },
  ];
}

const SURFACE_FORMATS: Readonly<Record<string, TexelFormat>> = { b8: 'u8', b16: 'u16', b32: 'u32' };
const inside = range(0, WIDTH - 1);
const around = range(-2, WIDTH + 1);

/** Each lane has a row to itself, so no two stores meet. Under `.zero` the last rows are missing. */
function surface(mnemonic: string, shape: Omit<Shape, 'width' | 'height'>, data: Values): Form {
  const count = Number(/\.v(\d)/.exec(mnemonic)?.[1] ?? 1);
  const height = mnemonic.endsWith('.zero') ? 30 : 32;
  const fullShape = { ...shape, width: 2 * Math.ceil(WIDTH / 2), height };
  const scale = mnemonic.includes('.p.') ? 1 : shape.channels * channelBytes(shape.format);
  const isLoad = mnemonic.startsWith('suld');
  const place = '[%image, {%r1, %lane}]';
  const operands = isLoad
    ? `{${registers('%d', count)}}, ${place}`
    : `${place}, {${registers('%a', count, 1)}}`;
  return {
    name: `${mnemonic} on ${shape.format}x${shape.channels}`,
    inputs: [mnemonic.endsWith('.trap') ? inside : around, ...repeat(data, isLoad ? 0 : count)],
    outputs: repeat(data.width, isLoad ? count : 0),
    body: `mul.lo.s32 %r1, %a0, ${scale}; ${mnemonic} ${operands};`,
    isOneWarp: true,
    image: { kind: 'surface', shape: fullShape, texels: texelsOf(fullShape) },
  };
}

function surfaces(): Form[] {
  const raw = spellings('{suld,sust}.b.2d{,.v2,.v4}.{b8,b16,b32}.{trap,clamp,zero}').map((name) => {
    const type = name.split('.').at(-2) ?? '';
    const channels = Number(/\.v(\d)/.exec(name)?.[1] ?? 1) as Shape['channels'];
    return surface(name, { channels, format: SURFACE_FORMATS[type] }, uniformBits(widthOf(type)));
  });
  const fractions = floatRange(f32, [-1.2, 1.2], [NaN, Infinity, 0.5, -0.5, -0]);
  const formatted = TEXEL_FORMATS.map((format) => {
    const data = format.includes('norm') ? fractions : valuesOf(format[0] === 'f' ? 'f32' : 's32');
    return surface('sust.p.2d.v4.b32.zero', { channels: 4, format }, data);
  });
  return [
    ...raw,
    ...spellings('{suld,sust}.b.2d.b64.zero').map((name) =>
      surface(name, { channels: 4, format: 'f16' }, uniformBits(64)),
    ),
    ...formatted,
    surface('sust.p.2d.b32.zero', { channels: 1, format: 'f16' }, fractions),
    surface('sust.p.2d.b32.zero', { channels: 4, format: 'f32' }, fractions),
    surface('sust.p.2d.v4.b32.clamp', { channels: 2, format: 'f32' }, fractions),
  ];
}

export function imageForms(): Form[] {
  return [...textures(), ...filteredTextures(), ...surfaces()];
}
