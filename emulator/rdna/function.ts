/** Calls from PTX into a wave32 function `[n x i32] f([m x i32])`, by AMDGPU's C convention. */
import { badInput } from '../../support/errors.js';
import { alignUp } from '../machine/block.js';
import type { Callee, ExternalCall, ExternalFunction } from '../machine/kernel.js';
import { heapI32 } from '../simd/heap.js';
import type { CodeObject } from './code-object.js';
import { Code } from './code.js';
import {
  addDispatchPacket,
  HIDDEN_ARGUMENT_BYTES,
  HIDDEN_ARGUMENTS,
  setArchitectedIds,
  setThreadIds,
  writeHiddenArguments,
} from './dispatch.js';
import { DX10_CLAMP, ModeField } from './float-mode.js';
import { loadObject } from './object/loader.js';
import { ROW_LANES } from './registers.js';
import { GfxWave } from './wave.js';

type Denormals = 'flush' | 'preserve';

export interface GfxFunctionOptions {
  readonly argumentWords: number;
  readonly resultWords: number;
  /** Where the function's own LDS ends, or 0. */
  readonly sharedEnd: number;
  readonly sharedGap?: number;
  /** The function's stack frame with its callees'. Room for arguments and results is added. */
  readonly privateBytes: number;
  readonly denormals: { readonly f32: Denormals; readonly f16AndF64: Denormals };
}

/** v0 to v30 take arguments, and further ones lie at the stack pointer. */
const ARGUMENT_REGISTERS = 31;
const THREAD_IDS_REGISTER = 31;
/** A longer result is written through a pointer, which comes before the arguments. */
const RESULT_REGISTERS = 32;
const STACK_ALIGNMENT = 16;
const CallSgpr = { dispatch: 4, hiddenArguments: 8, blockIds: 12, return: 30, stack: 32 } as const;
/** In no region, so no code can be there. */
const RETURN_ADDRESS = 0xca11_0000;

/** Where the words of a call go. Offsets are from the end of the caller's private memory. */
interface Frame {
  readonly resultInMemory: boolean;
  readonly registerArguments: number;
  readonly stackArguments: number;
  readonly stackPointer: number;
}

interface Entry {
  readonly index: number;
  readonly dispatchPacket: number;
  readonly hiddenArguments: number;
}

function frameOf({ argumentWords, resultWords }: GfxFunctionOptions): Frame {
  const resultInMemory = resultWords > RESULT_REGISTERS;
  const registerArguments = Math.min(argumentWords, ARGUMENT_REGISTERS - Number(resultInMemory));
  return {
    resultInMemory,
    registerArguments,
    stackArguments: argumentWords - registerArguments,
    stackPointer: resultInMemory ? alignUp(4 * resultWords, STACK_ALIGNMENT) : 0,
  };
}

function modeOf({ denormals }: GfxFunctionOptions): number {
  const field = (choice: Denormals): number => (choice === 'preserve' ? 3 : 0);
  const fields = field(denormals.f32) | (field(denormals.f16AndF64) << 2);
  return (fields << ModeField.denormals) | DX10_CLAMP;
}

export function gfxFunction(
  object: CodeObject,
  symbol: string,
  options: GfxFunctionOptions,
): ExternalFunction {
  const found = object.symbols.find(({ name, kind }) => name === symbol && kind === 'function');
  if (!found) {
    const location = { file: object.file };
    throw badInput('undefined-symbol', `there is no function named '${symbol}'`, { location });
  }
  const code = Code.of(object, ROW_LANES);
  const index = code.entryAt(found.address, symbol);
  const { argumentWords, resultWords, sharedEnd } = options;
  const frame = frameOf(options);
  const stackBytes = frame.stackPointer + 4 * frame.stackArguments + options.privateBytes;
  const privateBytes = alignUp(stackBytes, STACK_ALIGNMENT);

  return {
    argumentWords,
    resultWords,
    load(device) {
      const loadAddress = loadObject(object, device);
      const hidden = device.addRegion('the hidden arguments', HIDDEN_ARGUMENT_BYTES, false);
      writeHiddenArguments(hidden, HIDDEN_ARGUMENTS, device.launch);
      const argumentAddress = device.parameters.base;
      const details = { sharedBytes: sharedEnd, privateBytes, argumentAddress };
      const dispatchPacket = addDispatchPacket(device, details);
      const entry = { index, dispatchPacket, hiddenArguments: hidden.base };
      return {
        sharedEnd,
        sharedGap: options.sharedGap,
        privateBytes,
        createCallee(context) {
          const wave = new GfxWave(context, code, loadAddress, modeOf(options), RETURN_ADDRESS);
          return createCallee(wave, entry, frame, resultWords);
        },
      };
    },
  };
}

