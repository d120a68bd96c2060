// https://docs.nvidia.com/cuda/parallel-thread-execution/#parallel-synchronization-and-communication-instructions-mbarrier
import { mergeClock } from '../../machine/barriers.js';
import type { AccessKind } from '../../machine/race-detector.js';
import { heapI32 } from '../../simd/heap.js';
import { decodeAccess } from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import { define, inTurn, type Executions, type Operation } from '../decode/execution.js';
import { constantSlot, hasLane, LANES, rowOf, writePredicate } from '../decode/slots.js';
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
  const counts = op.source(1);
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
  const state = op.destination(0);
  const counts = op.operandCount > 2 ? op.source(2) : constantSlot(1n);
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
    barrier.arrive(count, warp.ordering.advanceClock());
  });
}

/** Without `.noinc` the arrival is announced first, so that it leaves the count as it was. */
function arriveAfterCopies(op: Decoder): Operation {
  const count = op.has('noinc') ? 1 : 0;
  const arriveNow = onBarriers(op, 0, (warp, _, barrier) =>
    barrier.arrive(count, warp.ordering.advanceClock()),
  );
  return inTurn([(warp, lanes) => warp.copies.wait(lanes, -1), arriveNow]);
}

function testPhase(op: Decoder): Operation {
  const isComplete = op.destination(0);
  const phases = op.source(2);
  const compared = op.has('parity') ? 1 : -1;
  // `try_wait` may always return at once, so its time limit does not matter.
  if (op.has('try_wait') && op.operandCount > 3) op.source(3);
  const test = onBarriers(op, 1, (warp, lane, barrier) => {
    const isOver = ((barrier.phase ^ heapI32[warp.at(phases) + lane]) & compared) !== 0;
    if (isOver) mergeClock(warp.context.clock, barrier.completed);
    writePredicate(warp.at(isComplete), isOver ? -1 : 0, 1 << lane);
  });
  return inTurn([test, (warp) => warp.poll()]);
}

function pendingCount(op: Decoder): Operation {
  return copyRows([op.destination(0)], [rowOf(op.source(1), 1)]);
}

export const MBARRIER_EXECUTIONS = {
  mbarrierInit: define(initialize),
  mbarrierInvalidate: define(invalidate),
  mbarrierArrive: define(arrive),
  mbarrierTest: define(testPhase),
  mbarrierPendingCount: define(pendingCount),
  arriveAfterCopies: define(arriveAfterCopies),
} satisfies Executions;
