/**
 * `mma` with FP4 or FP6 factors, or with block scales. Such factors are widened to e4m3, which is
 * exact, and multiplied as the profile multiplies FP8.
 */
import { fusedValue } from '../../numerics/arithmetic.js';
import { e4m3, f32 } from '../../numerics/formats.js';
import { factorPlace, MMA_COLUMNS } from '../../numerics/matrix/mma-fragments.js';
import type { Place } from '../../numerics/matrix/outputs.js';
import type { MmaInput } from '../../numerics/matrix/product-form.js';
import { ascending } from '../../numerics/matrix/summation.js';
import { decodeScale, MICRO_FLOATS } from '../../numerics/microscaling.js';
import { heapI32, heapU8 } from '../../simd/heap.js';
import type { Decoder } from '../decode/decoder.js';
import { define, inTurn, type Executions, type Operation } from '../decode/execution.js';
import { bitsOf, constantSlot, LANES, rowOf, sharedRows, type Slot } from '../decode/slots.js';
import type { Warp } from '../run/warp.js';
import { wholeWarp } from './collectives.js';
import { fragmentAt, productFor, productFormOf, runProduct } from './mma.js';
import { copyRows } from './move.js';

const ROWS = 16;
/** The registers of a fragment of f32 sums. */
const SUM_WORDS = 4;

function staging(count: number): Slot[] {
  const first = sharedRows(count);
  return ascending(count).map((row) => rowOf(first, row));
}

const [WIDE_A, WIDE_B] = [staging(4), staging(2)];
const [BLOCK_SUMS, RUNNING_SUMS] = [staging(SUM_WORDS), staging(SUM_WORDS)];
const ZEROS = ascending(SUM_WORDS).map(() => constantSlot(0n));

function asFp8(type: string): MmaInput {
  return type === 'e5m2' ? type : 'e4m3';
}

/** The FP8 code for each value of an element's `width` bits. In a byte, FP4 stands in bits 2 to 5. */
function wideningTable(type: string, width: number): number[] {
  const format = MICRO_FLOATS[type];
  const shift = type === 'e2m1' && width === 8 ? 2 : 0;
  return ascending(1 << width).map((bits) =>
    format ? e4m3.encode(format.decode(bits >> shift)) : bits,
  );
}

interface Factor {
  readonly lines: number;
  /** The bits that an element takes in a register. */
  readonly width: number;
  readonly table: readonly number[];
  /** For each block of k, where each element is, and where it goes in a fragment of FP8. */
  readonly moves: readonly (readonly (readonly [from: Place, to: Place])[])[];
}

/** Into how many blocks of k the scales part a product. */
function blockCountOf(op: Decoder): number {
  const { k } = op.required(op.form.mma);
  return op.has('scale_vec::4X') ? 4 : k / 32;
}

function factorsOf(op: Decoder): Factor[] {
  const { k: depth, types } = op.required(op.form.mma);
  const blocks = blockCountOf(op);
  const [length, width] = [depth / blocks, depth === 64 ? 4 : 8];
  return [types.a, types.b].map((type, index) => {
    const lines = index === 0 ? ROWS : MMA_COLUMNS;
    const move = (block: number, line: number, k: number): [Place, Place] => [
      factorPlace(line, lines, block * length + k, width),
      factorPlace(line, lines, k, 8),
    ];
    const moves = ascending(blocks).map((block) =>
      ascending(lines).flatMap((line) => ascending(length).map((k) => move(block, line, k))),
    );
    return { lines, width, table: wideningTable(type, width), moves };
  });
}

/** Puts a block of A in `WIDE_A`, or one of B in `WIDE_B`. */
function widening(op: Decoder, operand: 1 | 2, block: number): Operation {
  const { lines, width, table, moves } = op.perForm(factorsOf)[operand - 1];
  const fragment = fragmentAt(op, operand, lines / 4);
  const wide = operand === 1 ? WIDE_A : WIDE_B;
  return (warp) => {
    for (const [from, to] of moves[block]) {
      const word = heapI32[warp.at(fragment[from.register]) + from.lane];
      const code = table[(word >>> from.shift) & ((1 << width) - 1)];
      heapU8[4 * (warp.at(wide[to.register]) + to.lane) + to.shift / 8] = code;
    }
  };
}

