/** Untyped buffer access. Out of the descriptor's range a load gives 0 and a store is dropped. */
import { heapU32 } from '../../simd/heap.js';
import { constantRow, recordCall } from '../../simd/routine-calls.js';
import { simd } from '../../simd/routines.js';
import { B32 } from '../alu/kinds.js';
import type { Operation } from '../alu/operation.js';
import { wordPlace, wordReader } from '../alu/uniform-sources.js';
import type { Instruction } from '../instruction.js';
import { derive, memoryOpcode, type Opcode, type OpcodeTable } from '../opcode.js';
import type { RegisterOperand } from '../operands.js';
import { Sgpr, sgprOffset } from '../registers.js';
import { sequence, type Action } from '../action.js';
import { atomicAccess, atomicAction, MEMORY_ATOMICS } from './atomics.js';
import { roomIn, vectorDescriptor } from './buffer-descriptor.js';
import { BufferField } from './buffer-record.js';
import { takeAccessKind, takeCachePolicy } from './cache-policy.js';
import {
  lastingAddress,
  LOADS,
  STORES,
  transferAction,
  type Part,
  type Target,
  type Transfer,
} from './transfers.js';

const room = new Float64Array(64);

/** Raw descriptors and offsets, as compilers use them, can go by routine calls. */
function rawAccess(
  instruction: Instruction,
  register: number | undefined,
  offset: number,
  bytes: number,
): Pick<Target, 'address' | 'prepare'> {
  const { waveSize } = instruction.site;
  const row = register === undefined ? constantRow(0) : register * instruction.registerBytes;
  const scalarBase = sgprOffset(waveSize, Sgpr.staging);
  const record: number[] = [];
  record[BufferField.start] = scalarBase;
  record[BufferField.descriptor] = sgprOffset(waveSize, instruction.sgpr(2).index);
  record[BufferField.scalarOffset] = wordPlace(instruction, instruction.operands[3], B32);
  record[BufferField.offsets] = row;
  record[BufferField.exec] = sgprOffset(waveSize, Sgpr.exec);
  record[BufferField.rows] = register === undefined ? 0 : waveSize / 32;
  record[BufferField.reach] = offset + bytes;
  return {
    address: { row, scalarBase, offset },
    prepare: (calls, write, whole) =>
      calls.guarded(recordCall(simd.enterBuffer, record), whole, write),
  };
}

/** What a load or a store adds to what its target is made from. */
interface Moved {
  readonly bytes: number;
  /** Gives the register to read the offsets from, given the one that the instruction names. */
  readonly offsetsIn: (register: number) => number;
}

/** The operands are the data, the index and offset (or `off`), the descriptor and a scalar offset. */
function bufferTarget(instruction: Instruction, moved?: Moved): Target {
  const hasIndex = instruction.takeFlag('idxen');
  const hasOffset = instruction.takeFlag('offen');
  const fixedOffset = instruction.takeNumber('offset');
  const named = hasIndex || hasOffset ? instruction.vgpr(1).index : 0;
  const isRaw = moved !== undefined && !hasIndex && fixedOffset >= 0;
  const register = isRaw && hasOffset ? moved.offsetsIn(named) : named;
  const descriptorRegister = instruction.sgpr(2).index;
  const readScalarOffset = wordReader(instruction, instruction.operands[3]);

  const locate: Action = (wave) => {
    const descriptor = vectorDescriptor(instruction, wave, descriptorRegister, hasIndex);
    const { addresses } = wave.context.memory;
    const scalarOffset = readScalarOffset(wave) >>> 0;
    const indexes = wave.wordOf(register);
    const offsets = wave.wordOf(register + Number(hasIndex));
    for (let lane = 0; lane < wave.size; lane++) {
      const index = (hasIndex ? heapU32[indexes + lane] : 0) + (descriptor.addsLane ? lane : 0);
      // This sum wraps at 32 bits, as in rocjitsu. Nothing that is added to it later does.
      const offset = (fixedOffset + (hasOffset ? heapU32[offsets + lane] : 0)) >>> 0;
      addresses[lane] = descriptor.base + scalarOffset + index * descriptor.stride + offset;
      room[lane] = roomIn(descriptor, index, offset, scalarOffset);
    }
  };
  const raw =
    isRaw && rawAccess(instruction, hasOffset ? register : undefined, fixedOffset, moved.bytes);
  return { space: 'global', locate, room, ...raw };
}

/** Each word of a wide access has its own range check. */
function transferWords(
  instruction: Instruction,
  plain: 'read' | 'write',
  transfer: Transfer,
  data: RegisterOperand,
): Action {
  const parts = Array.from({ length: Math.ceil(transfer.bytes / 4) }, (_, word): Part => ({
    offset: 4 * word,
    register: data.index + word,
  }));
  const kind = takeAccessKind(instruction, plain);
  const each = { ...transfer, bytes: Math.min(transfer.bytes, 4) };
  const actions: Action[] = [];
  const offsetsIn = (register: number): number =>
    plain === 'read' ? lastingAddress(instruction, actions, register, data) : register;
  const target = bufferTarget(instruction, { bytes: transfer.bytes, offsetsIn });
  return sequence([...actions, transferAction(instruction, target, kind, each, parts)]);
}

function load(transfer: Transfer): Opcode {
  return memoryOpcode({ path: 'buffer', kind: 'load', bytes: transfer.bytes }, (instruction) => {
    instruction.counters = ['load'];
    const data = instruction.vectorDestination({ half: transfer.half });
    return transferWords(instruction, 'read', transfer, data);
  });
}

function store(transfer: Transfer): Opcode {
  return memoryOpcode({ path: 'buffer', kind: 'store', bytes: transfer.bytes }, (instruction) => {
    instruction.counters = ['store'];
    return transferWords(instruction, 'write', transfer, instruction.vgpr(0));
  });
}

/** The old value replaces the data. */
function atomic(operation: Operation): Opcode {
  const access = atomicAccess('buffer', operation);
  return memoryOpcode(access, (instruction) => {
    const { returns } = takeCachePolicy(instruction);
    const data = instruction.vgpr(0);
    instruction.counters = [returns ? 'load' : 'store'];
    if (returns) {
      instruction.alsoReads(data);
      instruction.vectorDestination({ count: access.bytes / 4 });
    }
    const registers = { data: data.index, destination: returns ? data.index : undefined };
    return atomicAction(instruction, bufferTarget(instruction), operation, registers);
  });
}

export const BUFFER: OpcodeTable = {
  ...derive(LOADS, load, 'buffer_load_*'),
  ...derive(STORES, store, 'buffer_store_*'),
  ...derive(MEMORY_ATOMICS, atomic, 'buffer_atomic_*'),
  buffer_atomic_csub_u32: atomic(MEMORY_ATOMICS.sub_clamp_u32),
};
