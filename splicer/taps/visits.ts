/** How often a warp may reach a stage in one call of a cut, and in how many calls. */
import { controlFlowOf } from '../../ptx/analysis/control-flow.js';
import type { PtxFunction } from '../../ptx/syntax/ast.js';
import { contains, type Region } from '../cut/region.js';
import type { StageSource } from './stages.js';

type Range = Pick<Region, 'first' | 'last'>;

export interface Call extends Range {
  readonly callee: string;
  /** Whether an argument has the role `instance()`. */
  readonly hasInstance: boolean;
}

/** False if the statement lies in a loop inside the range, or if a path through the range skips it. */
export function runsOncePerCall(entry: PtxFunction, range: Range, index: number): boolean {
  const isInside = (statement: number): boolean => contains(range, statement);
  const afterwards = reachable(entry, controlFlowOf(entry).successorsOf(index), isInside);
  const without = reachable(entry, [range.first], (each) => each !== index && isInside(each));
  return !afterwards.has(index) && [...without].every(isInside);
}

/**
 * The callees whose `instance()`, which counts calls, may fall out of step with the stage's visits.
 * Their taps of it need the stage's own running count.
 */
export function calleesOutOfStep(
  entry: PtxFunction,
  calls: readonly Call[],
  { stage, start, fragments }: StageSource,
): string[] {
  const places = stage.phase === undefined ? fragments.map(({ statement }) => statement) : [start];
  const indexes = places.map(({ index }) => index);
  // The count follows native taps, and would miss the visits that stay in the PTX.
  if (!indexes.every((index) => calls.some((call) => contains(call, index)))) return [];

  const staysInStep = (call: Call): boolean =>
    indexes.length === 1 &&
    (runsOncePerCall(entry, call, indexes[0]) || !isEnteredAgain(entry, call));
  return calls
    .filter((call) => call.hasInstance && indexes.some((index) => contains(call, index)))
    .filter((call) => !staysInStep(call))
    .map(({ callee }) => callee);
}

function isEnteredAgain(entry: PtxFunction, range: Range): boolean {
  const isInside = (statement: number): boolean => contains(range, statement);
  const exits = [...reachable(entry, [range.first], isInside)].filter((each) => !isInside(each));
  return [...reachable(entry, exits, (each) => !isInside(each))].some(isInside);
}

/** The statements that control gets to from `starts`, if it goes on only from those that it may pass. */
function reachable(
  entry: PtxFunction,
  starts: readonly number[],
  mayPass: (index: number) => boolean,
): Set<number> {
  const flow = controlFlowOf(entry);
  const reached = new Set(starts);
  for (const index of reached) {
    if (index === flow.exit || !mayPass(index)) continue;
    for (const next of flow.successorsOf(index)) reached.add(next);
  }
  return reached;
}
