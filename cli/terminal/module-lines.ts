/** What the recipe commands say about module.hsaco. */
import type { CheckReport, TargetReport } from '../../oracle/report.js';
import type { LaunchWords } from '../../splicer/override/launch-words.js';
import { COMPILER_NAMES, HOW_TO_GET_ZLUDA } from '../../splicer/zluda/find-compiler.js';
import { MODULE_FILE } from '../../splicer/zluda/job.js';
import { headline } from '../../support/errors.js';
import { colors } from './colors.js';
import { formatDiagnostic } from './diagnostic.js';
import { counted } from './layout.js';

/** The report has all of them. */
const GAPS_SHOWN = 3;

export function formatSkippedModules(reports: readonly TargetReport[]): string[] {
  const lines = reports.flatMap(({ build }) => {
    if (!build?.moduleRefusal) return [];
    return `skipped ${MODULE_FILE}: ${headline(build.moduleRefusal)}. Instead, ${HOW_TO_GET_ZLUDA}`;
  });
  return [...new Set(lines)];
}

export function formatModule({ build, check }: TargetReport): string[] {
  if (!build?.module) return [];
  const { route, helpers, scratchBytes, unsharedVariables, launchWords } = build.module;
  if (route === 'native') return launchWords ? describeLaunching(launchWords) : [];
  const facts = [
    ...(helpers.length > 0 ? [counted(helpers.length, 'helper')] : []),
    scratchBytes > 0 ? `${scratchBytes} bytes of scratch per lane` : 'no scratch',
  ];
  const outcome = check?.verdict === 'bit-exact' ? `; ${describeRun(check)}` : '';
  const maker = route === 'translated' ? 'translation' : COMPILER_NAMES[route];
  const summary = `${MODULE_FILE} by ${maker}: ${facts.join(', ')}${outcome}`;
  const warnings = unsharedVariables.map((name) =>
    colors.yellow(`an override has its own copy of ${name}, which the host cannot set or read`),
  );
  const gaps = check?.verdict === 'bit-exact' ? (check.moduleGaps ?? []) : [];
  const reasons = gaps.slice(0, GAPS_SHOWN).map((gap) => formatDiagnostic(gap, 'warning'));
  return [colors.dim(summary), ...(gaps.length > 0 ? reasons : warnings)];
}

function describeLaunching({ prep, blockDepth, gridWidth, posts }: LaunchWords): string[] {
  const changes = [
    ...(prep ? [`a prep kernel of ${counted(prep.blocks, 'block')}`] : []),
    ...(blockDepth ? [`a block depth of ${blockDepth}`] : []),
    ...(gridWidth ? [`a grid of ${counted(gridWidth, 'block')}`] : []),
    ...(posts.length > 0 ? [`${counted(posts.length, 'post kernel')} (d4r's patch 0008)`] : []),
  ];
  return changes.length > 0 ? [colors.dim(`launched with ${changes.join(', ')}`)] : [];
}

function describeRun({ moduleChecked, moduleGaps }: CheckReport): string {
  const identical = 'run whole, with identical buffers';
  if (moduleChecked && !moduleGaps) return identical;
  if (moduleChecked && moduleGaps) {
    return `${identical}, but cannot be packaged: ${counted(moduleGaps.length, 'gap')} outside the cuts`;
  }
  return "NOT run, which needs a run to the end, every image's texels, and the reference's arithmetic outside the cuts";
}
