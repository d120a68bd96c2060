/** Lists of SIMD kernel calls that run in one go: entering WebAssembly costs more than most kernels. */
import { Arena, heapI32 } from './heap.js';
import { simd, type WarpKernel } from './simd-kernels.js';

/** As simd/kernel-calls.ts reads it. Registers are byte offsets from a base that each run gives. */
export type KernelCall = readonly [head: number, d: number, a: number, b: number, c: number];

export const MAX_CALLS = 4096;

const CALL_WORDS = 5;
const Form = { broadcast: 4, arrangeHalves: 5, insertHalf: 6 } as const;

const tableIndexes = new Map<WarpKernel, number>();
let callArea: number | undefined;

function head(form: number, detail = 0): number {
  return form | (detail << 3);
}

/** `kernel` must be one of `simd`'s own. */
export function kernelCall(kernel: WarpKernel, d: number, a: number, b = 0, c = 0): KernelCall {
  let index = tableIndexes.get(kernel);
  if (index === undefined) {
    index = simd.table.grow(1, kernel);
    tableIndexes.set(kernel, index);
  }
  const sources = kernel.length - 1;
  return [head(sources, index), d, a, b, c];
}

export function broadcastCall(d: number, word: number): KernelCall {
  return [head(Form.broadcast), d, word, 0, 0];
}

export function arrangeHalvesCall(...args: Parameters<typeof simd.arrangeHalves>): KernelCall {
  const [d, a, lowShift, highShift, and, xor] = args;
  return [head(Form.arrangeHalves, lowShift | (highShift << 5)), d, a, and, xor];
}

export function insertHalfCall(d: number, source: number, shift: number): KernelCall {
  return [head(Form.insertHalf, shift), d, source, 0, 0];
}

/** At most `MAX_CALLS` calls. */
export class CallList {
  readonly length: number;
  private readonly words: Int32Array;

  constructor(calls: readonly KernelCall[]) {
    this.length = calls.length;
    this.words = new Int32Array(CALL_WORDS * calls.length);
    calls.forEach((call, index) => {
      for (let word = 0; word < CALL_WORDS; word++)
        this.words[CALL_WORDS * index + word] = call[word];
    });
  }

  /** Runs the calls from `first` on. Returns the index of one that declines, or `length`. */
  run(base: number, first: number): number {
    callArea ??= new Arena().allocate(4 * CALL_WORDS * MAX_CALLS);
    if (first === 0) heapI32.set(this.words, callArea >>> 2);
    return simd.runCalls(callArea, first, this.length, base);
  }
}
