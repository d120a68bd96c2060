import type { Launch } from '../../emulator/machine/launch.js';
import type { NativeOutline } from '../../splicer/native/read-source.js';
import type { Stage } from '../../splicer/taps/stages.js';
import type { SourceLocation } from '../../support/errors.js';
import { describeInstance } from '../compare/describe.js';
import type { Matrix } from '../compare/evidence.js';
import type { StageComparison } from '../compare/stage-comparison.js';
import { warpsPerBlock } from '../run/with-room.js';

/** Later stages mostly repeat the first one's error. */
const MAX_SAMPLES = 3;

/** Both sides' values in the first instance of a stage that differs. */
export interface StageSample {
  readonly stage: Stage;
  readonly place: string;
  readonly reference: Matrix;
  readonly native: Matrix;
  readonly taps: readonly SourceLocation[];
}

/** The taps that name a stage, or else those that compute their stage and so may be its own. */
export function tapsOf({ stages }: NativeOutline, name: string): SourceLocation[] {
  const named = stages.filter(({ stage }) => stage === name);
  const candidates = named.length > 0 ? named : stages.filter(({ stage }) => stage === undefined);
  return candidates.map(({ location }) => location);
}

export function samplesOf(
  stages: readonly Stage[],
  comparisons: readonly StageComparison[],
  launch: Launch,
  outline: NativeOutline,
): StageSample[] {
  const samples = stages.flatMap((stage, index) => {
    const { first, evidence } = comparisons[index];
    if (!first || !evidence) return [];
    const place = describeInstance(first, launch.grid, warpsPerBlock(launch));
    const { reference, native } = evidence;
    return { stage, place, reference, native, taps: tapsOf(outline, stage.name) };
  });
  return samples.slice(0, MAX_SAMPLES);
}
