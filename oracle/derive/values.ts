/** Ways to rewrite the data that the original reads. */
import type { Patch } from '../../emulator/machine/launch.js';
import { exponentOf, powerOfTwo } from '../../emulator/numerics/rounding.js';
import type { FloatType } from '../../ptx/analysis/data-flow.js';
import { Random } from '../../support/random.js';
import { decodingTable, FLOAT_FORMATS } from '../coverage/operand-values.js';
import { largestOf } from '../coverage/probes.js';
import {
  byLookUp,
  elementByElement,
  inRuns,
  nowAndThen,
  tabulatedIfLarge,
  type ElementEdit,
  type SpanEdit,
} from './span-edits.js';
import type { Span } from './spans.js';

/** Data that the original reads as floats of one type, or as integers of some bytes. */
export interface TypedSpans {
  readonly type: FloatType | 1 | 2 | 4 | 8;
  readonly spans: readonly Span[];
}

export type ValueStyle =
  | { readonly kind: 'fresh' | 'all-exponents' | 'coarse' | 'zeros' | 'larger-indices' }
  | { readonly kind: 'uneven' }
  | { readonly kind: 'scaled' | 'spread'; readonly exponent: number }
  /** Scaled to the bottom or to the top of each type's range. */
  | { readonly kind: 'extreme'; readonly end: 'least' | 'largest' }
  | { readonly kind: 'special'; readonly share: number }
  /** `LANDMARKS` for floats, and for integers those from 0 to `largest`. */
  | { readonly kind: 'landmarks'; readonly largest: number }
  | {
      readonly kind: 'constants';
      readonly floats: readonly number[];
      readonly integers: readonly number[];
    };

/** Where functions such as powf have a case of their own: odd, even, fractional and special values. */
export const LANDMARKS = [0, 1, -1, 2, 3, -2, -3, 0.5, -2.5, 1e-40, 1e30, Infinity, -Infinity, NaN];

export interface ValueEdit {
  readonly style: ValueStyle;
  readonly data: readonly TypedSpans[];
  readonly seed: number;
}

export function describeStyle(style: ValueStyle): string {
  switch (style.kind) {
    case 'fresh':
      return 'other values of the same size';
    case 'all-exponents':
      return 'values of every exponent';
    case 'coarse':
      return 'values with short mantissas';
    case 'zeros':
      return 'many zeros of both signs';
    case 'uneven':
      return 'runs of values scaled far down and up';
    case 'larger-indices':
      return 'larger indices and counts';
    case 'scaled':
      return `values times 2^${style.exponent}`;
    case 'spread':
      return `values times 2^-${style.exponent} to 2^${style.exponent}`;
    case 'extreme':
      return style.end === 'least' ? 'values near the subnormals' : 'values near the largest';
    case 'special':
      return `${style.share > 0.01 ? 'many' : 'a few'} NaNs, infinities and other special values`;
    case 'landmarks':
      return 'small whole numbers among special values';
    case 'constants':
      return "the code's own constants and their neighbours";
  }
}

/** With fewer, a small buffer would often get no special value at all. */
const FEWEST_SPECIALS = 3;
const UNEVEN_RUN = 64;
const UNEVEN_EXPONENTS = [-24, -12, -6, 0, 0, 0, 3, 6];

/** `uneven` is made of runs that are `scaled`. */
type FloatStyle = Exclude<ValueStyle, { kind: 'uneven' }>;

/** Gives the new value of each element in turn. */
type Rewrite = (value: number) => number;

function floatRewrite(style: FloatStyle, type: FloatType, random: Random): Rewrite {
  const { minExponent, maxExponent, mantissaBits } = FLOAT_FORMATS[type];
  const sign = (): number => (random.int32() & 1 ? 1 : -1);
  const tiniest = minExponent - mantissaBits;
  const largest = largestOf(type);
  const finite = (value: number): number => Math.min(Math.max(value, -largest), largest);
  const times = (exponent: number): Rewrite => {
    const factor = powerOfTwo(exponent);
    return (value) => finite(value * factor);
  };
  switch (style.kind) {
    case 'fresh':
      return (value) => finite(value * sign() * random.uniform(0.7, 1.4));
    case 'all-exponents':
      return () =>
        finite(sign() * random.uniform(1, 2) * powerOfTwo(random.integer(tiniest, maxExponent)));
    case 'coarse':
      return (value) => {
        const kept = random.chance(0.5) ? 0 : random.integer(0, mantissaBits);
        if (value === 0 || !Number.isFinite(value)) return value;
        const unit = powerOfTwo(Math.max(exponentOf(value) - kept, tiniest));
        return Math.trunc(value / unit) * unit;
      };
    case 'zeros':
      return (value) => (random.chance(0.6) ? sign() * 0 : value);
    case 'larger-indices':
      return times(1);
    case 'scaled':
      return times(style.exponent);
    case 'spread':
      return (value) => finite(value * powerOfTwo(random.integer(-style.exponent, style.exponent)));
    case 'extreme':
      return times(style.end === 'least' ? minExponent : maxExponent);
    case 'special': {
      const leastNormal = 2 ** minExponent;
      const sizes = [NaN, NaN, Infinity, Infinity, 0, 2 ** tiniest, leastNormal * 0.75, largest];
      return () => sign() * random.pick(sizes);
    }
    case 'landmarks':
      return () => random.pick(LANDMARKS);
    case 'constants': {
      const steps = [0, 0, 2 ** -mantissaBits, -(2 ** -mantissaBits) / 2];
      const near = (): number => random.pick(style.floats) * (1 + random.pick(steps));
      return (value) => (random.chance(0.5) ? finite(near()) : value);
    }
  }
}

