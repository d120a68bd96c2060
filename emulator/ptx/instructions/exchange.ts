/** Shuffles, votes, matches and reductions among the lanes of a warp. */
import type { Operand } from '../../../ptx/syntax/ast.js';
import { f32 } from '../../numerics/formats.js';
import { max, min } from '../../numerics/min-max.js';
import { heapI32 } from '../../simd/heap.js';
import { recordCall } from '../../simd/routine-calls.js';
import { ShuffleField, ShuffleMode } from '../../simd/ptx-codes.js';
import { simd } from '../../simd/routines.js';
import type { Decoder } from '../decode/decoder.js';
import { onWholeWarp, registerOf } from '../decode/shortcut.js';
import {
  bitsOf,
  hasLane,
  LANES,
  locate,
  lowestLane,
  SINK,
  writePredicate,
  type Slot,
} from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import { lanesOf, type Party } from '../run/collective.js';
import { collective, forEachLane } from './collectives.js';
import { COMBINATIONS } from './compare.js';
import { sourceAt, type Source } from './lanewise.js';

function optionalPredicate(op: Decoder, operand: Operand | undefined): Slot {
  return operand ? op.destination(operand, 'pred') : SINK;
}

/** The lane to read, or -1 if that is out of range. */
type SourceLane = (lane: number, b: number, segmentMask: number, bound: number) => number;

function upTo(bound: number, source: number): number {
  return source <= bound ? source : -1;
}

const SHUFFLES: Readonly<Record<string, SourceLane>> = {
  up: (lane, b, _, bound) => (lane - b >= bound ? lane - b : -1),
  down: (lane, b, _, bound) => upTo(bound, lane + b),
  bfly: (lane, b, _, bound) => upTo(bound, lane ^ b),
  idx: (lane, b, segmentMask, bound) => upTo(bound, (lane & segmentMask) | (b & ~segmentMask)),
};

const offered = new Int32Array(LANES);

/** What a lane gets from one that takes no part is undefined, and here it is poison. */
function shuffle(op: Decoder): Operation {
  const sourceLane = op.select(SHUFFLES);
  const [result, inRange] = op.pair(0);
  const operands = {
    d: op.destination(result, 'b32'),
    p: optionalPredicate(op, inRange),
    a: op.source(1),
    b: op.source(2),
    c: op.source(3),
  };
  op.shortcut = onWholeWarp(() => {
    const { up, down, bfly, idx } = ShuffleMode;
    const record: number[] = [];
    record[ShuffleField.mode] = op.select({ up, down, bfly, idx });
    for (const name of ['d', 'p', 'a', 'b', 'c'] as const) {
      record[ShuffleField[name]] = registerOf(operands[name]);
    }
    return [recordCall(simd.shuffleLanes, record)];
  });
  return collective(op, op.source(4), operands, (warp, parties) => {
    const { poison } = warp.context.device;
    const present = lanesOf(parties);
    for (const { operands, base, lanes } of parties) {
      const a = locate(base, operands.a);
      for (let lane = 0; lane < LANES; lane++) {
        if (hasLane(lanes, lane)) offered[lane] = heapI32[a + lane];
      }
    }
    for (const { operands, base, lanes } of parties) {
      const d = locate(base, operands.d);
      const b = locate(base, operands.b);
      const c = locate(base, operands.c);
      let valid = 0;
      for (let lane = 0; lane < LANES; lane++) {
        if (!hasLane(lanes, lane)) continue;
        const segmentMask = (heapI32[c + lane] >> 8) & 31;
        const bound = (lane & segmentMask) | (heapI32[c + lane] & 31 & ~segmentMask);
        const source = sourceLane(lane, heapI32[b + lane] & 31, segmentMask, bound);
        if (source >= 0) valid |= 1 << lane;
        const from = source < 0 ? lane : source;
        heapI32[d + lane] = hasLane(present, from) ? offered[from] : poison;
      }
      writePredicate(locate(base, operands.p), valid, lanes);
    }
  });
}

/** The lanes whose values count for `lane`. */
function membersOf(party: Party<{ members: Slot }>, lane: number, present: number): number {
  return heapI32[locate(party.base, party.operands.members) + lane] & present;
}

const VOTES: Readonly<Record<string, (ayes: number, members: number) => number>> = {
  all: (ayes, members) => Number(ayes === members),
  any: (ayes) => Number(ayes !== 0),
  uni: (ayes, members) => Number(ayes === 0 || ayes === members),
  ballot: (ayes) => ayes,
};

