/** Turns a function of one lane's values into an operation on a warp. */
import { heapI32, heapU32 } from '../../numerics/heap.js';
import type { Decoder } from '../decode/decoder.js';
import { bitsOf, isSigned, LANES, SINK, type Slot } from '../decode/slots.js';
import type { Operation } from '../decode/syntax.js';

/** Sources arrive extended as their types say. Of the result, the low bits are kept. */
export type LaneFunction<Value> = (a: Value, b: Value, c: Value, d: Value) => Value;

/** The type of the destination, then those of up to four sources. */
export type Signature = readonly string[];

/** A destination and `sources` sources, all of the instruction's type. */
export function alike({ type }: Decoder, sources: number): Signature {
  return Array<string>(sources + 1).fill(type);
}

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

export function sourceAt(op: Decoder, index: number, type: string): Source {
  return new Source(op.source(index, type), type);
}

function sourcesOf(op: Decoder, types: Signature): Source[] {
  return [1, 2, 3, 4].map((at) => (at < types.length ? sourceAt(op, at, types[at]) : UNUSED));
}

export function writeBigint(at: number, value: bigint, wide: boolean): void {
  heapI32[at] = Number(BigInt.asIntN(32, value));
  if (wide) heapI32[at + LANES] = Number(BigInt.asIntN(32, value >> 32n));
}

/** For types of 32 bits or fewer. */
export function onWords(op: Decoder, types: Signature, compute: LaneFunction<number>): Operation {
  const destination = op.destination(0, types[0]);
  const [a, b, c, d] = sourcesOf(op, types);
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
export function onBigints(op: Decoder, types: Signature, compute: LaneFunction<bigint>): Operation {
  const destination = op.destination(0, types[0]);
  const wide = bitsOf(types[0]) > 32;
  const [a, b, c, d] = sourcesOf(op, types);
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
  types: Signature,
  narrow: LaneFunction<number>,
  wide: LaneFunction<bigint>,
): Operation {
  const isWide = types.some((type) => bitsOf(type) > 32);
  return isWide ? onBigints(op, types, wide) : onWords(op, types, narrow);
}

/** Applies a function of 16-bit values to both halves of its operands. */
export function packed(compute: LaneFunction<number>): LaneFunction<number> {
  return (a, b, c) =>
    (compute(a & 0xffff, b & 0xffff, c & 0xffff, 0) & 0xffff) |
    (compute(a >>> 16, b >>> 16, c >>> 16, 0) << 16);
}

export function signExtend(value: number, bits: number): number {
  return (value << (32 - bits)) >> (32 - bits);
}

/** The least and the largest value of an integer type. */
export function rangeOf(type: string): [bigint, bigint] {
  const count = 1n << BigInt(bitsOf(type));
  return isSigned(type) ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
}

export function clamp<Value extends number | bigint>(
  value: Value,
  least: Value,
  most: Value,
): Value {
  if (value < least) return least;
  return value > most ? most : value;
}

/** `ld` and `cvt` may write a register that is wider than their type, and then extend the value. */
export function extendToHighRow(low: number, type: string, lanes: number): void {
  const signMask = isSigned(type) ? -1 : 0;
  for (let lane = 0; lane < LANES; lane++) {
    if ((lanes >>> lane) & 1) heapI32[low + LANES + lane] = (heapI32[low + lane] >> 31) & signMask;
  }
}
