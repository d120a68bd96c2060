/** Lists of SIMD kernel calls that run in one go: entering WebAssembly costs more than most kernels. */
import { CALL_WORDS, CallForm, FORM_BITS } from './call-codes.js';
import { Arena, heapI32 } from './heap.js';
import { lastingWords, type LastingWords } from './lasting-words.js';
import { simd, type RecordKernel, type WarpKernel } from './simd-kernels.js';

/**
 * As simd/kernel-calls.ts reads it. A register is a byte offset from the base that each run gives,
 * or else a negated heap offset. So a negated positive number also passes a kernel that number itself.
 */
export type KernelCall = readonly [
  head: number,
  d: number,
  a: number,
  b: number,
  c: number,
  record?: LastingWords,
];

/** Constants, which the JIT can call directly. */
const { repeatCalls, runCalls } = simd;
const tableIndexes = new Map<WarpKernel | RecordKernel, number>();

function head(form: CallForm, detail = 0): number {
  return form | (detail << FORM_BITS);
}

function tableIndexOf(kernel: WarpKernel | RecordKernel): number {
  let index = tableIndexes.get(kernel);
  if (index === undefined) {
    index = simd.table.grow(1, kernel);
    tableIndexes.set(kernel, index);
  }
  return index;
}

/** `kernel` must be one of `simd`'s own. */
export function kernelCall(kernel: WarpKernel, d: number, a: number, b = 0, c = 0): KernelCall {
  const sources = kernel.length - 1;
  return [head(sources, tableIndexOf(kernel)), d, a, b, c];
}

/** For a kernel with more operands than a call holds. It gets a copy of `record` in the heap. */
export function recordCall(kernel: RecordKernel, record: ArrayLike<number>): KernelCall {
  const words = lastingWords(record.length);
  heapI32.set(record, words.at / 4);
  return [head(CallForm.record, tableIndexOf(kernel)), words.at, 0, 0, 0, words];
}

export function arrangeHalvesCall(...args: Parameters<typeof simd.arrangeHalves>): KernelCall {
  const [d, a, lowShift, highShift, and, xor] = args;
  return [head(CallForm.arrangeHalves, lowShift | (highShift << 5)), d, a, and, xor];
}

/** The same call on other registers. It must have no record. */
export function withRegisters(call: KernelCall, move: (register: number) => number): KernelCall {
  const form: CallForm = call[0] & ((1 << FORM_BITS) - 1);
  if (form === CallForm.record) throw new Error('the registers of a record cannot be moved');
  if (form === CallForm.arrangeHalves)
    return [call[0], move(call[1]), move(call[2]), call[3], call[4]];
  return [call[0], move(call[1]), move(call[2]), move(call[3]), move(call[4])];
}

const ROW_WORDS = 32;
const ROWS_PER_CHUNK = 512;
const constantRows = new Map<number, number>();
const constantArena = new Arena();
let nextRow = 0;

/** A register for calls that has `word` in every lane. It lasts as long as the thread. */
export function constantRow(word: number): number {
  let row = constantRows.get(word | 0);
  if (row === undefined) {
    if (constantRows.size % ROWS_PER_CHUNK === 0) {
      nextRow = constantArena.allocate(4 * ROW_WORDS * ROWS_PER_CHUNK);
    }
    row = nextRow;
    nextRow += 4 * ROW_WORDS;
    heapI32.fill(word, row / 4, nextRow / 4);
    constantRows.set(word | 0, row);
  }
  return -row;
}

export class CallList {
  readonly length: number;
  private readonly words: LastingWords;
  /** Only to keep them in the heap. */
  private readonly records: LastingWords[] = [];

  constructor(calls: readonly KernelCall[]) {
    this.length = calls.length;
    this.words = lastingWords(CALL_WORDS * calls.length);
    calls.forEach((call, index) => this.write(call, this.words.at / 4 + CALL_WORDS * index));
  }

  /** The heap offset of the first call. */
  get at(): number {
    return this.words.at;
  }

  /**
   * Runs the calls from `first` up to `end`. Returns the index of one that declines, or `end`.
   * Only loads and stores look at `lanes`.
   */
  run(base: number, first: number, lanes = -1, end = this.length): number {
    return runCalls(this.words.at, first, end, base, lanes);
  }

  /** Runs the calls from `first` on as the body of a loop. simd/kernel-calls.ts explains the rest. */
  repeat(
    base: number,
    first: number,
    lanes: number,
    rounds: number,
    guard: number,
    flip: number,
  ): number {
    const body = this.words.at + 4 * CALL_WORDS * first;
    return repeatCalls(body, this.length - first, base, lanes, rounds, guard, flip);
  }

  private write(call: KernelCall, at: number): void {
    heapI32[at] = call[0];
    heapI32[at + 1] = call[1];
    heapI32[at + 2] = call[2];
    heapI32[at + 3] = call[3];
    heapI32[at + 4] = call[4];
    const record = call.length > CALL_WORDS ? call[CALL_WORDS] : undefined;
    if (record && record.chunk !== this.records.at(-1)?.chunk) this.records.push(record);
  }
}
