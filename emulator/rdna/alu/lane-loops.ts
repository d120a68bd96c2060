/** Loops that apply a lane function to a row of 32 lanes in the heap. */
import { compileFunction } from 'node:vm';
import { remembered } from '../../../support/lazy.js';
import { heapI32, heapU16 } from '../../simd/heap.js';
import type { FloatMode } from '../float-mode.js';
import { ROW_LANES } from '../registers.js';
import { BIT, type Kind, type Value } from './kinds.js';
import type { LaneFunction } from './operation.js';

/**
 * `d`, `a`, `b` and `c` are heap byte offsets, and the high word of a 64-bit value lies `stride`
 * bytes on. `mask` feeds a `BIT` source. Only `lanes` are computed. A loop without a result kind
 * writes nothing, and returns the lanes for which the function is true.
 */
export type LaneLoop = (
  d: number,
  a: number,
  b: number,
  c: number,
  mask: number,
  lanes: number,
  stride: number,
  mode: FloatMode,
) => number;

const ROWS = ['a', 'b', 'c'];

/** One 64-bit value under three views, to turn two words into a bigint and back. */
export const wide = new BigUint64Array(1);
export const wideSigned = new BigInt64Array(wide.buffer);
export const wideWords = new Int32Array(wide.buffer);

const loops = new WeakMap<LaneFunction<Value | boolean>, Map<string, LaneLoop>>();
let loopsMade = 0;

/**
 * The JIT inlines a lane function only into a loop that has seen no other, so each gets a loop of
 * its own, made from text. That is several times faster than one shared loop.
 */
export function laneLoop(
  lane: LaneFunction<Value | boolean>,
  sources: readonly Kind[],
  result: Kind | undefined,
): LaneLoop {
  const values = sources.map((kind, index) => readExpression(kind, ROWS[index]));
  const body = writeStatement(result, `lane(${values.join(', ')}, mode)`);
  const known = remembered(loops, lane, () => new Map<string, LaneLoop>());
  return remembered(known, body, () => makeLoop(lane, body));
}

function makeLoop(lane: LaneFunction<Value | boolean>, body: string): LaneLoop {
  // The engine would share the code of loops with equal text, hence the number in the name.
  const text = `return function laneLoop${loopsMade++}(d, a, b, c, mask, lanes, stride, mode) {
    d >>= 2, stride >>= 2;
    let flags = 0;
    for (let i = 0; i < ${ROW_LANES}; i++) {
      if (((lanes >> i) & 1) !== 0) { ${body} }
    }
    return flags;
  }`;
  const scope = { lane, heap: heapI32, halves: heapU16, wide, wideSigned, wideWords };
  return compileFunction(text, Object.keys(scope))(...Object.values(scope)) as LaneLoop;
}

function readExpression(kind: Kind, row: string): string {
  const word = `heap[(${row} >> 2) + i]`;
  const half = `halves[(${row} >> 1) + 2 * i]`;
  if (kind === BIT) return '(mask >> i) & 1';
  if (kind.bits === 16) return kind.signed ? `(${half} << 16) >> 16` : half;
  if (kind.bits === 32) return kind.signed ? word : `${word} >>> 0`;
  const view = kind.signed ? 'wideSigned' : 'wide';
  return `(wideWords[0] = ${word}, wideWords[1] = heap[(${row} >> 2) + stride + i], ${view}[0])`;
}

function writeStatement(kind: Kind | undefined, value: string): string {
  if (!kind) return `if (${value}) flags |= 1 << i;`;
  if (kind.bits < 64) return `heap[d + i] = ${value};`;
  return `wide[0] = ${value}; heap[d + i] = wideWords[0]; heap[d + stride + i] = wideWords[1];`;
}
