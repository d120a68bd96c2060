import fs from 'node:fs';
import path from 'node:path';
import { expect, it, vi } from 'vitest';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { planSplice } from '../../splicer/plan.js';
import { resolveRecipe } from '../../splicer/recipe/load.js';
import { loopedProject } from '../support/looped-project.js';
import { ownCache } from '../support/own-cache.js';

vi.mock('../../ptx/syntax/parse.js', { spy: true });

const CUT = { callee: 'last_product', lines: [42, 46] };

async function planOf({ cwd }, changes = {}, options = {}) {
  const definition = {
    name: 'looped',
    entry: 'looped',
    module: 'kernel.ptx',
    native: { source: 'native.hip' },
    cuts: [CUT],
    ...changes,
  };
  vi.mocked(parsePtx).mockClear();
  const plan = await planSplice(resolveRecipe(definition, path.join(cwd, 'recipe.ts')), options);
  const { cuts, splicedPtx, header, host } = plan;
  const result = { cuts, splicedPtx, header, host, stages: plan.knownStages() };
  return { ...result, parsed: vi.mocked(parsePtx).mock.calls.length > 0 };
}

it('does not parse the module for a plan that it has, unless that is damaged', async () => {
  const cache = ownCache();
  const project = loopedProject();
  const first = await planOf(project);
  expect(await planOf(project)).toEqual({ ...first, parsed: false });
  cache.damage('plan');
  expect(await planOf(project)).toEqual({ ...first, parsed: true });
});

it('follows the PTX, the entry, the recipe and --lines', async () => {
  ownCache();
  const project = loopedProject();
  const original = project.read('kernel.ptx').toString();
  const other = original.slice(original.indexOf('.visible')).replace('looped', 'other');
  fs.writeFileSync(path.join(project.cwd, 'kernel.ptx'), original + other);
  expect((await planOf(project)).host.sharedBytes).toBe(256);
  await expect(planOf(project, { entry: 'other' })).rejects.toThrow('are not inside other');

  const lines = { firstLine: 43, lastLine: 46 };
  expect((await planOf(project, {}, { lines })).cuts[0].region.lines).toEqual(lines);
  const stages = [{ name: 'squared', line: 42, registers: ['%a0'] }];
  expect((await planOf(project, { stages })).stages[0].stage.name).toBe('squared');
  const guarded = (first: RegExp) => planOf(project, { cuts: [{ ...CUT, guards: { first } }] });
  await guarded(/MUL/i);
  await expect(guarded(/MUL/)).rejects.toThrow('kernel.ptx:42');
  await expect(guarded(/ADD/i)).rejects.toThrow('kernel.ptx:42');

  project.edit('kernel.ptx', 'counts[256]', 'counts[512]');
  expect((await planOf(project)).host.sharedBytes).toBe(512);
});

it('follows whether the module is the stand-in', async () => {
  ownCache();
  const project = loopedProject();
  const changes = { standIn: 'open.ptx', cuts: [{ ...CUT, standInLines: [43, 46] }] };
  expect((await planOf(project, changes)).cuts[0].region.lines.firstLine).toBe(42);
  fs.writeFileSync(path.join(project.cwd, 'open.ptx'), project.read('kernel.ptx'));
  expect((await planOf(project, changes)).cuts[0].region.lines.firstLine).toBe(43);
});
