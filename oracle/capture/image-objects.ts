/**
 * Follows a process's arrays, textures and surfaces from their creation, since ZLUDA cannot describe
 * them later. The byte offsets are those of cuda.h on a 64-bit host.
 */
import type { Image, ImageArgument, Sampler, TexelFormat } from '../../emulator/machine/launch.js';
import * as cuda from '../backends/cuda-driver-image.js';
import { arrayFormatOf, rowBytes, TEXEL_FORMATS } from '../launch-folder/format.js';
import { SCRATCH_BYTES, type HookedCall } from './connection.js';
import { NotRecorded } from './not-recorded.js';
import type { ProgramDriver } from './program-driver.js';

const RESOURCE = { ...cuda.RESOURCE_DESCRIPTOR, type: 0, address: 8 };
const PITCHED = { format: 16, channels: 20, width: 24, height: 32, pitch: 40 };
const RESOURCE_TYPES = { array: 0, pitched: 3 };
const ARRAY_DEPTH = 16;
const FLAT_ARRAY_BYTES = 24;
const BORDER_COLOR = { start: 40, end: 56 };
const SRGB = 0x10;
const DEVICE_MEMORY = 2;
const COPY_END = { ...cuda.COPY_END, y: 8, device: 32 };

/** What a texture that does not ask for integers makes of them. */
const READ_AS_FLOAT: Partial<Record<TexelFormat, TexelFormat>> = { u8: 'unorm8', s8: 'snorm8' };

interface Shape {
  readonly width: number;
  readonly height: number;
  readonly depth: number;
  readonly format: number;
  readonly channels: number;
}

interface ImageObject {
  readonly resource: Buffer;
  /** Of a texture. */
  readonly sampling?: Buffer;
  readonly hasView: boolean;
}

export interface BoundImage {
  /** An array's handle, or the address of pitched memory. Objects with the same share their texels. */
  readonly storage: bigint;
  /** Of pitched memory. */
  readonly pitch?: number;
  readonly image: Omit<Image, 'allocation'>;
  readonly sampler?: Sampler;
}

function shapeIn(bytes: Buffer, fields: typeof PITCHED | typeof cuda.ARRAY_DESCRIPTOR): Shape {
  const [width, height, format, channels] = (
    ['width', 'height', 'format', 'channels'] as const
  ).map((field) => bytes.readUInt32LE(fields[field]));
  const depth = fields === cuda.ARRAY_DESCRIPTOR ? bytes.readUInt32LE(ARRAY_DEPTH) : 0;
  return { width, height, depth, format, channels };
}

export class ImageObjects {
  private readonly arrays = new Map<bigint, Shape>();
  private readonly objects = {
    texture: new Map<bigint, ImageObject>(),
    surface: new Map<bigint, ImageObject>(),
  };

  constructor(private readonly driver: ProgramDriver) {}

  async note({ name, args: [first, descriptor, sampling, view] }: HookedCall): Promise<void> {
    const { connection } = this.driver;
    if (name === 'cuArrayDestroy') return void this.arrays.delete(first);
    if (name === 'cuTexObjectDestroy') return void this.objects.texture.delete(first);
    if (name === 'cuSurfObjectDestroy') return void this.objects.surface.delete(first);

    const handle = await connection.readWord(first);
    if (name === 'cuArrayCreate') {
      const bytes = await connection.read(descriptor, FLAT_ARRAY_BYTES);
      this.arrays.set(handle, shapeIn(bytes, cuda.FLAT_ARRAY_DESCRIPTOR));
    } else if (name === 'cuArray3DCreate') {
      const bytes = await connection.read(descriptor, cuda.ARRAY_DESCRIPTOR.size);
      this.arrays.set(handle, shapeIn(bytes, cuda.ARRAY_DESCRIPTOR));
    } else if (name === 'cuSurfObjectCreate') {
      const resource = await connection.read(descriptor, RESOURCE.size);
      this.objects.surface.set(handle, { resource, hasView: false });
    } else {
      this.objects.texture.set(handle, {
        resource: await connection.read(descriptor, RESOURCE.size),
        sampling: await connection.read(sampling, cuda.TEXTURE_DESCRIPTOR.size),
        hasView: view !== 0n,
      });
    }
  }

  /** Undefined if there is no such object, as for an optional input that the launch leaves out. */
  async describe(kind: ImageArgument['kind'], handle: bigint): Promise<BoundImage | undefined> {
    const object = this.objects[kind].get(handle);
    if (!object) return undefined;
    const { resource, sampling, hasView } = object;
    if (hasView) throw unsupported('has a resource view');
    const type = resource.readUInt32LE(RESOURCE.type);
    const storage = resource.readBigUInt64LE(RESOURCE.address);
    const isPitched = type === RESOURCE_TYPES.pitched;
    if (!isPitched && type !== RESOURCE_TYPES.array) throw unsupported('is linear or mipmapped');
    const shape = isPitched ? shapeIn(resource, PITCHED) : await this.shapeOfArray(storage);
    const { width, height, depth, channels } = shape;
    if (height === 0 || depth > 0) throw unsupported('is not 2D');
    const format = formatOf(shape, sampling);
    return {
      storage,
      pitch: isPitched ? resource.readUInt32LE(PITCHED.pitch) : undefined,
      image: { width, height, channels: channels as Image['channels'], format },
      sampler: sampling && samplerOf(sampling),
    };
  }

