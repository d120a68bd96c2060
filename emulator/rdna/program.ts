import { badInput } from '../../support/errors.js';
import { alignUp } from '../machine/block.js';
import type { Device } from '../machine/device.js';
import type { Kernel, Program } from '../machine/kernel.js';
import { volume, type Launch } from '../machine/launch.js';
import type { CodeObject } from './code-object.js';
import { Code } from './code.js';
import {
  addDispatchPacket,
  setArchitectedIds,
  setThreadIds,
  writeHiddenArguments,
} from './dispatch.js';
import type { GfxKernel, UserValue } from './object/kernels.js';
import { loadObject } from './object/loader.js';
import { GfxWave } from './wave.js';

/** Added for recursion and indirect calls, whose depth the compiler cannot know. */
const DYNAMIC_STACK_BYTES = 16384;
/** Compilers merge and widen argument loads, counting on a padded block. */
export const ARGUMENT_PADDING = 64;

const USER_VALUE_WORDS: Readonly<Record<UserValue, number>> = {
  privateSegmentBuffer: 4,
  dispatchPointer: 2,
  queuePointer: 2,
  argumentPointer: 2,
  dispatchId: 2,
  flatScratchInit: 2,
  privateSegmentSize: 1,
};

/** @param plainly Runs by the instructions' plain definitions alone, which is many times slower. */
export function gfxProgram(object: CodeObject, kernelName: string, plainly = false): Program {
  const kernel = object.kernels.find(({ name }) => name === kernelName);
  if (!kernel) {
    const names = object.kernels.map(({ name }) => name).join(', ');
    throw badInput('unknown-entry', `there is no kernel named '${kernelName}'`, {
      location: { file: object.file },
      hint: names ? `The kernels are: ${names}.` : 'The code object has no kernels.',
    });
  }
  return { load: (device) => loadKernel(object, kernel, device, plainly) };
}

function loadKernel(
  object: CodeObject,
  kernel: GfxKernel,
  device: Device,
  plainly: boolean,
): Kernel {
  checkLaunch(object, kernel, device.launch);
  const { waveSize, sharedBytes } = kernel;
  const code = Code.of(object, waveSize);
  const entry = code.entryAt(kernel.entry, kernel.name);
  const loadAddress = loadObject(object, device);
  const privateBytes = stackBytesOf(kernel);
  const argumentAddress = addArguments(kernel, device);
  const initialise = registerInitialiser(kernel, device, argumentAddress, privateBytes);

  return {
    waveSize,
    sharedBytes,
    privateBytes,
    spansComputeUnits: kernel.workgroupMode === 'wgp',
    createWave(context) {
      const wave = new GfxWave(context, code, loadAddress, kernel.mode);
      wave.runsPlainly = plainly;
      const threads = context.threadPositions.length;
      return {
        run: () => wave.run(),
        location: () => wave.location(),
        start() {
          wave.reset(entry, firstLanes(threads), firstLanes(threads - 32));
          initialise(wave);
        },
      };
    },
  };
}

export function stackBytesOf({ privateBytes, usesDynamicStack }: GfxKernel): number {
  return privateBytes + (usesDynamicStack ? DYNAMIC_STACK_BYTES : 0);
}

function firstLanes(count: number): number {
  return count >= 32 ? -1 : 2 ** Math.max(count, 0) - 1;
}

function endOf(layout: GfxKernel['arguments']): number {
  return Math.max(0, ...layout.map(({ offset, size }) => offset + size));
}

function explicitBytes(kernel: GfxKernel): number {
  if (kernel.arguments.length === 0) return kernel.argumentBytes;
  return endOf(kernel.arguments.filter(({ kind }) => !kind.startsWith('hidden_')));
}

function checkLaunch({ file }: CodeObject, kernel: GfxKernel, { args, block }: Launch): void {
  const location = { file };
  if (args.length < explicitBytes(kernel)) {
    const message = `${kernel.name} takes ${explicitBytes(kernel)} bytes of arguments, but the launch has ${args.length}`;
    throw badInput('bad-launch', message, { location });
  }
  if (volume(block) > kernel.maxThreads) {
    const message = `${kernel.name} allows ${kernel.maxThreads} threads in a block, but the launch has ${volume(block)}`;
    throw badInput('bad-launch', message, { location });
  }
}

/** The launch's arguments followed by the hidden ones. Returns their address. */
function addArguments(kernel: GfxKernel, device: Device): number {
  const size = Math.max(kernel.argumentBytes, endOf(kernel.arguments));
  const region = device.addRegion('the kernel arguments', alignUp(size, ARGUMENT_PADDING), false);
  region.bytes.set(device.parameters.bytes.subarray(0, explicitBytes(kernel)));
  writeHiddenArguments(region, kernel.arguments, device.launch);
  return region.base;
}

/** Gives a function that fills the registers which the kernel's descriptor asks for. */
export function registerInitialiser(
  kernel: GfxKernel,
  device: Device,
  argumentAddress: number,
  privateBytes: number,
): (wave: GfxWave) => void {
  const { sharedBytes } = kernel;
  const userValues = {
    dispatchPointer: addDispatchPacket(device, { sharedBytes, privateBytes, argumentAddress }),
    argumentPointer: argumentAddress,
    privateSegmentSize: privateBytes,
  };
  return (wave) => {
    setInitialSgprs(wave, kernel, userValues);
    setThreadIds(wave, 0, kernel.threadIdAxes);
    setArchitectedIds(wave);
  };
}

function setInitialSgprs(
  wave: GfxWave,
  kernel: GfxKernel,
  userValues: Partial<Record<UserValue, number>>,
): void {
  const { sgprs, context } = wave;
  let next = 0;
  for (const name of kernel.userValues) {
    const value = userValues[name] ?? 0;
    if (USER_VALUE_WORDS[name] === 1) sgprs[next] = value;
    else wave.setAddress(next, value);
    next += USER_VALUE_WORDS[name];
  }
  next = kernel.userSgprCount;
  for (const axis of kernel.blockIdAxes) sgprs[next++] = context.blockPosition[axis];
  if (kernel.wantsBlockInfo) {
    const isFirst = Number(context.index === 0);
    sgprs[next] = (isFirst << 31) | (context.index << 20) | context.block.waveCount;
  }
}
