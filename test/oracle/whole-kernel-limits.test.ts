/** What a check of whole kernels cannot see, and must then say. */
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { spliceInProcess } from '../support/cli-in-process.js';
import { wholeProject } from '../support/whole-project.js';

type Project = ReturnType<typeof wholeProject>;

const FIRST_ONLY = [{ code: 'first-launch-only' }];
const GIVEN_ONLY = { derive: false };

async function checkOf(project: Project, options = {}) {
  const { reports } = await project.check({ entry: 'scale', ...options });
  return reports[0].check!;
}

function launchedOnce(project: Project) {
  return project
    .edit('recipe.ts', '{ ...scale, parameters: [y, first, z] },', '')
    .edit('recipe.ts', '{ ...scale, parameters: [y, second, z] },', '');
}

describe('a kernel that is launched only once', () => {
  it('gets a full verdict if it keeps nothing but an image of its weights', async () => {
    for (const project of [wholeProject(), wholeProject().split()]) {
      const check = await checkOf(launchedOnce(project));
      expect(check).toMatchObject({ verdict: 'bit-exact', partial: [] });
    }
  });

  it('gets an inconclusive one if it adds to sums that nothing clears', async () => {
    const project = wholeProject()
      .edit('native.hip', 'prepared[lanes];', 'prepared[lanes], sums[192];')
      .edit('native.hip', 'y[index] = product +', 'y[index] = (sums[index] += product) +');
    expect((await checkOf(project)).verdict).toBe('failed');
    expect((await checkOf(launchedOnce(project), GIVEN_ONLY)).gaps).toMatchObject(FIRST_ONLY);
  });

  it('gets an inconclusive one if its prep kernel reads more than its key stands for', async () => {
    const project = wholeProject().edit('native.hip', 'SPLICE_PREP(1, 8)', 'SPLICE_PREP(1, 0)');
    expect((await checkOf(launchedOnce(project), GIVEN_ONLY)).gaps).toMatchObject(FIRST_ONLY);
  });
});

it('names a variable of the original that only the host could fill', async () => {
  const project = wholeProject()
    .edit('kernels.ptx', '.visible .entry scale', '.const .f32 bias;\n.visible .entry scale')
    .edit(
      'kernels.ptx',
      'ld.param.u64 address, [y];',
      'ld.const.f32 weight, [bias]; sub.rn.f32 sum, sum, weight; ld.param.u64 address, [y];',
    );
  expect((await checkOf(project)).gaps).toMatchObject([
    { message: 'the original uses bias, which an override cannot see' },
  ]);
});

describe('kernels of two modules', () => {
  /** Each has a variable `own` of another size, which it loads. */
  function twoModules() {
    const project = wholeProject();
    const [head, ...entries] = project.read('kernels.ptx').split(/(?=^\.visible)/m);
    fs.mkdirSync(project.at('corpus'));
    entries.forEach((entry, index) => {
      const variable = `.global .b32 own[${2 - index}] = {1};\n`;
      const text = entry.replace('ret;', '{ .reg .b32 r; ld.global.b32 r, [own]; } ret;');
      fs.writeFileSync(project.at(`corpus/${index}.ptx`), head + variable + text);
    });
    return project;
  }

  it('share no variable, and both modules are named', async () => {
    const args = 'check --recipe recipe.ts --corpus corpus --target gfx1100 --jobs 1';
    const project = twoModules();
    const { status, stdout } = await spliceInProcess(
      `${args} --report page.html`.split(' '),
      project,
    );
    expect(project.read('page.html')).toContain('1.ptx: <code>twice</code>');
    expect(status).toBe(0);
    expect(stdout.match(/^module +\S+/gm)).toEqual(['module  0.ptx', 'module  1.ptx']);
  });

  it('can be built one at a time, from that module alone', async () => {
    const args = 'build --recipe recipe.ts --corpus corpus/0.ptx --entry scale --target gfx1100';
    expect((await spliceInProcess(args.split(' '), twoModules())).status).toBe(0);
  });
});

it('keeps a prebuilt code object that lies where --out would put one', async () => {
  const project = wholeProject().withNative("'out/scale/{target}/module.hsaco'");
  const prebuilt = project.at('out/scale/gfx1100/module.hsaco');
  fs.mkdirSync(path.dirname(prebuilt), { recursive: true });
  fs.writeFileSync(prebuilt, 'mine');
  const args = 'cut --recipe recipe.ts --target gfx1100 --out out';
  expect((await spliceInProcess(args.split(' '), project)).status).toBe(0);
  expect(fs.readFileSync(prebuilt, 'utf8')).toBe('mine');
});

it('says that `data` takes one name', async () => {
  const failure = await wholeProject().failure({ data: ['harsh'] });
  expect(failure).toMatchObject({
    status: 2,
    message: expect.stringContaining('must name one set'),
  });
});
