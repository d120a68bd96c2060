/**
 * Where all warps multiply by the same FP8 weights, each decodes a share of them into LDS for all.
 * See translated/team.h. On a target with the FP8 WMMA, the same source loads them directly.
 */
import { isDynamicShared, layOutShared } from '../../../emulator/ptx/layout/memory.js';
import { reachOf } from '../../../emulator/ptx/layout/reach.js';
import { remembered } from '../../../support/lazy.js';
import type { TranslationJob } from '../frame.js';
import type { Builder } from '../ir/builder.js';
import type { Block, Value } from '../ir/graph.js';
import { effect, loading } from '../ir/operations.js';
import { splitOffset } from '../ir/simplify.js';
import { namedType, U64 } from '../ir/types.js';
import { dependenciesFirst, liveValues, spread, usersOf, type Users } from '../ir/walk.js';
import { isFp8 } from '../layout/operands.js';
import type { Graph } from '../ssa/to-ssa.js';

/** As `team_capacity` in the header. Each takes 1 KiB of LDS. */
const CAPACITY = 12;
/** With more LDS than this, a CU could hold only one block. */
const MOST_SHARED_BYTES = 32768;
/** Fewer tiles do not pay for their barriers. */
const SMALLEST_BATCH = 4;
const FEWEST_IN_BLOCK = 16;

const TEAM = namedType('Team', 64);

interface Weights {
  readonly operand: Value;
  readonly load: Value;
  readonly base: Value;
  readonly offset: bigint;
  /** The template arguments that say what a tile is, and where a lane's other words lie. */
  readonly layout: string;
  readonly firstUser: Value;
}

export function shareOperands({ blocks, build }: Graph, { kernel }: TranslationJob): void {
  const reach = reachOf(kernel.entry);
  const hasRoom =
    !reach.variables.some(isDynamicShared) &&
    layOutShared(reach).bytes + 1024 * CAPACITY <= MOST_SHARED_BYTES;
  if (!hasRoom) return;
  const values = liveValues(blocks);
  const users = usersOf(values);
  const own = values.filter(
    (value) => value.is('of-warp') || !['constant', 'input', 'pure'].includes(value.kind),
  );
  const differsByWarp = spread(own, users, () => true);

  const groups = new Map<string, Weights[]>();
  for (const operand of values.filter((value) => value.is('operand'))) {
    const weights = weightsOf(operand, users);
    if (!weights || differsByWarp.has(weights.base)) continue;
    const { block, follows, precedes } = weights.load;
    remembered(groups, `${block.id} ${follows?.id} ${precedes?.id}`, () => []).push(weights);
  }
  const taken = new Set<Block>();
  for (const group of [...groups.values()].sort((first, second) => second.length - first.length)) {
    const { block, line } = group[0].load;
    const batches = batchesOf(group);
    if (taken.has(block) || batches.flat().length < FEWEST_IN_BLOCK || !isRunByAll(block, blocks))
      continue;
    taken.add(block);
    build.within(block, line, () => share(build, batches));
  }
}

function weightsOf(operand: Value, users: Users): Weights | undefined {
  const { factor = '' } = operand.operation;
  const words = operand.args[0].args;
  const [load] = words;
  const isAlike = (word: Value): boolean =>
    word.is('load') &&
    word.operation.space === 'global' &&
    word.block === operand.block &&
    word.follows === load.follows &&
    word.precedes === load.precedes;
  if (!isFp8(factor) || words.length !== 4 || !words.every(isAlike)) return undefined;
  const addresses = words.map(({ args }) => splitOffset(args[0]));
  const [{ base, offset }] = addresses;
  if (!base || addresses.some((address) => address.base !== base)) return undefined;
  const layout = [
    `Factor::${factor}`,
    ...addresses.slice(1).map((address) => BigInt.asIntN(64, address.offset - offset)),
  ].join(', ');
  const [firstUser] = (users.get(operand) ?? []).toSorted((first, second) => first.id - second.id);
  return { operand, load, base, offset, layout, firstUser };
}

/** Tiles of one phase that lie evenly spaced, in the order of their use. */
function batchesOf(group: readonly Weights[]): Weights[][] {
  const byPhase = new Map<string, Weights[]>();
  for (const weights of group.toSorted(
    (first, second) => first.firstUser.id - second.firstUser.id,
  )) {
    const { firstUser, base, layout } = weights;
    const stem = `${firstUser.phase?.number} ${base.id} ${layout}`;
    let part = 0;
    while (byPhase.get(`${stem} ${part}`)?.length === CAPACITY) part++;
    remembered(byPhase, `${stem} ${part}`, () => []).push(weights);
  }
  const isEven = (tiles: readonly Weights[]): boolean =>
    tiles.every(
      ({ offset }, index) => offset === tiles[0].offset + BigInt(index) * strideOf(tiles),
    );
  return [...byPhase.values()]
    .map((tiles) => tiles.sort((first, second) => Number(first.offset - second.offset)))
    .filter((tiles) => tiles.length >= SMALLEST_BATCH && isEven(tiles));
}

function strideOf([first, second]: readonly Weights[]): bigint {
  return second.offset - first.offset;
}

/** Whether every warp runs the block once, unless it ends without coming to another barrier. */
function isRunByAll(block: Block, blocks: readonly Block[]): boolean {
  const after = dependenciesFirst(block.successors, ({ successors }) => successors);
  const before = new Set(dependenciesFirst([block], ({ predecessors }) => predecessors));
  const past = dependenciesFirst([blocks[0]], (each) => (each === block ? [] : each.successors));
  const isQuiet = ({ sequence, endsThread }: Block): boolean =>
    endsThread && !sequence.some((value) => value.is('barrier'));
  return !after.includes(block) && past.every((each) => before.has(each) || isQuiet(each));
}

function share(build: Builder, batches: readonly Weights[][]): void {
  const { follows, precedes } = batches[0][0].load;
  const team = Object.assign(
    build.make(effect('join_team()', [], TEAM, { name: 'barrier', lanes: 'agree' }), []),
    { follows, label: 'team' },
  );
  build.block.sequence.push(team);
  let previous: { staged: Value; operands: Value[] } = { staged: team, operands: [] };
  for (const tiles of batches) {
    const [{ base, offset, layout, firstUser }] = tiles;
    const type = namedType(`SharedTiles<${layout}, ${strideOf(tiles)}>`, 64);
    const stage = effect(`share_tiles<${type.name}, ${tiles.length}>($0, @1)`, [TEAM, U64], type);
    const staged = build.within(build.block, firstUser.line, () =>
      build.make(stage, [team, build.add(base, offset)]),
    );
    Object.assign(staged, { follows: previous.staged, precedes, label: 'weights' });
    for (const operand of previous.operands) operand.precedes = staged;

    const operands = tiles.map(({ operand }, index) =>
      Object.assign(operand, {
        operation: loading(`$0[${index}]`, [type], operand.type),
        args: [staged],
        precedes,
      }),
    );
    previous = { staged, operands };
  }
}
