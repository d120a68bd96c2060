/** Moves between vector registers and memory, whichever instruction family found the addresses. */
import { writes, type AccessKind } from '../../machine/race-detector.js';
import { transferCall, type LaneAddress } from '../../machine/transfer-calls.js';
import type { AddressSpace, MemoryOperation } from '../../machine/wave-memory.js';
import { signExtend } from '../../numerics/bits.js';
import { Arena, heapI32, heapView, readBits, writeBits } from '../../simd/heap.js';
import { simd } from '../../simd/routines.js';
import { arrangeAction, offsetOf, UNCHANGED } from '../alu/rows.js';
import type { CallWriter } from '../call-writer.js';
import type { Instruction } from '../instruction.js';
import type { RegisterOperand } from '../operands.js';
import { vectorPlace } from '../places.js';
import { ROW_BYTES, ROW_LANES, Sgpr, Vgpr } from '../registers.js';
import { withCalls, type Action } from '../action.js';
import type { GfxWave } from '../wave.js';

/** What one lane moves. */
export interface Transfer {
  readonly bytes: number;
  readonly signed?: boolean;
  /** A `d16` form uses one half of its register, and a load keeps the other. */
  readonly half?: 'low' | 'high';
}

/** Where the lanes of one instruction access memory. */
export interface Target {
  readonly space: AddressSpace;
  /** Sets `context.memory.addresses`. */
  readonly locate: Action;
  /** For buffers: `locate` also sets how many bytes from each address are in range. */
  readonly room?: Float64Array;
  /** The same addresses for a routine call, where they are in range and for the first row. */
  readonly address?: LaneAddress;
  /**
   * Adds the calls that set up `address`, then calls `write`. `whole` is the plain action for the
   * entire access, to fall back on if the set-up declines.
   */
  readonly prepare?: (calls: CallWriter, write: () => void, whole: Action) => void;
}

/** One of the accesses that a lane makes. Offsets count from the lane's address. */
export interface Part {
  readonly offset: number;
  readonly register: number;
}

/** By what follows `load_` or `store_` in the names of global, flat, scratch and buffer accesses. */
const WORDS = { b32: { bytes: 4 }, b64: { bytes: 8 }, b96: { bytes: 12 }, b128: { bytes: 16 } };

/** Scalar loads have these too. */
export const WHOLE_REGISTER_LOADS: Readonly<Record<string, Transfer>> = {
  ...WORDS,
  u8: { bytes: 1 },
  i8: { bytes: 1, signed: true },
  u16: { bytes: 2 },
  i16: { bytes: 2, signed: true },
};

export const LOADS: Readonly<Record<string, Transfer>> = {
  ...WHOLE_REGISTER_LOADS,
  d16_u8: { bytes: 1, half: 'low' },
  d16_i8: { bytes: 1, half: 'low', signed: true },
  d16_b16: { bytes: 2, half: 'low' },
  d16_hi_u8: { bytes: 1, half: 'high' },
  d16_hi_i8: { bytes: 1, half: 'high', signed: true },
  d16_hi_b16: { bytes: 2, half: 'high' },
};

export const STORES: Readonly<Record<string, Transfer>> = {
  ...WORDS,
  b8: { bytes: 1 },
  b16: { bytes: 2 },
  d16_hi_b8: { bytes: 1, half: 'high' },
  d16_hi_b16: { bytes: 2, half: 'high' },
};

/**
 * Moves the data of some of 32 lanes. These are heap byte offsets: `register` of the lanes' first
 * data register, `offsets` of a word for each lane that says where its memory is. `stride` leads to
 * the next register.
 */
export type RowMove = (register: number, stride: number, offsets: number, lanes: number) => void;

/** Calls `visit` for each lane, lowest first, with the index of its word and its memory's offset. */
export function laneByLane(
  visit: (word: number, heapOffset: number, stride: number) => void,
): RowMove {
  return (register, stride, offsets, lanes) => {
    for (let i = 0; i < ROW_LANES; i++) {
      if ((lanes >> i) & 1) visit((register >> 2) + i, heapI32[(offsets >> 2) + i], stride >> 2);
    }
  };
}

function wordMove(bytes: number, moveWords: typeof simd.gatherWords): RowMove {
  return (register, stride, offsets, lanes) => {
    for (let word = 0; 4 * word < bytes; word++)
      moveWords(register + word * stride, offsets, lanes, 4 * word);
  };
}

function loadMove({ bytes, signed, half }: Transfer): RowMove {
  if (bytes >= 4) return wordMove(bytes, simd.gatherWords);
  const shift = half === 'high' ? 16 : 0;
  const written = half ? 0xffff << shift : -1;
  return laneByLane((word, heapOffset) => {
    const value = signExtend(readBits(heapOffset, bytes), signed ? 8 * bytes : 32) << shift;
    heapI32[word] = (heapI32[word] & ~written) | (value & written);
  });
}

function storeMove({ bytes, half }: Transfer): RowMove {
  if (bytes >= 4) return wordMove(bytes, simd.scatterWords);
  const shift = half === 'high' ? 16 : 0;
  return laneByLane((word, heapOffset) => writeBits(heapOffset, bytes, heapI32[word] >>> shift));
}

