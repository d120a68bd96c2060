/** `ldmatrix`, `stmatrix` and `movmatrix`. Lane 4r + t holds columns 2t and 2t + 1 of row r. */
import { transferCall } from '../../machine/transfer-calls.js';
import { constantRow, type RoutineCall } from '../../simd/routine-calls.js';
import { heapI32, heapU16 } from '../../simd/heap.js';
import { simd } from '../../simd/routines.js';
import { accessAt, decodeAddress, memoryOperation, type Access } from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import { callOn, onWholeWarp, registerOf } from '../decode/shortcut.js';
import { ALL_LANES, LANES, rowOf, sharedRows, type Slot } from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import { wholeWarp } from './collectives.js';

const ROWS = 8;
export const ROW_BYTES = 16;
const STAGING = sharedRows(1);
/** In calls, each lane's row of a matrix passes through these four registers. */
const ROW_WORDS = sharedRows(4);

/** Between two located registers, which must differ. */
function transpose(to: number, from: number): void {
  for (let lane = 0; lane < LANES; lane++) {
    const row = lane >> 2;
    const column = 2 * (lane & 3);
    const source = 2 * from + column * ROWS + row;
    heapI32[to + lane] = heapU16[source] | (heapU16[source + ROWS] << 16);
  }
}

export function matrixCount(op: Decoder): number {
  return op.select({ x1: 1, x2: 2, x4: 4 });
}

/** Lanes 8m to 8m + 7 give the addresses of the rows of matrix m. */
export function addressingLanes(count: number): number {
  return (ALL_LANES >>> (LANES - count * ROWS)) | 0;
}

/** Where the rows of one of the matrices start in `ROW_WORDS`. */
function rowsOfMatrix(matrix: number): Slot {
  return ROW_WORDS - matrix * ROWS;
}

interface RowAccess {
  readonly access: Access;
  /** The same as a call that also moves the rows, if there can be one. */
  readonly call: (() => RoutineCall) | undefined;
}

function decodeRowAccess(op: Decoder, kind: 'read' | 'write', count: number): RowAccess {
  const address = decodeAddress(op, kind === 'read' ? 1 : 0);
  const operation = memoryOperation(op, address.space, kind, ROW_BYTES);
  const { inCalls } = address;
  const rows = [0, 1, 2, 3].map((word) => registerOf(rowOf(ROW_WORDS, word)));
  const mask = constantRow(addressingLanes(count));
  return {
    access: accessAt(address, operation),
    call: inCalls && (() => transferCall({ operation, address: inCalls, rows, mask })),
  };
}

function loadMatrices(op: Decoder): Operation {
  const count = matrixCount(op);
  const registers = op.elements(0, count).map((element) => op.destination(element, 'b32'));
  const { access, call } = decodeRowAccess(op, 'read', count);
  const transposes = op.has('trans');
  const fill = (register: Slot, matrix: number): RoutineCall[] => [
    callOn(simd.rowsToMatrix, register, rowsOfMatrix(matrix)),
    ...(transposes ? [callOn(simd.transposeHalves, register, register)] : []),
  ];
  if (call) op.shortcut = onWholeWarp(() => [call(), ...registers.flatMap(fill)]);
  return wholeWarp(op, (warp) => {
    const rows = access(warp, addressingLanes(count));
    for (let matrix = 0; matrix < count; matrix++) {
      const to = warp.at(transposes ? STAGING : registers[matrix]);
      for (let lane = 0; lane < LANES; lane++) {
        heapI32[to + lane] = heapI32[(rows[matrix * ROWS + (lane >> 2)] >> 2) + (lane & 3)];
      }
      if (transposes) transpose(warp.at(registers[matrix]), to);
    }
  });
}

function storeMatrices(op: Decoder): Operation {
  const count = matrixCount(op);
  const { access, call } = decodeRowAccess(op, 'write', count);
  const registers = op.elements(1, count).map((element) => op.source(element, 'b32'));
  const transposes = op.has('trans');
  const spread = (register: Slot, matrix: number): RoutineCall[] => [
    ...(transposes ? [callOn(simd.transposeHalves, STAGING, register)] : []),
    callOn(simd.matrixToRows, rowsOfMatrix(matrix), transposes ? STAGING : register),
  ];
  if (call) op.shortcut = onWholeWarp(() => [...registers.flatMap(spread), call()]);
  return wholeWarp(op, (warp) => {
    const rows = access(warp, addressingLanes(count));
    for (let matrix = 0; matrix < count; matrix++) {
      const from = warp.at(transposes ? STAGING : registers[matrix]);
      if (transposes) transpose(from, warp.at(registers[matrix]));
      for (let lane = 0; lane < LANES; lane++) {
        heapI32[(rows[matrix * ROWS + (lane >> 2)] >> 2) + (lane & 3)] = heapI32[from + lane];
      }
    }
  });
}

function moveMatrix(op: Decoder): Operation {
  const [to, from] = [op.destination(0), op.source(1)];
  op.shortcut = onWholeWarp(() => [callOn(simd.transposeHalves, to, from)]);
  return wholeWarp(op, (warp) => {
    const staged = warp.at(STAGING);
    transpose(staged, warp.at(from));
    heapI32.copyWithin(warp.at(to), staged, staged + LANES);
  });
}

export const MATRIX_MOVE_EXECUTIONS = {
  ldmatrix: define(loadMatrices),
  stmatrix: define(storeMatrices),
  movmatrix: define(moveMatrix),
} satisfies Executions;
