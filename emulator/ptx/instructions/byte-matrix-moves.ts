/** `ldmatrix` and `stmatrix` of bytes, from sm_100 on. Each lane gives the address of a row of 16. */
import { heapI32, heapU8 } from '../../simd/heap.js';
import { decodeAccess } from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import { LANES } from '../decode/slots.js';
import { wholeWarp } from './collectives.js';
import { addressingLanes, matrixCount, ROW_BYTES } from './matrix-moves.js';

/** Which element of memory a byte of a lane's register is. Rows count through all the matrices. */
type Layout = (register: number, lane: number, byte: number) => [row: number, column: number];

const M8N16: Layout = (register, lane, byte) => [8 * register + (lane >> 2), 4 * (lane & 3) + byte];

const M16N16_TRANSPOSED: Layout = (register, lane, byte) => [
  16 * (register >> 1) + 4 * (lane & 3) + byte,
  8 * (register & 1) + (lane >> 2),
];

const M16N8_TRANSPOSED: Layout = (register, lane, byte) => [
  8 * register + 2 * (lane & 3) + (byte & 1),
  8 * (byte >> 1) + (lane >> 2),
];

/** Narrow elements lie packed at the start of their row. */
function elementAt(row: number, column: number, width: number): number {
  const bit = column * width;
  const at = row + (bit >> 3);
  return ((heapU8[at] | (heapU8[at + 1] << 8)) >> (bit & 7)) & ((1 << width) - 1);
}

function loadMatrices(op: Decoder): Operation {
  const isTall = op.has('m16n16');
  const layout = isTall ? M16N16_TRANSPOSED : M8N16;
  const width = op.choose({ b6x16_p32: 6, b4x16_p64: 4 }) ?? 8;
  const count = matrixCount(op) * (isTall ? 2 : 1);
  const registers = op.rows('destination', op.elements(0, count), 'b32');
  const access = decodeAccess(op, 1, 'read', ROW_BYTES);
  return wholeWarp(op, (warp) => {
    const rows = access(warp, addressingLanes(count));
    registers.forEach((slot, register) => {
      for (let lane = 0; lane < LANES; lane++) {
        let word = 0;
        for (let byte = 0; byte < 4; byte++) {
          const [row, column] = layout(register, lane, byte);
          word |= elementAt(rows[row], column, width) << (8 * byte);
        }
        heapI32[warp.at(slot) + lane] = word;
      }
    });
  });
}

function storeMatrices(op: Decoder): Operation {
  const count = matrixCount(op);
  const access = decodeAccess(op, 0, 'write', ROW_BYTES);
  const registers = op.rows('source', op.elements(1, count), 'b32');
  return wholeWarp(op, (warp) => {
    const rows = access(warp, addressingLanes(count));
    registers.forEach((slot, register) => {
      for (let lane = 0; lane < LANES; lane++) {
        for (let byte = 0; byte < 4; byte++) {
          const [row, column] = M16N8_TRANSPOSED(register, lane, byte);
          heapU8[rows[row] + column] = heapI32[warp.at(slot) + lane] >> (8 * byte);
        }
      }
    });
  });
}

export const BYTE_MATRIX_MOVE_EXECUTIONS = {
  loadByteMatrices: define(loadMatrices),
  storeByteMatrices: define(storeMatrices),
} satisfies Executions;
