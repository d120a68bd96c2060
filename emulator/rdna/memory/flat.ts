/** The three families that address each lane on its own: global, scratch, and flat for any space. */
import { SHARED_APERTURE_HIGH } from '../../machine/device.js';
import { heapI32, heapU32 } from '../../simd/heap.js';
import { constantRow } from '../../simd/routine-calls.js';
import { simd } from '../../simd/routines.js';
import type { Operation } from '../alu/operation.js';
import { offsetOf } from '../alu/rows.js';
import type { RegisterUse } from '../effects.js';
import type { Instruction } from '../instruction.js';
import { derive, memoryOpcode, type Opcode, type OpcodeTable } from '../opcode.js';
import { isOff } from '../operands.js';
import { Issue, loadedSlots } from '../outstanding.js';
import { Sgpr, sgprOffset } from '../registers.js';
import type { Action } from '../action.js';
import type { GfxWave } from '../wave.js';
import { atomicAccess, atomicAction, MEMORY_ATOMICS } from './atomics.js';
import { takeAccessKind, takeCachePolicy } from './cache-policy.js';
import {
  LOADS,
  STORES,
  transferAction,
  wholePart,
  type Target,
  type Transfer,
} from './transfers.js';

type Family = 'global' | 'scratch' | 'flat';

const WORD = 2 ** 32;

function wideAddresses(register: number, offset: number): Action {
  return (wave) => {
    const { addresses, addressesAt } = wave.context.memory;
    if (wave.size === 32) return simd.addresses64(addressesAt, offsetOf(wave, register), offset);
    const low = wave.wordOf(register);
    const high = wave.wordOf(register + 1);
    for (let lane = 0; lane < wave.size; lane++) {
      addresses[lane] = heapU32[high + lane] * WORD + heapU32[low + lane] + offset;
    }
  };
}

function offsetAddresses(base: number, register: number, offset: number): Action {
  return (wave) => {
    const { addresses } = wave.context.memory;
    const start = wave.addressIn(base) + offset;
    const first = wave.wordOf(register);
    for (let lane = 0; lane < wave.size; lane++) addresses[lane] = start + heapU32[first + lane];
  };
}

function scratchAddresses(base: number, register: number | undefined, offset: number): Action {
  return (wave) => {
    const { addresses } = wave.context.memory;
    const start = wave.sgprs[base] + offset;
    const first = wave.wordOf(register ?? 0);
    for (let lane = 0; lane < wave.size; lane++) {
      addresses[lane] = (start + (register === undefined ? 0 : heapI32[first + lane])) | 0;
    }
  };
}

function scratchTarget(
  { registerBytes, site }: Instruction,
  base: number,
  register: number | undefined,
  offset: number,
): Target {
  const row = register === undefined ? constantRow(0) : register * registerBytes;
  const scalarBase = sgprOffset(site.waveSize, Sgpr.staging);
  return {
    space: 'private',
    locate: scratchAddresses(base, register, offset),
    address: { row, scalarBase, offset },
    prepare(calls, write) {
      calls.routine(simd.widenWord, scalarBase, calls.scalar(base));
      write();
    },
  };
}

/** The vector address is at `position`; a scalar one, or `off`, is the last operand. */
function targetOf(instruction: Instruction, family: Family, position: number): Target {
  const { operands } = instruction;
  const offset = instruction.takeNumber('offset');
  const hasBase = family !== 'flat' && !isOff(operands[operands.length - 1]);
  const base = hasBase ? instruction.sgpr(-1).index : Sgpr.zeros;
  if (family === 'scratch') {
    const register = isOff(operands[position]) ? undefined : instruction.vgpr(position).index;
    return scratchTarget(instruction, base, register, offset);
  }
  const { index } = instruction.vgpr(position);
  instruction.address = { vector: index, scalar: hasBase ? base : undefined, offset };
  const locate = hasBase ? offsetAddresses(base, index, offset) : wideAddresses(index, offset);
  const scalarBase = sgprOffset(instruction.site.waveSize, base);
  const address = { row: index * instruction.registerBytes, wide: !hasBase, scalarBase, offset };
  return { space: family === 'flat' ? 'generic' : 'global', locate, address };
}

/** Whether the access that just ran was in LDS for any lane. */
function touchedLds(wave: GfxWave): boolean {
  return wave.context.memory.addresses.some(
    (address, lane) =>
      lane < wave.size &&
      wave.isActive(lane) &&
      Math.floor(address / WORD) === SHARED_APERTURE_HIGH,
  );
}

/** Notes the counters that an access raises. A flat one raises that of LDS too. */
function withCounters(
  instruction: Instruction,
  family: Family,
  access: Action,
  { stores, destination }: { stores: boolean; destination?: RegisterUse },
): Action {
  const counter = destination ? 'load' : 'store';
  instruction.counters = family === 'flat' ? [counter, 'lds'] : [counter];
  if (family !== 'flat') return access;
  // What it leaves outstanding in LDS depends on the addresses, which a stretch cannot foresee.
  instruction.runsLast = true;
  const { location } = instruction.site;
  const elsewhere = new Issue('lds', location, [], false);
  const inLds = new Issue('lds', location, loadedSlots(destination ? [destination] : []), stores);
  return (wave) => {
    access(wave);
    wave.outstanding = wave.outstanding.after(touchedLds(wave) ? inLds : elsewhere);
  };
}

function load(family: Family, transfer: Transfer): Opcode {
  return memoryOpcode({ path: family, kind: 'load', bytes: transfer.bytes }, (instruction) => {
    const kind = takeAccessKind(instruction, 'read');
    const destination = instruction.vectorDestination({ half: transfer.half });
    const target = targetOf(instruction, family, 1);
    const action = transferAction(instruction, target, kind, transfer, wholePart(destination));
    return withCounters(instruction, family, action, { stores: false, destination });
  });
}

function store(family: Family, transfer: Transfer): Opcode {
  return memoryOpcode({ path: family, kind: 'store', bytes: transfer.bytes }, (instruction) => {
    const kind = takeAccessKind(instruction, 'write');
    const parts = wholePart(instruction.vgpr(1));
    const target = targetOf(instruction, family, 0);
    const action = transferAction(instruction, target, kind, transfer, parts);
    return withCounters(instruction, family, action, { stores: true });
  });
}

function atomic(family: Family, operation: Operation): Opcode {
  return memoryOpcode(atomicAccess(family, operation), (instruction) => {
    const { returns } = takeCachePolicy(instruction);
    const address = Number(returns);
    const destination = returns ? instruction.vectorDestination() : undefined;
    const registers = {
      data: instruction.vgpr(address + 1).index,
      destination: destination?.index,
    };
    const target = targetOf(instruction, family, address);
    const action = atomicAction(instruction, target, operation, registers);
    return withCounters(instruction, family, action, { stores: true, destination });
  });
}

function transfersOf(family: Family): OpcodeTable {
  return {
    ...derive(LOADS, (transfer) => load(family, transfer), `${family}_load_*`),
    ...derive(STORES, (transfer) => store(family, transfer), `${family}_store_*`),
  };
}

function atomicsOf(family: Family): OpcodeTable {
  return derive(MEMORY_ATOMICS, (operation) => atomic(family, operation), `${family}_atomic_*`);
}

export const FLAT: OpcodeTable = {
  ...transfersOf('global'),
  ...transfersOf('scratch'),
  ...transfersOf('flat'),
  ...atomicsOf('global'),
  ...atomicsOf('flat'),
  global_atomic_csub_u32: atomic('global', MEMORY_ATOMICS.sub_clamp_u32),
};
