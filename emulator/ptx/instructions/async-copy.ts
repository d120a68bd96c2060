// https://docs.nvidia.com/cuda/parallel-thread-execution/#data-movement-and-conversion-instructions-non-bulk-copy
import { heapU32, heapU8 } from '../../numerics/heap.js';
import { decodeAddress, memoryOperation, SHARED } from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import { hasLane, LANES } from '../decode/slots.js';
import { define, type Definition, type Operation } from '../decode/syntax.js';
import type { Warp } from '../run/warp.js';
import { forEachValue } from './control.js';
import { PREFETCH_SIZE, skipCachePolicy } from './memory.js';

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

  const read = (warp: Warp, size: number, lanes: number, into: Uint8Array): void => {
    if (size > bytes)
      throw warp.fault('out-of-bounds', `reads ${size} bytes for a copy of ${bytes}`);
    if (size === 0) return;
    const offsets = warp.context.memory.resolve({ ...load, bytes: size }, lanes);
    for (let lane = 0; lane < LANES; lane++) {
      if (!hasLane(lanes, lane)) continue;
      for (let byte = 0; byte < size; byte++)
        into[lane * bytes + byte] = heapU8[offsets[lane] + byte];
    }
  };

  return (warp, lanes) => {
    const { memory, device } = warp.context;
    const data = new Uint8Array(LANES * bytes);
    from.load(warp);
    forEachValue(
      lanes,
      (lane) => sizeOf(warp, lane),
      (size, group) => read(warp, size, group, data),
    );
    to.load(warp);
    const addresses = memory.addresses.slice(0, LANES);
    const offsets = memory.resolve(store, lanes);
    for (let lane = 0; lane < LANES; lane++) {
      if (hasLane(lanes, lane)) device.fillWithPoison(offsets[lane], bytes);
    }
    warp.copies.begin({ store, addresses, words: new Int32Array(data.buffer) }, lanes);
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

export const ASYNC_COPY_DEFINITIONS: readonly Definition[] = [
  define(`cp.async.ca|cg.${SHARED}.global{.L2::cache_hint}${PREFETCH_SIZE}`, copy),
  define('cp.async.commit_group', () => (warp, lanes) => warp.copies.commit(lanes)),
  define('cp.async.wait_group', waitForGroups),
  define('cp.async.wait_all', () => waitForAll),
];
