/** The costs that an instruction's text alone shows, summed over any straight run of a listing. */
import { remembered } from '../../../support/lazy.js';
import type { Code } from '../code.js';
import { opcodeOf } from '../decode.js';
import type { MemoryAccess } from '../effects.js';
import { readsGlobalByLane } from './accesses.js';
import { columnOf, FIGURES, type Counts } from './figures.js';
import { issueCyclesOf } from './issue-cycles.js';

/**
 * An inlined callee gets its arguments and leaves its results in scratch memory. Those accesses are
 * marked with the non-temporal hint.
 */
const HAND_OVER = /^scratch_.* (slc|th:TH_(LOAD|STORE)_NT)\b/;

/** Whether only the emulator needs the instruction, and a real kernel would not execute it. */
export function isHandOver(text: string): boolean {
  return HAND_OVER.test(text);
}

/** What a flat access reads depends on its addresses, so accesses.ts measures that. */
function bytesRead(access: MemoryAccess | undefined, waveSize: number): number {
  if (access?.path === 'scalar') return access.bytes;
  return access && readsGlobalByLane(access) ? waveSize * access.bytes : 0;
}

function mnemonicOf(text: string): string {
  return text.split(' ', 1)[0];
}

const WIDTH = FIGURES.length;
const WMMA = columnOf('wmma');

/** Of one execution with all lanes active. An instruction that is not modelled never runs. */
function figuresOf(text: string, { waveSize, object }: Code): Int32Array {
  const figures = new Int32Array(WIDTH);
  const opcode = opcodeOf(text);
  if (!opcode || isHandOver(text)) return figures;
  figures[columnOf('instructions')] = 1;
  figures[columnOf(opcode.class)] = 1;
  figures[columnOf('dualIssue')] = Number(text.startsWith('v_dual_'));
  figures[columnOf('issueCycles')] = issueCyclesOf(mnemonicOf(text), opcode.class, object.family);
  figures[columnOf('globalBytesRead')] = bytesRead(opcode.access, waveSize);
  return figures;
}

const known = new WeakMap<Code, RunningSums>();

/** For each place in a listing, the figures of all instructions before it. */
export class RunningSums {
  /** Where the listing's WMMAs are, in order. */
  readonly wmmaIndexes: number[] = [];
  private readonly sums: Int32Array;

  private constructor(code: Code) {
    const { texts } = code.listing;
    this.sums = new Int32Array(WIDTH * (texts.length + 1));
    const byMnemonic = new Map<string, Int32Array>();
    texts.forEach((text, index) => {
      // Only a scratch access has costs that depend on more than its mnemonic.
      const key = text.startsWith('scratch_') ? text : mnemonicOf(text);
      const figures = remembered(byMnemonic, key, () => figuresOf(text, code));
      for (let column = 0, at = WIDTH * index; column < WIDTH; column++, at++) {
        this.sums[at + WIDTH] = this.sums[at] + figures[column];
      }
      if (figures[WMMA] > 0) this.wmmaIndexes.push(index);
    });
  }

  static of(code: Code): RunningSums {
    return remembered(known, code, () => new RunningSums(code));
  }

  wmmasBefore(index: number): number {
    return this.sums[WIDTH * index + WMMA];
  }

  /** Adds the instructions from `first` up to just before `end`. */
  addRun(counts: Counts, first: number, end: number): void {
    const { sums } = this;
    for (let column = 0; column < WIDTH; column++) {
      counts[column] += sums[WIDTH * end + column] - sums[WIDTH * first + column];
    }
  }
}
