import { simd } from '../../simd/routines.js';
import type { Operation } from '../alu/operation.js';
import { copyActiveLanes, offsetOf } from '../alu/rows.js';
import type { Instruction } from '../instruction.js';
import { derive, memoryOpcode, type Opcode, type OpcodeTable } from '../opcode.js';
import { vectorPlace } from '../places.js';
import { ROW_BYTES, Vgpr } from '../registers.js';
import { sequence, type Action } from '../action.js';
import { atomicAccess, atomicAction, EXCHANGES, LDS_ATOMICS } from './atomics.js';
import { takeAccessKind } from './cache-policy.js';
import {
  lastingAddress,
  LOADS,
  STORES,
  transferAction,
  wholePart,
  type Part,
  type Target,
  type Transfer,
} from './transfers.js';

function ldsTarget({ registerBytes }: Instruction, register: number, offset: number): Target {
  const locate: Action = (wave) => {
    const { addressesAt } = wave.context.memory;
    for (let at = 0; at < 4 * wave.size; at += ROW_BYTES) {
      simd.addresses32(addressesAt + 2 * at, offsetOf(wave, register) + at, offset);
    }
  };
  return { space: 'shared', locate, address: { row: register * registerBytes, offset } };
}

type Direction = 'load' | 'store';

/** A load names its data before the address, and a store after it. */
function move(
  instruction: Instruction,
  direction: Direction,
  transfer: Transfer,
  offset: number,
  parts: Part[],
): Action {
  const loads = direction === 'load';
  const actions: Action[] = [];
  let address = instruction.vgpr(loads ? 1 : 0).index;
  instruction.address = { vector: address, offset };
  instruction.counters = ['lds'];
  if (loads) instruction.vectorDestination({ half: transfer.half });
  if (loads && parts.length > 1)
    address = lastingAddress(instruction, actions, address, instruction.vgpr(0));
  const target = ldsTarget(instruction, address, offset);
  const kind = takeAccessKind(instruction, loads ? 'read' : 'write');
  return sequence([...actions, transferAction(instruction, target, kind, transfer, parts)]);
}

function oneAddress(direction: Direction, transfer: Transfer): Opcode {
  return memoryOpcode({ path: 'lds', kind: direction, bytes: transfer.bytes }, (instruction) => {
    const parts = wholePart(instruction.vgpr(direction === 'load' ? 0 : 1));
    return move(instruction, direction, transfer, instruction.takeNumber('offset'), parts);
  });
}

/** The `2addr` forms have two offsets, which count in elements or in strides of 64 elements. */
function takeTwoOffsets(instruction: Instruction, unitBytes: number): number[] {
  return ['offset0', 'offset1'].map((name) => instruction.takeNumber(name) * unitBytes);
}

function twoAddresses(direction: Direction, bytes: 4 | 8, elementsPerUnit: 1 | 64): Opcode {
  const access = { path: 'lds', kind: direction, bytes, hasTwoAddresses: true } as const;
  return memoryOpcode(access, (instruction) => {
    const [first, second] = takeTwoOffsets(instruction, bytes * elementsPerUnit);
    const registers =
      direction === 'load'
        ? [instruction.vgpr(0).index, instruction.vgpr(0).index + bytes / 4]
        : [instruction.vgpr(1).index, instruction.vgpr(2).index];
    const parts = [
      { offset: 0, register: registers[0] },
      { offset: second - first, register: registers[1] },
    ];
    return move(instruction, direction, { bytes }, first, parts);
  });
}

function atomic(operation: Operation, returns: boolean): Opcode {
  return memoryOpcode(atomicAccess('lds', operation), (instruction) => {
    const address = Number(returns);
    const destination = returns ? instruction.vectorDestination() : undefined;
    const vector = instruction.vgpr(address).index;
    const offset = instruction.takeNumber('offset');
    instruction.address = { vector, offset };
    instruction.counters = ['lds'];
    const registers = {
      data: instruction.vgpr(address + 1).index,
      extra: operation.sources.length === 3 ? instruction.vgpr(address + 2).index : undefined,
      destination: destination?.index,
    };
    return atomicAction(instruction, ldsTarget(instruction, vector, offset), operation, registers);
  });
}

/** The old values wait in the emulator's own registers, since their destination may be a source. */
function twoExchanges(operation: Operation, elementsPerUnit: 1 | 64): Opcode {
  const access = { ...atomicAccess('lds', operation), hasTwoAddresses: true };
  return memoryOpcode(access, (instruction) => {
    const { index, count } = instruction.vectorDestination();
    const vector = instruction.vgpr(1).index;
    const offsets = takeTwoOffsets(instruction, access.bytes * elementsPerUnit);
    instruction.address = { vector, offset: offsets[0] };
    instruction.counters = ['lds'];
    const exchanges = offsets.map((offset, part) =>
      atomicAction(instruction, ldsTarget(instruction, vector, offset), operation, {
        data: instruction.vgpr(2 + part).index,
        destination: Vgpr.matrices + (part * count) / 2,
      }),
    );
    const deliver: Action = (wave) => {
      for (let word = 0; word < count; word++) {
        copyActiveLanes(wave, index + word, vectorPlace(wave.size, Vgpr.matrices + word));
      }
    };
    return sequence([...exchanges, deliver]);
  });
}

/** LDS names put `d16` last: `d16_hi_u8` is `u8_d16_hi`. */
function ldsSpelling(name: string): string {
  return name.replace(/^(d16(?:_hi)?)_(\w+)$/, '$2_$1');
}

const RETURNING = { ...LDS_ATOMICS, storexchg_b32: EXCHANGES.b32, storexchg_b64: EXCHANGES.b64 };

// prettier-ignore
export const LDS: OpcodeTable = {
  ...derive(LOADS, (transfer) => oneAddress('load', transfer), (name) => `ds_load_${ldsSpelling(name.replace('b16', 'u16'))}`),
  ...derive(STORES, (transfer) => oneAddress('store', transfer), (name) => `ds_store_${ldsSpelling(name)}`),
  ds_load_2addr_b32:           twoAddresses('load', 4, 1),
  ds_load_2addr_b64:           twoAddresses('load', 8, 1),
  ds_load_2addr_stride64_b32:  twoAddresses('load', 4, 64),
  ds_load_2addr_stride64_b64:  twoAddresses('load', 8, 64),
  ds_store_2addr_b32:          twoAddresses('store', 4, 1),
  ds_store_2addr_b64:          twoAddresses('store', 8, 1),
  ds_store_2addr_stride64_b32: twoAddresses('store', 4, 64),
  ds_store_2addr_stride64_b64: twoAddresses('store', 8, 64),
  ...derive(EXCHANGES, (operation) => twoExchanges(operation, 1), 'ds_storexchg_2addr_rtn_*'),
  ...derive(EXCHANGES, (operation) => twoExchanges(operation, 64), 'ds_storexchg_2addr_stride64_rtn_*'),
  ...derive(LDS_ATOMICS, (operation) => atomic(operation, false), 'ds_*'),
  ...derive(RETURNING, (operation) => atomic(operation, true), (name) => `ds_${name.replace(/_[^_]+$/, '_rtn$&')}`),
};
