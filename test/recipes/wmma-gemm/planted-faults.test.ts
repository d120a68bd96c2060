/**
 * Harsh data shows the order of k. At 128 x 64 x 160, swapping two pairs of k in both operands
 * changes 3.8% of phase 1 on gfx1100, and 9.9% on gfx1201.
 */
import { describe, expect, it } from 'vitest';
import { seededLaunches } from '../../../oracle/inputs/seeded-launch.js';
import type { SpliceOptions } from '../../../recipes/api.js';
import { GEMM_SIZES, gemmShape, wmmaGemm, type GemmSize } from '../../../recipes/wmma-gemm.js';
import {
  checkEdited,
  expectFirstProblem,
  expectFirstWrongPhase,
  failedStages,
  type Edit,
} from '../../support/planted-faults.js';

/** The run that ends a check of one size. */
async function failedRun(size: GemmSize, edit: Edit, options: SpliceOptions = {}) {
  const recipe = { ...wmmaGemm, launch: seededLaunches([gemmShape(size)]) };
  const { reports } = await checkEdited(recipe, [edit], { targets: ['gfx1201'], ...options });
  const { verdict, runs } = reports[0].check!;
  expect(verdict).toBe('failed');
  return runs.at(-1)!;
}

describe('the check of an edited GEMM', () => {
  // Both operands take the edited order, so the exact sum stays the same.
  it.each([
    ['gfx1100', 'return step;', 'return {step[0].yxzw, step[1]};'],
    ['gfx1201', 'step[1], 0, 4, 1, 5)', 'step[1], 0, 1, 4, 5)'],
  ])('finds two pairs of k swapped on %s, with harsh data', async (target, text, replacement) => {
    const edit: Edit = ['gemm/fragments.h', text, replacement];
    const run = await failedRun(GEMM_SIZES.oneBlock, edit, { targets: [target], data: 'harsh' });
    expectFirstWrongPhase(run, 1);
    const [{ first, different, equal }] = failedStages(run);
    expect(first!.instance).toBe(0);
    expect(different / (different + equal)).toBeGreaterThan(0.03);
  });

  it('finds a last group that is taken to be as high as the first', async () => {
    const run = await failedRun(GEMM_SIZES.shortLastGroup, [
      'gemm/gemm.hip',
      'grid_height - top',
      'grid_height',
    ]);
    expectFirstWrongPhase(run, 1);
    // No block takes the second column of the last group's two rows.
    expect(failedStages(run)[0].referenceOnly).toBe(2 * 128 * 64);
  });

  it('finds the last row of a ragged edge read as zeros', async () => {
    const run = await failedRun(GEMM_SIZES.ragged, [
      'gemm/panels.h',
      'line_count * line_bytes',
      '(line_count & ~1) * line_bytes',
    ]);
    expectFirstWrongPhase(run, 1);
    // Row 202 is 128 + 64 + 10.
    expectFirstProblem(
      run,
      'stage-mismatch',
      /first at block \(1,0,0\), warp 2, row 10, column 0:/,
    );
  });
});
