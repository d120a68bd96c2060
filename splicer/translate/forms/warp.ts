/** Barriers, and exchanges among the lanes of a warp. */
import type { Value } from '../ir/graph.js';
import { effect, exchange, fromLane, laneXor, pure } from '../ir/operations.js';
import { BOOL, U32, unsigned, VOID, type ValueType } from '../ir/types.js';
import type { Site } from '../ssa/site.js';
import { cppInteger, type Lowerings } from './lowering.js';

const ALL_LANES = 0xffff_ffffn;

export const WAVE_BARRIER = effect('wave_barrier()', [], VOID);

/** A Radeon has one barrier, which waits for all waves that have not ended. */
function barrier(site: Site): void {
  const { build, instruction, context } = site;
  const reduces = site.has('red');
  const hasCount = instruction.operands.length > (reduces ? 3 : 1);
  const { extents } = context.blockShape;
  const threads = extents.length === 3 ? extents[0] * extents[1] * extents[2] : undefined;
  const waitsForAll = !hasCount || Number(site.source(reduces ? 2 : 1, 'u32').bits) === threads;
  if (site.has('arrive') || !waitsForAll)
    throw site.refuse('a Radeon has no barrier for a part of a block');
  if (!reduces) return void build.append(effect('block_barrier()', [], VOID, { name: 'barrier' }));

  const text = site.choose({
    popc: 'count_in_block($0)',
    and: 'count_in_block(!$0) == 0',
    or: 'count_in_block($0) != 0',
  });
  const vote = site.source(instruction.operands.length - 1, 'pred');
  const operation = effect(text, [BOOL], site.has('popc') ? U32 : BOOL, {
    name: 'barrier',
    lanes: 'agree',
  });
  site.write(site.operand(0), build.append(operation, vote));
}

/** The lane that a shuffle names, and whether that is within its segment. */
function shuffleSource(site: Site): { source: Value; isInRange: Value } {
  const { build } = site;
  const lane = build.lane();
  const step = build.integer('and', site.source(2), 31);
  const segment = build.integer('and', build.integer('shr', site.source(3), 8), 31);
  const inSegment = (value: Value): Value =>
    build.integer(
      'or',
      build.integer('and', lane, segment),
      build.integer('and', value, build.integer('xor', segment, 31)),
    );
  const bound = inSegment(site.source(3));
  const source = site.choose({
    up: () => build.integer('sub', lane, step),
    down: () => build.add(lane, step),
    bfly: () => build.integer('xor', lane, step),
    idx: () => inSegment(step),
  })();

  const bounds = site.source(3).bits;
  const spansSegment = bounds !== undefined && (bounds & 31n) === 31n;
  const staysInside =
    site.has('idx') || (site.has('bfly') && (step.mayBeSet & segment.mayBeSet) === 0n);
  if (spansSegment && staysInside) return { source, isInRange: build.constant(1, 1) };
  const test = pure(`int32_t($0) ${site.has('up') ? '>=' : '<='} int32_t($1)`, [U32, U32], BOOL);
  return { source, isInRange: build.apply(test, source, bound) };
}

function shuffle(site: Site): void {
  const { build } = site;
  const { source, isInRange } = shuffleSource(site);
  const mask = site.source(2).bits;
  const isButterfly = site.has('bfly') && mask !== undefined && isInRange.bits === 1n;
  const result = isButterfly
    ? build.apply(laneXor(Number(mask & 31n)), site.source(1))
    : build.apply(fromLane(32), site.source(1), build.select(isInRange, source, build.lane()));
  site.writePair(
    (operand) => site.write(operand, result),
    () => isInRange,
  );
}

/** Calls a function of the headers on a value of each lane that the last operand names. */
function amongMembers(site: Site, name: string, gives: ValueType, isShared: boolean): Value {
  const [value, members] = site.sources();
  const lanes = isShared && members.bits === ALL_LANES ? 'agree' : 'differ';
  const operation = exchange(`${name}($0, $1)`, [unsigned(value.type.bits), U32], gives, { lanes });
  return site.build.apply(operation, value, members);
}

function vote(site: Site): void {
  const name = site.choose({
    all: 'vote_all',
    any: 'vote_any',
    uni: 'vote_uniform',
    ballot: 'ballot',
  });
  site.write(site.operand(0), amongMembers(site, name, site.has('ballot') ? U32 : BOOL, true));
}

function match(site: Site): void {
  const { build } = site;
  const lanes = amongMembers(site, site.has('all') ? 'match_all' : 'match_any', U32, false);
  site.writePair(
    (operand) => site.write(operand, lanes),
    () => build.apply(pure('$0 != 0', [U32], BOOL), lanes),
  );
}

function reduce(site: Site): void {
  const name = `reduce_lanes<Reduction::${site.form.options.at(-1)}_of, ${cppInteger(site)}>`;
  site.write(site.operand(0), amongMembers(site, name, U32, true));
}

function reduceFloats(site: Site): void {
  const name = `reduce_floats<${site.has('max')}, ${site.has('abs')}, ${site.has('NaN')}>`;
  site.write(site.operand(0), amongMembers(site, name, U32, true));
}

function elect(site: Site): void {
  const { build } = site;
  const leader = build.apply(exchange('first_member($0)', [U32], U32), site.source(1));
  site.writePair(
    (operand) => site.write(operand, leader),
    () => build.apply(pure('$0 == $1', [U32, U32], BOOL), leader, build.lane()),
  );
}

export const WARP_LOWERINGS: Lowerings = {
  barrier,
  warpBarrier: ({ build }) => void build.append(WAVE_BARRIER),
  shfl: shuffle,
  vote,
  match,
  redux: reduce,
  reduxFloat: reduceFloats,
  elect,
  activemask: (site) =>
    site.write(site.operand(0), site.build.apply(exchange('active_lanes()', [], U32))),
};
