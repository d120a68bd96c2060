import fs from 'node:fs';
import path from 'node:path';
import { applyPatch } from 'diff';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { findCudaTool } from '../../scripts/cuda-tools.js';
import { ENC5, kernelText } from '../ptx/helpers.js';
import { splice, temporaryProject } from '../support/cli.js';

const body = 'ld.shared.u32 %r1, [%r0];\nmul.lo.s32 %r2, %r1, 3;\nst.shared.u32 [%r0], %r2;';
const recipe = `export default {
  name: 'r',
  entry: 'k',
  module: 'old.ptx',
  native: { source: 'r.hip' },
  cuts: [{ callee: 'f', lines: [2, 4] }],
};
`;

it("prints a recipe's change as a patch, and where the computation changed", async () => {
  const updated = kernelText(`bar.sync 0;\n${body.replace(', 3', ', 5')}`);
  const cwd = temporaryProject({ 'r.ts': recipe, 'old.ptx': kernelText(body), 'new.ptx': updated });
  const { status, stdout, stderr } = await splice(
    ['rebase', '--recipe', 'r.ts', '--corpus', 'new.ptx'],
    { cwd },
  );
  expect(applyPatch(recipe, stdout)).toBe(recipe.replace('old', 'new').replace('[2, 4]', '[3, 5]'));
  expect([status, ...stderr.split('\n')]).toEqual([
    1,
    'From old.ptx to new.ptx',
    'f: lines 2-4 are now 3-5, whose computation changed in 1 place',
    '  other instructions:',
    '    - old.ptx:3: mul.lo.s32 %r2, %r1, 3;',
    '    + new.ptx:4: mul.lo.s32 %r2, %r1, 5;',
    'Apply the change, then run `splice check` on the new module: only that proves the port.',
  ]);
});

it.skipIf(!findCudaTool('nvcc'))(
  'follows the enc5 stand-in into another compile, which the same native body then matches',
  async () => {
    const source = fs
      .readFileSync(ENC5.replace(/ptx$/, 'cu'), 'utf8')
      .replace('extern "C"', 'extern "C" __global__ void ahead(int* p) { p[threadIdx.x] = 1; }\n$&')
      .replace('  Rows<kChannels> input{};', '  if (blockIdx.z > 0) return;\n$&');
    const cwd = temporaryProject({ 'new.cu': source });
    const options = ['--ptx', '--std=c++17', '--fmad=false', '-arch=sm_89', '-lineinfo'];
    await execa(findCudaTool('nvcc')!, [...options, '-I', path.dirname(ENC5), 'new.cu'], { cwd });
    expect(fs.readFileSync(path.join(cwd, 'new.ptx'), 'utf8')).toContain('%ctaid.z');

    const common = ['--recipe', 'swin-enc5', '--corpus', 'new.ptx', '--json'];
    const rebased = await splice(['rebase', ...common], { cwd });
    const [{ before, after, differences }] = JSON.parse(rebased.stdout).cuts;
    expect([rebased.status, differences]).toEqual([0, []]);
    expect(after.firstLine).toBeGreaterThan(before.firstLine);

    const lines = `${after.firstLine}-${after.lastLine}`;
    const narrowed = ['--target', 'gfx1201-fp8', '--data', 'gentle', '--out', 'out'];
    const checked = await splice(
      ['check', ...common, '--lines', lines, '--no-derive', ...narrowed],
      { cwd },
    );
    expect(JSON.parse(checked.stdout)).toMatchObject({
      status: 0,
      reports: [{ check: { verdict: 'bit-exact' } }],
    });
    await execa(findCudaTool('ptxas')!, ['-arch=sm_89', '-c', 'out/gfx1201-fp8/spliced.ptx'], {
      cwd,
    });
  },
);
