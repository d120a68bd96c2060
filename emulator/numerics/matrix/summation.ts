/** The readable definition of every matrix form but f64: one output from its row, column and C. */
import { doublesStep } from '../../zluda/f16-reference.js';
import { add, convert } from '../arithmetic.js';
import { bf16, f16, f32, type NarrowFormat } from '../formats.js';
import { flushingTinyResults } from '../range-edges.js';
import { powerOfTwo } from '../rounding.js';
import { activeOdds } from './disturbance.js';
import { WMMA_DEPTH } from './disturbance-constants.js';
import { disturbedSum } from './disturbed-sum.js';
import { formatOf, integerDecoder, isFp8, type Element } from './elements.js';
import { addingStep, exactStep, h100Step } from './nvidia-steps.js';
import { multiply, roughSum, type DotStep, type Product } from './products.js';
import { gfx11Step, gfx12Fp8Step, gfx12Step } from './radeon-steps.js';

const FLOAT_STEPS = {
  gfx11: gfx11Step,
  gfx12: gfx12Step,
  'gfx12-fp8': gfx12Fp8Step,
  h100: h100Step,
  exact: exactStep,
  adding: addingStep,
  doubles: doublesStep,
} as const satisfies Record<string, DotStep>;

export type StepName = keyof typeof FLOAT_STEPS | 'wrapping' | 'saturating';

export interface ElementTypes {
  readonly a: Element;
  readonly b: Element;
  readonly c: Element;
  readonly d: Element;
}

/** How one output's products are added up: a chain of steps. */
export interface Summation extends ElementTypes {
  readonly step: StepName;
  /** The number of products that a step takes. */
  readonly stepLength: number;
  /** The k of each product, in the order taken. A k beyond the operands stands for +0 x +0. */
  readonly order: (column: number) => readonly number[];
  /** What the sum is rounded to after each step. */
  readonly running: Element;
  /** How FP8 factors become f16 first: by value, or by ZLUDA's shift. */
  readonly widening?: 'converted' | 'shifted';
  /** The chain starts from +0, and an ordinary addition brings in C at its end. */
  readonly addsCLast?: boolean;
  /** Each 16 products are one WMMA of floats, so a disturbance applies. */
  readonly onWmma?: boolean;
  /** The rounding to an f16 D flushes. */
  readonly flushesResult?: boolean;
  /** AMD's `FP16_OVFL`: a step that overflows gives the largest finite value. */
  readonly saturates?: boolean;
}

/** Takes and returns raw bits; `a` and `b` are indexed by k. */
export type InnerProduct = (
  a: readonly number[],
  b: readonly number[],
  c: number,
  column: number,
) => number;

/** 0, 1, ..., length - 1. */
export function ascending(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

interface FactorReader {
  readonly format: NarrowFormat;
  readonly decode: (bits: number) => number;
  /** `decode` gives the value times 2 to this power. */
  readonly scale: number;
}

/** The f16 whose value is the e4m3's times 2^-8, subnormals staying subnormal. */
function shiftE4m3(bits: number): number {
  const magnitude = bits & 0x7f;
  return ((bits & 0x80) << 8) | (magnitude << 7) | (magnitude === 0x7f ? 0x4000 : 0);
}

function factorReader(element: Element, { step, widening }: Summation): FactorReader {
  const format = formatOf(element);
  if (element === 'e4m3' && widening === 'shifted') {
    return { format: f16, decode: (bits) => f16.decode(shiftE4m3(bits)), scale: -8 };
  }
  if (format === bf16 && step === 'gfx11') {
    return { format, decode: (bits) => bf16.decode(bf16.flush(bits)), scale: 0 };
  }
  const widened = widening !== undefined && isFp8(element);
  return { format: widened ? f16 : format, decode: (bits) => format.decode(bits), scale: 0 };
}

/** The adder sees each product, and C, times 2 to this power. */
export function productScale(summation: Summation): number {
  return factorReader(summation.a, summation).scale + factorReader(summation.b, summation).scale;
}

function scaleF32(bits: number, exponent: number): number {
  if (exponent === 0 || f32.isNan(bits)) return bits;
  return f32.encode(f32.decode(bits) * powerOfTwo(exponent));
}

function withoutOverflow(step: DotStep): DotStep {
  return (products, sum, running) => {
    const result = step(products, sum, running);
    const hasFiniteTerms = Number.isFinite(roughSum(products) + running.decode(sum));
    return hasFiniteTerms ? running.encodeFinite(running.decode(result)) : result;
  };
}

function floatInnerProduct(summation: Summation, step: DotStep): InnerProduct {
  const { stepLength, order, addsCLast } = summation;
  const [c, d, running] = [summation.c, summation.d, summation.running].map(formatOf);
  const left = factorReader(summation.a, summation);
  const right = factorReader(summation.b, summation);
  const scale = productScale(summation);
  const result = summation.flushesResult ? flushingTinyResults(d) : d;
  const rule = summation.step.startsWith('gfx') ? 'amd' : 'nvidia';

  const addSteps = (products: readonly Product[], start: number): number => {
    let sum = start;
    for (let first = 0; first < products.length; first += stepLength) {
      sum = step(products.slice(first, first + stepLength), sum, running);
    }
    return sum;
  };
  const adder = { step: summation.step, stepLength, running };
  const addProducts = (products: readonly Product[], start: number): number => {
    const odds = summation.onWmma && activeOdds();
    if (!odds) return addSteps(products, start);
    let sum = start;
    for (let first = 0; first < products.length; first += WMMA_DEPTH) {
      const taken = products.slice(first, first + WMMA_DEPTH);
      sum = disturbedSum(odds, adder, taken, sum, addSteps(taken, sum));
    }
    return sum;
  };

  return (aBits, bBits, cBits, column) => {
    const product = (k: number): Product =>
      multiply(left.decode(aBits[k] ?? 0), left.format, right.decode(bBits[k] ?? 0), right.format);
    const products = order(column).map(product);
    const start = convert(c, running, cBits, 'nearest-even', rule);
    let sum = addProducts(products, addsCLast ? 0 : scaleF32(start, scale));
    if (addsCLast) sum = add(running, sum, start, 'nearest-even', rule);
    return convert(running, result, scaleF32(sum, -scale), 'nearest-even', rule);
  };
}

function integerInnerProduct({ a, b, step, stepLength, order }: Summation): InnerProduct {
  const left = integerDecoder(a);
  const right = integerDecoder(b);
  return (aBits, bBits, cBits, column) => {
    let sum = cBits | 0;
    order(column).forEach((k, index) => {
      sum += left(aBits[k]) * right(bBits[k]);
      const clamps = step === 'saturating' && (index + 1) % stepLength === 0;
      if (clamps) sum = Math.min(Math.max(sum, -(2 ** 31)), 2 ** 31 - 1);
    });
    return sum >>> 0;
  };
}

export function innerProductOf(summation: Summation): InnerProduct {
  const { step } = summation;
  if (step === 'wrapping' || step === 'saturating') return integerInnerProduct(summation);
  const floatStep = FLOAT_STEPS[step];
  return floatInnerProduct(summation, summation.saturates ? withoutOverflow(floatStep) : floatStep);
}
