/** Sets the port's counts beside those of other builds that ran the same launches. */
import { FIGURES } from '../../emulator/rdna/costs/figures.js';
import type { CheckReport, TargetReport } from '../report.js';
import type { Baseline, Figures, KernelCosts, Workload } from './cost-report.js';

/** The main kernel comes first. Undefined if it never ran to its end. */
export function workloadOf(kernels: readonly KernelCosts[]): Workload | undefined {
  const [{ vgprs, scratchBytes, ldsBytes, occupancy, executed }] = kernels;
  if (!executed) return undefined;
  const sums = FIGURES.map((figure) => [
    figure,
    kernels.reduce((sum, kernel) => sum + (kernel.executed?.total[figure] ?? 0), 0),
  ]);
  const total = Object.fromEntries(sums) as Figures;
  return { vgprs, scratchBytes, ldsBytes, wavesPerSimd: occupancy.wavesPerSimd, total };
}

/** Undefined if the port itself has no counts. */
export function baselineFrom(
  of: Baseline['of'],
  report: TargetReport,
  other: TargetReport,
): Baseline | undefined {
  const [port, baseline] = [report, other].map(({ costs }) => costs && workloadOf(costs.kernels));
  if (!port) return undefined;
  const differs = (factOf: (each: TargetReport) => unknown): boolean =>
    JSON.stringify(factOf(report)) !== JSON.stringify(factOf(other));
  const lacking = (unavailable: string): Baseline => ({ of, unavailable });
  if (!baseline) return lacking('no launch of it ran to its end');
  if (differs(({ entry, cuts }) => [entry, cuts.map(({ lines }) => lines)])) {
    return lacking('it replaced other code');
  }
  if (differs(({ check }) => check && launchesIn(check))) return lacking('other launches ran');
  return { of, port, baseline };
}

/** Those that were counted: a fault leaves a run without buffers, and without counts. */
function launchesIn({ runs, shard }: Omit<CheckReport, 'verdict'>): unknown {
  const counted = runs.filter(({ derived, buffers }) => !derived && buffers.length > 0);
  const launches = counted.map(({ data, seed, grid, block, blocksRun }) => [
    data,
    seed,
    grid,
    block,
    blocksRun,
  ]);
  return [launches, shard?.index, shard?.count];
}

export function withBaseline(report: TargetReport, baseline: Baseline | undefined): TargetReport {
  if (!baseline || !report.costs) return report;
  const baselines = [...(report.costs.baselines ?? []), baseline];
  return { ...report, costs: { ...report.costs, baselines } };
}
