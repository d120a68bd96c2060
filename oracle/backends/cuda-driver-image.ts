/** CUDA arrays, textures and surfaces. The byte offsets are those of cuda.h on a 64-bit host. */
import { DEFAULT_SAMPLER } from '../../emulator/machine/images/sampling.js';
import type { AddressMode, Image } from '../../emulator/machine/launch.js';
import { arrayFormatOf, imageBytes, rowBytes } from '../launch-folder/format.js';
import type { DriverLibrary, Handle } from './cuda-driver-library.js';

export const ARRAY_DESCRIPTOR = {
  size: 40,
  width: 0,
  height: 8,
  format: 24,
  channels: 28,
  flags: 32,
};
export const FLAT_ARRAY_DESCRIPTOR = { ...ARRAY_DESCRIPTOR, format: 16, channels: 20 };
export const RESOURCE_DESCRIPTOR = { size: 144, array: 8 };
export const TEXTURE_DESCRIPTOR = { size: 104, modeX: 0, modeY: 4, filter: 12, flags: 16 };
export const COPY = { size: 128, source: 0, destination: 56, rowBytes: 112, rows: 120 };
/** Within the source or the destination of a copy. */
export const COPY_END = { memoryType: 16, host: 24, array: 40, pitch: 48 };

export const HOST_MEMORY = 1;
export const ARRAY_MEMORY = 3;
const ALLOW_SURFACES = 2;
export const READ_AS_INTEGER = 1;
export const NORMALIZED_COORDINATES = 2;

/** In the order of their numbers. */
export const ADDRESS_MODES: readonly AddressMode[] = ['wrap', 'clamp', 'mirror', 'border'];

export class CardImage {
  private readonly array: Handle;
  private readonly textures: Handle[] = [];
  private readonly surfaces: Handle[] = [];

  constructor(
    private readonly driver: DriverLibrary,
    private readonly image: Image,
    isZluda: boolean,
  ) {
    // d4r knows the normalised formats only in the 2D call. NVIDIA needs the 3D one for its flag.
    const fields = isZluda ? FLAT_ARRAY_DESCRIPTOR : ARRAY_DESCRIPTOR;
    const descriptor = Buffer.alloc(ARRAY_DESCRIPTOR.size);
    descriptor.writeUInt32LE(image.width, fields.width);
    descriptor.writeUInt32LE(image.height, fields.height);
    descriptor.writeUInt32LE(arrayFormatOf(image.format, image.channels), fields.format);
    descriptor.writeUInt32LE(image.channels, fields.channels);
    descriptor.writeUInt32LE(ALLOW_SURFACES, fields.flags);
    this.array = driver.create(isZluda ? 'cuArrayCreate_v2' : 'cuArray3DCreate_v2', descriptor);
  }

  upload(texels: Uint8Array): void {
    if (texels.length < imageBytes(this.image)) throw new RangeError('too few texels');
    this.copy(texels, COPY.source, COPY.destination);
  }

  download(): Uint8Array {
    const texels = new Uint8Array(imageBytes(this.image));
    this.copy(texels, COPY.destination, COPY.source);
    return texels;
  }

  createTexture({ filter, addressModes, normalizedCoordinates } = DEFAULT_SAMPLER): Handle {
    const flags =
      (/^[us]\d/.test(this.image.format) ? READ_AS_INTEGER : 0) |
      (normalizedCoordinates ? NORMALIZED_COORDINATES : 0);
    const descriptor = Buffer.alloc(TEXTURE_DESCRIPTOR.size);
    descriptor.writeUInt32LE(ADDRESS_MODES.indexOf(addressModes[0]), TEXTURE_DESCRIPTOR.modeX);
    descriptor.writeUInt32LE(ADDRESS_MODES.indexOf(addressModes[1]), TEXTURE_DESCRIPTOR.modeY);
    descriptor.writeUInt32LE(filter === 'linear' ? 1 : 0, TEXTURE_DESCRIPTOR.filter);
    descriptor.writeUInt32LE(flags, TEXTURE_DESCRIPTOR.flags);
    const texture = this.driver.create('cuTexObjectCreate', this.resource(), descriptor, null);
    this.textures.push(texture);
    return texture;
  }

  createSurface(): Handle {
    const surface = this.driver.create('cuSurfObjectCreate', this.resource());
    this.surfaces.push(surface);
    return surface;
  }

  free(): void {
    for (const texture of this.textures) this.driver.attempt('cuTexObjectDestroy', texture);
    for (const surface of this.surfaces) this.driver.attempt('cuSurfObjectDestroy', surface);
    this.driver.attempt('cuArrayDestroy', this.array);
  }

  private resource(): Buffer {
    const descriptor = Buffer.alloc(RESOURCE_DESCRIPTOR.size);
    descriptor.writeBigUInt64LE(this.array, RESOURCE_DESCRIPTOR.array);
    return descriptor;
  }

  private copy(texels: Uint8Array, hostEnd: number, arrayEnd: number): void {
    const copy = Buffer.alloc(COPY.size);
    copy.writeUInt32LE(HOST_MEMORY, hostEnd + COPY_END.memoryType);
    copy.writeBigUInt64LE(this.driver.addressOf(texels), hostEnd + COPY_END.host);
    copy.writeUInt32LE(rowBytes(this.image), hostEnd + COPY_END.pitch);
    copy.writeUInt32LE(ARRAY_MEMORY, arrayEnd + COPY_END.memoryType);
    copy.writeBigUInt64LE(this.array, arrayEnd + COPY_END.array);
    copy.writeUInt32LE(rowBytes(this.image), COPY.rowBytes);
    copy.writeUInt32LE(this.image.height, COPY.rows);
    this.driver.call('cuMemcpy2D_v2', copy);
  }
}
