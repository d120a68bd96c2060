import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { chooseModes } from '../../ptx/zluda/denormal-modes.js';
import { planSplice } from '../../splicer/plan.js';
import { resolveRecipe } from '../../splicer/recipe/load.js';
import { packagePath } from '../../support/package-root.js';
import { temporaryProject } from '../support/cli.js';
import { kernelOf, wrap } from './helpers.js';

function choose(removed: string, remaining: string, ignoreDenormal = false) {
  const [before, after] = [removed, remaining].map((body) =>
    kernelOf(wrap(body)).entry.statements.filter((statement) => statement.kind === 'instruction'),
  );
  return chooseModes(before, after, ignoreDenormal);
}

it.each([
  ['', 'flush', 'flush'],
  ['add.f32 %f0, %f1, %f2;', 'preserve', 'flush'],
  ['add.ftz.f32 %f0, %f1, %f2;', 'flush', 'flush'],
  ['fma.rn.f16x2 %r1, %r0, %r0, %r0;', 'flush', 'preserve'],
  ['rcp.approx.ftz.f32 %f0, %f1;', 'flush', 'flush'],
  ['rcp.approx.f32 %f0, %f1;', 'preserve', 'flush'],
  ['{ .reg .f64 d; div.rn.f64 d, d, d; }', 'flush', 'preserve'],
  ['cvt.rn.f16.f32 %h0, %f1;', 'preserve', 'preserve'],
  ['cvt.rn.f32.u32 %f0, %r0;', 'flush', 'flush'],
])('a kernel with `%s` runs f32 in %s mode and f16 in %s', (body, f32, f16AndF64) => {
  expect(choose('', body)).toEqual({ modes: { f32, f16AndF64 }, pins: [], mixed: [] });
});

it('pins a mode whose last demand is cut out, with an instruction that makes that demand', () => {
  const { modes, pins } = choose('cvt.rn.f16.f32 %h0, %f1;', '');
  expect(modes).toEqual({ f32: 'preserve', f16AndF64: 'preserve' });
  expect(choose('', pins.join('\n')).modes).toEqual(modes);
});

it('notices both demands, unless f32 denormals are ignored', () => {
  const body = 'add.f32 %f0, %f1, %f2;\nadd.ftz.f32 %f0, %f1, %f2;';
  expect(choose('', body).mixed).toEqual(['f32']);
  expect(choose('', body, true)).toMatchObject({ mixed: [], modes: { f32: 'flush' } });
});

it.each([
  ['div.rn.ftz.f32 %y, %y, %x;', 1],
  ['rcp.rn.ftz.f32 %y, %y;', 1],
  ['div.full.ftz.f32 %y, %y, %x;', 0],
])(
  "beside `%s` alone, a verdict makes %i assumptions of the callee's mode",
  async (text, count) => {
    const triple = fs.readFileSync(packagePath('test', 'fixtures', 'triple', 'kernel.ptx'), 'utf8');
    const folder = temporaryProject({ 'k.ptx': triple.replace('st.global', `${text} st.global`) });
    const cuts = [{ callee: 'f', lines: [16, 16] }];
    const recipe = {
      name: 'r',
      entry: 'triple',
      module: 'k.ptx',
      native: { source: 'f.hip' },
      cuts,
    };
    const plan = await planSplice(resolveRecipe(recipe, path.join(folder, 'recipe.ts')));
    expect(plan.modeAssumptions).toHaveLength(count);
  },
);
