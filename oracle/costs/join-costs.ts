/** Adds up the counts of shards, which ran the same build on different blocks. */
import { FIGURES } from '../../emulator/rdna/costs/figures.js';
import type {
  Baseline,
  ConflictSite,
  CostReport,
  ExecutedCosts,
  Figures,
  KernelCosts,
  PhaseCosts,
  Workload,
} from './cost-report.js';
import { judgeCosts } from './report-costs.js';

/** The budgets are judged only now: a ratio over a part of the blocks says little. */
export function joinCosts(shards: readonly CostReport[], sampled: boolean): CostReport {
  const [{ kernels, budgets }] = shards;
  const joined = kernels.map((_, place) =>
    shards.map((each) => each.kernels[place]).reduce(joinKernels),
  );
  const limits = budgets.map(({ figure, budget }) => [figure, budget] as const);
  const counted = shards.filter((each) => each.kernels[0].executed);
  return { ...judgeCosts(joined, limits), sampled, baselines: joinBaselines(counted) };
}

/** A shard's last run is not the join's. */
function joinBaselines(shards: readonly CostReport[]): Baseline[] | undefined {
  const all = shards
    .flatMap(({ baselines = [] }) => baselines)
    .filter(({ of }) => of !== 'last-run');
  const joined = [...new Set(all.map(({ of }) => of))].map((of): Baseline => {
    const parts = all.filter((each) => each.of === of);
    if (parts.length < shards.length) return { of, unavailable: 'some shards lack it' };
    return parts.reduce(addBaselines);
  });
  return joined.length > 0 ? joined : undefined;
}

function addBaselines(first: Baseline, second: Baseline): Baseline {
  if ('unavailable' in first) return first;
  if ('unavailable' in second) return second;
  const add = (side: 'port' | 'baseline'): Workload => ({
    ...first[side],
    total: addFields(first[side].total, second[side].total),
  });
  return { of: first.of, port: add('port'), baseline: add('baseline') };
}

function joinKernels(first: KernelCosts, second: KernelCosts): KernelCosts {
  if (!first.executed || !second.executed) return first.executed ? first : second;
  const isLower = second.occupancy.wavesPerSimd < first.occupancy.wavesPerSimd;
  return {
    ...(isLower ? second : first),
    ldsBytes: Math.max(first.ldsBytes, second.ldsBytes),
    executed: joinExecuted(first.executed, second.executed),
  };
}

function joinExecuted(first: ExecutedCosts, second: ExecutedCosts): ExecutedCosts {
  const opcodes = Object.entries(addFields(first.opcodes, second.opcodes));
  const most = FIGURES.map((name) => [
    name,
    Math.max(first.mostPerBlock[name], second.mostPerBlock[name]),
  ]);
  return {
    blocks: first.blocks + second.blocks,
    waves: first.waves + second.waves,
    total: addFields(first.total, second.total),
    mostPerBlock: Object.fromEntries(most) as Figures,
    phases: first.phases && second.phases && joinPhases([...first.phases, ...second.phases]),
    conflicts: joinConflicts([...first.conflicts, ...second.conflicts]),
    opcodes: Object.fromEntries(opcodes.sort(([, one], [, other]) => other - one)),
  };
}

function addFields<Key extends string>(
  first: Readonly<Record<Key, number>>,
  second: Readonly<Record<Key, number>>,
): Record<Key, number> {
  const sums: Record<string, number> = { ...first };
  for (const [key, value] of Object.entries<number>(second)) sums[key] = (sums[key] ?? 0) + value;
  return sums;
}

function joinPhases(rows: readonly PhaseCosts[]): PhaseCosts[] {
  const sums = new Map<number | null, Omit<PhaseCosts, 'phase'>>();
  for (const { phase, ...counts } of rows) {
    const earlier = sums.get(phase);
    sums.set(phase, earlier ? addFields(earlier, counts) : counts);
  }
  return [...sums]
    .map(([phase, counts]) => ({ phase, ...counts }))
    .sort((first, second) => (first.phase ?? Infinity) - (second.phase ?? Infinity));
}

function joinConflicts(sites: readonly ConflictSite[]): ConflictSite[] {
  const sums = new Map<string, ConflictSite>();
  for (const site of sites) {
    const key = JSON.stringify(site.location);
    const { executions = 0, conflicts = 0 } = sums.get(key) ?? {};
    sums.set(key, {
      ...site,
      executions: executions + site.executions,
      conflicts: conflicts + site.conflicts,
    });
  }
  return [...sums.values()].sort((first, second) => second.conflicts - first.conflicts);
}
