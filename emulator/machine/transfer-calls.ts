import { constantRow, recordCall, type RoutineCall } from '../simd/routine-calls.js';
import { simd, type RecordRoutine } from '../simd/routines.js';
import { KIND_CODES, writes } from './race-detector.js';
import { SpaceCode, TransferField } from './records.js';
import { siteOf } from './sites.js';
import type { MemoryOperation } from './wave-memory.js';

const ROW_BYTES = 128;
const BLANK_RECORD = Array.from({ length: TransferField.firstRow }, () => 0);

/**
 * Registers are offsets, as `RoutineCall` explains. With neither `wide` nor `scalarBase`, the
 * address wraps at 32 bits.
 */
export interface LaneAddress {
  readonly row: number;
  /** The upper words are in `highRow`, which by default follows `row`. */
  readonly wide?: boolean;
  readonly highRow?: number;
  /** Two words in a row, which are added to every lane's address. */
  readonly scalarBase?: number;
  /** Fits 32 signed bits. */
  readonly offset: number;
}

/** A load or a store by up to 32 lanes. */
export interface LaneTransfer {
  /** The call holds only the number of its location, so keep this alive as long as the call. */
  readonly operation: MemoryOperation;
  readonly address: LaneAddress;
  /** These share a lane's bytes equally: one, two or four each. */
  readonly rows: readonly number[];
  /** For loads of one or two bytes to a row. */
  readonly signed?: boolean;
  /** One or two bytes lie in this half of the register, and a load keeps the other. */
  readonly half?: 'low' | 'high';
  /** A word that says which of the list's lanes take part, once XORed with `maskFlip`. */
  readonly mask?: number;
  readonly maskFlip?: number;
  /** 32 for the upper row of a wave64. */
  readonly firstLane?: number;
}

/**
 * Does all that `WaveMemory.resolve` and a move would, for the wave that is running. It declines,
 * with no data moved, wherever there is more to do: a fault, a second region, a first use, or a
 * store over another wave's or block's.
 */
export function transferCall(transfer: LaneTransfer): RoutineCall {
  const { operation, address, rows, half, mask } = transfer;
  const { row, wide, scalarBase, offset } = address;
  const zeros = constantRow(0);
  const wraps = !wide && scalarBase === undefined;
  const shift = half === 'high' ? 16 : 0;

  const record = BLANK_RECORD.concat(rows);
  record[TransferField.site] = siteOf(operation.location);
  record[TransferField.kind] = KIND_CODES[operation.kind];
  record[TransferField.space] =
    SpaceCode[operation.space === 'private' ? 'scratch' : operation.space];
  record[TransferField.bytes] = operation.bytes;
  record[TransferField.alignment] = operation.alignment;
  record[TransferField.low] = row;
  record[TransferField.high] = wide ? (address.highRow ?? rowAfter(row)) : zeros;
  record[TransferField.scalar] = scalarBase ?? zeros;
  record[TransferField.wrappingOffset] = wraps ? offset : 0;
  record[TransferField.offset] = wraps ? 0 : offset;
  record[TransferField.mask] = mask ?? constantRow(-1);
  record[TransferField.maskFlip] = transfer.maskFlip ?? 0;
  record[TransferField.firstLane] = transfer.firstLane ?? 0;
  record[TransferField.isSigned] = transfer.signed ? 1 : 0;
  record[TransferField.registerMask] = half ? 0xffff << shift : -1;
  record[TransferField.shift] = shift;
  record[TransferField.rowCount] = rows.length;
  return recordCall(routineFor(operation, rows.length), record);
}

function routineFor({ kind, bytes }: MemoryOperation, rows: number): RecordRoutine {
  if (writes(kind) || bytes !== 4 * rows || rows > 2) return simd.transfer;
  return rows === 1 ? simd.loadWord : simd.loadTwoWords;
}

function rowAfter(row: number): number {
  return row < 0 ? row - ROW_BYTES : row + ROW_BYTES;
}
