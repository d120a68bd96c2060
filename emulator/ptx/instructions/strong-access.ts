import type { AccessKind } from '../../machine/race-detector.js';
import { decodeAccess, type Access } from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import type { Operation } from '../decode/syntax.js';

/** Whether a load or store may be used to synchronise threads. */
export function isStrong(op: Decoder): boolean {
  return ['volatile', 'relaxed', 'acquire', 'release'].some((order) => op.has(order));
}

/** As `decodeAccess`, for an atomic or a strong load or store, with its `.acquire` and `.release`. */
export function decodeStrongAccess(
  op: Decoder,
  index: number,
  kind: Exclude<AccessKind, 'read' | 'write'>,
  bytes: number,
): Access {
  const access = decodeAccess(op, index, kind, bytes);
  const acquires = op.has('acquire') || op.has('acq_rel');
  const releases = op.has('release') || op.has('acq_rel');
  const reads = kind !== 'atomic-write' && op.instruction.opcode !== 'red';
  return (warp, lanes) => {
    const offsets = access(warp, lanes);
    const { ordering } = warp;
    if (reads) {
      ordering.noteStrongRead(offsets, lanes);
      warp.poll();
    }
    if (acquires) ordering.acquire();
    if (releases) ordering.release();
    if (kind !== 'atomic-read') ordering.noteStrongWrite(offsets, lanes);
    return offsets;
  };
}

export function fence(op: Decoder): Operation {
  const [acquires, releases] = [!op.has('release'), !op.has('acquire')];
  return ({ ordering }) => {
    if (acquires) ordering.acquire();
    if (releases) ordering.release();
  };
}
