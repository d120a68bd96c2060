import { afterEach, describe, expect, it, vi } from 'vitest';
import { dumpSide } from '../../../oracle/dump-side.js';
import { findRecipe } from '../../../recipes/bundled.js';
import { runLlvm } from '../../../support/llvm.js';
import { tripleProject } from '../../support/triple-project.js';

afterEach(() => vi.unstubAllEnvs());

async function onFakeRadeon(fault = '') {
  const project = await tripleProject();
  const { cwd } = project;
  await runLlvm('clang', ['-c', '-fPIC', '-fno-builtin', '-w', 'fake-library.c'], { cwd });
  await runLlvm('ld.lld', ['-shared', 'fake-library.o', '-o', 'libcuda.so'], { cwd });
  vi.stubEnv('SPLICE_ZLUDA_LIBRARY', project.at('libcuda.so')).stubEnv('FAKE_FAULT', fault);
  // The fake library fails a launch that is given this.
  vi.stubEnv('D4R_ZLUDA_FAST_MATH', '1');
  const check = async (options = {}) =>
    (await project.apply('check', { backend: 'zluda', data: 'gentle', ...options })).report.check!;
  return { ...project, check };
}

describe.skipIf(process.platform !== 'linux')('--backend zluda, on a fake library', () => {
  it('runs every side, names the card and says what a card cannot show', async () => {
    const check = await (await onFakeRadeon()).check();
    expect(check).toMatchObject({
      verdict: 'bit-exact',
      numerics: 'Fake Radeon [ZLUDA]',
      partial: expect.arrayContaining([expect.stringContaining('on a card')]),
      moduleChecked: true,
    });
    expect(check.runs[0].stages).toMatchObject([{ name: 'tripled', equal: 32 }]);
    expect(check.runs[0].buffers.map(({ build }) => build)).toEqual([
      'tapped',
      'release',
      'module',
    ]);
  });

  it.each([
    ['wrong-bitcode', /^stage tripled/],
    ['wrong-override', /^buffer 0, module\.hsaco/],
  ])('finds a %s', async (fault, message) => {
    const check = await (await onFakeRadeon(fault)).check();
    expect(check.verdict).toBe('failed');
    expect(check.runs[0].problems[0].message).toMatch(message);
  });

  it.each([
    ['no-hook', 'bitcode-not-used'],
    ['no-override', 'override-not-used'],
    ['nvidia', 'not-zluda'],
  ])('gives no verdict with %s', async (fault, code) => {
    await expect((await onFakeRadeon(fault)).check()).rejects.toMatchObject({
      status: 3,
      diagnostic: { code },
    });
  });

  it('dumps what the emulator dumps', async () => {
    const recipe = await findRecipe((await onFakeRadeon()).at('recipe.ts'));
    const options = { side: 'reference', target: 'gfx1100', jobs: 1 } as const;
    const { dump: onCard } = await dumpSide(recipe, { ...options, backend: 'zluda' });
    const { dump: emulated } = await dumpSide(recipe, options);
    expect(onCard.origin.numerics).toBe('Fake Radeon [ZLUDA]');
    expect(onCard.stages[0].bytes).toEqual(emulated.stages[0].bytes);
  });

  it('needs one target and a library', async () => {
    const { check } = await onFakeRadeon();
    await expect(check({ targets: ['gfx1100', 'gfx1201'] })).rejects.toThrow('needs one --target');
    vi.stubEnv('SPLICE_ZLUDA_LIBRARY', '');
    await expect(check()).rejects.toThrow('--backend zluda needs SPLICE_ZLUDA_LIBRARY');
  });
});
