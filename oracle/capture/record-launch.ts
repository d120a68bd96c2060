/** Records one launch: all that it can read, and then all that it can have written. */
import type {
  Allocation,
  ImageArgument,
  Launch,
  LaunchVariable,
  PointerArgument,
} from '../../emulator/machine/launch.js';
import { haveSameBytes } from '../compare/tally.js';
import type { Outcome } from '../launch-folder/expected.js';
import { imageBytes } from '../launch-folder/format.js';
import { freeBase } from '../launch-folder/image-dumps.js';
import type { BoundImage, ImageObjects } from './image-objects.js';
import type { KernelInterface, ModuleVariable } from './kernel-interface.js';
import { hasClusters, readParameterBlock, type LaunchCall } from './launch-call.js';
import type { LoadedKernel } from './loaded-code.js';
import { NotRecorded } from './not-recorded.js';
import { endOf, type MemoryRange, type ProgramDriver } from './program-driver.js';
import { checkFits, findReachedMemory, possibleAddresses } from './reached-memory.js';

export interface RecordingRequest {
  readonly driver: ProgramDriver;
  readonly imageObjects: ImageObjects;
  readonly call: LaunchCall;
  readonly kernel: LoadedKernel;
  readonly inputs: KernelInterface;
  readonly waitSeconds: number;
}

export interface Recording {
  readonly launch: Launch;
  readonly expected: Outcome;
  readonly caveats: readonly string[];
}

type FoundVariable = ModuleVariable & LaunchVariable & MemoryRange;

interface FoundImages {
  readonly handles: readonly ImageArgument[];
  /** One for each piece of storage. They follow the buffers among the launch's allocations. */
  readonly stored: readonly BoundImage[];
}

export async function recordLaunch(request: RecordingRequest): Promise<Recording> {
  const { driver, imageObjects, call, kernel, inputs, waitSeconds } = request;
  const { connection } = driver;
  if (await hasClusters(connection, call)) throw new NotRecorded('it is launched in clusters');
  if (inputs.hasOtherHandles) {
    throw new NotRecorded('it uses a texture or surface that is not one of its parameters');
  }
  const args = await readParameterBlock(connection, call, inputs);
  const context = await driver.contextOf(call.stream);
  await driver.waitUntilIdle(context, waitSeconds);

  const variables = await readVariables(request);
  const roots = variables.map(({ bytes }) => bytes);
  const { allocations: buffers, caveats } = await findReachedMemory(driver, args, roots);
  const { handles, stored } = await findImages(request, args, buffers);
  const allocations = [...buffers];
  for (const bound of stored) {
    const bytes = await imageObjects.download(bound);
    allocations.push({ base: freeBase(allocations, bytes.length), bytes });
  }

  const status = await connection.proceed();
  if (status !== 0) throw new NotRecorded(`the driver refused it, with CUDA error ${status}`);
  await driver.waitUntilIdle(context, waitSeconds);

  const after: Uint8Array[] = [];
  for (const buffer of buffers) after.push(await driver.download(rangeOf(buffer)));
  for (const bound of stored) after.push(await imageObjects.download(bound));
  const written = new Map<string, Uint8Array>();
  for (const variable of variables.filter(({ isWritable }) => isWritable)) {
    const bytes = await driver.download(variable);
    refuseWrittenAlias(variable, variable.bytes, bytes, buffers);
    written.set(variable.name, bytes);
  }
  stored.forEach((bound, index) => {
    const number = buffers.length + index;
    const range = pitchedRangeOf(bound);
    if (range) refuseWrittenAlias(range, allocations[number].bytes, after[number], buffers);
  });

  const { grid, block, dynamicSharedBytes } = call;
  const launch: Launch = {
    kernel: kernel.name,
    ...{ grid, block, dynamicSharedBytes, args, allocations },
    pointers: pointersIn(args, buffers, handles),
    images: handles,
    variables: variables.map(({ name, bytes }) => ({ name, bytes })),
  };
  return { launch, expected: { allocations: after, variables: written }, caveats };
}

function rangeOf({ base, bytes }: Allocation): MemoryRange {
  return { base, size: bytes.length };
}

function pitchedRangeOf({ storage, pitch, image }: BoundImage): MemoryRange | undefined {
  return pitch === undefined ? undefined : { base: Number(storage), size: pitch * image.height };
}

/** A launch folder holds a variable or an image apart from the buffers, so a store would miss one copy. */
function refuseWrittenAlias(
  range: MemoryRange,
  before: Uint8Array,
  after: Uint8Array,
  buffers: readonly Allocation[],
): void {
  const overlaps = (other: MemoryRange): boolean =>
    other.base < endOf(range) && range.base < endOf(other);
  if (haveSameBytes(before, after) || !buffers.map(rangeOf).some(overlaps)) return;
  throw new NotRecorded('it changes a variable or a texture that it also reaches by a pointer');
}

async function readVariables(request: RecordingRequest): Promise<FoundVariable[]> {
  const { driver, kernel, inputs } = request;
  const found: FoundVariable[] = [];
  for (const variable of inputs.variables) {
    const range = await driver.findVariable(kernel.module, variable.name);
    // The compiler may have folded a table or a string into the code.
    if (!range && variable.hasInitializer) continue;
    if (range?.size !== variable.size) {
      const wanted = `${variable.name} of ${variable.size} bytes`;
      throw new NotRecorded(`its module has no variable ${wanted}, as its PTX does`);
    }
    found.push({ ...variable, ...range, bytes: await driver.download(range) });
  }
  return found;
}

async function findImages(
  { imageObjects, inputs }: RecordingRequest,
  args: Buffer,
  buffers: readonly Allocation[],
): Promise<FoundImages> {
  const handles: ImageArgument[] = [];
  const stored: BoundImage[] = [];
  const sizeOf = ({ image }: BoundImage): number => imageBytes({ ...image, allocation: 0 });
  for (const { kind, argumentOffset } of inputs.handles) {
    const bound = await imageObjects.describe(kind, args.readBigUInt64LE(argumentOffset));
    if (!bound) continue;
    const isSame = (other: BoundImage): boolean =>
      other.storage === bound.storage &&
      other.pitch === bound.pitch &&
      other.image.height === bound.image.height &&
      sizeOf(other) === sizeOf(bound);
    if (!stored.some(isSame)) stored.push(bound);
    const image = { ...bound.image, allocation: buffers.length + stored.findIndex(isSame) };
    handles.push({ kind, argumentOffset, image, sampler: bound.sampler });
  }
  checkFits([...buffers.map(({ bytes }) => bytes.length), ...stored.map(sizeOf)]);
  return { handles, stored };
}

/** An address just past a buffer is that buffer's end, unless another starts there. */
function pointersIn(
  args: Uint8Array,
  buffers: readonly Allocation[],
  handles: readonly ImageArgument[],
): PointerArgument[] {
  const holderOf = (address: number): number =>
    buffers.findIndex(({ base, bytes }) => base <= address && address < base + bytes.length);
  return [...possibleAddresses(args)].flatMap(([argumentOffset, address]) => {
    if (handles.some((handle) => handle.argumentOffset === argumentOffset)) return [];
    const allocation = [address, address - 1].map(holderOf).find((number) => number >= 0);
    if (allocation === undefined) return [];
    return { argumentOffset, allocation, offset: address - buffers[allocation].base };
  });
}