function createCallee(wave: GfxWave, entry: Entry, frame: Frame, resultWords: number): Callee {
  let current: ExternalCall | undefined;
  return {
    location: () => wave.location(),
    start(call) {
      current = call;
      enter(wave, entry, frame, call);
    },
    run() {
      const state = wave.run();
      if (state === 'finished' && current) takeResult(wave, frame, resultWords, current);
      return state;
    },
  };
}

function enter(wave: GfxWave, entry: Entry, frame: Frame, call: ExternalCall): void {
  const { registerArguments, stackArguments } = frame;
  const stackPointer = call.stackOffset + frame.stackPointer;
  wave.reset(entry.index, call.lanes, 0);
  wave.setAddress(CallSgpr.dispatch, entry.dispatchPacket);
  wave.setAddress(CallSgpr.hiddenArguments, entry.hiddenArguments);
  wave.setAddress(CallSgpr.return, RETURN_ADDRESS);
  wave.sgprs[CallSgpr.stack] = stackPointer;
  wave.sgprs.set(wave.context.blockPosition, CallSgpr.blockIds);
  setArchitectedIds(wave);
  setThreadIds(wave, THREAD_IDS_REGISTER, 3);

  if (frame.resultInMemory) heapI32.fill(call.stackOffset, wave.wordOf(0), wave.wordOf(1));
  const inRegisters = call.argumentWords.subarray(0, ROW_LANES * registerArguments);
  heapI32.set(inRegisters, wave.wordOf(Number(frame.resultInMemory)));
  forEachStackWord(wave, call.lanes, stackPointer, stackArguments, (heapWord, index) => {
    heapI32[heapWord] = call.argumentWords[inRegisters.length + index];
  });
}

function takeResult(wave: GfxWave, frame: Frame, words: number, call: ExternalCall): void {
  if (frame.resultInMemory) {
    forEachStackWord(wave, call.lanes, call.stackOffset, words, (heapWord, index) => {
      call.resultWords[index] = heapI32[heapWord];
    });
  } else {
    call.resultWords.set(heapI32.subarray(wave.wordOf(0), wave.wordOf(words)));
  }
}

/** Visits `words` words of each lane's private memory, with their indexes in a `WarpWords`. */
function forEachStackWord(
  wave: GfxWave,
  lanes: number,
  offset: number,
  words: number,
  visit: (heapWord: number, index: number) => void,
): void {
  if (words === 0) return;
  forEachLaneStack(wave, lanes, offset, 4 * words, (lane, first) => {
    for (let word = 0; word < words; word++) visit(first + word, ROW_LANES * word + lane);
  });
}

/** Checks `bytes` at `offset` of each lane's private memory, and visits their index in `heapI32`. */
export function forEachLaneStack(
  wave: GfxWave,
  lanes: number,
  offset: number,
  bytes: number,
  visit: (lane: number, firstWord: number) => void,
): void {
  const { memory } = wave.context;
  const location = wave.location();
  const operation = { space: 'private', kind: 'write', bytes, alignment: 4, location } as const;
  memory.addresses.fill(offset);
  const offsets = memory.resolve(operation, lanes);
  for (let lane = 0; lane < ROW_LANES; lane++)
    if ((lanes >>> lane) & 1) visit(lane, offsets[lane] / 4);
}