function multiplyBlock(op: Decoder, block: number, d: Slot[], c: Slot[]): Operation {
  const form = productFormOf(op);
  const shape = `m16n8k${op.required(op.form.mma).k / blockCountOf(op)}`;
  const product = productFor(op, { ...form, shape, a: asFp8(form.a), b: asFp8(form.b) });
  return inTurn([
    widening(op, 1, block),
    widening(op, 2, block),
    runProduct(product, [d, WIDE_A, WIDE_B, c]),
  ]);
}

function sumsAt(op: Decoder, operand: 0 | 3): Slot[] {
  return fragmentAt(op, operand, (SUM_WORDS * bitsOf(op.typeOf(operand))) / 32);
}

function multiply(op: Decoder): Operation {
  return wholeWarp(op, multiplyBlock(op, 0, sumsAt(op, 0), sumsAt(op, 3)));
}

/** The scale of one block of a row of A or a column of B. */
type Scales = (warp: Warp, line: number, block: number) => number;

/**
 * Four lanes share rows r and r + 8 of A, and one column of B. A selector names the byte of the
 * first block, and which two of these lanes hold A's scales, or which one holds B's.
 */
function scalesAt(op: Decoder, operand: 4 | 6): Scales {
  const [scales] = op.rows('source', op.elements(operand, 1), 'b32');
  const [firstByte, holder] = op.rows('source', op.elements(operand + 1, 2), 'u16');
  const holders = operand === 4 ? 2 : 1;
  const decode = op.form.types.includes('ue8m0')
    ? decodeScale
    : (bits: number): number => e4m3.decode(bits & 0x7f);
  return (warp, line, block) => {
    const lane = 4 * (line & 7) + ((holders * heapI32[warp.at(holder)] + (line >> 3)) & 3);
    const byte = (heapI32[warp.at(firstByte)] + block) & 3;
    return decode(heapI32[warp.at(scales) + lane] >>> (8 * byte));
  };
}

/** Each block is summed from zero, then scaled and added with one rounding. */
function multiplyWithScales(op: Decoder): Operation {
  const [scaleOfRow, scaleOfColumn] = [scalesAt(op, 4), scalesAt(op, 6)];
  const blocks = blockCountOf(op);
  const addBlock = (block: number): Operation => {
    const from = block === 0 ? sumsAt(op, 3) : RUNNING_SUMS;
    return (warp) => {
      for (let word = 0; word < SUM_WORDS; word++) {
        for (let lane = 0; lane < LANES; lane++) {
          const [row, column] = [8 * (word >> 1) + (lane >> 2), 2 * (lane & 3) + (word & 1)];
          const scale = scaleOfRow(warp, row, block) * scaleOfColumn(warp, column, block);
          const part = f32.decode(heapI32[warp.at(BLOCK_SUMS[word]) + lane]);
          const sum = f32.decode(heapI32[warp.at(from[word]) + lane]);
          const total = fusedValue(f32, part, scale, sum, 'nearest-even');
          heapI32[warp.at(RUNNING_SUMS[word]) + lane] = f32.encode(total);
        }
      }
    };
  };
  const steps = ascending(blocks).flatMap((block) => [
    multiplyBlock(op, block, BLOCK_SUMS, ZEROS),
    addBlock(block),
  ]);
  return wholeWarp(op, inTurn([...steps, copyRows(sumsAt(op, 0), RUNNING_SUMS)]));
}

export const MICRO_MMA_EXECUTIONS = {
  mmaOfMicroFloats: define(multiply),
  mmaWithScales: define(multiplyWithScales),
} satisfies Executions;