const NOWHERE_BYTES_PER_LANE = 8;
let nowhere: number | undefined;

/** Resolves the lanes that are in range. The others get zeros of their own to read or overwrite. */
function resolveInRange(
  wave: GfxWave,
  operation: MemoryOperation,
  room: Float64Array,
  needed: number,
  inRange: [lanes: number, highLanes: number],
): void {
  for (let lane = 0; lane < wave.size; lane++) {
    if (room[lane] < needed) inRange[lane >> 5] &= ~(1 << lane);
  }
  const heapOffsets = wave.context.memory.resolve(operation, inRange[0], inRange[1]);
  nowhere ??= new Arena().allocate(NOWHERE_BYTES_PER_LANE * room.length);
  for (let lane = 0; lane < wave.size; lane++) {
    if (room[lane] >= needed) continue;
    heapOffsets[lane] = nowhere + NOWHERE_BYTES_PER_LANE * lane;
    heapView.setBigInt64(heapOffsets[lane], 0n);
  }
}

/** All that is fixed about an instruction's access. */
interface Access {
  readonly target: Target;
  readonly operation: MemoryOperation;
  readonly move: RowMove;
}

/** Checks the access of some lanes at the addresses that are set, then moves their data. */
function accessPart(
  wave: GfxWave,
  { target: { room }, operation, move }: Access,
  { offset, register }: Part,
  lanes: number,
  highLanes: number,
): void {
  const { size } = wave;
  const { memory } = wave.context;
  if (room) resolveInRange(wave, operation, room, offset + operation.bytes, [lanes, highLanes]);
  else memory.resolve(operation, lanes, highLanes);
  const data = offsetOf(wave, register);
  move(data, 4 * size, memory.offsetsAt, lanes);
  if (size === 64) move(data + ROW_BYTES, 4 * size, memory.offsetsAt + ROW_BYTES, highLanes);
}

function moveAddresses({ context, size }: GfxWave, distance: number): void {
  if (distance === 0) return;
  for (let lane = 0; lane < size; lane++) context.memory.addresses[lane] += distance;
}

/** Does each part for the active lanes. */
export function accessAction(access: Access, parts: readonly Part[]): Action {
  return (wave) => {
    access.target.locate(wave);
    let applied = 0;
    for (const part of parts) {
      moveAddresses(wave, part.offset - applied);
      applied = part.offset;
      accessPart(wave, access, part, wave.lanes, wave.highLanes);
    }
  };
}

/** One part for one row, which is what a routine call does. */
function pieceAction(access: Access, part: Part, row: number): Action {
  return (wave) => {
    access.target.locate(wave);
    moveAddresses(wave, part.offset);
    accessPart(wave, access, part, row === 0 ? wave.lanes : 0, row === 0 ? 0 : wave.highLanes);
  };
}

function writePiece(
  calls: CallWriter,
  access: Access,
  { row: first, wide, scalarBase, offset }: LaneAddress,
  { bytes, signed, half }: Transfer,
  part: Part,
  row: number,
): void {
  const lows = calls.row(first, row);
  const highRow = lows + vectorPlace(calls.waveSize, 1);
  const rows: number[] = [];
  for (let word = 0; 4 * word < bytes; word++) rows.push(calls.vector(part.register + word, row));
  const call = transferCall({
    operation: access.operation,
    address: { row: lows, wide, highRow, scalarBase, offset: offset + part.offset },
    rows,
    signed,
    half,
    mask: calls.scalar(Sgpr.exec + row),
    firstLane: ROW_LANES * row,
  });
  calls.call(call, pieceAction(access, part, row));
}

/** Under the HSA runtime, the hardware takes loads and stores at any alignment. */
export function transferAction(
  { site }: Instruction,
  target: Target,
  kind: AccessKind,
  transfer: Transfer,
  parts: readonly Part[],
): Action {
  const { space, address, prepare } = target;
  const move = writes(kind) ? storeMove(transfer) : loadMove(transfer);
  const operation = { space, kind, bytes: transfer.bytes, alignment: 1, location: site.location };
  const access = { target, operation, move };
  const whole = accessAction(access, parts);
  if (!address) return whole;
  return withCalls(whole, (calls) => {
    const write = (): void => {
      for (const part of parts) {
        for (let row = 0; row < calls.rows; row++) {
          writePiece(calls, access, address, transfer, part, row);
        }
      }
    };
    if (prepare) prepare(calls, write, whole);
    else write();
  });
}

/**
 * Each part of a load reads the address register anew, so one that overwrites it needs a copy.
 * Returns the register to use, and appends the action that copies it.
 */
export function lastingAddress(
  { site }: Instruction,
  actions: Action[],
  register: number,
  { index, count }: RegisterOperand,
): number {
  if (register < index || register >= index + count) return register;
  actions.push(arrangeAction(Vgpr.moved, vectorPlace(site.waveSize, register), UNCHANGED));
  return Vgpr.moved;
}

export function wholePart({ index }: RegisterOperand): Part[] {
  return [{ offset: 0, register: index }];
}
