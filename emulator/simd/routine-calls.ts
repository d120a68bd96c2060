/**
 * A routine is a WebAssembly SIMD function that works on all lanes of a register. Entering
 * WebAssembly costs more than most routines do, so their calls are put in lists that run in one go.
 */
import { remembered } from '../../support/lazy.js';
import { CALL_WORDS, CallForm, FORM_BITS } from './call-codes.js';
import { Arena, heapI32 } from './heap.js';
import { repeatCalls, runCalls } from './run-calls.js';
import { lastingWords, type LastingWords } from './lasting-words.js';
import { ROUTINE_INDEXES, simd, type RecordRoutine, type WarpRoutine } from './routines.js';

/**
 * As wasm/routine-calls.ts reads it. An operand of 0 or more is a byte offset from the base that
 * each run gives. A negative one reaches the routine negated, so it can be a heap offset or any
 * other positive number.
 */
export interface RoutineCall {
  readonly head: number;
  readonly d: number;
  readonly a: number;
  readonly b: number;
  readonly c: number;
  readonly record: LastingWords | undefined;
}

/** A kernel has many thousand calls, and the JIT is quick with them only if all hold integers. */
function callOf(head: number, d: number, a = 0, b = 0, c = 0, record?: LastingWords): RoutineCall {
  return { head, d: d | 0, a: a | 0, b: b | 0, c: c | 0, record };
}

const NAMES = new Map<unknown, string>(Object.entries(simd).map(([name, each]) => [each, name]));
const tableIndexes = new Map<WarpRoutine | RecordRoutine, number>();

function headOf(form: CallForm, detail = 0): number {
  return form | (detail << FORM_BITS);
}

function tableIndexOf(routine: WarpRoutine | RecordRoutine): number {
  return remembered(tableIndexes, routine, () => {
    const index = ROUTINE_INDEXES[NAMES.get(routine) as string];
    simd.table.set(index, routine);
    return index;
  });
}

/** `routine` must be one of `simd`'s own. */
export function routineCall(routine: WarpRoutine, d: number, a: number, b = 0, c = 0): RoutineCall {
  const sources = routine.length - 1;
  return callOf(headOf(sources, tableIndexOf(routine)), d, a, b, c);
}

/** For a routine with more operands than a call holds. It gets a copy of `record` in the heap. */
export function recordCall(routine: RecordRoutine, record: ArrayLike<number>): RoutineCall {
  const words = lastingWords(record.length);
  heapI32.set(record, words.at / 4);
  return callOf(headOf(CallForm.record, tableIndexOf(routine)), words.at, 0, 0, 0, words);
}

export function arrangeHalvesCall(...args: Parameters<typeof simd.arrangeHalves>): RoutineCall {
  const [d, a, lowShift, highShift, and, xor] = args;
  return callOf(headOf(CallForm.arrangeHalves, lowShift | (highShift << 5)), d, a, and, xor);
}

/** The same call on other registers. It must have no record. */
export function withRegisters(call: RoutineCall, move: (register: number) => number): RoutineCall {
  const { head, d, a, b, c } = call;
  const form: CallForm = head & ((1 << FORM_BITS) - 1);
  if (form === CallForm.record) throw new Error('the registers of a record cannot be moved');
  if (form === CallForm.arrangeHalves) return callOf(head, move(d), move(a), b, c);
  return callOf(head, move(d), move(a), move(b), move(c));
}

const ROW_WORDS = 32;
const ROWS_PER_CHUNK = 512;
const constantRows = new Map<number, number>();
const constantArena = new Arena();
let nextRow = 0;

/** A register for calls that has `word` in every lane. It lasts as long as the thread. */
export function constantRow(word: number): number {
  return remembered(constantRows, word | 0, () => {
    if (constantRows.size % ROWS_PER_CHUNK === 0) {
      nextRow = constantArena.allocate(4 * ROW_WORDS * ROWS_PER_CHUNK);
    }
    const row = nextRow;
    nextRow += 4 * ROW_WORDS;
    heapI32.fill(word, row / 4, nextRow / 4);
    return -row;
  });
}

/**
 * Runs a routine on a record in the heap, as that is at the time. Its operands are heap offsets.
 * The function returns false if the routine declines.
 */
export function recordRunner(routine: RecordRoutine, record: Int32Array): () => boolean {
  const head = headOf(CallForm.record, tableIndexOf(routine));
  const list = new CallList([callOf(head, record.byteOffset)]);
  return () => list.run(0, 0) === list.length;
}

export class CallList {
  readonly length: number;
  /** Only to keep them in the heap: the calls' words, and their records. */
  readonly kept: LastingWords[];
  private readonly at: number;

  constructor(calls: readonly RoutineCall[]) {
    this.length = calls.length;
    this.kept = [lastingWords(CALL_WORDS * calls.length)];
    this.at = this.kept[0].at;
    let at = this.at >> 2;
    for (const { head, d, a, b, c, record } of calls) {
      heapI32[at++] = head;
      heapI32[at++] = d;
      heapI32[at++] = a;
      heapI32[at++] = b;
      heapI32[at++] = c;
      if (record) this.kept.push(record);
    }
  }

  /**
   * Runs the calls from `first` up to `end`. Returns the index of one that declines, or `end`.
   * Only loads and stores look at `lanes`.
   */
  run(base: number, first: number, lanes = -1, end = this.length): number {
    return runCalls(this.at, first, end, base, lanes);
  }

  /** Runs the calls from `first` on as a loop. `repeatCalls` explains the rest. */
  repeat(
    base: number,
    first: number,
    lanes: number,
    rounds: number,
    guard: number,
    flip: number,
  ): number {
    const body = this.at + 4 * CALL_WORDS * first;
    return repeatCalls(body, this.length - first, base, lanes, rounds, guard, flip);
  }
}
