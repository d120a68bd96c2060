import { describe, expect, it } from 'vitest';
import { check, pwinLaunches } from '../../dist/index.js';
import { applyRecipe } from '../../oracle/apply-recipe.js';
import { findRecipe } from '../../recipes/bundled.js';
import { packagePath } from '../../support/package-root.js';
import { wholeProject } from '../support/whole-project.js';

describe('init --whole', () => {
  it("writes a kernel with the original's parameters, which needs only its body", async () => {
    const project = wholeProject();
    await project.splice('init', 'port', '--corpus', 'kernels.ptx', '--entry', 'twice', '--whole');
    const verdict = async () =>
      (await check(project.at('port/recipe.ts'), { targets: ['gfx1201'] })).reports[0].check!;
    expect((await verdict()).runs[0].problems).toMatchObject([{ code: 'buffer-mismatch' }]);
    project.edit(
      'port/native.hip',
      '// TODO:',
      'float& x = static_cast<float*>(at_0)[thread_index().x]; x = __builtin_ldexpf(x, at_8); //',
    );
    expect(await verdict()).toMatchObject({ verdict: 'bit-exact' });
  });

  it('spells a parameter block as a struct, and taps every phase', async () => {
    const project = wholeProject();
    const corpus = packagePath('corpus', 'modules', 'pwin.ptx');
    await project.splice(
      'init',
      'port',
      '--corpus',
      corpus,
      '--entry',
      'dltss_pwin_enc0_layer',
      '--whole',
    );
    expect(project.read('port/native.hip')).toContain('  void* at_64;\n  uint8_t unread_72[104];');
    const launch = (request) => pwinLaunches({ ...request, layer: 'enc0' });
    const recipe = {
      ...(await findRecipe(project.at('port/recipe.ts'))),
      launch,
      dataSets: ['gentle'],
    };
    const { targets } = await applyRecipe(recipe, 'check', { targets: ['gfx1201'] });
    const { stages } = targets[0].report.check!.runs[0];
    expect(stages.length).toBeGreaterThan(3);
    expect(stages.map(({ causes }) => causes?.[0])).toEqual(stages.map(() => 'not-written'));
  });
});
