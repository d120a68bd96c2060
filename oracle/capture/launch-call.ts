/** Reads the arguments of cuLaunchKernel, cuLaunchCooperativeKernel and cuLaunchKernelEx. */
import { volume, type Dim3 } from '../../emulator/machine/launch.js';
import { low32, WORD_BYTES, type Connection, type HookedCall } from './connection.js';
import type { KernelInterface } from './kernel-interface.js';
import { NotRecorded } from './not-recorded.js';

const CONFIG = { size: 56, stream: 32, attributes: 40, attributeCount: 48 };
const ATTRIBUTE = { size: 72, value: 8 };
const CLUSTER_ATTRIBUTE = 4;
/** The keys of the list in `extra`. */
const EXTRA = { end: 0n, buffer: 1n, bufferSize: 2n };

export interface LaunchCall {
  readonly kernel: bigint;
  readonly grid: Dim3;
  readonly block: Dim3;
  readonly dynamicSharedBytes: number;
  readonly stream: bigint;
  /** The addresses of a list with a pointer for each parameter, or else of `extra`. */
  readonly parameterList: bigint;
  readonly extra: bigint;
  readonly attributes?: { readonly address: bigint; readonly count: number };
}

function shapeOf(
  numbers: readonly number[],
): Pick<LaunchCall, 'grid' | 'block' | 'dynamicSharedBytes'> {
  const [gridX, gridY, gridZ, blockX, blockY, blockZ, dynamicSharedBytes] = numbers;
  return { grid: [gridX, gridY, gridZ], block: [blockX, blockY, blockZ], dynamicSharedBytes };
}

function numbersIn(bytes: Buffer, count: number): number[] {
  return Array.from({ length: count }, (_, index) => bytes.readUInt32LE(4 * index));
}

export async function readLaunchCall(
  connection: Connection,
  { name, args }: HookedCall,
): Promise<LaunchCall> {
  if (name !== 'cuLaunchKernelEx') {
    const [stream, parameterList, last] = args.slice(8);
    const extra = name === 'cuLaunchKernel' ? last : 0n;
    return { kernel: args[0], ...shapeOf(args.slice(1).map(low32)), stream, parameterList, extra };
  }
  const [address, kernel, parameterList, extra] = args;
  const config = await connection.read(address, CONFIG.size);
  const attributes = {
    address: config.readBigUInt64LE(CONFIG.attributes),
    count: config.readUInt32LE(CONFIG.attributeCount),
  };
  const stream = config.readBigUInt64LE(CONFIG.stream);
  return { kernel, ...shapeOf(numbersIn(config, 7)), stream, parameterList, extra, attributes };
}

export async function hasClusters(connection: Connection, call: LaunchCall): Promise<boolean> {
  const { address = 0n, count = 0 } = call.attributes ?? {};
  for (let index = 0; index < count; index++) {
    const at = address + BigInt(index * ATTRIBUTE.size);
    const attribute = await connection.read(at, ATTRIBUTE.size);
    const [x, y, z] = numbersIn(attribute.subarray(ATTRIBUTE.value), 3);
    if (attribute.readUInt32LE() === CLUSTER_ATTRIBUTE && volume([x, y, z]) > 1) return true;
  }
  return false;
}

export async function readParameterBlock(
  connection: Connection,
  { parameterList, extra }: LaunchCall,
  { parameters, parameterBytes }: KernelInterface,
): Promise<Buffer> {
  const block = Buffer.alloc(parameterBytes);
  if (parameterBytes === 0) return block;
  if (parameterList === 0n) {
    (await readPackedBlock(connection, extra, parameterBytes)).copy(block);
    return block;
  }
  const pointers = await connection.read(parameterList, parameters.length * WORD_BYTES);
  for (const [index, { offset, size }] of parameters.entries()) {
    const address = pointers.readBigUInt64LE(index * WORD_BYTES);
    await connection.readInto(block.subarray(offset, offset + size), address);
  }
  return block;
}

async function readPackedBlock(
  connection: Connection,
  extra: bigint,
  mostBytes: number,
): Promise<Buffer> {
  const values = new Map<bigint, bigint>();
  const step = BigInt(WORD_BYTES);
  for (let at = extra; ; at += 2n * step) {
    const key = await connection.readWord(at);
    if (key === EXTRA.end) break;
    values.set(key, await connection.readWord(at + step));
  }
  const [buffer, sizeAt] = [values.get(EXTRA.buffer), values.get(EXTRA.bufferSize)];
  if (!buffer || !sizeAt) throw new NotRecorded('it was launched without its parameters');
  return connection.read(buffer, Math.min(Number(await connection.readWord(sizeAt)), mostBytes));
}
