/** Turns comparisons into diagnostics. */
import type { Launch } from '../../emulator/machine/launch.js';
import { formatLines } from '../../splicer/kernel.js';
import type { Diagnostic } from '../../support/errors.js';
import {
  CHECK_SIDES,
  describeKey,
  describeTally,
  describeValues,
  stageTitle,
} from '../compare/describe.js';
import { explainCause } from '../compare/diagnose.js';
import type { BufferReport, StageReport } from '../report.js';
import { warpsPerBlock } from '../run/with-room.js';

/** Only the first stage that differs is named: the later ones mostly follow from it. */
export function stageProblems(
  stages: readonly StageReport[],
  launch: Launch,
  file: string,
): Diagnostic[] {
  const differing = stages.filter(({ first }) => first);
  const stage = differing.at(0) ?? stages.find(({ identical }) => !identical);
  if (!stage) return [];

  const title = `${stageTitle(stage.name)} (lines ${formatLines(stage.lines)})`;
  const location = { file, line: stage.lines.firstLine };
  if (!stage.first) {
    const why = stage.equal === 0 ? 'never ran' : 'holds only zeros or NaNs';
    const hint = 'Use inputs that exercise it, or leave it out with --phase.';
    const message = `${title} ${why}, so its match proves nothing`;
    return [{ code: 'stage-proves-nothing', message, location, hint }];
  }

  const key = describeKey(stage.first, launch.grid, warpsPerBlock(launch));
  const message = [
    `${title}: ${describeTally(stage, 'values', CHECK_SIDES)}`,
    `first at ${key}: ${describeValues(stage.first, CHECK_SIDES)}`,
  ].join('\n');
  const hint = stage.causes?.map(explainCause).join('\n') || undefined;
  return [{ code: 'stage-mismatch', message, location, hint, related: stage.tap && [stage.tap] }];
}

/** Each buffer is named once, for the first build in which it differs. */
export function bufferProblems(buffers: readonly BufferReport[]): Diagnostic[] {
  const problems = new Map<string, Diagnostic>();
  for (const buffer of buffers) {
    const { build, first } = buffer;
    const title = bufferTitle(buffer);
    if (!first || problems.has(title)) continue;
    const side = build === 'module' ? 'module.hsaco' : `${build} build`;
    const message = [
      `${title}, ${side}: ${describeTally(buffer, 'bytes', CHECK_SIDES)}`,
      `first at byte ${first.offset}: ${describeValues(first, CHECK_SIDES)}`,
    ].join('\n');
    problems.set(title, { code: 'buffer-mismatch', message });
  }
  return [...problems.values()];
}

function bufferTitle({ allocation, name }: BufferReport): string {
  if (allocation === undefined) return `variable ${name}`;
  return name ? `buffer ${allocation} (${name})` : `buffer ${allocation}`;
}
