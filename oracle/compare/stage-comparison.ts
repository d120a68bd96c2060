import { floatTypeOf } from '../../ptx/analysis/data-flow.js';
import type { Stage } from '../../splicer/taps/stages.js';
import { joinDistances, measureDistance, type Distance } from './distance.js';
import { holdsInformation, showValue, type ShownValue } from './elements.js';
import { gatherEvidence, joinEvidence, type Evidence } from './evidence.js';
import { withReferenceNans, type NanTypes } from './nans.js';
import { addTallies, compareValues, EMPTY_TALLY, type Tally, type Values } from './tally.js';

export interface StageDifference {
  /** Counted with x fastest. */
  readonly block: number;
  readonly instance: number;
  readonly row: number;
  readonly column: number;
  /** Null if that side never wrote the value. */
  readonly reference: ShownValue | null;
  readonly native: ShownValue | null;
}

export interface StageComparison extends Tally {
  /** Whether the reference holds any value other than zeros and NaNs. */
  readonly informative: boolean;
  readonly first?: StageDifference;
  readonly evidence?: Evidence;
  readonly distance?: Distance;
}

export const NOTHING_COMPARED: StageComparison = { ...EMPTY_TALLY, informative: false };

export interface ComparisonRules {
  /** Also measures how far the stages lie apart. */
  readonly measures?: boolean;
  /** If given, any NaN equals any other. */
  readonly nanTypes?: NanTypes['stages'];
}

/** Compares one block's instances of a stage. */
export function compareStage(
  stage: Pick<Stage, 'name' | 'rows' | 'columns' | 'elementType' | 'elementBytes'>,
  block: number,
  reference: Values,
  actual: Values,
  { measures, nanTypes }: ComparisonRules = {},
): StageComparison {
  const floats =
    nanTypes && (nanTypes[stage.name] ?? [floatTypeOf(stage.elementType) ?? []].flat());
  const native = withReferenceNans(
    reference,
    actual,
    floats?.map((type) => ({ type })),
  );
  const { tally, first } = compareValues(reference, native, stage.elementBytes);
  const informative = holdsInformation(reference, stage);
  const distance = measures ? measureDistance(reference, native, stage) : undefined;
  if (!first) return comparisonOf(tally, { informative, distance });

  const { rows, columns } = stage;
  const difference = {
    block,
    instance: Math.floor(first.index / (rows * columns)),
    row: Math.floor(first.index / columns) % rows,
    column: first.index % columns,
    reference: showValue(first.reference, stage),
    native: showValue(first.native, stage),
  };
  // A variant is meant to differ, so there is no cause to look for.
  const evidence = measures ? undefined : gatherEvidence(stage, block, reference, native);
  return comparisonOf(tally, { informative, first: difference, evidence, distance });
}

export function joinComparisons(earlier: StageComparison, later: StageComparison): StageComparison {
  const informative = earlier.informative || later.informative;
  const first = earlier.first ?? later.first;
  const evidence = joinEvidence(earlier.evidence, later.evidence);
  const distance = joinDistances(earlier.distance, later.distance);
  return comparisonOf(addTallies(earlier, later), { informative, first, evidence, distance });
}

/** It runs for each stage of each block, and spreading the two would cost more than comparing. */
function comparisonOf(
  { equal, different, referenceOnly, nativeOnly }: Tally,
  { informative, first, evidence, distance }: Omit<StageComparison, keyof Tally>,
): StageComparison {
  return { equal, different, referenceOnly, nativeOnly, informative, first, evidence, distance };
}
