/** Turns a function of one lane's values into an operation on a warp. */
import { highWord, lowWord, signExtend } from '../../numerics/bits.js';
import { heapI32, heapU32 } from '../../simd/heap.js';
import type { Decoder } from '../decode/decoder.js';
import { bitsOf, isSigned, LANES, SINK, type Slot } from '../decode/slots.js';
import type { Definition, Operation } from '../decode/execution.js';

/** Sources arrive extended as their types say. Of the result, the low bits are kept. */
export type LaneFunction<Value> = (a: Value, b: Value, c: Value, d: Value) => Value;

export class Source {
  private readonly spareBits: number;
  private readonly signed: boolean;
  private readonly wide: boolean;

  constructor(
    readonly slot: Slot,
    type: string,
  ) {
    this.spareBits = Math.max(32 - bitsOf(type), 0);
    this.signed = isSigned(type);
    this.wide = bitsOf(type) > 32;
  }

  /** `at` is the index of a lane's first word. */
  word(at: number): number {
    const raised = heapI32[at] << this.spareBits;
    return this.signed ? raised >> this.spareBits : raised >>> this.spareBits;
  }

  bigint(at: number): bigint {
    if (!this.wide) return BigInt(this.word(at));
    const high = this.signed ? heapI32[at + LANES] : heapU32[at + LANES];
    return (BigInt(high) << 32n) | BigInt(heapU32[at]);
  }
}

const UNUSED = new Source(SINK, 's32');

export function sourceAt(op: Decoder, index: number): Source {
  return new Source(op.source(index), op.typeOf(index));
}

function sourcesOf(op: Decoder): Source[] {
  return [1, 2, 3, 4].map((at) => (at < op.form.operands.length ? sourceAt(op, at) : UNUSED));
}

export function writeBigint(at: number, value: bigint, wide: boolean): void {
  heapI32[at] = lowWord(value);
  if (wide) heapI32[at + LANES] = highWord(value);
}

/** For types of 32 bits or fewer. */
export function onWords(op: Decoder, compute: LaneFunction<number>): Operation {
  const destination = op.destination(0);
  const [a, b, c, d] = sourcesOf(op);
  return (warp, lanes) => {
    const to = warp.at(destination);
    const atA = warp.at(a.slot);
    const atB = warp.at(b.slot);
    const atC = warp.at(c.slot);
    const atD = warp.at(d.slot);
    for (let lane = 0; lane < LANES; lane++) {
      if (((lanes >>> lane) & 1) === 0) continue;
      heapI32[to + lane] = compute(
        a.word(atA + lane),
        b.word(atB + lane),
        c.word(atC + lane),
        d.word(atD + lane),
      );
    }
  };
}

/** For types of up to 64 bits. */
export function onBigints(op: Decoder, compute: LaneFunction<bigint>): Operation {
  const destination = op.destination(0);
  const wide = bitsOf(op.typeOf(0)) > 32;
  const [a, b, c, d] = sourcesOf(op);
  return (warp, lanes) => {
    const to = warp.at(destination);
    const read = (source: Source, lane: number): bigint =>
      source === UNUSED ? 0n : source.bigint(warp.at(source.slot) + lane);
    for (let lane = 0; lane < LANES; lane++) {
      if (((lanes >>> lane) & 1) === 0) continue;
      const result = compute(read(a, lane), read(b, lane), read(c, lane), read(d, lane));
      writeBigint(to + lane, result, wide);
    }
  };
}

export function byWidth(
  op: Decoder,
  narrow: LaneFunction<number>,
  wide: LaneFunction<bigint>,
): Operation {
  const isWide = op.form.operands.some(({ type }) => bitsOf(type) > 32);
  return isWide ? onBigints(op, wide) : onWords(op, narrow);
}

export function eitherWidth(narrow: LaneFunction<number>, wide: LaneFunction<bigint>): Definition {
  return (op) => byWidth(op, narrow, wide);
}

/** Applies a function of 16-bit values to both halves of its operands. */
export function packed(compute: LaneFunction<number>): LaneFunction<number> {
  return (a, b, c) =>
    (compute(a & 0xffff, b & 0xffff, c & 0xffff, 0) & 0xffff) |
    (compute(a >>> 16, b >>> 16, c >>> 16, 0) << 16);
}

/** One of a word's parts of `bits` bits, counted from the low end and extended as `type` says. */
export function partOf(word: number, part: number, bits: number, type: string): number {
  const shifted = word >>> (part * bits);
  return isSigned(type) ? signExtend(shifted, bits) : shifted % 2 ** bits;
}

/** The least and the largest value of an integer type. */
export function rangeOf(type: string): [bigint, bigint] {
  const count = 1n << BigInt(bitsOf(type));
  return isSigned(type) ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
}

/** `ld` and `cvt` may write a register that is wider than their type, and then extend the value. */
export function extendToHighRow(low: number, type: string, lanes: number): void {
  const signMask = isSigned(type) ? -1 : 0;
  for (let lane = 0; lane < LANES; lane++) {
    if ((lanes >>> lane) & 1) heapI32[low + LANES + lane] = (heapI32[low + lane] >> 31) & signMask;
  }
}
