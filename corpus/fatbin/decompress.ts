import { messageOf } from '../../support/errors.js';
import { withoutTrailingNuls } from '../hashes.js';
import { corruptEntry, type Compression, type PtxImage } from './containers.js';

type Decoder = (payload: Buffer, size: number) => Promise<Uint8Array>;

/** Each writes at most `size` bytes, and is loaded only when a fatbin needs it. */
const DECODERS: Readonly<Record<Compression, Decoder>> = {
  none: async (payload) => payload,
  lz4: async (payload, size) => {
    const { uncompressSync } = await import('lz4-napi');
    // The library takes a raw block with its decoded size in front.
    const prefix = Buffer.alloc(4);
    prefix.writeUInt32LE(size);
    return uncompressSync(Buffer.concat([prefix, payload]));
  },
  zstd: async (payload, size) => {
    const { ZSTDDecoder } = await import('zstddec');
    const decoder = new ZSTDDecoder();
    await decoder.init();
    return decoder.decode(payload, size);
  },
};

/** The module's text as the driver would see it, without its trailing NULs. */
export async function decompress(image: PtxImage, file: string): Promise<Uint8Array> {
  const { compression, payload, size, offset } = image;
  const corrupt = (cause: string): Error => corruptEntry(file, offset, cause);
  if (size === 0) throw corrupt('it states a size of 0');

  const decoded = await DECODERS[compression](payload, size).catch((error: unknown) => {
    throw corrupt(`its ${compression} data does not decode (${messageOf(error)})`);
  });
  // An LZ4 entry's size is only an upper bound.
  if (compression === 'zstd' && decoded.length !== size) {
    throw corrupt(`its zstd data does not decode to the stated ${size} bytes`);
  }
  const text = withoutTrailingNuls(decoded);
  const view = Buffer.from(text.buffer, text.byteOffset, text.length);
  if (view.includes(0) || !view.includes('.version'))
    throw corrupt('what it holds is not PTX text');
  return text;
}
