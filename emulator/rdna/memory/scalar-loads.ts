import { transferCall } from '../../machine/transfer-calls.js';
import type { MemoryOperation } from '../../machine/wave-memory.js';
import { heapU8 } from '../../simd/heap.js';
import { constantRow, type RoutineCall } from '../../simd/routine-calls.js';
import { signExtend } from '../../numerics/bits.js';
import type { Instruction } from '../instruction.js';
import { derive, memoryOpcode, type Opcode, type OpcodeTable } from '../opcode.js';
import { Sgpr, sgprOffset } from '../registers.js';
import type { Action } from '../action.js';
import type { GfxWave } from '../wave.js';
import { scalarRange } from './buffer-descriptor.js';
import { takeAccessKind } from './cache-policy.js';
import { WHOLE_REGISTER_LOADS, type Transfer } from './transfers.js';

const TRANSFERS = { ...WHOLE_REGISTER_LOADS, b256: { bytes: 32 }, b512: { bytes: 64 } };

/** How many of a load's bytes come from memory, from where, and the word that fills the others. */
interface Source {
  readonly address: number;
  readonly bytes: number;
  readonly filler: number;
}

type Locate = (
  wave: GfxWave,
  base: number,
  offset: number,
  bytes: number,
  instruction: Instruction,
) => Source;

/** The hardware ignores the address bits below a word. */
function aligned(address: number, bytes: number): number {
  return address - (address % Math.min(bytes, 4));
}

/**
 * Compilers widen an aligned load to the next size that exists, such as 12 bytes to 16, which cannot
 * leave the page. If that takes it past the end of an allocation, the excess reads as poison.
 */
const direct: Locate = (wave, base, offset, bytes) => {
  const { device } = wave.context;
  const address = aligned(wave.addressIn(base) + offset, bytes);
  const leastUsed = bytes <= 4 ? 1 : bytes / 2 + 1;
  const region = address % bytes === 0 ? device.find(address, leastUsed) : undefined;
  const available = region ? region.base + region.size - address : bytes;
  return { address, bytes: Math.min(bytes, available), filler: device.poison };
};

const throughDescriptor: Locate = (wave, first, offset, bytes, instruction) => {
  const { base, size } = scalarRange(instruction, wave, first);
  const start = aligned(offset, bytes);
  const available = Math.min(bytes, Math.max(size - start, 0));
  // The manuals check only where a scalar load's word starts, but where a vector load's ends.
  if (available !== aligned(available, bytes))
    throw instruction.unsupported('a word that is partly in range');
  return { address: aligned(base, bytes) + start, bytes: available, filler: 0 };
};

/** The offset is an immediate, a register, or a register with an `offset:` modifier. */
function offsetReader(instruction: Instruction, extra: number): (wave: GfxWave) => number {
  const operand = instruction.operands[2];
  if ('value' in operand) return () => operand.value + extra;
  const { index } = instruction.sgpr(2);
  return ({ sgprs }) => (sgprs[index] >>> 0) + extra;
}

/** A scalar load as a vector load by lane 0 alone, with scalar registers for its destinations. */
function directCall(
  instruction: Instruction,
  operation: MemoryOperation,
  destination: number,
  extra: number,
): RoutineCall {
  const placeOf = (register: number): number => sgprOffset(instruction.site.waveSize, register);
  const operand = instruction.operands[2];
  const isFixed = 'value' in operand;
  return transferCall({
    operation,
    address: {
      row: isFixed ? constantRow(0) : placeOf(instruction.sgpr(2).index),
      scalarBase: placeOf(instruction.sgpr(1).index),
      offset: extra + (isFixed ? operand.value : 0),
    },
    rows: Array.from({ length: operation.bytes / 4 }, (_, word) => placeOf(destination + word)),
    mask: constantRow(1),
  });
}

const loaded = new Int32Array(16);
const loadedBytes = new Uint8Array(loaded.buffer);

function load(locate: Locate, transfer: Transfer): Opcode {
  return memoryOpcode({ path: 'scalar', kind: 'load', bytes: transfer.bytes }, (instruction) => {
    instruction.counters = ['scalar'];
    const destination = instruction.scalarDestination(0);
    const base = instruction.sgpr(1).index;
    const extra = instruction.takeNumber('offset');
    const readOffset = offsetReader(instruction, extra);
    const kind = takeAccessKind(instruction, 'read');
    const { location } = instruction.site;
    const words = Math.ceil(transfer.bytes / 4);
    const bits = 8 * transfer.bytes;

    const action: Action = (wave) => {
      const offset = readOffset(wave);
      const { address, bytes, filler } = locate(wave, base, offset, transfer.bytes, instruction);
      loaded.fill(bits < 32 ? 0 : filler);
      if (bytes > 0) {
        const { memory } = wave.context;
        const operation: MemoryOperation = { space: 'global', kind, bytes, alignment: 1, location };
        memory.addresses[0] = address;
        const [heapOffset] = memory.resolve(operation, 1);
        for (let at = 0; at < bytes; at++) loadedBytes[at] = heapU8[heapOffset + at];
      }
      if (transfer.signed) loaded[0] = signExtend(loaded[0], bits);
      for (let word = 0; word < words; word++) wave.sgprs[destination + word] = loaded[word];
    };
    if (locate === direct && bits >= 32 && destination !== Sgpr.sink) {
      const { bytes } = transfer;
      const operation = { space: 'global', kind, bytes, alignment: 4, location } as const;
      action.write = (calls) =>
        calls.call(directCall(instruction, operation, destination, extra), action);
    }
    return action;
  });
}

export const SCALAR_LOADS: OpcodeTable = {
  ...derive(TRANSFERS, (transfer) => load(direct, transfer), 's_load_*'),
  ...derive(TRANSFERS, (transfer) => load(throughDescriptor, transfer), 's_buffer_load_*'),
};
