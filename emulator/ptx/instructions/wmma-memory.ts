// https://docs.nvidia.com/cuda/parallel-thread-execution/#warp-level-matrix-instructions-wmma-ld
import { heapI32 } from '../../numerics/heap.js';
import { simd } from '../../numerics/simd-kernels.js';
import { decodeAddress, memoryOperation, SHARED } from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import { ALL_LANES, bitsOf, constantSlot, LANES, type Slot } from '../decode/slots.js';
import { define, type Definition, type Operation } from '../decode/syntax.js';
import type { Warp } from '../run/warp.js';
import { wholeWarp } from './collectives.js';
import { fragmentAt } from './mma.js';
import { copyRows } from './move.js';
import {
  dimensionsOf,
  distinctWords,
  fragmentWords,
  placeInMatrix,
  WMMA_SHAPES,
  type WmmaOperand,
} from './wmma-fragments.js';

/** For each element and lane, its line in memory and its place along that line. */
interface MemoryPlaces {
  readonly lines: Int32Array;
  readonly positions: Int32Array;
}

const placesByMnemonic = new Map<string, MemoryPlaces>();

function memoryPlaces(op: Decoder, operand: WmmaOperand, elements: number): MemoryPlaces {
  const known = placesByMnemonic.get(op.instruction.mnemonic);
  if (known) return known;
  const shape = op.select(WMMA_SHAPES);
  const places = Array.from({ length: elements * LANES }, (_, index) =>
    placeInMatrix(shape, operand, op.type, index % LANES, Math.floor(index / LANES)),
  );
  const along = (axis: number): Int32Array => Int32Array.from(places, (place) => place[axis]);
  const lineAxis = op.has('row') ? 0 : 1;
  const found = { lines: along(lineAxis), positions: along(1 - lineAxis) };
  placesByMnemonic.set(op.instruction.mnemonic, found);
  return found;
}

const starts = new Float64Array(LANES);
const strides = new Int32Array(LANES);

function transfer(op: Decoder, operand: WmmaOperand, rows: readonly Slot[]): Operation {
  const loads = op.has('load');
  const bytes = bitsOf(op.type) / 8;
  const elements = (4 * rows.length) / bytes;
  const { lines, positions } = memoryPlaces(op, operand, elements);
  const address = decodeAddress(op, loads ? 1 : 0);
  const tightStride = dimensionsOf(op.select(WMMA_SHAPES), operand)[op.has('row') ? 1 : 0];
  const stride = op.operandCount > 2 ? op.source(2, 'u32') : constantSlot(BigInt(tightStride));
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
  const shape = op.select(WMMA_SHAPES);
  const operand = op.select<WmmaOperand>({ a: 'a', b: 'b', c: 'c' });
  const rows = fragmentAt(op, 0, op.type, fragmentWords(shape, operand, op.type));
  const distinct = rows.slice(0, distinctWords(shape, operand, op.type));
  const repeats = rows.slice(distinct.length);
  const read = transfer(op, operand, distinct);
  const repeat = copyRows(
    repeats,
    repeats.map((_, index) => distinct[index % distinct.length]),
  );
  return wholeWarp(op, (warp, lanes) => {
    read(warp, lanes);
    repeat(warp, lanes);
  });
}

function store(op: Decoder): Operation {
  const words = fragmentWords(op.select(WMMA_SHAPES), 'c', op.type);
  return wholeWarp(op, transfer(op, 'c', fragmentAt(op, 1, op.type, words)));
}

const SHAPES = 'm16n16k16|m32n8k16|m8n32k16';
const FACTORS = [`${SHAPES}.f16|bf16|s8|u8`, 'm16n16k8.tf32', 'm8n8k4.f64'];
const SUMS = [`${SHAPES}.f16|f32|s32`, 'm16n16k8.f32', 'm8n8k4.f64'];
const QUALIFIERS = `.sync{.aligned}.row|col{.global|${SHARED}}`;

export const WMMA_MEMORY_DEFINITIONS: readonly Definition[] = [
  ...FACTORS.map((form) => define(`wmma.load.a|b${QUALIFIERS}.${form}`, load)),
  ...SUMS.map((form) => define(`wmma.load.c${QUALIFIERS}.${form}`, load)),
  ...SUMS.map((form) => define(`wmma.store.d${QUALIFIERS}.${form}`, store)),
];
