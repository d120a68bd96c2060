import type { AccessKind } from '../../machine/race-detector.js';
import { heapI32 } from '../../simd/heap.js';
import { decodeAccess, type Access } from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import { hasLane, LANES } from '../decode/slots.js';
import type { Operation } from '../decode/execution.js';

/** Whether a load or store may be used to synchronise threads. */
export function isStrong({ form }: Decoder): boolean {
  return form.ordering !== undefined && form.ordering !== 'weak';
}

function signatureOf(offsets: Int32Array, lanes: number): number {
  let signature = lanes;
  for (let lane = 0; lane < LANES; lane++) {
    if (!hasLane(lanes, lane)) continue;
    signature = (Math.imul(signature, 31) + offsets[lane] + heapI32[offsets[lane] >> 2]) | 0;
  }
  return signature;
}

/** As `decodeAccess`, for an atomic or a strong load or store, with its `.acquire` and `.release`. */
export function decodeStrongAccess(
  op: Decoder,
  index: number,
  kind: Exclude<AccessKind, 'read' | 'write'>,
  bytes: number,
  update?: string,
): Access {
  const access = decodeAccess(op, index, kind, bytes, update);
  const acquires = op.form.ordering === 'acquire' || op.form.ordering === 'acq_rel';
  const releases = op.form.ordering === 'release' || op.form.ordering === 'acq_rel';
  const reads = kind !== 'atomic-write' && op.form.opcode !== 'red';
  return (warp, lanes) => {
    const offsets = access(warp, lanes);
    const { ordering } = warp;
    if (reads) {
      ordering.noteStrongRead(offsets, lanes);
      warp.poll(signatureOf(offsets, lanes));
    }
    if (acquires) ordering.acquire();
    if (releases) ordering.release();
    if (kind !== 'atomic-read') ordering.noteStrongWrite(offsets, lanes);
    return offsets;
  };
}

export function fence({ form }: Decoder): Operation {
  const [acquires, releases] = [form.ordering !== 'release', form.ordering !== 'acquire'];
  return ({ ordering }) => {
    if (acquires) ordering.acquire();
    if (releases) ordering.release();
  };
}
