/** A target's counts as tables, which the terminal and the HTML page both show. */
import { FIGURES, type Figure } from '../../emulator/rdna/costs/figures.js';
import type { Occupancy } from '../../emulator/rdna/costs/occupancy.js';
import { INSTRUCTION_CLASSES } from '../../emulator/rdna/effects.js';
import type {
  Baseline,
  ConflictSite,
  CostReport,
  ExecutedCosts,
  KernelCosts,
  PhaseCosts,
  Workload,
} from '../../oracle/costs/cost-report.js';
import { shortPath } from '../terminal/diagnostic.js';
import { counted } from '../terminal/layout.js';
import { BASELINE_TITLES, formatChange } from './baselines.js';

export type Cell = string | number;

export interface CostTable {
  readonly title: string;
  readonly columns: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
}

const SHOWN_OPCODES = 20;

const LABELS: Readonly<Record<Figure, string>> = {
  instructions: 'all instructions',
  wmma: 'WMMA',
  vector: 'vector',
  scalar: 'scalar',
  lds: 'LDS',
  global: 'global',
  scalarLoad: 'scalar load',
  scratch: 'scratch',
  branch: 'branch',
  barrier: 'barrier',
  wait: 'wait',
  dualIssue: 'of vector: dual-issue',
  issueCycles: 'floor of issue cycles',
  ldsLoadConflicts: 'LDS load conflicts',
  ldsStoreConflicts: 'LDS store conflicts',
  globalBytesRead: 'global bytes read',
};

const LIMITS = { vgprs: 'VGPRs', lds: 'LDS', blockSize: 'block size' } as const;

export function describeLimits({ limitedBy }: Occupancy): string {
  return limitedBy.map((limit) => LIMITS[limit]).join(' and ');
}

/** Tables without rows are left out. */
export function costTables({ kernels, budgets, sampled, baselines = [] }: CostReport): CostTable[] {
  const executions = kernels.flatMap(({ name, executed }) =>
    executed ? executedTables(name, executed, sampled) : [],
  );
  const limits = {
    title: 'Budgets',
    columns: ['figure', 'value', 'budget', 'status'],
    rows: budgets.map(({ figure, value, budget, status }) => [figure, value ?? '', budget, status]),
  };
  return [
    resourceTable(kernels),
    ...executions,
    ...baselines.flatMap(baselineTable),
    limits,
  ].filter(({ rows }) => rows.length > 0);
}

function baselineTable(compared: Baseline): CostTable | [] {
  if ('unavailable' in compared) return [];
  const { of, port, baseline } = compared;
  const row = (label: string, figureOf: (workload: Workload) => number): Cell[] => {
    const [from, to] = [figureOf(baseline), figureOf(port)];
    return [label, from, to, formatChange(from, to)];
  };
  return {
    title: `Against ${BASELINE_TITLES[of]}, in all launches`,
    columns: ['', 'baseline', 'port', 'change'],
    rows: [
      ...FIGURES.map((figure) => row(LABELS[figure], ({ total }) => total[figure])),
      row('VGPRs', ({ vgprs }) => vgprs),
      row('bytes of scratch', ({ scratchBytes }) => scratchBytes),
      row('bytes of LDS', ({ ldsBytes }) => ldsBytes),
      row('waves per SIMD', ({ wavesPerSimd }) => wavesPerSimd),
    ],
  };
}

function resourceTable(kernels: readonly KernelCosts[]): CostTable {
  return {
    title: 'Resources',
    columns: ['kernel', 'mode', 'VGPRs', 'SGPRs', 'scratch', 'LDS', 'waves per SIMD', 'limited by'],
    rows: kernels.map((kernel) => [
      kernel.name,
      `wave${kernel.waveSize} ${kernel.workgroupMode}`,
      kernel.vgprs,
      kernel.sgprs,
      kernel.scratchBytes,
      kernel.ldsBytes,
      kernel.occupancy.wavesPerSimd,
      describeLimits(kernel.occupancy),
    ]),
  };
}

function executedTables(name: string, executed: ExecutedCosts, sampled: boolean): CostTable[] {
  const { blocks, waves, total, mostPerBlock, phases = [], conflicts, opcodes } = executed;
  const ran = `${counted(blocks, sampled ? 'sampled block' : 'block')}, ${counted(waves, 'wave')}`;
  return [
    {
      title: `Executed by ${name} (${ran})`,
      columns: ['', 'in all', 'most in a block'],
      rows: FIGURES.map((figure) => [LABELS[figure], total[figure], mostPerBlock[figure]]),
    },
    phaseTable(name, phases, executed),
    conflictTable(name, conflicts),
    {
      title: `Most frequent opcodes of ${name}`,
      columns: ['opcode', 'in all'],
      rows: Object.entries(opcodes).slice(0, SHOWN_OPCODES),
    },
  ];
}

function phaseTable(
  name: string,
  phases: readonly PhaseCosts[],
  { total }: ExecutedCosts,
): CostTable {
  const used = INSTRUCTION_CLASSES.filter((each) => total[each] > 0);
  return {
    title: `Instructions of ${name} by phase`,
    columns: ['phase', ...used.map((each) => LABELS[each]), 'vector per WMMA', 'issue cycles'],
    rows: phases.map((counts) => [
      String(counts.phase ?? 'after'),
      ...used.map((each) => counts[each]),
      counts.wmma > 0 ? Math.round(counts.vector / counts.wmma) : '',
      counts.issueCycles,
    ]),
  };
}

/** An unrolled line has many instructions, so they are summed by line and opcode. */
function conflictTable(name: string, sites: readonly ConflictSite[]): CostTable {
  const rows = new Map<string, [string, string, number, number]>();
  for (const { location, executions, conflicts } of sites) {
    const place = [shortPath(location.file), location.line ?? []].flat().join(':');
    const [opcode] = (location.text ?? '').split(' ');
    const [, , earlierRuns = 0, earlier = 0] = rows.get(`${place} ${opcode}`) ?? [];
    rows.set(`${place} ${opcode}`, [place, opcode, earlierRuns + executions, earlier + conflicts]);
  }
  return {
    title: `LDS bank conflicts of ${name}`,
    columns: ['line', 'opcode', 'executions', 'conflicts'],
    rows: [...rows.values()].sort((first, second) => second[3] - first[3]),
  };
}
