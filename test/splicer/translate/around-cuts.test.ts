import { expect, it, vi } from 'vitest';
import { applyRecipe } from '../../../oracle/apply-recipe.js';
import { findRecipe } from '../../../recipes/bundled.js';
import { packagePath } from '../../../support/package-root.js';
import { tripleProject } from '../../support/triple-project.js';

vi.stubEnv('SPLICE_ZLUDA', '');
vi.mock('../../../splicer/zluda/find-compiler.js', async (original) => ({
  ...(await original<object>()),
  findZludaCompiler: () => undefined,
}));

it('builds and runs a module around cuts in a loop, without a ZLUDA compiler', async () => {
  const recipe = await findRecipe(packagePath('test', 'fixtures', 'looped', 'recipe.ts'));
  const { targets } = await applyRecipe(recipe, 'check', {
    targets: ['gfx1201'],
    jobs: 1,
    derive: false,
  });
  expect(targets[0].report).toMatchObject({
    build: { module: { route: 'translated', scratchBytes: 0 } },
    check: { verdict: 'bit-exact', moduleChecked: true },
  });
});

it('still checks the cuts if the code around them is refused, and says at which line', async () => {
  const project = (await tripleProject()).afterCut('{ .reg .u32 %sm; mov.u32 %sm, %smid; }');
  const { report, module } = await project.apply('build', { zluda: undefined });
  expect(module).toBeUndefined();
  expect(report.build!.moduleRefusal).toMatchObject({
    code: 'not-translated',
    location: { line: 17 },
  });
  expect(report.build!.bitcode).toMatch(/^native-/);
});

it('builds none when told so', async () => {
  const { report } = await (await tripleProject()).apply('build', { zluda: 'none' });
  expect(report.build).toMatchObject({ module: undefined, moduleRefusal: undefined });
});

it('counts a doubt about ZLUDA around the cuts only if that code is translated', async () => {
  const project = (await tripleProject()).afterCut(
    '{ .reg .f32 q; .reg .b16 h; mov.b32 q, %laneid; div.approx.f32 q, q, q; cvt.rn.f16.f32 h, q; }',
  );
  const gapsWith = async (zluda?: string) =>
    (await project.apply('check', { zluda, derive: false })).report.check!.gaps;
  expect(await gapsWith()).toMatchObject([{ code: 'model-in-doubt', location: { line: 17 } }]);
  expect(await gapsWith('none')).toEqual([]);
});
