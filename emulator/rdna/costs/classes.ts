/** Sorts instructions into classes, and sums them over any straight run of a listing at once. */
import type { Code } from '../code.js';

/** An instruction belongs to the first class whose pattern fits its text. */
const PATTERNS = {
  wmma: /^v_s?wmma/,
  wait: /^(s_wait|s_delay_alu|s_clause|s_nop|v_nop|s_sleep|buffer_gl\d_inv|global_(inv|wb))/,
  vector: /^v_/,
  lds: /^ds_/,
  scratch: /^scratch_/,
  global: /^(global|flat|t?buffer|image)_/,
  scalarLoad: /^s_(buffer_)?load_/,
  barrier: /^s_barrier/,
  branch: /^s_(c?branch|setpc|swappc|call|endpgm)/,
  scalar: /^/,
} as const;

export type InstructionClass = keyof typeof PATTERNS;

export const INSTRUCTION_CLASSES: readonly InstructionClass[] = [
  'wmma',
  'vector',
  'scalar',
  'lds',
  'global',
  'scalarLoad',
  'scratch',
  'branch',
  'barrier',
  'wait',
];

/** All that is counted. `instructions` is the sum of the classes, and `dualIssue` a part of `vector`. */
export const FIGURES = [
  'instructions',
  ...INSTRUCTION_CLASSES,
  'dualIssue',
  'ldsLoadConflicts',
  'ldsStoreConflicts',
  'globalBytesRead',
] as const;
export type Figure = (typeof FIGURES)[number];

/** One number for each of `FIGURES`. */
export type Tally = Float64Array;

export function emptyTally(): Tally {
  return new Float64Array(FIGURES.length);
}

export function columnOf(figure: Figure): number {
  return FIGURES.indexOf(figure);
}

/** The non-temporal hint marks how an inlined callee gets its arguments and leaves its results. */
const HAND_OVER = /^scratch_.* (slc|th:TH_(LOAD|STORE)_NT)\b/;
const CLASSES_IN_ORDER = Object.keys(PATTERNS) as InstructionClass[];

/** Undefined for what only the emulator needs, and a real kernel would not execute. */
export function classOf(text: string): InstructionClass | undefined {
  if (HAND_OVER.test(text)) return undefined;
  return CLASSES_IN_ORDER.find((name) => PATTERNS[name].test(text));
}

/** What one lane of a load, store or atomic moves at one address. */
export function accessBytes(mnemonic: string): number {
  const bits = /_[buif](\d+)(_d16(_hi)?)?$/.exec(mnemonic)?.[1];
  return Number(bits ?? 32) / 8;
}

export function mnemonicOf(text: string): string {
  return text.split(' ', 1)[0].replace(/_e(32|64)/, '');
}

export const VECTOR_READ = /^(global|buffer)_(load|atomic)_/;

/** With all lanes active. What a flat access reads depends on its addresses. */
function bytesRead(text: string, waveSize: number): number {
  if (VECTOR_READ.test(text)) return waveSize * accessBytes(mnemonicOf(text));
  return PATTERNS.scalarLoad.test(text) ? accessBytes(mnemonicOf(text)) : 0;
}

const WIDTH = FIGURES.length;
const WMMA = columnOf('wmma');
/** Of one execution. */
function figuresOf(text: string, waveSize: number): Int32Array {
  const figures = new Int32Array(WIDTH);
  const name = classOf(text);
  if (!name) return figures;
  figures[columnOf('instructions')] = 1;
  figures[columnOf(name)] = 1;
  figures[columnOf('dualIssue')] = Number(text.startsWith('v_dual_'));
  figures[columnOf('globalBytesRead')] = bytesRead(text, waveSize);
  return figures;
}

const known = new WeakMap<Code, RunningSums>();

/** For each place in a listing, the figures of all instructions before it. */
export class RunningSums {
  /** Where the listing's WMMAs are, in order. */
  readonly wmmaIndexes: number[] = [];
  private readonly sums: Int32Array;

  private constructor({ listing: { texts }, waveSize }: Code) {
    this.sums = new Int32Array(WIDTH * (texts.length + 1));
    const byMnemonic = new Map<string, Int32Array>();
    texts.forEach((text, index) => {
      // Only a scratch access is counted by more than its mnemonic.
      const key = text.startsWith('scratch_') ? text : text.split(' ', 1)[0];
      const figures = byMnemonic.get(key) ?? figuresOf(text, waveSize);
      byMnemonic.set(key, figures);
      for (let column = 0, at = WIDTH * index; column < WIDTH; column++, at++) {
        this.sums[at + WIDTH] = this.sums[at] + figures[column];
      }
      if (figures[WMMA] > 0) this.wmmaIndexes.push(index);
    });
  }

  static of(code: Code): RunningSums {
    const sums = known.get(code) ?? new RunningSums(code);
    known.set(code, sums);
    return sums;
  }

  wmmasBefore(index: number): number {
    return this.sums[WIDTH * index + WMMA];
  }

  /** Adds the instructions from `first` up to just before `end`. */
  addRun(tally: Tally, first: number, end: number): void {
    const { sums } = this;
    for (let column = 0; column < WIDTH; column++) {
      tally[column] += sums[WIDTH * end + column] - sums[WIDTH * first + column];
    }
  }
}
