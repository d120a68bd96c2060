/** What the native kernels execute, from their reports. These are counts, not timings. */
import os from 'node:os';
import type { KernelCosts } from '../../oracle/costs/cost-report.js';
import { vectorPerWmma } from '../../oracle/costs/judge-budgets.js';
import type { TargetReport } from '../../oracle/report.js';
import { figure, type Benchmark, type Row } from './figures.js';
import { timeSplice } from './processes.js';

/** One block of each kernel, since all blocks do nearly the same work. */
async function costsOf(recipe: string, target: string): Promise<KernelCosts[]> {
  const sample = ['--blocks', '1', '--data', 'gentle', '--json'];
  const args = ['--recipe', recipe, '--target', target, ...sample];
  const { stdout } = await timeSplice(args, { cores: os.availableParallelism() });
  const { reports } = JSON.parse(stdout) as { reports: TargetReport[] };
  return reports.flatMap(({ costs }) => costs?.kernels[0] ?? []);
}

function range(values: readonly number[], format: (value: number) => string = String): string {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return least === most ? format(most) : `${format(least)} to ${format(most)}`;
}

async function countRow(name: string, recipe: string, target: string): Promise<Row> {
  const kernels = await costsOf(recipe, target);
  const ratios = kernels.map((kernel) => vectorPerWmma(kernel) ?? NaN);
  const wmmas = kernels.map(({ executed }) => executed?.mostPerBlock.wmma ?? NaN);
  const conflicts = kernels.map(({ executed }) => executed?.total.ldsLoadConflicts ?? NaN);
  const scratch = kernels.map(({ scratchBytes }) => scratchBytes);
  const counts = [
    `${range(wmmas, figure)} WMMA a block`,
    `${range(kernels.map(({ vgprs }) => vgprs))} VGPRs`,
    `${range(scratch)} bytes of scratch`,
    `${range(conflicts)} LDS load conflicts`,
  ];
  return {
    work: `Counts of ${name} on ${target}`,
    ours: counts.join(', '),
    ratio: `${range(ratios, figure)} other vector instructions per WMMA`,
  };
}

export const enc5CountRows: Benchmark = async () => [
  await countRow('enc5', 'swin-enc5', 'gfx1100'),
  await countRow('enc5', 'swin-enc5', 'gfx1201-fp8'),
];

export const pwinCountRows: Benchmark = async () => [
  await countRow('the pwin layers', 'pwin', 'gfx1100'),
  await countRow('the pwin layers', 'pwin', 'gfx1201'),
];
