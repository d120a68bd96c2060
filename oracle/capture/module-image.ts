/** What a program hands the driver as a module: PTX text, a cubin or a fatbin. */
import { readFatbins, type PtxImage } from '../../corpus/fatbin/containers.js';
import { decompress } from '../../corpus/fatbin/decompress.js';
import { hostFormatOf } from '../../corpus/fatbin/host-file.js';
import { withoutTrailingNuls } from '../../corpus/hashes.js';
import { sha256 } from '../../support/cache.js';
import { WORD_BYTES, type Connection } from './connection.js';

const FATBIN_MAGIC = 0xba55ed50;
const FATBIN_HEADER_BYTES = 16;
/** nvcc registers a small record that points to the fatbin. */
const WRAPPER_MAGIC = 0x466243b1;
const ELF_HEADER = {
  size: 64,
  tables: [
    { offset: 0x20, entrySize: 0x36, count: 0x38 },
    { offset: 0x28, entrySize: 0x3a, count: 0x3c },
  ],
};

export interface EmbeddedPtx {
  /** Such as 90 for `sm_90`; 0 for text that was loaded as it is. */
  readonly architecture: number;
  read(): Promise<Uint8Array>;
}

/** Machine code is not kept: a library may load hundreds of megabytes of it. */
export interface ModuleImage {
  readonly ptx: readonly EmbeddedPtx[];
  /** Of a bare cubin, by which its PTX may be found elsewhere. */
  readonly cubinDigest?: string;
}

/** The driver is given no size, so it is taken from the image's own header. */
export async function readImageBytes(connection: Connection, address: bigint): Promise<Buffer> {
  const start = await connection.read(address, 4);
  const magic = start.readUInt32LE();
  const secondWord = (): Promise<bigint> => connection.readWord(address + BigInt(WORD_BYTES));
  if (magic === WRAPPER_MAGIC) return readImageBytes(connection, await secondWord());
  if (magic === FATBIN_MAGIC) {
    return connection.read(address, FATBIN_HEADER_BYTES + Number(await secondWord()));
  }
  if (hostFormatOf(start) !== 'ELF') return connection.readString(address);
  return connection.read(address, cubinSize(await connection.read(address, ELF_HEADER.size)));
}

/** A cubin ends with its tables of segments and of sections. */
function cubinSize(header: Buffer): number {
  const ends = ELF_HEADER.tables.map(
    ({ offset, entrySize, count }) =>
      Number(header.readBigUInt64LE(offset)) +
      header.readUInt16LE(entrySize) * header.readUInt16LE(count),
  );
  return Math.max(ELF_HEADER.size, ...ends);
}

/** Undefined for anything but a cubin. Padding after its end does not count. */
export function cubinDigestOf(bytes: Buffer): string | undefined {
  const isCubin = hostFormatOf(bytes) === 'ELF' && bytes.length >= ELF_HEADER.size;
  return isCubin ? sha256(bytes.subarray(0, cubinSize(bytes))) : undefined;
}

export function describeImage(bytes: Buffer): ModuleImage {
  const cubinDigest = cubinDigestOf(bytes);
  if (cubinDigest) return { ptx: [], cubinDigest };
  if (bytes.readUInt32LE() !== FATBIN_MAGIC) {
    return { ptx: [{ architecture: 0, read: async () => withoutTrailingNuls(bytes) }] };
  }
  // With copies of the PTX, the rest of the fatbin can be freed.
  const { images } = readFatbins(bytes, 'the module');
  return { ptx: images.map((each) => embedded({ ...each, payload: Buffer.from(each.payload) })) };
}

function embedded(image: PtxImage): EmbeddedPtx {
  const architecture = Number.parseInt(image.architecture.slice('sm_'.length));
  return { architecture, read: () => decompress(image, 'the module') };
}
