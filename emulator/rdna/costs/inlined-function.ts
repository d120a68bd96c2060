/**
 * Calls from PTX into a callee that was inlined into a kernel of its own, so that the code that
 * runs has no prologue, and keeps launch constants in scalar registers as it does under ZLUDA.
 *
 * The kernel's arguments are the offset of a hand-over area in private memory, then the callee's
 * uniform words. The area holds its other words. It takes the results, and after all of these a word
 * that the kernel sets once the callee has returned.
 */
import { badInput, cannotRun, type SpliceError } from '../../../support/errors.js';
import { alignUp } from '../../machine/block.js';
import type { Callee, ExternalCall, ExternalFunction } from '../../machine/kernel.js';
import { heapI32 } from '../../simd/heap.js';
import type { CodeObject } from '../code-object.js';
import { Code } from '../code.js';
import { writeHiddenArguments } from '../dispatch.js';
import { forEachLaneStack } from '../function.js';
import type { GfxKernel } from '../object/kernels.js';
import { loadObject } from '../object/loader.js';
import { ARGUMENT_PADDING, registerInitialiser, stackBytesOf } from '../program.js';
import { ROW_LANES } from '../registers.js';
import { GfxWave } from '../wave.js';

export interface InlinedFunctionOptions {
  readonly kernel: string;
  /** For each word of the arguments, whether it is the same in every thread of the launch. */
  readonly uniformWords: readonly boolean[];
  readonly resultWords: number;
  /** Where the function's own LDS ends, or 0. */
  readonly sharedEnd: number;
}

/** Words that lie apart are not merged into wide accesses, which would tie down registers. */
export const HAND_OVER_STRIDE = 8;

export function returnedWord(argumentWords: number, resultWords: number): number {
  return Math.max(argumentWords, resultWords);
}

export function inlinedFunction(
  object: CodeObject,
  options: InlinedFunctionOptions,
): ExternalFunction {
  const kernel = object.kernels.find(({ name }) => name === options.kernel);
  if (!kernel) {
    const location = { file: object.file };
    throw badInput('undefined-symbol', `there is no kernel named '${options.kernel}'`, {
      location,
    });
  }
  const { uniformWords, resultWords, sharedEnd } = options;
  const areaBytes = HAND_OVER_STRIDE * (returnedWord(uniformWords.length, resultWords) + 1);
  return {
    argumentWords: uniformWords.length,
    resultWords,
    load(device) {
      const loadAddress = loadObject(object, device);
      return {
        sharedEnd,
        privateBytes: alignUp(areaBytes, 16),
        fixedPrivateBytes: stackBytesOf(kernel),
        createCallee(context) {
          const wave = new GfxWave(context, Code.of(object, ROW_LANES), loadAddress, kernel.mode);
          return createCallee(wave, kernel, options);
        },
      };
    },
  };
}

function createCallee(wave: GfxWave, kernel: GfxKernel, options: InlinedFunctionOptions): Callee {
  const { device } = wave.context;
  const entry = wave.code.entryAt(kernel.entry, kernel.name);
  const size = alignUp(kernel.argumentBytes, ARGUMENT_PADDING);
  const region = device.addRegion('the kernel arguments', size, false);
  writeHiddenArguments(region, kernel.arguments, device.launch);
  const initialise = registerInitialiser(kernel, device, region.base, kernel.privateBytes);

  const { uniformWords, resultWords } = options;
  const constantWords = [...uniformWords.keys()].filter((word) => uniformWords[word]);
  const returned = returnedWord(uniformWords.length, resultWords);
  /** Visits each lane of a call, with the index into `heapI32` of its area. */
  const forEachArea = (
    { lanes, stackOffset }: ExternalCall,
    visit: (lane: number, area: number) => void,
  ): void => forEachLaneStack(wave, lanes, stackOffset, HAND_OVER_STRIDE * (returned + 1), visit);
  const step = HAND_OVER_STRIDE / 4;
  let current: ExternalCall | undefined;
  return {
    location: () => wave.location(),
    start(call) {
      current = call;
      wave.reset(entry, call.lanes, 0);
      initialise(wave);

      const firstLane = 31 - Math.clz32(call.lanes & -call.lanes);
      let argument = region.heapOffset / 4;
      heapI32[argument++] = call.stackOffset;
      for (const word of constantWords) {
        heapI32[argument++] = call.argumentWords[ROW_LANES * word + firstLane];
      }
      forEachArea(call, (lane, area) => {
        for (let word = 0; word < uniformWords.length; word++) {
          heapI32[area + step * word] = call.argumentWords[ROW_LANES * word + lane];
        }
        heapI32[area + step * returned] = 0;
      });
    },
    run() {
      const state = wave.run();
      if (state !== 'finished' || !current) return state;
      const call = current;
      forEachArea(call, (lane, area) => {
        if (heapI32[area + step * returned] === 0) throw endedEarly(wave);
        for (let word = 0; word < resultWords; word++) {
          call.resultWords[ROW_LANES * word + lane] = heapI32[area + step * word];
        }
      });
      return state;
    },
  };
}

function endedEarly({ code, pc }: GfxWave): SpliceError {
  const message = 'in a call from PTX, the effect of s_endpgm is not modelled';
  return cannotRun('unsupported-instruction', message, { location: code.location(pc - 1) });
}
