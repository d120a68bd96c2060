// https://docs.nvidia.com/cuda/parallel-thread-execution/#warp-level-matrix-instructions-mma
import { SpliceError } from '../../../support/errors.js';
import type { KernelCall } from '../../numerics/kernel-calls.js';
import { withFlushedSums } from '../../numerics/matrix/flushed-sums.js';
import {
  MMA_ACCUMULATORS,
  MMA_FORMS,
  MMA_INPUTS,
  type Mma,
  type MmaForm,
} from '../../numerics/matrix/mma-form.js';
import { MMA_COLUMNS, shapeOf } from '../../numerics/matrix/mma-fragments.js';
import { mmaFor, type FastMma } from '../../numerics/matrix/mma.js';
import { isRadeonProfile } from '../../numerics/profile.js';
import { simd } from '../../numerics/simd-kernels.js';
import type { Decoder } from '../decode/decoder.js';
import { callOn, onWholeWarp, registerOf } from '../decode/shortcut.js';
import { bitsOf, LANES, rowOf, sharedRows, type Slot } from '../decode/slots.js';
import { define, type Definition, type Operation } from '../decode/syntax.js';
import { wholeWarp } from './collectives.js';
import { ROUNDING, roundingOf } from './float-modes.js';

/** The rows of D, A, B and C. */
export type MmaOperands = readonly [Slot[], Slot[], Slot[], Slot[]];

export function layoutsOf(op: Decoder): ('row' | 'col')[] {
  return op.instruction.modifiers.filter((each) => each === 'row' || each === 'col');
}

/** The type of the registers that hold elements of a type. */
function registerTypeOf(element: string): string {
  return element === 'f32' || element === 'f64' ? element : 'b32';
}

/** The rows of a fragment of `words` words a lane. Operand 0 is the one that is written. */
export function fragmentAt(op: Decoder, index: number, element: string, words: number): Slot[] {
  const type = registerTypeOf(element);
  const elements = op.elements(index, (32 * words) / bitsOf(type));
  return op.rows(index === 0 ? 'destination' : 'source', elements, type);
}

export interface Product {
  readonly run: Mma;
  /** The same as calls, if the form has a SIMD version. */
  readonly callsOn: ((operands: MmaOperands) => KernelCall[]) | undefined;
}

const FLUSHED_SUMS = sharedRows(2);

function productCalls({ asCall }: FastMma, flushes: boolean): Product['callsOn'] {
  if (!asCall) return undefined;
  return ([d, a, b, c]) => {
    const sums = flushes ? c.map((_, row) => rowOf(FLUSHED_SUMS, row)) : c;
    const [to, left, right, start] = [d, a, b, sums].map((rows) => rows.map(registerOf));
    const product = asCall(to, left, right, start);
    if (!flushes) return [product];
    return [
      ...c.map((row, index) => callOn(simd.flushF16x2, sums[index], row)),
      product,
      ...d.map((row) => callOn(simd.flushF16x2, row, row)),
    ];
  };
}

/** The profile's arithmetic for a form, or an error that says where it was wanted. */
export function productFor(op: Decoder, form: MmaForm): Product {
  try {
    const product = mmaFor(op.profile, form);
    const flushes = form.d === 'f16' && isRadeonProfile(op.profile) && op.profile.flushesF16;
    const run = flushes ? withFlushedSums(product) : product;
    return { run, callsOn: productCalls(product, flushes === true) };
  } catch (error) {
    if (!(error instanceof SpliceError)) throw error;
    throw new SpliceError(error.status, { ...error.diagnostic, location: op.location });
  }
}

/** Room for the located fragments, by their number of rows. */
const LOCATED = [0, 1, 2, 3].map(() =>
  Array.from({ length: 17 }, (_, rows) => new Int32Array(rows)),
);

export function runProduct({ run }: Product, operands: MmaOperands): Operation {
  return (warp) => {
    const fragments = operands.map((rows, index) => LOCATED[index][rows.length]);
    for (let index = 0; index < fragments.length; index++) {
      const rows = operands[index];
      for (let row = 0; row < rows.length; row++) fragments[index][row] = 4 * warp.at(rows[row]);
    }
    run(fragments[0], fragments[1], fragments[2], fragments[3]);
  };
}

export function typeAmong<Type extends string>(
  op: Decoder,
  index: number,
  types: readonly Type[],
): Type {
  const type = types.find((candidate) => candidate === op.types[index]);
  if (!type) throw op.notModelled();
  return type;
}

const SHAPES = [...new Set(MMA_FORMS.map(({ shape }) => shape))];

interface Multiplication {
  readonly form: MmaForm;
  readonly product: Product;
  /** A lane's share of D, A, B and C. */
  readonly words: readonly number[];
}

function multiplicationOf(op: Decoder): Multiplication {
  const [aLayout, bLayout] = layoutsOf(op);
  const form: MmaForm = {
    shape: op.select(Object.fromEntries(SHAPES.map((shape) => [shape, shape]))),
    d: typeAmong(op, 0, MMA_ACCUMULATORS),
    a: typeAmong(op, 1, MMA_INPUTS),
    b: typeAmong(op, 2, MMA_INPUTS),
    c: typeAmong(op, 3, MMA_ACCUMULATORS),
    satfinite: op.has('satfinite'),
    rounding: roundingOf(op),
    aLayout,
    bLayout,
  };
  if (ROUNDING.split('|').some((modifier) => op.has(modifier)) && form.d !== 'f64')
    throw op.notModelled();
  const product = productFor(op, form);

  const { rows, depth } = shapeOf(form);
  // Volta's shape is four products side by side.
  const products = form.shape === 'm8n8k4' && form.a === 'f16' ? 4 : 1;
  const wordsOf = (type: string, elements: number): number =>
    (products * elements * bitsOf(type)) / (32 * LANES);
  const words = [
    wordsOf(form.d, rows * MMA_COLUMNS),
    wordsOf(form.a, rows * depth),
    wordsOf(form.b, depth * MMA_COLUMNS),
    wordsOf(form.c, rows * MMA_COLUMNS),
  ];
  return { form, product, words };
}

function multiply(op: Decoder): Operation {
  const { form, product, words } = op.perForm(multiplicationOf);
  const operands: MmaOperands = [
    fragmentAt(op, 0, form.d, words[0]),
    fragmentAt(op, 1, form.a, words[1]),
    fragmentAt(op, 2, form.b, words[2]),
    fragmentAt(op, 3, form.c, words[3]),
  ];
  op.shortcut = onWholeWarp(() => product.callsOn?.(operands));
  return wholeWarp(op, runProduct(product, operands));
}

const [INPUTS, ACCUMULATORS] = [MMA_INPUTS.join('|'), MMA_ACCUMULATORS.join('|')];

export const MMA_DEFINITIONS: readonly Definition[] = [
  define(
    `mma.sync.aligned.${SHAPES.join('|')}.row|col.row|col{.${ROUNDING}}{.satfinite}.${ACCUMULATORS}.${INPUTS}.${INPUTS}.${ACCUMULATORS}`,
    multiply,
  ),
];
