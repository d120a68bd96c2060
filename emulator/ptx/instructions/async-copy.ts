// https://docs.nvidia.com/cuda/parallel-thread-execution/#data-movement-and-conversion-instructions-non-bulk-copy
import { heapU32, heapU8, heapView } from '../../simd/heap.js';
import { simd } from '../../simd/routines.js';
import { decodeAddress, memoryOperation } from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import { hasLane, LANES, lowestLane, sharedRows } from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import type { Warp } from '../run/warp.js';
import { forEachValue } from './control.js';
import { skipCachePolicy } from './memory.js';

/** The heap offset of a spare row. */
const POISON = -4 * sharedRows(1);

/** How many bytes a lane reads. The rest of its copy is zeros. */
function sourceSize(op: Decoder, bytes: number): (warp: Warp, lane: number) => number {
  if (op.operandCount === (op.has('L2::cache_hint') ? 4 : 3)) return () => bytes;
  const operand = op.operand(3);
  if (operand.kind === 'register' && operand.register.type === 'pred') {
    const ignores = op.predicate(operand);
    return (warp, lane) => (hasLane(warp.test(ignores), lane) ? 0 : bytes);
  }
  const sizes = op.source(operand, 'u32');
  return (warp, lane) => heapU32[warp.at(sizes) + lane];
}

/** The destination holds poison from now until the wait, so a read that comes too early shows. */
function copy(op: Decoder): Operation {
  const [to, from] = [decodeAddress(op, 0, 'shared'), decodeAddress(op, 1, 'global')];
  const bytes = op.integer(2);
  if (![4, 8, 16].includes(bytes)) throw op.malformed('copies 4, 8 or 16 bytes');
  const sizeOf = sourceSize(op, bytes);
  skipCachePolicy(op);
  const store = memoryOperation(op, 'shared', 'write', bytes);
  const load = memoryOperation(op, 'global', 'read', bytes);

  const read = (warp: Warp, size: number, lanes: number, into: Int32Array): void => {
    if (size > bytes)
      throw warp.fault('out-of-bounds', `reads ${size} bytes for a copy of ${bytes}`);
    if (size === 0) return;
    const operation = size === bytes ? load : { ...load, bytes: size };
    const offsets = warp.context.memory.resolve(operation, lanes);
    for (let rest = lanes; rest !== 0; rest &= rest - 1) {
      const lane = lowestLane(rest);
      const first = (lane * bytes) >> 2;
      for (let word = 0; word < size >> 2; word++) {
        into[first + word] = heapView.getInt32(offsets[lane] + 4 * word, true);
      }
      for (let byte = size & ~3; byte < size; byte++) {
        into[first + (byte >> 2)] |= heapU8[offsets[lane] + byte] << (8 * (byte & 3));
      }
    }
  };

  return (warp, lanes) => {
    const { memory, device } = warp.context;
    const words = new Int32Array((LANES * bytes) / 4);
    from.load(warp);
    forEachValue(
      lanes,
      (lane) => sizeOf(warp, lane),
      (size, group) => read(warp, size, group, words),
    );
    to.load(warp);
    const addresses = memory.addresses.slice(0, LANES);
    const offsets = memory.resolve(store, lanes);
    simd.broadcast(POISON, device.poison);
    for (let skip = 0; skip < bytes; skip += 4) {
      simd.scatterWords(POISON, offsets.byteOffset, lanes, skip);
    }
    warp.copies.begin({ store, addresses, words }, lanes);
  };
}

function waitForGroups(op: Decoder): Operation {
  const groupsLeft = op.integer(0);
  return (warp, lanes) => warp.copies.wait(lanes, groupsLeft);
}

const waitForAll: Operation = ({ copies }, lanes) => {
  copies.commit(lanes);
  copies.wait(lanes, 0);
};

export const ASYNC_COPY_EXECUTIONS = {
  copyAsync: define(copy),
  commitCopies: define(() => (warp, lanes) => warp.copies.commit(lanes)),
  waitForCopyGroups: define(waitForGroups),
  waitForAllCopies: define(() => waitForAll),
} satisfies Executions;
