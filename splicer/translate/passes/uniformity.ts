/**
 * Finds the values that all lanes of a warp share, and the blocks that they all run together. Only
 * in such a block may a lane do work for another.
 */
import { controllingEdges, type Edge } from '../../../ptx/analysis/control-dependence.js';
import { dominates, TRAP, type Block, type Value } from '../ir/graph.js';
import { exchange } from '../ir/operations.js';
import { BOOL, U32 } from '../ir/types.js';
import { liveValues } from '../ir/walk.js';
import type { Graph } from '../ssa/to-ssa.js';

/** Stands for the way into the first block. */
const START: Edge = { from: -1, to: 0 };

/** A trap ends the launch, so the lanes that go on past one are all there were. */
function livingSuccessors({ successors }: Block): Block[] {
  const living = successors.filter((next) => next.successors.length > 0 || next.exit !== TRAP);
  return living.length > 0 ? living : successors;
}

function controllersOf(blocks: readonly Block[]): Edge[][] {
  const exit = blocks.length;
  const successorsOf = (id: number): number[] =>
    blocks[id].successors.length > 0 ? livingSuccessors(blocks[id]).map((next) => next.id) : [exit];
  const edges = controllingEdges({ blocks, exit, successorsOf, blockOf: (id) => blocks[id] });
  // What no branch ahead of it decides runs whenever the code does.
  return edges.map((own, id) => (own.some(({ from }) => from < id) ? own : [...own, START]));
}

/**
 * The blocks at the ends of edges that a correct kernel takes with all lanes or none, since they lead
 * to an instruction that needs them all. With several such ways in, each could bring a part.
 */
function forcedEdges(blocks: readonly Block[], controllers: readonly Edge[][]): Set<number> {
  const forced = new Set<number>();
  for (const block of blocks.filter(({ needsWholeWarp }) => needsWholeWarp)) {
    const edges = controllers[block.id];
    const waysIn = edges.filter(({ from }) => from < 0 || !dominates(block, blocks[from]));
    if (waysIn.length === 1) for (const { to } of edges) forced.add(to);
  }
  return forced;
}

function isUniform({ operation, args, block }: Value): boolean {
  const { kind, lanes, space, name } = operation;
  const agree = args.every((arg) => arg.isUniform);
  if (lanes) return lanes === 'agree' && (kind === 'input' || block.isWhole);
  switch (kind) {
    case 'constant':
    case 'pure':
      return agree;
    case 'phi':
      return agree && block.hasWholeEdges;
    case 'load':
      // Each thread has its own local memory, and a generic address may lead there.
      return agree && block.isWhole && space !== 'local' && space !== 'generic';
    default:
      return name === 'from-lane' && block.isWhole && args.some((arg) => arg.isUniform);
  }
}

export function findUniformity(graph: Graph): void {
  const { blocks, startsWhole } = graph;
  const controllers = controllersOf(blocks);
  const forced = forcedEdges(blocks, controllers);
  const leavesWhole = (from: Block): boolean => {
    const ways = livingSuccessors(from);
    const agrees =
      ways.length === 1 || from.condition?.isUniform || ways.some(({ id }) => forced.has(id));
    return from.isWhole && Boolean(agrees);
  };
  const isWholeEdge = ({ from, to }: Edge): boolean =>
    forced.has(to) || (from < 0 ? startsWhole : leavesWhole(blocks[from]));

  // All is assumed at first and taken back where it fails, so that a loop's counter stays uniform.
  const values = liveValues(blocks);
  for (const value of values) value.isUniform = true;
  for (const block of blocks) Object.assign(block, { isWhole: true, hasWholeEdges: true });
  for (let isSettled = false; !isSettled;) {
    isSettled = true;
    for (const value of values) {
      if (!value.isUniform || isUniform(value)) continue;
      value.isUniform = isSettled = false;
    }
    for (const block of blocks) {
      const { isWhole, hasWholeEdges } = block;
      block.isWhole &&= block.needsWholeWarp || controllers[block.id].every(isWholeEdge);
      block.hasWholeEdges &&= block.isWhole && block.predecessors.every(leavesWhole);
      isSettled &&= isWhole === block.isWhole && hasWholeEdges === block.hasWholeEdges;
    }
  }
  tellCompiler(graph, values, forced);
}

/** LLVM keeps uniform values and branches in the scalar unit, but only where it can see that they are. */
function tellCompiler(
  { blocks, build }: Graph,
  values: readonly Value[],
  forced: ReadonlySet<number>,
): void {
  for (const block of blocks) {
    const { condition, successors, isWhole } = block;
    if (
      !condition ||
      condition.isUniform ||
      !isWhole ||
      !successors.some(({ id }) => forced.has(id))
    )
      continue;
    const agreed = exchange('agreed($0)', [BOOL], BOOL, { lanes: 'agree' });
    block.condition = build.within(block, condition.line, () => build.apply(agreed, condition));
  }
  for (const value of values.filter((each) => each.is('from-lane') && each.args[1].isUniform)) {
    value.operation = exchange('broadcast($0, $1)', [value.type, U32], value.type, {
      name: 'from-lane',
    });
  }
}
