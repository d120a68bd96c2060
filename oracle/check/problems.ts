/** Turns comparisons into diagnostics. */
import type { Launch } from '../../emulator/machine/launch.js';
import { formatLines } from '../../splicer/kernel.js';
import type { Tolerance } from '../../splicer/recipe/variants.js';
import type { Diagnostic } from '../../support/errors.js';
import {
  CHECK_SIDES,
  describeKey,
  describeTally,
  describeValues,
  stageTitle,
} from '../compare/describe.js';
import { explainCause } from '../compare/diagnose.js';
import { brokenLimits, describeMeasurement, type Measurement } from '../compare/distance.js';
import { explainBufferCause, type BufferExplanation } from '../compare/explain-buffer.js';
import type { BufferReport, StageReport } from '../report.js';
import { warpsPerBlock } from '../run/with-room.js';

/** Only the first stage that differs is named: the later ones mostly follow from it. */
export function stageProblems(
  stages: readonly StageReport[],
  launch: Launch,
  file: string,
): Diagnostic[] {
  const stage = stages.find(({ first }) => first);
  if (!stage?.first) return [];

  const title = `${stageTitle(stage.name)} (lines ${formatLines(stage.lines)})`;
  const location = { file, line: stage.lines.firstLine };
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
    const { build, first, explanation, stores } = buffer;
    const title = bufferTitle(buffer);
    if (!first || problems.has(title)) continue;
    const side = build === 'module' ? 'module.hsaco' : `${build} build`;
    const message = [
      `${title}, ${side}: ${describeTally(buffer, 'bytes', CHECK_SIDES)}`,
      ...describeFirst(first, explanation),
    ].join('\n');
    const [location, ...others] = [stores?.native ?? [], stores?.reference ?? []].flat();
    // Outside a cut, both sides store with the same line.
    const related = others.filter(
      ({ file, line }) => file !== location.file || line !== location.line,
    );
    const hint = explanation?.cause && explainBufferCause(explanation.cause);
    problems.set(title, { code: 'buffer-mismatch', message, location, related, hint });
  }
  return [...problems.values()];
}

function describeFirst(
  first: NonNullable<BufferReport['first']>,
  explanation: BufferExplanation | undefined,
): string[] {
  const place = `first at byte ${first.offset}`;
  if (!explanation) return [`${place}: ${describeValues(first, CHECK_SIDES)}`];
  const { elementType, element, distance } = explanation;
  return [
    `${place}, in ${elementType} element ${element}: ${describeValues(explanation, CHECK_SIDES)}`,
    ...(distance ? [describeMeasurement(distance)] : []),
  ];
}

/** Names the first stage and each buffer that is further from the reference than it may be. */
export function toleranceProblems(
  stages: readonly StageReport[],
  buffers: readonly BufferReport[],
  tolerance: Tolerance,
): Diagnostic[] {
  const problem = (title: string, measured: Measurement | undefined): Diagnostic[] => {
    const broken = measured ? brokenLimits(measured, tolerance) : [];
    if (!measured || broken.length === 0) return [];
    const message = `${title}: ${describeMeasurement(measured)}, but ${broken.join(' and ')}`;
    return [{ code: 'outside-tolerance', message }];
  };
  const shipped = buffers.filter(({ build }) => build !== 'tapped');
  return [
    ...stages.flatMap(({ name, measured }) => problem(stageTitle(name), measured)).slice(0, 1),
    ...shipped.flatMap((buffer) => problem(bufferTitle(buffer), buffer.measured)),
  ];
}

export function bufferTitle({ allocation, name }: BufferReport): string {
  if (allocation === undefined) return `variable ${name}`;
  return name ? `buffer ${allocation} (${name})` : `buffer ${allocation}`;
}
