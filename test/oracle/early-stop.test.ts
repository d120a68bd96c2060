import path from 'node:path';
import { expect, it } from 'vitest';
import { check, enc5Launch, swinEnc5 } from '../../dist/index.js';
import { loopedProject } from '../support/looped-project.js';

const options = { targets: ['gfx1201-fp8'], jobs: 1, data: 'gentle', derive: false } as const;

it('ends each block with the chosen phase, having compared all of it', async () => {
  const recipe = {
    ...swinEnc5,
    launch: (request) => enc5Launch({ ...request, width: 8, height: 8 }),
  };
  const checkOf = async (stages: string[]) =>
    (await check(recipe, { ...options, stages })).reports[0].check!;
  const [stopped, toTheEnd] = [await checkOf(['1']), await checkOf(['1', '61'])];
  expect(stopped.partial).toContain('stopped after them, with no buffer compared');
  expect(stopped.runs[0]).toMatchObject({
    problems: [],
    buffers: [],
    stages: [toTheEnd.runs[0].stages[0]],
  });
  expect(toTheEnd.runs[0].buffers).not.toEqual([]);
  for (const side of ['reference', 'tapped']) {
    expect(stopped.runs[0].instructions[side]).toBeLessThan(
      toTheEnd.runs[0].instructions[side] / 3,
    );
  }
});

it('stays for every visit of a phase in a long loop', async () => {
  const { cwd } = loopedProject()
    .edit(
      'kernel.ptx',
      '$again:',
      // Each visit then takes several of the short turns that warps get.
      `$again: ${'add.u32 %spent, %spent, 1; '.repeat(700)}`,
    )
    .edit('kernel.ptx', '.reg .pred', '.reg .b32 %spent; .reg .pred');
  const stageOf = async (stages: string[]) => {
    const { reports } = await check(path.join(cwd, 'recipe.ts'), { ...options, stages });
    return reports[0].check!.runs[0].stages[0];
  };
  expect(await stageOf(['1'])).toEqual(await stageOf(['1', '2']));
});

it('derives nothing, and says so, if the original faults after the chosen phase', async () => {
  const idle = 'add.u32 %spent, %spent, 1; '.repeat(1200);
  const { cwd } = loopedProject()
    .edit('kernel.ptx', '\tret;', `${idle} trap;`)
    .edit('kernel.ptx', '.reg .pred', '.reg .b32 %spent; .reg .pred');
  const { status, reports } = await check(path.join(cwd, 'recipe.ts'), {
    ...options,
    derive: true,
    stages: ['1'],
  });
  expect([status, reports[0].check!.partial]).toEqual([
    0,
    expect.arrayContaining(['no derived launches']),
  ]);
});
