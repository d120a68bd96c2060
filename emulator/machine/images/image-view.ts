import { cannotRun, type SourceLocation, type SpliceError } from '../../../support/errors.js';
import type { Image, ImageArgument } from '../launch.js';
import type { Region } from '../region.js';
import type { WaveContext } from '../wave-context.js';
import type { MemoryOperation } from '../wave-memory.js';
import type { ChannelFormat, Texel } from './texels.js';
import { PLAIN_UNIT, type TextureUnit } from './texture-unit.js';

const TEXELS_AT_ONCE = 32;

export function imageWithoutTexels(argument: ImageArgument, location: SourceLocation): SpliceError {
  const { kind, argumentOffset } = argument;
  const message = `the launch has no texels for the ${kind} at argument offset ${argumentOffset}`;
  return cannotRun('image-without-texels', message, {
    location,
    hint: "Give the image in the launch's manifest.",
  });
}

/**
 * One instruction's way to an image. Its accesses are checked and recorded like any other.
 * Call `recordReads` after the last, and before the wave accesses anything else.
 */
export class ImageView {
  readonly format: ChannelFormat;
  readonly texelBytes: number;
  private readonly rowBytes: number;
  private readonly allocation: Region;
  /** How many of the wave's addresses hold texels that were read but not yet recorded. */
  private unrecorded = 0;

  constructor(
    readonly context: WaveContext,
    readonly image: Image,
    private readonly location: SourceLocation,
    readonly unit: TextureUnit = PLAIN_UNIT,
  ) {
    this.format = unit.formats[image.format];
    this.texelBytes = this.format.bytes * image.channels;
    this.rowBytes = this.texelBytes * image.width;
    this.allocation = context.device.allocations[image.allocation];
  }

  contains(x: number, y: number): boolean {
    return x >= 0 && x < this.image.width && y >= 0 && y < this.image.height;
  }

  /** All zero outside the image. A channel that the image lacks is 0, unless it is alpha. */
  load(x: number, y: number, format = this.format): Texel {
    if (!this.contains(x, y)) return [0, 0, 0, 0];
    const offset = this.readTexelAt(y * this.rowBytes + x * this.texelBytes);
    const { channels } = this.image;
    const texel: Texel = [0, 0, 0, channels < 4 ? this.unit.absentAlpha(format) : 0];
    for (let channel = 0; channel < channels; channel++) {
      texel[channel] = format.read(offset + channel * format.bytes);
    }
    return texel;
  }

  /** Converts to the image's format. Does nothing outside the image. */
  store(x: number, y: number, texel: Readonly<Texel>): void {
    if (!this.contains(x, y)) return;
    const { format, texelBytes } = this;
    const offset = this.resolve('write', x * texelBytes, y, texelBytes);
    for (let channel = 0; channel < this.image.channels; channel++) {
      format.write(offset + channel * format.bytes, texel[channel]);
    }
  }

  /** The heap offset of raw bytes in row `y`. */
  resolve(kind: 'read' | 'write', byteInRow: number, y: number, bytes: number): number {
    this.recordReads();
    const { memory } = this.context;
    memory.addresses[0] = this.allocation.base + y * this.rowBytes + byteInRow;
    return memory.resolve(this.operation(kind, bytes), 1)[0];
  }

  /** A warp's worth of texels costs about as much to record as one. */
  recordReads(): void {
    if (this.unrecorded === 0) return;
    const lanes = -1 >>> (TEXELS_AT_ONCE - this.unrecorded);
    this.unrecorded = 0;
    this.context.memory.resolve(this.operation('read', this.texelBytes), lanes);
  }

  /** From an offset into the image to one into the heap. */
  private readTexelAt(offset: number): number {
    const { allocation, texelBytes } = this;
    if (offset + texelBytes > allocation.size) return this.resolve('read', offset, 0, texelBytes);
    if (this.unrecorded === TEXELS_AT_ONCE) this.recordReads();
    this.context.memory.addresses[this.unrecorded++] = allocation.base + offset;
    return allocation.heapOffset + offset;
  }

  private operation(kind: 'read' | 'write', bytes: number): MemoryOperation {
    return { space: 'global', kind, bytes, alignment: 1, location: this.location };
  }
}
