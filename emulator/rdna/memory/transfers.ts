/** Moves between vector registers and memory, whichever instruction family found the addresses. */
import type { AccessKind } from '../../machine/race-detector.js';
import type { AddressSpace, MemoryOperation } from '../../machine/wave-memory.js';
import { heapI32, heapU8, heapView } from '../../numerics/heap.js';
import type { Instruction, Step } from '../instruction.js';
import type { RegisterOperand } from '../operands.js';
import { Sgpr } from '../registers.js';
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

/** Moves one lane's data. `word` indexes its first register in the heap, `stride` steps to the next. */
export type LaneMove = (word: number, stride: number, heapOffset: number, lane: number) => void;

const OUT_OF_RANGE = -1;

function narrowValue({ bytes, signed }: Transfer, heapOffset: number): number {
  if (heapOffset === OUT_OF_RANGE) return 0;
  if (bytes === 1) return signed ? heapView.getInt8(heapOffset) : heapU8[heapOffset];
  return signed ? heapView.getInt16(heapOffset, true) : heapView.getUint16(heapOffset, true);
}

function loadMove(transfer: Transfer): LaneMove {
  const { bytes, half } = transfer;
  if (bytes >= 4) {
    return (word, stride, heapOffset) => {
      for (let at = 0, to = word; at < bytes; at += 4, to += stride) {
        heapI32[to] = heapOffset === OUT_OF_RANGE ? 0 : heapView.getInt32(heapOffset + at, true);
      }
    };
  }
  const shift = half === 'high' ? 16 : 0;
  const written = half ? 0xffff << shift : -1;
  return (word, _, heapOffset) => {
    const value = narrowValue(transfer, heapOffset) << shift;
    heapI32[word] = (heapI32[word] & ~written) | (value & written);
  };
}

function storeMove({ bytes, half }: Transfer): LaneMove {
  const shift = half === 'high' ? 16 : 0;
  return (word, stride, heapOffset) => {
    if (heapOffset === OUT_OF_RANGE) return;
    if (bytes === 1) heapU8[heapOffset] = heapI32[word] >>> shift;
    else if (bytes === 2) heapView.setUint16(heapOffset, heapI32[word] >>> shift, true);
    else {
      for (let at = 0, from = word; at < bytes; at += 4, from += stride) {
        heapView.setInt32(heapOffset + at, heapI32[from], true);
      }
    }
  };
}

export function isOutOfRange(heapOffset: number): boolean {
  return heapOffset === OUT_OF_RANGE;
}

function lanesWithRoom(wave: GfxWave, row: number, room: Float64Array, needed: number): number {
  let lanes = 0;
  if (32 * row >= wave.size) return lanes;
  for (let bit = 0; bit < 32; bit++) lanes |= Number(room[32 * row + bit] >= needed) << bit;
  return lanes & wave.sgprs[Sgpr.exec + row];
}

function moveRow(
  move: LaneMove,
  wave: GfxWave,
  register: number,
  heapOffsets: Int32Array,
  firstLane: number,
  inRange: number,
): void {
  const word = wave.wordOf(register);
  for (let rest = wave.sgprs[Sgpr.exec + (firstLane >> 5)]; rest !== 0; rest &= rest - 1) {
    const bit = rest & -rest;
    const lane = firstLane + 31 - Math.clz32(bit);
    move(word + lane, wave.size, inRange & bit ? heapOffsets[lane] : OUT_OF_RANGE, lane);
  }
}

/** Checks each part's access, then calls `move` for the active lanes, lowest first. */
export function accessStep(
  instruction: Instruction,
  { space, locate, room }: Target,
  access: Pick<MemoryOperation, 'kind' | 'bytes' | 'alignment'>,
  parts: readonly Part[],
  move: LaneMove,
): Step {
  const { kind, bytes, alignment } = access;
  const operation = { space, kind, bytes, alignment, location: instruction.site.location };
  return (wave) => {
    const { memory } = wave.context;
    locate(wave);
    let applied = 0;
    for (const { offset, register } of parts) {
      if (offset !== applied) {
        for (let lane = 0; lane < wave.size; lane++) memory.addresses[lane] += offset - applied;
        applied = offset;
      }
      const lanes = room ? lanesWithRoom(wave, 0, room, offset + bytes) : wave.lanes;
      const highLanes = room ? lanesWithRoom(wave, 1, room, offset + bytes) : wave.highLanes;
      const heapOffsets = memory.resolve(operation, lanes, highLanes);
      moveRow(move, wave, register, heapOffsets, 0, lanes);
      if (wave.size === 64) moveRow(move, wave, register, heapOffsets, 32, highLanes);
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
