// https://docs.nvidia.com/cuda/parallel-thread-execution/#parallel-synchronization-and-communication-instructions-mbarrier
import { mergeClock } from '../../machine/barriers.js';
import type { AccessKind } from '../../machine/race-detector.js';
import { heapI32 } from '../../numerics/heap.js';
import { decodeAccess, SHARED } from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import { constantSlot, hasLane, LANES, rowOf, writePredicate } from '../decode/slots.js';
import { define, type Definition, type Operation } from '../decode/syntax.js';
import { Mbarrier } from '../run/mbarrier.js';
import type { Warp } from '../run/warp.js';
import { copyRows } from './move.js';

const OBJECT_BYTES = 8;

/** Calls `visit` for each lane, with the heap offset that operand `index` addresses. */
function onOffsets(
  op: Decoder,
  index: number,
  kind: AccessKind,
  visit: (warp: Warp, lane: number, offset: number) => void,
): Operation {
  const access = decodeAccess(op, index, kind, OBJECT_BYTES);
  return (warp, lanes) => {
    const offsets = access(warp, lanes);
    for (let lane = 0; lane < LANES; lane++)
      if (hasLane(lanes, lane)) visit(warp, lane, offsets[lane]);
  };
}

function onBarriers(
  op: Decoder,
  index: number,
  visit: (warp: Warp, lane: number, barrier: Mbarrier) => void,
): Operation {
  return onOffsets(op, index, 'atomic', (warp, lane, offset) => {
    const barrier = warp.kernel.mbarriers.get(offset);
    if (!barrier) throw warp.fault('bad-barrier', 'uses an mbarrier that is not initialised');
    visit(warp, lane, barrier);
  });
}

function initialize(op: Decoder): Operation {
  const counts = op.source(1, 'u32');
  return onOffsets(op, 0, 'write', (warp, lane, offset) => {
    const barrier = new Mbarrier(heapI32[warp.at(counts) + lane], warp.context.block.waveCount);
    warp.kernel.mbarriers.set(offset, barrier);
  });
}

function invalidate(op: Decoder): Operation {
  return onOffsets(op, 0, 'write', (warp, _, offset) => warp.kernel.mbarriers.delete(offset));
}

/** The state that an arrival returns is the phase in its low word, and the pending count above. */
function arrive(op: Decoder): Operation {
  const state = op.destination(0, 'b64');
  const counts = op.operandCount > 2 ? op.source(2, 'u32') : constantSlot(1n);
  const drops = op.has('arrive_drop');
  return onBarriers(op, 1, (warp, lane, barrier) => {
    const count = heapI32[warp.at(counts) + lane];
    if (count > barrier.pending || (count === barrier.pending && op.has('noComplete'))) {
      const what = `arrives ${count} times at an mbarrier with ${barrier.pending} arrivals pending`;
      throw warp.fault('bad-barrier', what);
    }
    heapI32[warp.at(state) + lane] = barrier.phase;
    heapI32[warp.at(state) + LANES + lane] = barrier.pending;
    if (drops) barrier.expected -= count;
    barrier.arrive(count, warp.ordering.endStretch());
  });
}

/** Without `.noinc` the arrival is announced first, so that it leaves the count as it was. */
function arriveAfterCopies(op: Decoder): Operation {
  const count = op.has('noinc') ? 1 : 0;
  const arriveNow = onBarriers(op, 0, (warp, _, barrier) =>
    barrier.arrive(count, warp.ordering.endStretch()),
  );
  return (warp, lanes) => {
    warp.copies.wait(lanes, -1);
    arriveNow(warp, lanes);
  };
}

function testPhase(op: Decoder): Operation {
  const isComplete = op.destination(0, 'pred');
  const phases = op.source(2, 'b32');
  const compared = op.has('parity') ? 1 : -1;
  // `try_wait` may always return at once, so its time limit does not matter.
  if (op.has('try_wait') && op.operandCount > 3) op.source(3, 'u32');
  const test = onBarriers(op, 1, (warp, lane, barrier) => {
    const isOver = ((barrier.phase ^ heapI32[warp.at(phases) + lane]) & compared) !== 0;
    if (isOver) mergeClock(warp.context.clock, barrier.completed);
    writePredicate(warp.at(isComplete), isOver ? -1 : 0, 1 << lane);
  });
  return (warp, lanes) => {
    test(warp, lanes);
    warp.poll();
  };
}

function pendingCount(op: Decoder): Operation {
  return copyRows([op.destination(0, 'b32')], [rowOf(op.source(1, 'b64'), 1)]);
}

const OBJECT = `{.${SHARED}}.b64`;

export const MBARRIER_DEFINITIONS: readonly Definition[] = [
  define(`mbarrier.init${OBJECT}`, initialize),
  define(`mbarrier.inval${OBJECT}`, invalidate),
  define(`mbarrier.arrive|arrive_drop{.noComplete}{.release}{.cta}${OBJECT}`, arrive),
  define(`mbarrier.test_wait|try_wait{.parity}{.acquire}{.cta}${OBJECT}`, testPhase),
  define('mbarrier.pending_count.b64', pendingCount),
  define(`cp.async.mbarrier.arrive{.noinc}${OBJECT}`, arriveAfterCopies),
];
