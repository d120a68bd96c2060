import type { RecipeOutcome, TargetOutcome } from '../../oracle/apply-recipe.js';
import { describeInput } from '../../oracle/check/inputs.js';
import { CHECK_SIDES, describeTally, stageTitle } from '../../oracle/compare/describe.js';
import type { StageReport, TargetReport } from '../../oracle/report.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { headline, type Diagnostic } from '../../support/errors.js';
import { problemsOf, type RecipeResult } from '../gate/result.js';
import { shortPath } from '../terminal/diagnostic.js';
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

function recipeSection({ plan, targets }: RecipeOutcome): Markup {
  const { name, hashes, isStandIn } = plan.source;
  return markup`<p>${name}${isStandIn ? ', the open stand-in' : ''}: <code>${plan.kernel.entry.name}</code>,
sha256 <code>${hashes.sha256}</code></p>
<table>${targets.map(({ report }) => targetRow(report))}</table>
${targets.map((target) => failureSection(plan, target))}`;
}

function targetRow({ target, check }: TargetReport): Markup {
  const run = check?.runs.at(-1);
  if (!check || !run) return markup``;
  const partial = check.partial.length > 0 ? `, partial (${check.partial.join('; ')})` : '';
  const verdict =
    check.verdict === 'failed'
      ? markup`<b class="failed">failed</b> on ${describeInput(run)}`
      : markup`<b class="passed">bit-exact</b>${partial}`;
  return markup`<tr><th>${target}</th><td>${verdict} (numerics: ${check.numerics})
<div class="stages">${run.stages.map(stageChip)}</div></td></tr>`;
}

function stageChip(stage: StageReport): Markup {
  const title = `${stageTitle(stage.name)}: ${describeTally(stage, 'values', CHECK_SIDES)}`;
  return markup`<span class="${stage.identical ? 'same' : 'differs'}" title="${title}">${stage.name}</span>`;
}

function failureSection(plan: SplicePlan, { report, samples = [] }: TargetOutcome): Markup {
  const problems = problemsOf(report);
  if (problems.length === 0) return markup``;
  const stages = samples.map(
    (sample, index) => markup`<details ${index === 0 ? 'open' : ''}>
<summary>${stageTitle(sample.stage.name)}, ${sample.place}</summary>
${LEGEND}${heatMaps(sample)}${sourcesOf(plan, sample)}</details>`,
  );
  return markup`<h3>${report.target}</h3>${problems.map(problem)}${stages}`;
}
