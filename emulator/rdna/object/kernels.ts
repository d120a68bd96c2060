/** A kernel's descriptor and metadata, as LLVM's AMDGPU user guide lays them out. */
import { decode } from '@msgpack/msgpack';
import { bitField } from '../../numerics/bits.js';
import type { ElfFile, ElfSymbol, Segment } from './elf.js';
import type { WaveSize } from './listing.js';

/** What a descriptor can ask to find in the first SGPRs, in the order of its bits and theirs. */
const USER_VALUES = [
  'privateSegmentBuffer',
  'dispatchPointer',
  'queuePointer',
  'argumentPointer',
  'dispatchId',
  'flatScratchInit',
  'privateSegmentSize',
] as const;
export type UserValue = (typeof USER_VALUES)[number];

export interface KernelArgument {
  readonly offset: number;
  readonly size: number;
  /** The metadata's `.value_kind`; those that the runtime fills in start with `hidden_`. */
  readonly kind: string;
}

export interface GfxKernel {
  readonly name: string;
  readonly entry: number;
  readonly waveSize: WaveSize;
  readonly workgroupMode: 'cu' | 'wgp';
  readonly sharedBytes: number;
  readonly privateBytes: number;
  /** As the metadata states them; 0 without it. */
  readonly vgprs: number;
  readonly sgprs: number;
  readonly usesDynamicStack: boolean;
  readonly argumentBytes: number;
  readonly arguments: readonly KernelArgument[];
  readonly maxThreads: number;
  /** The MODE register at the start. */
  readonly mode: number;
  readonly userValues: readonly UserValue[];
  readonly userSgprCount: number;
  /** The axes whose workgroup id follows the user SGPRs. */
  readonly blockIdAxes: readonly number[];
  readonly wantsBlockInfo: boolean;
  /** How many axes of the work-item id v0 holds. */
  readonly threadIdAxes: number;
}

interface KernelMetadata {
  readonly '.symbol': string;
  readonly '.max_flat_workgroup_size': number;
  readonly '.vgpr_count': number;
  readonly '.sgpr_count': number;
  readonly '.args'?: readonly { '.offset': number; '.size': number; '.value_kind': string }[];
}

const METADATA_NOTE = 32;
const DESCRIPTOR_SUFFIX = '.kd';
const DESCRIPTOR_BYTES = 64;
const MAX_THREADS = 1024;

/** The file's bytes at a load address. */
export function bytesAt(segments: readonly Segment[], address: number, size: number): Buffer {
  const segment = segments.find(
    (candidate) =>
      address >= candidate.address && address + size <= candidate.address + candidate.bytes.length,
  );
  if (!segment) throw new RangeError(`nothing is loaded at 0x${address.toString(16)}`);
  const { buffer, byteOffset } = segment.bytes;
  return Buffer.from(buffer, byteOffset + address - segment.address, size);
}

export function readKernels(
  elf: ElfFile,
  segments: readonly Segment[],
  symbols: readonly ElfSymbol[],
): GfxKernel[] {
  const metadata = elf
    .notes()
    .filter(({ type }) => type === METADATA_NOTE)
    .map(({ content }) => decode(content) as { 'amdhsa.kernels'?: KernelMetadata[] })
    .flatMap((note) => note['amdhsa.kernels'] ?? []);
  return symbols
    .filter(({ kind, name }) => kind === 'variable' && name.endsWith(DESCRIPTOR_SUFFIX))
    .map((symbol) =>
      readKernel(
        symbol,
        bytesAt(segments, symbol.address, DESCRIPTOR_BYTES),
        metadata.find((entry) => entry['.symbol'] === symbol.name),
      ),
    );
}

function readKernel(symbol: ElfSymbol, descriptor: Buffer, metadata?: KernelMetadata): GfxKernel {
  const resources1 = descriptor.readUInt32LE(48);
  const resources2 = descriptor.readUInt32LE(52);
  const properties = descriptor.readUInt16LE(56);
  const dx10Clamp = bitField(resources1, 21, 1);
  const ieee = bitField(resources1, 23, 1);
  const f16Overflow = bitField(resources1, 26, 1);
  return {
    name: symbol.name.slice(0, -DESCRIPTOR_SUFFIX.length),
    entry: symbol.address + Number(descriptor.readBigInt64LE(16)),
    waveSize: bitField(properties, 10, 1) ? 32 : 64,
    workgroupMode: bitField(resources1, 29, 1) ? 'wgp' : 'cu',
    sharedBytes: descriptor.readUInt32LE(0),
    privateBytes: descriptor.readUInt32LE(4),
    vgprs: metadata?.['.vgpr_count'] ?? 0,
    sgprs: metadata?.['.sgpr_count'] ?? 0,
    usesDynamicStack: bitField(properties, 11, 1) === 1,
    argumentBytes: descriptor.readUInt32LE(8),
    arguments: (metadata?.['.args'] ?? []).map((argument) => ({
      offset: argument['.offset'],
      size: argument['.size'],
      kind: argument['.value_kind'],
    })),
    maxThreads: metadata?.['.max_flat_workgroup_size'] ?? MAX_THREADS,
    mode: bitField(resources1, 12, 8) | (dx10Clamp << 8) | (ieee << 9) | (f16Overflow << 23),
    userValues: USER_VALUES.filter((_, bit) => bitField(properties, bit, 1)),
    userSgprCount: bitField(resources2, 1, 5),
    blockIdAxes: [0, 1, 2].filter((axis) => bitField(resources2, 7 + axis, 1)),
    wantsBlockInfo: bitField(resources2, 10, 1) === 1,
    threadIdAxes: bitField(resources2, 11, 2) + 1,
  };
}
