/** Moves between vector registers and memory, whichever instruction family found the addresses. */
import type { AccessKind } from '../../machine/race-detector.js';
import type { AddressSpace, MemoryOperation } from '../../machine/wave-memory.js';
import { Arena, heapI32, heapU8, heapView } from '../../numerics/heap.js';
import { simd } from '../../numerics/simd-kernels.js';
import { offsetOf } from '../alu/rows.js';
import type { Instruction } from '../instruction.js';
import type { RegisterOperand } from '../operands.js';
import { ROW_BYTES, ROW_LANES } from '../registers.js';
import type { Step } from '../step.js';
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
  readonly locate: Step;
  /** For buffers: `locate` also sets how many bytes from each address are in range. */
  readonly room?: Float64Array;
}

/** One of the accesses that a lane makes. Offsets count from the lane's address. */
export interface Part {
  readonly offset: number;
  readonly register: number;
}

/** By what follows `load_` or `store_` in the names of global, flat, scratch and buffer accesses. */
const WORDS = { b32: { bytes: 4 }, b64: { bytes: 8 }, b96: { bytes: 12 }, b128: { bytes: 16 } };

export const LOADS: Readonly<Record<string, Transfer>> = {
  ...WORDS,
  u8: { bytes: 1 },
  i8: { bytes: 1, signed: true },
  u16: { bytes: 2 },
  i16: { bytes: 2, signed: true },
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
 * data register, `offsets` of a word for each lane that says where its memory is. `stride` steps to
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

function narrowValue({ bytes, signed }: Transfer, heapOffset: number): number {
  if (bytes === 1) return signed ? heapView.getInt8(heapOffset) : heapU8[heapOffset];
  return signed ? heapView.getInt16(heapOffset, true) : heapView.getUint16(heapOffset, true);
}

function loadMove(transfer: Transfer): RowMove {
  const { bytes, half } = transfer;
  if (bytes >= 4) return wordMove(bytes, simd.gatherWords);
  const shift = half === 'high' ? 16 : 0;
  const written = half ? 0xffff << shift : -1;
  return laneByLane((word, heapOffset) => {
    const value = narrowValue(transfer, heapOffset) << shift;
    heapI32[word] = (heapI32[word] & ~written) | (value & written);
  });
}

function storeMove({ bytes, half }: Transfer): RowMove {
  if (bytes >= 4) return wordMove(bytes, simd.scatterWords);
  const shift = half === 'high' ? 16 : 0;
  return laneByLane((word, heapOffset) => {
    if (bytes === 1) heapU8[heapOffset] = heapI32[word] >>> shift;
    else heapView.setUint16(heapOffset, heapI32[word] >>> shift, true);
  });
}

const NOWHERE_BYTES_PER_LANE = 8;
let nowhere: number | undefined;

/** Resolves the lanes that are in range. The others get zeros of their own to read or overwrite. */
function resolveInRange(
  wave: GfxWave,
  operation: MemoryOperation,
  room: Float64Array,
  needed: number,
): void {
  const inRange = [wave.lanes, wave.highLanes];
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

/** Checks each part's access, then moves the data of the active lanes. */
export function accessStep(
  instruction: Instruction,
  { space, locate, room }: Target,
  access: Pick<MemoryOperation, 'kind' | 'bytes' | 'alignment'>,
  parts: readonly Part[],
  move: RowMove,
): Step {
  const { kind, bytes, alignment } = access;
  const operation = { space, kind, bytes, alignment, location: instruction.site.location };
  return (wave) => {
    const { size, lanes, highLanes } = wave;
    const { memory } = wave.context;
    locate(wave);
    let applied = 0;
    for (const { offset, register } of parts) {
      if (offset !== applied) {
        for (let lane = 0; lane < size; lane++) memory.addresses[lane] += offset - applied;
        applied = offset;
      }
      if (room) resolveInRange(wave, operation, room, offset + bytes);
      else memory.resolve(operation, lanes, highLanes);
      const data = offsetOf(wave, register);
      move(data, 4 * size, memory.offsetsAt, lanes);
      if (size === 64) move(data + ROW_BYTES, 4 * size, memory.offsetsAt + ROW_BYTES, highLanes);
    }
  };
}

/** Under the HSA runtime, the hardware takes loads and stores at any alignment. */
export function transferStep(
  instruction: Instruction,
  target: Target,
  kind: AccessKind,
  transfer: Transfer,
  parts: readonly Part[],
): Step {
  const move = kind.endsWith('read') ? loadMove(transfer) : storeMove(transfer);
  return accessStep(
    instruction,
    target,
    { kind, bytes: transfer.bytes, alignment: 1 },
    parts,
    move,
  );
}

export function wholePart({ index }: RegisterOperand): Part[] {
  return [{ offset: 0, register: index }];
}

/** The register that a load keeps busy. Code may use the other half of a `d16` one meanwhile. */
export function awaitedRegister(transfer: Transfer, destination: RegisterOperand): RegisterOperand {
  return transfer.half ? { ...destination, count: 0 } : destination;
}
