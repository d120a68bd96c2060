/** Moves between vector registers and memory, whichever instruction family found the addresses. */
import type { AccessKind } from '../../machine/race-detector.js';
import type { AddressSpace, MemoryOperation } from '../../machine/wave-memory.js';
import { Arena, heapI32, heapU8, heapView } from '../../numerics/heap.js';
import type { Instruction } from '../instruction.js';
import type { RegisterOperand } from '../operands.js';
import { ROW_LANES } from '../registers.js';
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
 * Moves the data of some of 32 lanes. For lane `i`, `word + i` indexes its first register in the
 * heap and `heapOffsets[firstLane + i]` is its memory. `stride` steps to the next register.
 */
export type RowMove = (
  word: number,
  stride: number,
  heapOffsets: Int32Array,
  firstLane: number,
  lanes: number,
) => void;

function narrowValue({ bytes, signed }: Transfer, heapOffset: number): number {
  if (bytes === 1) return signed ? heapView.getInt8(heapOffset) : heapU8[heapOffset];
  return signed ? heapView.getInt16(heapOffset, true) : heapView.getUint16(heapOffset, true);
}

function loadMove(transfer: Transfer): RowMove {
  const { bytes, half } = transfer;
  if (bytes >= 4) {
    return (word, stride, heapOffsets, firstLane, lanes) => {
      for (let at = 0, to = word; at < bytes; at += 4, to += stride) {
        for (let i = 0; i < ROW_LANES; i++) {
          if ((lanes >> i) & 1)
            heapI32[to + i] = heapView.getInt32(heapOffsets[firstLane + i] + at, true);
        }
      }
    };
  }
  const shift = half === 'high' ? 16 : 0;
  const written = half ? 0xffff << shift : -1;
  return (word, _, heapOffsets, firstLane, lanes) => {
    for (let i = 0; i < ROW_LANES; i++) {
      if (((lanes >> i) & 1) === 0) continue;
      const value = narrowValue(transfer, heapOffsets[firstLane + i]) << shift;
      heapI32[word + i] = (heapI32[word + i] & ~written) | (value & written);
    }
  };
}

function storeMove({ bytes, half }: Transfer): RowMove {
  const shift = half === 'high' ? 16 : 0;
  return (word, stride, heapOffsets, firstLane, lanes) => {
    for (let i = 0; i < ROW_LANES; i++) {
      if (((lanes >> i) & 1) === 0) continue;
      const heapOffset = heapOffsets[firstLane + i];
      if (bytes === 1) heapU8[heapOffset] = heapI32[word + i] >>> shift;
      else if (bytes === 2) heapView.setUint16(heapOffset, heapI32[word + i] >>> shift, true);
      else {
        for (let at = 0, from = word + i; at < bytes; at += 4, from += stride) {
          heapView.setInt32(heapOffset + at, heapI32[from], true);
        }
      }
    }
  };
}

const NOWHERE_BYTES_PER_LANE = 8;
let nowhere: number | undefined;

/** Resolves the lanes that are in range. The others get zeros of their own to read or overwrite. */
function resolveInRange(
  wave: GfxWave,
  operation: MemoryOperation,
  room: Float64Array,
  needed: number,
): Int32Array {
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
  return heapOffsets;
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
      const heapOffsets = room
        ? resolveInRange(wave, operation, room, offset + bytes)
        : memory.resolve(operation, lanes, highLanes);
      const word = wave.wordOf(register);
      move(word, size, heapOffsets, 0, lanes);
      if (size === 64) move(word + ROW_LANES, size, heapOffsets, ROW_LANES, highLanes);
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