/** Gives the new value of each element in turn. Its high bits are dropped. */
type IntegerRewrite = (value: bigint) => bigint;

/** Integers have no scale, so only some styles change them. */
function integerRewrite(
  style: ValueStyle,
  bits: number,
  random: Random,
): IntegerRewrite | undefined {
  const any = (): bigint => (BigInt(random.uint32()) << 32n) | BigInt(random.uint32());
  const now = (share: number, change: IntegerRewrite): IntegerRewrite => {
    return (value) => (random.chance(share) ? change(value) : value);
  };
  const least = 1n << BigInt(bits - 1);
  switch (style.kind) {
    case 'fresh':
    case 'all-exponents':
      return any;
    case 'spread':
      return () => BigInt.asIntN(random.integer(1, bits), any());
    case 'zeros':
      return now(0.6, () => 0n);
    case 'special':
      return now(Math.max(style.share, 0.05), () => random.pick([0n, -1n, least, least - 1n]));
    case 'larger-indices':
      return (value) => 2n * value + BigInt(random.integer(1, 2));
    case 'landmarks':
      return () => BigInt(random.integer(0, style.largest));
    case 'constants': {
      const near = (): bigint => BigInt(random.pick(style.integers) + random.integer(-1, 1));
      return style.integers.length > 0 ? now(0.5, near) : undefined;
    }
    default:
      return undefined;
  }
}

export function changesData(style: ValueStyle, type: TypedSpans['type']): boolean {
  if (typeof type === 'number') return integerRewrite(style, 8 * type, new Random(0)) !== undefined;
  return style.kind !== 'constants' || style.floats.length > 0;
}

function floatEdit(type: FloatType, rewrite: Rewrite): ElementEdit {
  if (type === 'f64') {
    const { encode } = FLOAT_FORMATS.f64;
    return (view, at) => view.setBigUint64(at, encode(rewrite(view.getFloat64(at, true))), true);
  }
  const format = FLOAT_FORMATS[type];
  if (type === 'f32') {
    return (view, at) =>
      view.setUint32(at, format.encode(rewrite(view.getFloat32(at, true))), true);
  }
  const decoded = decodingTable(type);
  const isByte = format.width === 8;
  return (view, at) => {
    const before = decoded[isByte ? view.getUint8(at) : view.getUint16(at, true)];
    const after = rewrite(before);
    if (after === before && after !== 0) return;
    if (isByte) view.setUint8(at, format.encode(after));
    else view.setUint16(at, format.encode(after), true);
  };
}

function integerEdit(size: number, rewrite: IntegerRewrite): ElementEdit {
  const word = new DataView(new ArrayBuffer(8));
  return (view, at) => {
    for (let byte = 0; byte < size; byte++) word.setUint8(byte, view.getUint8(at + byte));
    const value = BigInt.asIntN(8 * size, word.getBigInt64(0, true));
    word.setBigInt64(0, rewrite(value), true);
    for (let byte = 0; byte < size; byte++) view.setUint8(at + byte, word.getUint8(byte));
  };
}

/** @param count Of the elements in all spans. */
function floatSpanEdit(
  style: ValueStyle,
  type: FloatType,
  count: number,
  random: Random,
): SpanEdit {
  const size = FLOAT_FORMATS[type].width / 8;
  const editOf = (own: FloatStyle): SpanEdit =>
    elementByElement(floatEdit(type, floatRewrite(own, type, random)), size);
  if (style.kind === 'uneven') {
    const scalings = UNEVEN_EXPONENTS.map((exponent) => editOf({ kind: 'scaled', exponent }));
    const edits = size === 1 ? scalings.map(byLookUp) : scalings;
    return inRuns(() => random.pick(edits), size, UNEVEN_RUN);
  }
  if (style.kind !== 'special') return tabulatedIfLarge(editOf(style), size, count, random);
  const share = Math.max(style.share, Math.min(FEWEST_SPECIALS / count, 0.5));
  return nowAndThen(editOf(style), size, share, random);
}

function integerSpanEdit(style: ValueStyle, size: number, count: number, random: Random): SpanEdit {
  const rewrite = integerRewrite(style, 8 * size, random) ?? BigInt;
  const exact = elementByElement(integerEdit(size, rewrite), size);
  // A table would tie rare values to a few patterns.
  return style.kind === 'special' ? exact : tabulatedIfLarge(exact, size, count, random);
}

export function spansEditedBy({ style, data }: ValueEdit): Span[] {
  return data.flatMap(({ type, spans }) => (changesData(style, type) ? spans : []));
}

/** @param patchAround Gives the whole elements around a span, to be changed in place. */
export function applyValueEdit(
  { style, data, seed }: ValueEdit,
  patchAround: (span: Span) => Patch,
): void {
  const random = new Random(seed);
  for (const { type, spans } of data.filter((each) => changesData(style, each.type))) {
    const size = typeof type === 'number' ? type : FLOAT_FORMATS[type].width / 8;
    const count = spans.reduce((sum, { start, end }) => sum + (end - start) / size, 0);
    const edit =
      typeof type === 'number'
        ? integerSpanEdit(style, type, count, random)
        : floatSpanEdit(style, type, count, random);
    for (const span of spans) {
      const { start, bytes } = patchAround(span);
      edit(bytes, span.start - start, span.end - start);
    }
  }
}
