// https://docs.nvidia.com/cuda/parallel-thread-execution/#warp-level-matrix-instructions-wmma-ld
import { heapI32 } from '../../simd/heap.js';
import { simd } from '../../simd/routines.js';
import { decodeAddress, memoryOperation } from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import { define, inTurn, type Executions, type Operation } from '../decode/execution.js';
import { ALL_LANES, bitsOf, constantSlot, LANES, type Slot } from '../decode/slots.js';
import type { Warp } from '../run/warp.js';
import { wholeWarp } from './collectives.js';
import { fragmentAt } from './mma.js';
import { copyRows } from './move.js';
import {
  dimensionsOf,
  distinctWords,
  fragmentWords,
  placeInMatrix,
  type WmmaOperand,
} from './wmma-fragments.js';

/** For each element and lane, its line in memory and its place along that line. */
interface MemoryPlaces {
  readonly lines: Int32Array;
  readonly positions: Int32Array;
  /** The length of a line, which is the stride unless one is given. */
  readonly tightStride: number;
}

/** D is stored from the layout of C. */
function operandOf(op: Decoder): WmmaOperand {
  return op.choose<WmmaOperand>({ a: 'a', b: 'b' }) ?? 'c';
}

function memoryPlaces(op: Decoder): MemoryPlaces {
  const [shape, operand] = [op.required(op.form.shape), operandOf(op)];
  const size = dimensionsOf(shape, operand);
  const places = Array.from({ length: size[0] * size[1] }, (_, index) =>
    placeInMatrix(shape, operand, op.type, index % LANES, Math.floor(index / LANES)),
  );
  const along = (axis: number): Int32Array => Int32Array.from(places, (place) => place[axis]);
  const [across, within] = op.form.layouts[0] === 'row' ? [0, 1] : [1, 0];
  return { lines: along(across), positions: along(within), tightStride: size[within] };
}

const starts = new Float64Array(LANES);
const strides = new Int32Array(LANES);

function transfer(op: Decoder, rows: readonly Slot[]): Operation {
  const loads = op.has('load');
  const bytes = bitsOf(op.type) / 8;
  const elements = (4 * rows.length) / bytes;
  const { lines, positions, tightStride } = op.perForm(memoryPlaces);
  const address = decodeAddress(op, loads ? 1 : 0);
  const stride = op.operandCount > 2 ? op.source(2) : constantSlot(BigInt(tightStride));
  const operation = memoryOperation(op, address.space, loads ? 'read' : 'write', bytes);

  const moveElement = (warp: Warp, element: number, offsets: Int32Array): void => {
    const move = loads ? simd.gatherElements : simd.scatterElements;
    for (let skip = 0; skip < bytes; skip += 4) {
      const position = element * bytes + skip;
      const first = 4 * warp.at(rows[position >> 2]) + (position & 3);
      move(first, offsets.byteOffset, Math.min(bytes, 4), skip);
    }
  };
  return (warp) => {
    const { memory } = warp.context;
    address.load(warp);
    for (let lane = 0; lane < LANES; lane++) {
      starts[lane] = memory.addresses[lane];
      strides[lane] = heapI32[warp.at(stride) + lane];
    }
    for (let element = 0; element < elements; element++) {
      for (let lane = 0; lane < LANES; lane++) {
        const index = element * LANES + lane;
        memory.addresses[lane] =
          starts[lane] + (lines[index] * strides[lane] + positions[index]) * bytes;
      }
      moveElement(warp, element, memory.resolve(operation, ALL_LANES));
    }
  };
}

function load(op: Decoder): Operation {
  const [shape, operand] = [op.required(op.form.shape), operandOf(op)];
  const rows = fragmentAt(op, 0, fragmentWords(shape, operand, op.type));
  const distinct = rows.slice(0, distinctWords(shape, operand, op.type));
  const repeats = rows.slice(distinct.length);
  const originals = repeats.map((_, index) => distinct[index % distinct.length]);
  return wholeWarp(op, inTurn([transfer(op, distinct), copyRows(repeats, originals)]));
}

function store(op: Decoder): Operation {
  const words = fragmentWords(op.required(op.form.shape), 'c', op.type);
  return wholeWarp(op, transfer(op, fragmentAt(op, 1, words)));
}

export const WMMA_MEMORY_EXECUTIONS = {
  wmmaLoad: define(load),
  wmmaStore: define(store),
} satisfies Executions;
