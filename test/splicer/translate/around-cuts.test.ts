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
    out: 'unwritten',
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

it('builds none for a check whose results are not written', async () => {
  const { report } = await (
    await tripleProject()
  ).apply('check', { zluda: undefined, derive: false });
  expect(report).toMatchObject({ build: { module: undefined }, check: { verdict: 'bit-exact' } });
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
    (await project.apply('check', { zluda, derive: false, out: 'unwritten' })).report.check!.gaps;
  expect(await gapsWith()).toMatchObject([{ code: 'model-in-doubt', location: { line: 17 } }]);
  expect(await gapsWith('none')).toEqual([]);
});

async function checkedWith(statements: string, declaration = '') {
  const project = (await tripleProject()).afterCut(statements);
  project.edit('kernel.ptx', '64\n\n', `64\n${declaration}\n`);
  return (await project.apply('check', { zluda: undefined, out: 'unwritten' })).report;
}

it('finds a gap in a module that has its own copy of what the host fills', async () => {
  const { check } = await checkedWith(
    'ld.const.f32 %x, [bias]; add.rn.f32 %y, %y, %x;',
    '.const .f32 bias;',
  );
  expect(check).toMatchObject({
    verdict: 'bit-exact',
    moduleGaps: [{ code: 'unshared-variables' }],
  });
});

it('finds a gap in a module whose translated code no input reached', async () => {
  const { check } = await checkedWith(`{ .reg .pred %p; .reg .b32 %h;
    mov.b32 %h, %x; and.b32 %h, %h, 6; setp.eq.u32 %p, %h, 1; @%p neg.f32 %y, %y; }`);
  expect(check).toMatchObject({
    verdict: 'bit-exact',
    moduleGaps: [{ code: 'condition-one-way', location: { line: 18 } }],
  });
});

it('builds no module for a kernel that writes a variable, and passes its cuts', async () => {
  const { build, check } = await checkedWith('red.global.add.u32 [done], 1;', '.global .u32 done;');
  expect(build!.moduleRefusal!.message).toContain('it writes done');
  expect(check!.verdict).toBe('bit-exact');
});

it('does not pass a cut that ignores a variable which is zero only in the check', async () => {
  const project = await tripleProject();
  const bias = '{ .reg .b32 %b; ld.const.b32 %b, [bias]; xor.b32 %y, %y, %b; }';
  project.edit('kernel.ptx', '0f40400000;', `0f40400000; ${bias}`);
  project.edit('kernel.ptx', '64\n\n', '64\n.const .b32 bias;\n');
  const { check } = (await project.apply('check', { zluda: 'none', derive: false })).report;
  expect(check).toMatchObject({ verdict: 'inconclusive', gaps: [{ code: 'unshared-variables' }] });
});

it('builds none either if the cut itself writes the variable', async () => {
  const project = (await tripleProject())
    .edit('kernel.ptx', '64\n\n', '64\n.global .u32 done;\n')
    .edit('kernel.ptx', '0f40400000;', '0f40400000; red.global.add.u32 [done], 1;')
    .edit('recipe.ts', 'registers }', 'registers, variableAddress }')
    .edit(
      'recipe.ts',
      'results:',
      "arguments: { x: registers('%x'), done: variableAddress('done') }, results:",
    )
    .editNative('const times_three_in& in,', 'const float (&x)[1], void* done,')
    .edit('native.hip', 'in.x', 'x[0]')
    .edit('native.hip', '  tap(', '  __atomic_fetch_add((int*)done, 1, __ATOMIC_RELAXED);\n  tap(');
  const { build, check } = (await project.apply('check', { zluda: undefined, out: 'unwritten' }))
    .report;
  expect(build!.moduleRefusal).toMatchObject({
    message: expect.stringContaining('it writes done'),
    location: { line: 16 },
  });
  expect(check!.verdict).toBe('bit-exact');
});
