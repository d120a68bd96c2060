import type { RecipeOutcome, TargetOutcome } from '../../oracle/apply-recipe.js';
import { describeInput } from '../../oracle/check/inputs.js';
import { CHECK_SIDES, describeTally, stageTitle } from '../../oracle/compare/describe.js';
import {
  reportTitle,
  describeBasis,
  type CheckReport,
  type StageReport,
  type TargetReport,
} from '../../oracle/report.js';
import { verdictOf } from '../../oracle/verdict.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { headline, type Diagnostic } from '../../support/errors.js';
import { costsSection } from '../costs/html.js';
import { type RecipeResult } from '../gate/result.js';
import { shortPath } from '../terminal/diagnostic.js';
import { MEASURED_COLUMNS, measuredRows } from '../terminal/measurements.js';
import { describeZludaDistance } from '../terminal/zluda-distance.js';
import { coverageSections } from './coverage.js';
import { sourcesOf } from './excerpts.js';
import { heatMaps, LEGEND } from './heat-map.js';
import { markup, type Markup } from './markup.js';
import { STYLE } from './style.js';

/** One page that needs no other file, and runs no script. */
export function reportPage(results: readonly RecipeResult[]): string {
  const sections = results.map(({ name, outcome, error }) => {
    const body = outcome ? recipeSection(outcome) : problem(error.diagnostic);
    return markup`<section><h2>${name}</h2>${body}</section>`;
  });
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>splice report</title>
<style>${STYLE}</style>
<h1>splice report</h1>
${sections}
</html>
`.text;
}

function problem(diagnostic: Diagnostic): Markup {
  const { location, hint } = diagnostic;
  const short = location && { ...location, file: shortPath(location.file) };
  const text = [headline({ ...diagnostic, location: short }), hint ?? ''].join('\n').trim();
  return markup`<pre class="problem">${text}</pre>`;
}

function moduleLine(plans: readonly SplicePlan[], sha256: string): Markup {
  const ofModule = plans.filter(({ source }) => source.hashes.sha256 === sha256);
  const { name, isStandIn } = ofModule[0].source;
  const entries = ofModule.map(({ source }) => source.entryName).join(', ');
  return markup`<p>${name}${isStandIn ? ', the open stand-in' : ''}: <code>${entries}</code>,
sha256 <code>${sha256}</code></p>`;
}

function recipeSection({ plans, targets }: RecipeOutcome): Markup {
  const modules = new Set(plans.map(({ source }) => source.hashes.sha256));
  return markup`${[...modules].map((sha256) => moduleLine(plans, sha256))}
<table>${targets.map(({ report }) => targetRow(report))}</table>
${targets.map(failureSection)}${coverageSections(targets)}`;
}

function targetRow(report: TargetReport): Markup {
  const { check, variant } = report;
  const run = check?.runs.at(-1);
  if (!check || !run) return markup``;
  const partial = check.partial.length > 0 ? `, partial (${check.partial.join('; ')})` : '';
  const passed = variant
    ? markup`<b>${check.verdict}</b> as variant ${variant.name}, not bit-exact`
    : markup`<b class="passed">bit-exact</b>`;
  const isOpen = check.verdict === 'inconclusive' || check.verdict === 'unjoined';
  const unfailed = isOpen ? markup`<b>${check.verdict}</b>` : passed;
  const input = run.derived ? `a launch derived from ${run.derived}` : describeInput(run);
  const verdict =
    check.verdict === 'failed'
      ? markup`<b class="failed">failed</b> on ${input}`
      : markup`${unfailed}${partial}`;
  const stages = variant
    ? measurements(check)
    : markup`<div class="stages">${run.stages.map(stageChip)}</div>`;
  return markup`<tr><th>${reportTitle(report)}</th><td>${verdict} (${describeBasis(check)})
${describeZludaDistance(check).map((line) => markup`<p>${line}</p>`)}${stages}${report.costs ? costsSection(report.costs) : ''}</td></tr>`;
}

function measurements(check: CheckReport): Markup {
  const head = MEASURED_COLUMNS.map(({ title }) => markup`<th>${title}</th>`);
  const rows = measuredRows(check).map(
    (row) =>
      markup`<tr>${MEASURED_COLUMNS.map(({ cell }) => markup`<td>${String(cell(row))}</td>`)}</tr>`,
  );
  return markup`<table><tr>${head}</tr>${rows}</table>`;
}

function stageChip(stage: StageReport): Markup {
  const title = `${stageTitle(stage.name)}: ${describeTally(stage, 'values', CHECK_SIDES)}`;
  const matched = stage.identical ? 'same' : 'idle';
  const look = stage.first ? 'differs' : matched;
  return markup`<span class="${look}" title="${title}">${stage.name}</span>`;
}

function failureSection({ plan, report, samples = [] }: TargetOutcome): Markup {
  const problems = verdictOf(report).problems;
  if (problems.length === 0) return markup``;
  const stages = samples.map(
    (sample, index) => markup`<details ${index === 0 ? 'open' : ''}>
<summary>${stageTitle(sample.stage.name)}, ${sample.place}</summary>
${LEGEND}${heatMaps(sample)}${sourcesOf(plan, sample)}</details>`,
  );
  return markup`<h3>${reportTitle(report)}</h3>${problems.map(problem)}${stages}`;
}
