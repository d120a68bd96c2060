// https://docs.nvidia.com/cuda/parallel-thread-execution/#parallel-synchronization-and-communication-instructions-bar
import type { SourceLocation } from '../../../support/errors.js';
import type { BarrierRound } from '../../machine/barriers.js';
import { countOnes } from '../../numerics/bits.js';
import { heapI32, heapU32 } from '../../simd/heap.js';
import type { Decoder, PredicateSource } from '../decode/decoder.js';
import { fillRow, LANES, locate, lowestLane, writePredicate, type Slot } from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import type { Party } from '../run/collective.js';
import type { Warp } from '../run/warp.js';
import { collective, EVERY_LANE } from './collectives.js';

const BARRIER_COUNT = 16;

interface Reduction {
  readonly destination: Slot;
  readonly vote: PredicateSource;
  write(to: number, round: BarrierRound, lanes: number): void;
}

interface BarrierOperands {
  readonly id: Slot;
  readonly threads: Slot | undefined;
  readonly waits: boolean;
  readonly reduction: Reduction | undefined;
  readonly location: SourceLocation;
}

type Parties = readonly Party<BarrierOperands>[];

const REDUCTIONS: Readonly<Record<string, Reduction['write']>> = {
  popc: (to, { votes }, lanes) => fillRow(to, votes, lanes),
  and: (to, { votes, voters }, lanes) => writePredicate(to, votes === voters ? -1 : 0, lanes),
  or: (to, { votes }, lanes) => writePredicate(to, votes > 0 ? -1 : 0, lanes),
};

function arrive(warp: Warp, parties: Parties): BarrierRound {
  const valueOf = ({ base, lanes }: Party<unknown>, slot: Slot): number =>
    heapU32[locate(base, slot) + lowestLane(lanes)];
  const [first] = parties;
  const { threads, location } = first.operands;
  const id = valueOf(first, first.operands.id);
  if (id >= BARRIER_COUNT || parties.some((party) => valueOf(party, party.operands.id) !== id)) {
    const what = `does not name one barrier below ${BARRIER_COUNT} in all its lanes`;
    throw warp.fault('bad-barrier', what, location);
  }
  const count = threads === undefined ? undefined : valueOf(first, threads);
  if (count !== undefined && (count === 0 || count % LANES !== 0)) {
    throw warp.fault(
      'bad-barrier',
      `waits for ${count} threads, which is no number of warps`,
      location,
    );
  }
  return warp.context.arrive(id, count === undefined ? undefined : count / LANES);
}

/** A warp arrives once all its lanes have come to a barrier instruction. */
function synchronize(warp: Warp, parties: Parties): void {
  const round = arrive(warp, parties);
  for (const { operands, base, lanes } of parties) {
    const vote = operands.reduction?.vote;
    if (!vote) continue;
    round.voters += countOnes(lanes);
    round.votes += countOnes((heapI32[locate(base, vote.slot)] ^ vote.flip) & lanes);
  }
  const waiting = parties.find(({ operands }) => operands.waits);
  if (!waiting) return;

  const { location } = waiting.operands;
  let hasWaited = false;
  warp.handOver({
    run() {
      if (!hasWaited) {
        hasWaited = true;
        return warp.context.waitFor(round, location);
      }
      for (const { operands, base, lanes } of parties) {
        const { reduction } = operands;
        reduction?.write(locate(base, reduction.destination), round, lanes);
      }
      return 'finished';
    },
    location: () => location,
  });
}

function barrier(op: Decoder): Operation {
  const reduces = op.has('red');
  const first = reduces ? 1 : 0;
  const hasCount = op.operandCount > (reduces ? 3 : 1);
  const reduction = reduces
    ? {
        destination: op.destination(0),
        vote: op.predicate(op.operandCount - 1),
        write: op.select(REDUCTIONS),
      }
    : undefined;
  const operands = {
    id: op.source(first),
    threads: hasCount ? op.source(first + 1) : undefined,
    waits: !op.has('arrive'),
    reduction,
    location: op.location,
  };
  return collective(op, EVERY_LANE, operands, synchronize, 'barrier');
}

/** `.aligned` promises that the warp is converged. It is gathered here in any case. */
export const BARRIER_EXECUTIONS = {
  barrier: define(barrier),
  warpBarrier: define((op) => collective(op, op.source(0), undefined, () => undefined)),
} satisfies Executions;
