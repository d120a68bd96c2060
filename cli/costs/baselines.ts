/** The port's counts beside those of its baselines. */
import type { Baseline, CostReport, Workload } from '../../oracle/costs/cost-report.js';
import { withCommas } from '../../support/number-text.js';

export const BASELINE_TITLES: Readonly<Record<Baseline['of'], string>> = {
  zluda: "ZLUDA's build",
  original: 'the original',
  translation: 'the translated port',
  'last-run': 'the last run',
};

const HEADLINES: Readonly<Record<string, (workload: Workload) => number>> = {
  'issue cycles': ({ total }) => total.issueCycles,
  instructions: ({ total }) => total.instructions,
  'bank conflicts': ({ total }) => total.ldsLoadConflicts + total.ldsStoreConflicts,
  VGPRs: ({ vgprs }) => vgprs,
  'scratch bytes': ({ scratchBytes }) => scratchBytes,
};

/** Empty where there is no change, or nothing to measure it by. */
export function formatChange(baseline: number, port: number): string {
  if (baseline === port || baseline === 0) return '';
  const percent = Math.abs((100 * (port - baseline)) / baseline);
  const size = percent < 100 ? Number(percent.toPrecision(2)) : withCommas(Math.round(percent));
  return `${port > baseline ? '+' : '-'}${size}%`;
}

/** A line for each baseline, with the main figures that differ from it. */
export function summarizeBaselines({ baselines = [] }: CostReport): string[] {
  return baselines.map((each) => {
    const title = BASELINE_TITLES[each.of];
    if ('unavailable' in each) return `no counts against ${title}: ${each.unavailable}`;
    const changes = Object.entries(HEADLINES).flatMap(([name, figureOf]) => {
      const [from, to] = [figureOf(each.baseline), figureOf(each.port)];
      const change = formatChange(from, to);
      const figures = `${name} ${withCommas(from)} -> ${withCommas(to)}`;
      return from === to ? [] : `${figures}${change && ` (${change})`}`;
    });
    return `against ${title}: ${changes.join(', ') || 'the same issue cycles, instructions and registers'}`;
  });
}
