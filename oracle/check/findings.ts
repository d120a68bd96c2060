import { findingKey, Findings, type Finding } from '../../emulator/machine/findings.js';
import { lineBeforeEdits } from '../../splicer/edits.js';
import { describeCutPhases } from '../../splicer/native/build.js';
import { tapOnLine } from '../../splicer/native/read-source.js';
import { SPLICED_FILE, type SplicePlan } from '../../splicer/plan.js';
import { stageTitle } from '../compare/describe.js';
import { describeSlot, type RejectedTap } from '../../splicer/taps/tap-table.js';
import { badInput, type Diagnostic, type SourceLocation } from '../../support/errors.js';
import type { WaivedFinding } from '../report.js';
import type { RivalTap } from '../run/grid-taps.js';
import type { KernelSides } from './sides.js';

/** Points a position in the spliced PTX back at the original's line, if it came from there. */
export function inOriginalLine(
  { source, edits }: SplicePlan,
  location: SourceLocation,
): SourceLocation {
  if (location.file !== SPLICED_FILE || location.line === undefined) return location;
  const line = lineBeforeEdits(source.text, edits, location.line);
  return line === undefined ? location : { ...location, file: source.file, line };
}

export function inOriginalLines<T extends Diagnostic>(plan: SplicePlan, diagnostic: T): T {
  const original = (location: SourceLocation): SourceLocation => inOriginalLine(plan, location);
  const { location, related } = diagnostic;
  return {
    ...diagnostic,
    location: location && original(location),
    related: related?.map(original),
  };
}

export interface JudgedFindings {
  readonly failing: Finding[];
  /** What the original shows without the port, and the recipe does not waive. */
  readonly ofOriginal: Finding[];
  readonly waived: WaivedFinding[];
}

/** A waiver holds only for what the original does without the port, which may have lost a barrier. */
export function applyWaivers(
  plan: SplicePlan,
  ofAllSides: readonly Finding[],
  ofReference: readonly Finding[],
): JudgedFindings {
  const originals = new Set(ofReference.map(findingKey));
  const findings = new Findings();
  for (const finding of ofAllSides) findings.add(inOriginalLines(plan, finding));

  const failing: Finding[] = [];
  const ofOriginal: Finding[] = [];
  const waived: WaivedFinding[] = [];
  for (const finding of findings.list()) {
    const places = [finding.location, ...(finding.related ?? [])];
    const waiver = plan.recipe.waive.find(
      ({ code, line }) => code === finding.code && places.some((place) => place.line === line),
    );
    if (!originals.has(findingKey(finding))) failing.push(finding);
    else if (waiver) waived.push({ ...finding, reason: waiver.reason });
    else ofOriginal.push(asOriginals(finding));
  }
  return { failing, ofOriginal, waived };
}

function asOriginals(finding: Finding): Finding {
  const { code, message, location } = finding;
  const field = `waive: [{ code: '${code}', line: ${location.line}, reason: '...' }]`;
  return {
    ...finding,
    message: `in the original: ${message}`,
    hint: `The original does this without the port. Check the launch, or add ${field} to the recipe.`,
  };
}

export function rivalTapProblem({ stage, block }: RivalTap): Diagnostic {
  return {
    code: 'race-between-blocks',
    message: `two blocks of the port tap different values at one place of ${stageTitle(stage)}, in the original's block ${block}`,
    hint: 'Check the block that of_block names.',
  };
}

/** Throws if the tap names no stage, which is bad input. A key outside its stage is a mismatch. */
export function rejectedTapProblem(
  { plan, outline, stages, sides }: KernelSides,
  { slot, line, instance, row, column }: RejectedTap,
): Diagnostic {
  const location = tapOnLine(outline, line) ?? { file: plan.recipe.native.source, line };
  const stage = stages.known.find((candidate) => candidate.slot === slot);
  if (!stage) {
    throw badInput('unknown-tap', `this taps ${describeSlot(slot)}, which is not in the cut`, {
      location,
      hint: describeCutPhases(plan),
    });
  }
  const message =
    `the tap at instance ${instance}, row ${row}, column ${column} does not fit ` +
    `${stageTitle(stage.name)}, whose instances are ${stage.rows} x ${stage.columns} ${stage.elementType}`;
  const hint = [
    "An instance is visit * warps + warp, as in the PTX. Check the value's size too.",
    ...(plan.cuts.length > 0
      ? ["In a cut, tap a call's visits in order, as instance_of_visit(instance, visit)."]
      : []),
    ...(sides.some(({ launching }) => launching)
      ? ["of_block needs blockOrder 'own', and one of the original's blocks."]
      : []),
  ].join('\n');
  return { code: 'tap-outside-stage', message, location, hint };
}