  /** The texels, in tight rows. */
  async download({ storage, pitch, image }: BoundImage): Promise<Uint8Array> {
    const { connection } = this.driver;
    const { source, destination } = cuda.COPY;
    const row = rowBytes({ ...image, allocation: 0 });
    const texels = new Uint8Array(row * image.height);
    const copy = Buffer.alloc(cuda.COPY.size);
    const landing = connection.scratch + BigInt(copy.length);
    const isArray = pitch === undefined;
    copy.writeUInt32LE(isArray ? cuda.ARRAY_MEMORY : DEVICE_MEMORY, source + COPY_END.memoryType);
    copy.writeBigUInt64LE(storage, source + (isArray ? COPY_END.array : COPY_END.device));
    copy.writeUInt32LE(pitch ?? 0, source + COPY_END.pitch);
    copy.writeUInt32LE(cuda.HOST_MEMORY, destination + COPY_END.memoryType);
    copy.writeBigUInt64LE(landing, destination + COPY_END.host);
    copy.writeUInt32LE(row, destination + COPY_END.pitch);
    copy.writeUInt32LE(row, cuda.COPY.rowBytes);

    const rowsAtOnce = Math.floor((SCRATCH_BYTES - copy.length) / row);
    for (let y = 0; y < image.height; y += rowsAtOnce) {
      const rows = Math.min(rowsAtOnce, image.height - y);
      copy.writeUInt32LE(y, source + COPY_END.y);
      copy.writeUInt32LE(rows, cuda.COPY.rows);
      const status = await this.driver.status('cuMemcpy2D_v2', [connection.scratch], copy);
      if (status !== 0) throw new NotRecorded('the driver refused to copy an image');
      await connection.readInto(texels.subarray(y * row, (y + rows) * row), landing);
    }
    return texels;
  }

  /** An array that is shared with a graphics API was made by no hooked call. */
  private async shapeOfArray(array: bigint): Promise<Shape> {
    const known = this.arrays.get(array);
    if (known) return known;
    const { connection } = this.driver;
    const args = [connection.scratch, array];
    const status = await this.driver.status('cuArray3DGetDescriptor_v2', args);
    if (status !== 0) throw new NotRecorded('the driver cannot describe one of its images');
    const descriptor = await connection.read(connection.scratch, cuda.ARRAY_DESCRIPTOR.size);
    return shapeIn(descriptor, cuda.ARRAY_DESCRIPTOR);
  }
}

function unsupported(what: string): NotRecorded {
  return new NotRecorded(`a launch folder cannot hold an image that ${what}`);
}

function formatOf({ format: number, channels }: Shape, sampling: Buffer | undefined): TexelFormat {
  const stored = TEXEL_FORMATS.find((format) => arrayFormatOf(format, channels) === number);
  if (!stored) throw unsupported(`has array format ${number}`);
  const flags = sampling?.readUInt32LE(cuda.TEXTURE_DESCRIPTOR.flags) ?? cuda.READ_AS_INTEGER;
  if (flags & SRGB) throw unsupported('is read as sRGB');
  if (flags & cuda.READ_AS_INTEGER) return stored;
  if (stored === 'u16' || stored === 's16') throw unsupported('reads 16-bit integers as floats');
  return READ_AS_FLOAT[stored] ?? stored;
}

function samplerOf(sampling: Buffer): Sampler {
  const field = (name: keyof typeof cuda.TEXTURE_DESCRIPTOR): number =>
    sampling.readUInt32LE(cuda.TEXTURE_DESCRIPTOR[name]);
  const normalizedCoordinates = (field('flags') & cuda.NORMALIZED_COORDINATES) !== 0;
  const [modeX, modeY] = [field('modeX'), field('modeY')].map((number) => {
    const mode = cuda.ADDRESS_MODES[number];
    // CUDA wraps and mirrors only normalised coordinates.
    return normalizedCoordinates || mode === 'border' ? mode : 'clamp';
  });
  const hasColor = sampling.subarray(BORDER_COLOR.start, BORDER_COLOR.end).some(Boolean);
  if (hasColor && [modeX, modeY].includes('border')) throw unsupported('has a coloured border');
  const filter = field('filter') === 0 ? 'point' : 'linear';
  return { filter, addressModes: [modeX, modeY], normalizedCoordinates };
}
