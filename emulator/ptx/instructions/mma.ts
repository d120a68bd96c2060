// https://docs.nvidia.com/cuda/parallel-thread-execution/#warp-level-matrix-instructions-mma
import type { MmaRole } from '../../../ptx/instruction/mma.js';
import { shapeName } from '../../../ptx/instruction/modifiers.js';
import { SpliceError } from '../../../support/errors.js';
import type { RoutineCall } from '../../simd/routine-calls.js';
import { withFlushedSums } from '../../zluda/flushed-sums.js';
import type { MmaFunction, ProductForm } from '../../numerics/matrix/product-form.js';
import { mmaFor, type FastMma } from '../../numerics/matrix/mma.js';
import { flushingScaledSums } from '../../numerics/matrix/scaled-sums.js';
import { isRadeonProfile } from '../../numerics/profile.js';
import { simd } from '../../simd/routines.js';
import type { Decoder } from '../decode/decoder.js';
import { callOn, onWholeWarp, registerOf } from '../decode/shortcut.js';
import { bitsOf, LANES, rowOf, sharedRows, type Slot } from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import { wholeWarp } from './collectives.js';
import { flushes, roundingOf } from './float-modes.js';

/** The rows of D, A, B and C. */
export type MmaOperands = readonly [Slot[], Slot[], Slot[], Slot[]];

/** The type of the registers that hold elements of a type. */
function registerTypeOf(element: string): string {
  return element === 'f32' || element === 'f64' ? element : 'b32';
}

/** The rows of a fragment of `words` words a lane. Operand 0 is the one that is written. */
export function fragmentAt(op: Decoder, index: number, words: number): Slot[] {
  const type = registerTypeOf(op.typeOf(index));
  const elements = op.elements(index, (32 * words) / bitsOf(type));
  return op.rows(index === 0 ? 'destination' : 'source', elements, type);
}

export interface Product {
  readonly run: MmaFunction;
  /** The same as calls, if the form has a SIMD version. */
  readonly callsOn: ((operands: MmaOperands) => RoutineCall[]) | undefined;
}

const FLUSHED_SUMS = sharedRows(2);

function productCalls({ asCall }: FastMma, flushes: boolean): Product['callsOn'] {
  if (!asCall) return undefined;
  return ([d, a, b, c]) => {
    const sums = flushes ? c.map((_, row) => rowOf(FLUSHED_SUMS, row)) : c;
    const [to, left, right, start] = [d, a, b, sums].map((rows) => rows.map(registerOf));
    const product = asCall(to, left, right, start);
    if (!flushes) return [product];
    return [...c.map((row, index) => callOn(simd.flushF16x2, sums[index], row)), product];
  };
}

/** The profile's arithmetic for a form, or an error that says where it was wanted. */
export function productFor(op: Decoder, form: ProductForm): Product {
  try {
    // The sums in f64 convert with integer arithmetic, which no mode affects.
    const isInDoubles = isRadeonProfile(op.profile) && op.profile.f16Reference && form.a === 'f16';
    const flushesSums = form.d === 'f16' && flushes(op, 'f16') && !isInDoubles;
    const product = mmaFor(op.profile, { ...form, flushesResult: flushesSums });
    const run = flushesSums ? withFlushedSums(product) : product;
    return { run, callsOn: productCalls(product, flushesSums) };
  } catch (error) {
    if (!(error instanceof SpliceError)) throw error;
    throw new SpliceError(error.status, { ...error.diagnostic, location: op.location });
  }
}

export function runProduct({ run }: Product, operands: MmaOperands): Operation {
  return (warp) => {
    const [d, a, b, c] = operands.map((rows) => rows.map((row) => 4 * warp.at(row)));
    run(d, a, b, c);
  };
}

export function productFormOf(op: Decoder): ProductForm {
  const mma = op.required(op.form.mma);
  // The syntax lists only such types, and `mmaFor` refuses a combination that it does not know.
  const types = mma.types as Pick<ProductForm, MmaRole>;
  const satfinite = mma.saturation === 'satfinite';
  return { ...types, shape: shapeName(mma), satfinite, rounding: roundingOf(op) };
}

/** `words` is a lane's share of D, A, B and C. */
function multiplicationOf(op: Decoder): { product: Product; words: readonly number[] } {
  const { m, n, k, layouts, types } = op.required(op.form.mma);
  if (op.form.rounding && types.d !== 'f64') throw op.notModelled();
  const form = { ...productFormOf(op), aLayout: layouts[0], bLayout: layouts[1] };
  const plain = productFor(op, form);
  const flushing = flushes(op, 'f32') && flushingScaledSums(plain.run, op.profile, form);
  const product = flushing ? { run: flushing, callsOn: undefined } : plain;
  // Volta's m8n8k4 is four products side by side.
  const products = m === 8 && k === 4 && types.a === 'f16' ? 4 : 1;
  const words = [m * n, m * k, k * n, m * n].map(
    (elements, index) => (products * elements * bitsOf(op.typeOf(index))) / (32 * LANES),
  );
  return { product, words };
}

function multiply(op: Decoder): Operation {
  const { product, words } = op.perForm(multiplicationOf);
  const [d, a, b, c] = words.map((count, index) => fragmentAt(op, index, count));
  const operands: MmaOperands = [d, a, b, c];
  op.shortcut = onWholeWarp(() => product.callsOn?.(operands));
  return wholeWarp(op, runProduct(product, operands));
}

export const MMA_EXECUTIONS = { mma: define(multiply) } satisfies Executions;
