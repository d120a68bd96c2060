import { expect } from 'vitest';
import type { TargetReport } from '../../oracle/report.js';
import { splice } from './cli.js';

/** Runs a recipe's default check, and expects complete verdicts within its budgets. */
export async function expectBitExact(
  recipe: string,
  ...options: string[]
): Promise<TargetReport[]> {
  const { status, stdout, stderr } = await splice([
    '--recipe',
    recipe,
    '--jobs',
    '1',
    '--json',
    ...options,
  ]);
  expect(status, stderr).toBe(0);
  const reports: TargetReport[] = JSON.parse(stdout).reports;
  expect(reports).not.toEqual([]);
  for (const { entry, target, check, costs } of reports) {
    expect(check, `${entry} on ${target}`).toMatchObject({ verdict: 'bit-exact', partial: [] });
    expect(costs!.problems).toEqual([]);
  }
  return reports;
}
