import type { AddressOperand } from '../../../corpus/syntax/ast.js';
import type { AccessKind } from '../../machine/race-detector.js';
import type { AddressSpace, MemoryOperation } from '../../machine/wave-memory.js';
import { simd } from '../../numerics/simd-kernels.js';
import { genericBase } from '../layout/spaces.js';
import type { Warp } from '../run/warp.js';
import type { Decoder } from './decoder.js';
import { bitsOf } from './slots.js';
import { placeOf } from './symbols.js';

/** A decoded `[address]`. */
export interface Address {
  readonly space: AddressSpace;
  /** Puts each lane's address in `context.memory.addresses`. */
  readonly load: (warp: Warp) => void;
}

/** Checks and records an access, and returns each lane's byte offset into the heap. */
export type Access = (warp: Warp, lanes: number) => Int32Array;

export const SHARED = 'shared|shared::cta';

/** Constants and a kernel's parameters are in global memory, a function's on its stack. */
export function spaceOf(op: Decoder): AddressSpace {
  const param = op.code.definition.kind === 'entry' ? 'global' : 'private';
  const space = op.choose<AddressSpace>({
    global: 'global',
    const: 'global',
    shared: 'shared',
    'shared::cta': 'shared',
    local: 'private',
    param,
    'param::entry': 'global',
    'param::func': 'private',
  });
  return space ?? 'generic';
}

export function decodeAddress(op: Decoder, index: number, space = spaceOf(op)): Address {
  const operand = op.operand(index);
  if (operand.kind !== 'address') throw op.unmodelledOperand(operand);
  const offset = Number(BigInt.asIntN(64, operand.offset));
  const { base } = operand;
  if (!base) return { space, load: (warp) => warp.context.memory.addresses.fill(offset) };
  if (base.kind === 'register') return { space, load: registerAddress(op, operand, space, offset) };

  const place = placeOf(op.code, base.symbol);
  const isParameter = base.symbol.kind === 'variable' && base.symbol.space === 'param';
  if (space !== 'generic' && space !== place.space && !isParameter) {
    throw op.malformed(`cannot reach ${base.symbol.name}, which is in another state space`);
  }
  const start = offset + (space === 'generic' ? genericBase(place.space) : 0);
  return {
    space: space === 'generic' ? space : place.space,
    load: (warp) => warp.context.memory.addresses.fill(place.address(warp) + start),
  };
}

function registerAddress(
  op: Decoder,
  { base }: AddressOperand,
  space: AddressSpace,
  offset: number,
): Address['load'] {
  if (base?.kind !== 'register') throw op.notModelled();
  const slot = op.source(base, 'b32');
  // Shared and local memory are windows of less than 4 GiB, so their addresses wrap at 32 bits.
  if (space === 'shared' || space === 'private' || bitsOf(base.register.type) < 64) {
    const shortOffset = offset | 0;
    return (warp) =>
      simd.addresses32(warp.context.memory.addressesAt, 4 * warp.at(slot), shortOffset);
  }
  return (warp) => simd.addresses64(warp.context.memory.addressesAt, 4 * warp.at(slot), offset);
}

/** PTX wants every access aligned to its own size. */
export function memoryOperation(
  { location }: Decoder,
  space: AddressSpace,
  kind: AccessKind,
  bytes: number,
): MemoryOperation {
  return { space, kind, bytes, alignment: bytes, location };
}

export function decodeAccess(op: Decoder, index: number, kind: AccessKind, bytes: number): Access {
  const { space, load } = decodeAddress(op, index);
  const operation = memoryOperation(op, space, kind, bytes);
  return (warp, lanes) => {
    load(warp);
    return warp.context.memory.resolve(operation, lanes);
  };
}
