/** What the runtime and the hardware tell a wave about its launch. */
import { PRIVATE_APERTURE_HIGH, SHARED_APERTURE_HIGH, type Device } from '../machine/device.js';
import type { Launch } from '../machine/launch.js';
import type { Region } from '../machine/region.js';
import { heapI32 } from '../simd/heap.js';
import type { KernelArgument } from './object/kernels.js';
import { Sgpr } from './registers.js';
import type { GfxWave } from './wave.js';

const AXES = ['x', 'y', 'z'];
const PACKET_BYTES = 64;
const KERNEL_DISPATCH_PACKET = 2;
const THREAD_ID_BITS = 10;

export const HIDDEN_ARGUMENT_BYTES = 256;

/** Where code object version 5 keeps the hidden arguments that are not zero here. */
export const HIDDEN_ARGUMENTS: readonly KernelArgument[] = [
  ...AXES.map((axis, index) => ({
    kind: `hidden_block_count_${axis}`,
    offset: 4 * index,
    size: 4,
  })),
  ...AXES.map((axis, index) => ({
    kind: `hidden_group_size_${axis}`,
    offset: 12 + 2 * index,
    size: 2,
  })),
  { kind: 'hidden_grid_dims', offset: 64, size: 2 },
  { kind: 'hidden_dynamic_lds_size', offset: 120, size: 4 },
];

function bufferOf({ bytes }: Region): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Offsets and remainders stay zero, and so do pointers to services such as printf and malloc. */
export function writeHiddenArguments(
  region: Region,
  layout: readonly KernelArgument[],
  { grid, block, dynamicSharedBytes }: Launch,
): void {
  const values = new Map([
    ...AXES.map((axis, index) => [`hidden_block_count_${axis}`, grid[index]] as const),
    ...AXES.map((axis, index) => [`hidden_group_size_${axis}`, block[index]] as const),
    ['hidden_grid_dims', AXES.length],
    ['hidden_dynamic_lds_size', dynamicSharedBytes],
    ['hidden_shared_base', SHARED_APERTURE_HIGH],
    ['hidden_private_base', PRIVATE_APERTURE_HIGH],
  ]);
  for (const { kind, offset, size } of layout) {
    const value = values.get(kind);
    if (value !== undefined) bufferOf(region).writeUIntLE(value, offset, size);
  }
}

export interface DispatchDetails {
  readonly sharedBytes: number;
  readonly privateBytes: number;
  readonly argumentAddress: number;
}

/** Returns the address of an HSA kernel dispatch packet for the device's launch. */
export function addDispatchPacket(device: Device, details: DispatchDetails): number {
  const { grid, block, dynamicSharedBytes } = device.launch;
  const region = device.addRegion('the dispatch packet', PACKET_BYTES, false);
  const packet = bufferOf(region);
  packet.writeUInt16LE(KERNEL_DISPATCH_PACKET, 0);
  packet.writeUInt16LE(AXES.length, 2);
  block.forEach((threads, axis) => {
    packet.writeUInt16LE(threads, 4 + 2 * axis);
    packet.writeUInt32LE((threads * grid[axis]) >>> 0, 12 + 4 * axis);
  });
  packet.writeUInt32LE(details.privateBytes, 24);
  packet.writeUInt32LE(details.sharedBytes + dynamicSharedBytes, 28);
  packet.writeBigUInt64LE(BigInt(details.argumentAddress), 40);
  return region.base;
}

/** Packs the first `axes` coordinates of each lane's thread into one register. */
export function setThreadIds(wave: GfxWave, register: number, axes: number): void {
  const first = wave.wordOf(register);
  const mask = 2 ** (THREAD_ID_BITS * axes) - 1;
  wave.context.threadPositions.forEach(([x, y, z], lane) => {
    heapI32[first + lane] = (x | (y << THREAD_ID_BITS) | (z << (2 * THREAD_ID_BITS))) & mask;
  });
}

/** gfx12 keeps the workgroup's ids and the wave's number in trap temporaries. */
export function setArchitectedIds({ sgprs, context, code }: GfxWave): void {
  if (code.object.family !== 'gfx12') return;
  const [x, y, z] = context.blockPosition;
  sgprs[Sgpr.ttmp + 7] = y | (z << 16);
  sgprs[Sgpr.ttmp + 8] = context.index << 25;
  sgprs[Sgpr.ttmp + 9] = x;
}
