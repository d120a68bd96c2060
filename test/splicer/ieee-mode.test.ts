// ZLUDA turns gfx11's IEEE mode off, so a product passes a signalling NaN on as it is.
import fs from 'node:fs';
import { expect, it, vi } from 'vitest';
import { tripleProject } from '../support/triple-project.js';

vi.stubEnv('SPLICE_ZLUDA', '');
vi.mock('../../splicer/zluda/find-compiler.js', async (original) => ({
  ...(await original<object>()),
  findZludaCompiler: () => undefined,
}));

const KERNEL = `#include <splice/device.h>
extern "C" __global__ void triple(float* values) { values[splice::lane_index()] *= 3; }`;

const OPTIONS = { zluda: undefined, derive: false, targets: ['gfx1100'], out: 'unwritten' };

async function withSignallingNans() {
  const project = await tripleProject();
  return project.edit(
    'recipe.ts',
    'const values = Uint32Array.from({ length: 32 }, bits);',
    'const values = Uint32Array.from({ length: 32 }, (_, at) => (at % 2 ? bits() : 0x7f800001 + at));',
  );
}

async function wholeKernel(native: string) {
  const project = await withSignallingNans();
  fs.writeFileSync(project.at('kernel.hip'), KERNEL);
  const recipe = project
    .read('recipe.ts')
    .replace("entry: 'triple',", '')
    .replace(/native: .*/, `native: { ${native} },`)
    .replace(/cuts: .*\n.*/, "kernels: [{ entry: 'triple' }], buffersOnly: true,");
  fs.writeFileSync(project.at('recipe.ts'), recipe);
  return project;
}

it.each([
  ['a translated kernel', () => wholeKernel('translate: true')],
  ["a kernel of the user's", () => wholeKernel("source: 'kernel.hip'")],
  ['the module around a cut', withSignallingNans],
])('%s leaves a signalling NaN as the original does', async (_, project) => {
  const { check } = (await (await project()).apply('check', OPTIONS)).report;
  expect(check!.runs.flatMap(({ problems }) => problems)).toEqual([]);
  expect(check).toMatchObject({ verdict: 'bit-exact', moduleChecked: true });
});

it.each(['noftz.f16x2', 'f32'])(
  'a translated red.add.%s quiets as the original does',
  async (type) => {
    const project = await wholeKernel('translate: true');
    project
      .edit('recipe.ts', '0x7f800001', '0x7f807c01')
      .edit(
        'kernel.ptx',
        'st.global.f32 [%at], %y;',
        `mov.b32 %thread, 0x3c003c00; red.global.add.${type} [%at], %thread;`,
      );
    const { check } = (await project.apply('check', OPTIONS)).report;
    expect(check!.runs).toMatchObject([{ problems: [] }, { problems: [] }]);
  },
);

it.each([
  ['a code object that replaced PTX', 'before.hsaco'],
  ['a source', 'before.hip'],
])('a port has the mode of an original that is %s', async (_, original) => {
  const project = await wholeKernel("source: 'kernel.hip'");
  const { module } = await project.apply('build', OPTIONS);
  fs.writeFileSync(project.at('before.hsaco'), module!.bytes);
  fs.writeFileSync(project.at('before.hip'), KERNEL);
  project.edit('recipe.ts', 'kernel.ptx', original);
  const { check } = (await project.apply('check', OPTIONS)).report;
  expect(check).toMatchObject({ verdict: 'bit-exact', runs: [{ problems: [] }, { problems: [] }] });
});
