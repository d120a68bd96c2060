import type { CostReport, KernelCosts } from '../../oracle/costs/cost-report.js';
import { vectorPerWmma } from '../../oracle/costs/judge-budgets.js';
import type { TargetReport } from '../../oracle/report.js';
import { withCommas } from '../../support/number-text.js';
import { indent } from '../terminal/diagnostic.js';
import { counted, table } from '../terminal/layout.js';
import { costTables, describeLimits, type Cell } from './tables.js';

/** The main kernel's counts and the state of its budgets, on one line. */
export function summarizeCosts(costs: CostReport): string {
  const [kernel] = costs.kernels;
  const limits = describeLimits(kernel.occupancy);
  const waves = `${counted(kernel.occupancy.wavesPerSimd, 'wave')} per SIMD${limits && ` (${limits})`}`;
  const parts = [[waves], executedFigures(kernel, costs.sampled), budgetFigures(costs)];
  return parts
    .filter((part) => part.length > 0)
    .map((part) => part.join(', '))
    .join('; ');
}

function executedFigures(kernel: KernelCosts, sampled: boolean): string[] {
  if (!kernel.executed) return [];
  const { mostPerBlock } = kernel.executed;
  const { wmma, vector, issueCycles, ldsLoadConflicts, ldsStoreConflicts } = mostPerBlock;
  const ratio = vectorPerWmma(kernel);
  const work =
    ratio === undefined
      ? counted(vector, 'vector instruction')
      : `${withCommas(wmma)} WMMA (${ratio.toFixed(1)} other vector each)`;
  const floor = `at least ${counted(issueCycles, 'issue cycle')}`;
  const conflicts = counted(ldsLoadConflicts + ldsStoreConflicts, 'bank conflict');
  return [`per ${sampled ? 'sampled ' : ''}block ${work}`, floor, conflicts];
}

function budgetFigures({ budgets, notMeasured }: CostReport): string[] {
  const count = (wanted: string): number =>
    budgets.filter(({ status }) => status === wanted).length;
  const [met, broken, unknown] = ['met', 'broken', 'not-measured'].map(count);
  return [
    ...(broken > 0 ? [`${counted(broken, 'budget')} broken`] : []),
    ...(met > 0 ? [`${counted(met, 'budget')} met`] : []),
    ...(unknown > 0 ? [`${counted(unknown, 'budget')} not measured (${notMeasured})`] : []),
  ];
}

export function formatCostTables({ costs }: TargetReport): string[] {
  if (!costs) return [];
  const lines = costTables(costs).flatMap(({ title, columns, rows }) => {
    const cells = columns.map((heading, index) => ({
      title: heading,
      cell: (row: readonly Cell[]): Cell => row[index],
    }));
    return ['', title, ...table(cells, rows).map(indent)];
  });
  return [...lines.map(indent), ''];
}