function vote(op: Decoder): Operation {
  const outcome = op.select(VOTES);
  const isBallot = op.has('ballot');
  const members = op.source(2);
  const operands = { d: op.destination(0), a: op.predicate(1), members };
  return collective(op, members, operands, (_, parties) => {
    const present = lanesOf(parties);
    let ayes = 0;
    for (const { operands, base, lanes } of parties) {
      ayes |= (heapI32[locate(base, operands.a.slot)] ^ operands.a.flip) & lanes;
    }
    forEachLane(parties, (party, lane) => {
      const voters = membersOf(party, lane, present);
      const result = outcome(ayes & voters, voters);
      const d = locate(party.base, party.operands.d);
      if (isBallot) heapI32[d + lane] = result;
      else writePredicate(d, -result, 1 << lane);
    });
  });
}

function valuesOf<Value>(
  parties: readonly Party<{ a: Source }>[],
  read: (source: Source, at: number) => Value,
): Value[] {
  const values: Value[] = [];
  forEachLane(parties, ({ operands: { a }, base }, lane) => {
    values[lane] = read(a, locate(base, a.slot) + lane);
  });
  return values;
}

function match(op: Decoder): Operation {
  const needsAll = op.has('all');
  const isWide = bitsOf(op.type) > 32;
  const [result, agreed] = op.pair(0);
  const members = op.source(2);
  const [d, p] = [op.destination(result, 'b32'), optionalPredicate(op, agreed)];
  return collective(op, members, { d, p, a: sourceAt(op, 1), members }, (_, parties) => {
    const present = lanesOf(parties);
    const values = valuesOf(parties, (source, at) =>
      isWide ? source.bigint(at) : source.word(at),
    );
    forEachLane(parties, (party, lane) => {
      const { operands, base } = party;
      const others = membersOf(party, lane, present);
      let equal = 0;
      for (let other = 0; other < LANES; other++) {
        if (hasLane(others, other) && values[other] === values[lane]) equal |= 1 << other;
      }
      heapI32[locate(base, operands.d) + lane] = needsAll && equal !== others ? 0 : equal;
      writePredicate(locate(base, operands.p), equal === others ? -1 : 0, 1 << lane);
    });
  });
}

const REDUCTIONS: Readonly<Record<string, (a: number, b: number) => number>> = {
  add: (a, b) => a + b,
  min: Math.min,
  max: Math.max,
  ...COMBINATIONS,
};

/** A lane's value passes through `taken` before it is combined. */
function reduce(
  op: Decoder,
  combine = op.select(REDUCTIONS),
  taken = (word: number): number => word,
): Operation {
  const members = op.source(2);
  const operands = { d: op.destination(0), a: sourceAt(op, 1), members };
  return collective(op, members, operands, (_, parties) => {
    const present = lanesOf(parties);
    const values = valuesOf(parties, (source, at) => taken(source.word(at)));
    forEachLane(parties, (party, lane) => {
      let total = values[lane];
      let others = membersOf(party, lane, present) & ~(1 << lane);
      for (; others !== 0; others &= others - 1) total = combine(total, values[lowestLane(others)]);
      heapI32[locate(party.base, party.operands.d) + lane] = total;
    });
  });
}

function reduceFloats(op: Decoder): Operation {
  const choose = op.select({ min, max });
  const winning = op.has('NaN') ? 'all' : 'none';
  const kept = op.has('abs') ? 0x7fff_ffff : -1;
  return reduce(
    op,
    (a, b) => choose(f32, a, b, 'nvidia', winning),
    (word) => (f32.isNan(word) ? f32.canonicalNan : word & kept),
  );
}

function elect(op: Decoder): Operation {
  const [leader, isLeader] = op.pair(0);
  const members = op.source(1);
  const operands = {
    d: op.destination(leader, 'b32'),
    p: optionalPredicate(op, isLeader),
    members,
  };
  return collective(op, members, operands, (_, parties) => {
    const present = lanesOf(parties);
    forEachLane(parties, (party, lane) => {
      const elected = lowestLane(membersOf(party, lane, present));
      heapI32[locate(party.base, party.operands.d) + lane] = elected;
      writePredicate(locate(party.base, party.operands.p), 1 << elected, 1 << lane);
    });
  });
}

export const EXCHANGE_EXECUTIONS = {
  shfl: define(shuffle),
  vote: define(vote),
  match: define(match),
  redux: define(reduce),
  reduxFloat: define(reduceFloats),
  elect: define(elect),
} satisfies Executions;
