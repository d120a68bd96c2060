import type { Launch } from '../../emulator/machine/launch.js';
import type { Stage } from '../../splicer/taps/stages.js';
import type { SourceLocation } from '../../support/errors.js';
import { describeInstance } from '../compare/describe.js';
import { matricesOf, type Matrix } from '../compare/evidence.js';
import type { StageComparison } from '../compare/stage-comparison.js';
import type { RunReport } from '../report.js';
import { warpsPerBlock } from '../run/with-room.js';

/** Later stages mostly repeat the first one's error. */
const MAX_SAMPLES = 3;

/** Both sides' values in the first instance of a stage that differs. */
export interface StageSample {
  readonly stage: Stage;
  readonly place: string;
  readonly reference: Matrix;
  readonly native: Matrix;
  readonly tap: SourceLocation | undefined;
}

export function samplesOf(
  stages: readonly Stage[],
  comparisons: readonly StageComparison[],
  launch: Launch,
  run: RunReport,
): StageSample[] {
  const samples: StageSample[] = [];
  // A run that a fault ended has no stages: its values are unfinished.
  for (const [index, { tap }] of run.stages.entries()) {
    const { first, evidence } = comparisons[index];
    if (!first || !evidence || samples.length === MAX_SAMPLES) continue;
    const stage = stages[index];
    const place = describeInstance(first, launch.grid, warpsPerBlock(launch));
    samples.push({ stage, place, ...matricesOf(evidence, stage), tap });
  }
  return samples;
}
