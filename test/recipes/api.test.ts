import path from 'node:path';
import { expect, it } from 'vitest';
import { build, check, cut } from '../../dist/index.js';
import '../../vitest-matcher.js';
import { loopedProject } from '../support/looped-project.js';

it('cut and build stop at their step, and check throws where there is no verdict', async () => {
  const recipe = path.join(loopedProject().cwd, 'recipe.ts');
  const { splicedPtx, reports } = await cut(recipe);
  expect([splicedPtx.includes('mma.'), reports[0].build]).toEqual([false, undefined]);
  const [built] = (await build(recipe)).reports;
  expect([built.build!.inlined.wmmaInstructions, built.check]).toEqual([2, undefined]);
  await expect(check(recipe, { targets: [] })).rejects.toMatchObject({ status: 2 });
});

it('toBeBitExact passes a right port, and shows the mismatch of a wrong one', async () => {
  const project = loopedProject();
  const recipe = path.join(project.cwd, 'recipe.ts');
  await expect(recipe).toBeBitExact({ jobs: 1 });
  project.edit('native.hip', 'operand(right), seed)', 'operand(right), Tile{})');
  await expect(expect(recipe).toBeBitExact({ jobs: 1 })).rejects.toThrow('phase 1 (lines 33-36)');
});
