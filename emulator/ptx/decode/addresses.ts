import type { AddressOperand, PtxFunction, Variable } from '../../../ptx/syntax/ast.js';
import type { AccessKind } from '../../machine/race-detector.js';
import { RegionField } from '../../machine/records.js';
import type { Region } from '../../machine/region.js';
import type { LaneAddress } from '../../machine/transfer-calls.js';
import type { AddressSpace, MemoryOperation } from '../../machine/wave-memory.js';
import { heapI32 } from '../../simd/heap.js';
import { simd } from '../../simd/routines.js';
import { genericBase } from '../layout/spaces.js';
import type { Warp } from '../run/warp.js';
import type { Decoder } from './decoder.js';
import { registerOf } from './shortcut.js';
import { bitsOf, constantSlot, sharedRows } from './slots.js';
import { placeOf } from './symbols.js';

/** A decoded `[address]`. */
export interface Address {
  readonly space: AddressSpace;
  /** Puts each lane's address in `context.memory.addresses`. */
  readonly load: (warp: Warp) => void;
  /** The same for a routine call, if one can work it out. */
  readonly inCalls?: LaneAddress;
}

/** Two words that hold the address of the running kernel's parameters. */
const PARAMETER_BASE = sharedRows(1);
/** The same for the start of the running frame's private memory. */
const STACK_BASE = sharedRows(1);
const ZEROS = registerOf(constantSlot(0n));

export function setParameterBase({ record }: Region): void {
  heapI32[-PARAMETER_BASE] = record[RegionField.baseLow];
  heapI32[1 - PARAMETER_BASE] = record[RegionField.baseHigh];
}

export function setStackBase(offset: number): void {
  heapI32[-STACK_BASE] = offset;
  heapI32[1 - STACK_BASE] = 0;
}

/** Checks and records an access, and returns each lane's byte offset into the heap. */
export type Access = (warp: Warp, lanes: number) => Int32Array;

/** Constants and a kernel's parameters are in global memory, a function's on its stack. */
export function spaceOf({ form, code }: Decoder): AddressSpace {
  const space = form.spaces.at(0) ?? 'generic';
  if (space === 'generic' || space === 'shared') return space;
  const isOnStack = space === 'param' && (form.parameterOwner ?? code.definition.kind) === 'func';
  return isOnStack || space === 'local' ? 'private' : 'global';
}

export function decodeAddress(op: Decoder, index: number, space = spaceOf(op)): Address {
  const operand = op.operand(index);
  if (operand.kind !== 'address') throw op.unmodelledOperand(operand);
  const offset = Number(BigInt.asIntN(64, operand.offset));
  const { base } = operand;
  if (!base) return { space, load: (warp) => warp.context.memory.addresses.fill(offset) };
  if (base.kind === 'register') return registerAddress(op, operand, space, offset);

  const place = placeOf(op.code, base.symbol);
  const isParameter = base.symbol.kind === 'variable' && base.symbol.space === 'param';
  if (space !== 'generic' && space !== place.space && !isParameter) {
    throw op.malformed(`cannot reach ${base.symbol.name}, which is in another state space`);
  }
  const start = offset + (space === 'generic' ? genericBase(place.space) : 0);
  return {
    space: space === 'generic' ? space : place.space,
    load: (warp) => warp.context.memory.addresses.fill(place.address(warp) + start),
    inCalls: space === 'generic' ? undefined : fixedAddress(op, base.symbol, offset),
  };
}

/** The address of a kernel's parameter, a static shared array or a stack variable. */
function fixedAddress(
  op: Decoder,
  symbol: Variable | PtxFunction,
  offset: number,
): LaneAddress | undefined {
  if (symbol.kind !== 'variable' || Math.abs(offset) > 2 ** 30) return undefined;
  const onStack = op.code.stack.offsets.get(symbol);
  if (onStack !== undefined) {
    return { row: ZEROS, scalarBase: registerOf(STACK_BASE), offset: onStack + offset };
  }
  const { parameters, shared } = op.code.entry;
  const place = parameters.offsets.get(symbol) ?? shared.offsets.get(symbol);
  if (place === undefined) return undefined;
  const scalarBase = symbol.space === 'shared' ? ZEROS : registerOf(PARAMETER_BASE);
  return { row: ZEROS, scalarBase, offset: place + offset };
}

function registerAddress(
  op: Decoder,
  { base }: AddressOperand,
  space: AddressSpace,
  offset: number,
): Address {
  if (base?.kind !== 'register') throw op.notModelled();
  const slot = op.source(base, 'b32');
  const row = registerOf(slot);
  // Shared and local memory are windows of less than 4 GiB, so their addresses wrap at 32 bits.
  if (space === 'shared' || space === 'private' || bitsOf(base.register.type) < 64) {
    const shortOffset = offset | 0;
    return {
      space,
      load: (warp) =>
        simd.addresses32(warp.context.memory.addressesAt, 4 * warp.at(slot), shortOffset),
      inCalls: { row, offset: shortOffset },
    };
  }
  return {
    space,
    load: (warp) => simd.addresses64(warp.context.memory.addressesAt, 4 * warp.at(slot), offset),
    inCalls: offset === (offset | 0) ? { row, wide: true, offset } : undefined,
  };
}

/** PTX wants every access aligned to its own size. */
export function memoryOperation(
  { location }: Decoder,
  space: AddressSpace,
  kind: AccessKind,
  bytes: number,
  update?: string,
): MemoryOperation {
  return { space, kind, update, bytes, alignment: bytes, location };
}

export function accessAt({ load }: Address, operation: MemoryOperation): Access {
  return (warp, lanes) => {
    load(warp);
    return warp.context.memory.resolve(operation, lanes);
  };
}

/** @param update See `MemoryOperation`. */
export function decodeAccess(
  op: Decoder,
  index: number,
  kind: AccessKind,
  bytes: number,
  update?: string,
): Access {
  const address = decodeAddress(op, index);
  return accessAt(address, memoryOperation(op, address.space, kind, bytes, update));
}
