import { cannotRun, type SourceLocation, type SpliceError } from '../../../support/errors.js';
import { f32ToBits } from '../../numerics/formats.js';
import type { Image, ImageArgument } from '../launch.js';
import type { WaveContext } from '../wave-context.js';
import { CHANNEL_FORMATS, type ChannelFormat, type Texel } from './texels.js';

export function imageWithoutTexels(argument: ImageArgument, location: SourceLocation): SpliceError {
  const { kind, argumentOffset } = argument;
  const message = `the launch has no texels for the ${kind} at argument offset ${argumentOffset}`;
  return cannotRun('image-without-texels', message, {
    location,
    hint: "Give the image in the launch's manifest.",
  });
}

/** One instruction's way to an image. Its accesses are checked and recorded like any other. */
export class ImageView {
  readonly format: ChannelFormat;
  readonly texelBytes: number;

  constructor(
    readonly context: WaveContext,
    readonly image: Image,
    private readonly location: SourceLocation,
  ) {
    this.format = CHANNEL_FORMATS[image.format];
    this.texelBytes = this.format.bytes * image.channels;
  }

  contains(x: number, y: number): boolean {
    return x >= 0 && x < this.image.width && y >= 0 && y < this.image.height;
  }

  /** All zero outside the image. A channel that the image lacks is 0, and its alpha is 1. */
  load(x: number, y: number): Texel {
    if (!this.contains(x, y)) return [0, 0, 0, 0];
    const { format, texelBytes } = this;
    const offset = this.resolve('read', x * texelBytes, y, texelBytes);
    const texel: Texel = [0, 0, 0, format.isInteger ? 1 : f32ToBits(1)];
    for (let channel = 0; channel < this.image.channels; channel++) {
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

  /** The heap offset of raw bytes in row `y`. It overwrites lane 0 of the wave's addresses. */
  resolve(kind: 'read' | 'write', byteInRow: number, y: number, bytes: number): number {
    const { context, image, location } = this;
    const { base } = context.device.allocations[image.allocation];
    context.memory.addresses[0] = base + y * image.width * this.texelBytes + byteInRow;
    return context.memory.resolve({ space: 'global', kind, bytes, alignment: 1, location }, 1)[0];
  }
}
