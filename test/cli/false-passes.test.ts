/** Ports and recipes for which the emulator's verdict could easily differ from a card's. */
import { describe, expect, it } from 'vitest';
import { chooseStages } from '../../oracle/check/stage-choice.js';
import { planSplice } from '../../splicer/plan.js';
import { loadRecipeFile } from '../../splicer/recipe/load.js';
import { packagePath } from '../../support/package-root.js';
import { quickLoopedProject } from '../support/quick-looped-project.js';

const SECOND_CUT = "{ callee: 'last_product',";
const FIRST_CALLEE = 'extern "C"';
const RELOAD = 'ld.shared.u32 %block, [%slot];';

/** Adds a third cut, on line 49, with `statements` in it and `before` on the line above. */
function withThirdCut(before: string, statements: string, request: string, callee: string) {
  return quickLoopedProject()
    .edit('kernel.ptx', RELOAD, `${before}\n${statements}\n$after: ${RELOAD}`)
    .edit(
      'recipe.ts',
      SECOND_CUT,
      `{ callee: 'third', lines: [49, 49], ${request} }, ${SECOND_CUT}`,
    )
    .edit('native.hip', FIRST_CALLEE, `extern "C" __device__ ${callee}\n${FIRST_CALLEE}`);
}

function failsWith(text: string) {
  return { status: 1, stdout: expect.stringContaining(text) };
}

function inconclusive(text: string) {
  return { status: 4, stdout: expect.stringContaining(text) };
}

describe('blocks that get in the way of each other', () => {
  it("fail if one stores into the next one's output, which that then overwrites", async () => {
    const project = withThirdCut(
      '',
      'mov.u32 %step, 0;',
      "arguments: { to: registers('%to') }, results: {}",
      `void third(const uint32_t (&to)[2]) {
         auto* output = reinterpret_cast<uint32_t*>(uint64_t{to[1]} << 32 | to[0]);
         if (block_index().x == 0 && thread_index().x == 0) output[256] = 1;
       }`,
    );
    const serial = await project.check();
    expect(serial).toMatchObject(failsWith('4 bytes of allocation 1 (output)'));
    expect(serial.stdout).toContain('first at byte 1024');
    expect((await project.step('check', '--jobs', '2')).stdout).toBe(serial.stdout);
  });

  it('fail if all use one scratch array in global memory', async () => {
    const project = quickLoopedProject().edit('native.hip', '__shared__', 'static __device__');
    expect(await project.check()).toMatchObject(
      failsWith('256 bytes of the variables of the machine code'),
    );
  });

  it('pass where the original shares the same bytes', async () => {
    const project = quickLoopedProject()
      .edit('kernel.ptx', '.visible .entry', '.global .u32 done; .visible .entry')
      .edit('kernel.ptx', '\tret;', '\tred.global.add.u32 [done], 1; ret;');
    expect((await project.check()).status).toBe(0);
  });
});

it('a cut that the inputs never reach fails, even if it holds no stage', async () => {
  const project = withThirdCut(
    '@!%more bra $after;',
    'ld.global.u32 %square0, [%from];',
    "arguments: {}, results: { x: registers('%square0') }",
    'void third(uint32_t (&x)[1]) { x[0] = 666; }',
  );
  expect(await project.check()).toMatchObject(failsWith('third (lines 49) was never called'));
});

it('outputs of nothing but zeros do not show that the release build works', async () => {
  const project = quickLoopedProject().edit('recipe.ts', 'input.buffer', 'input.fill(0).buffer');
  expect(await project.check('--buffers-only')).toMatchObject(failsWith('only zeros'));
});

it("a waiver does not cover a race that the port brings into the original's code", async () => {
  const project = withThirdCut(
    'st.shared.u32 [%slot], %block;',
    'bar.sync 0;',
    'arguments: {}, results: {}',
    'void third() {}',
  )
    .edit('kernel.ptx', RELOAD, 'ld.shared.u32 %block, [counts];')
    .edit(
      'recipe.ts',
      'stages:',
      "waive: [{ code: 'race-read-write', line: 50, reason: 'harmless' }], stages:",
    );
  expect(await project.check()).toMatchObject(failsWith('race in block (0,0,0)'));
});

it('a callee sees the copies that its range waited for', async () => {
  const project = withThirdCut(
    'cp.async.ca.shared.global [%slot], [%from+-2048], 4; cp.async.commit_group;',
    'cp.async.wait_group 0; ld.shared.u32 %steps, [%slot];',
    "arguments: { slot: registers('%slot') }, results: { x: registers('%steps') }",
    'void third(const uint32_t (&slot)[1], uint32_t (&x)[1]) { x[0] = *lds_pointer<uint32_t>(slot[0]); }',
  ).edit('kernel.ptx', RELOAD, 'xor.b32 %square0, %square0, %steps;');
  expect((await project.check()).stdout).toContain('bit-exact: 5 of 5 stages');
});

it('both sides flush f16 sums in a kernel where nothing asks for subnormals', async () => {
  const project = quickLoopedProject()
    .edit('kernel.ptx', 'mul.rn.f16x2 %a0, %sum0, %sum0;', 'mov.b32 %a0, %sum0;')
    .edit('recipe.ts', "'mul.rn.f16x2'", "'mov'")
    .edit('recipe.ts', 'lowestExponent, 14', "lowestExponent, data === 'harsh' ? 9 : 14")
    .edit('native.hip', 'bit_cast<Pair>(in.sum0) * bit_cast<Pair>(in.sum0)', 'in.sum0');
  expect((await project.check()).stdout).toContain('bit-exact: 5 of 5 stages');
});

describe('a verdict is inconclusive', () => {
  it('if a cut takes some products of a phase, which is then no stage', async () => {
    const recipe = await loadRecipeFile(packagePath('test', 'fixtures', 'looped', 'recipe.ts'));
    const plan = await planSplice({
      ...recipe,
      cuts: [recipe.cuts[0], { ...recipe.cuts[1], lines: [42, 44] }],
    });
    expect(chooseStages(plan, {}).gaps).toMatchObject([
      { message: 'phase 2 is cut in part, and not compared' },
    ]);
  });

  it('if the harsh data is just the gentle data again', async () => {
    const project = quickLoopedProject().edit('recipe.ts', "data === 'harsh' ? 0 : 12", '12');
    expect(await project.check()).toMatchObject(inconclusive('the harsh data is the same as'));
  });

  it('if the kernel leaves another rounding mode set, which the callee would inherit', async () => {
    const directed = '{ .reg .f32 t; cvt.rz.f32.u32 t, %block; } $again:';
    const project = quickLoopedProject().edit('kernel.ptx', '$again:', directed);
    expect(await project.check()).toMatchObject(inconclusive('rounding to nearest is assumed'));
  });
});

it("fails a port that finds its own LDS by running past the kernel's", async () => {
  const pastCounts = '((volatile __attribute__((address_space(3))) uint32_t*)256)';
  const project = quickLoopedProject()
    .edit('native.hip', '__shared__ uint32_t parked', '__shared__ volatile uint32_t parked')
    .edit('native.hip', 'sum1 = parked', `sum1 = ${pastCounts}`);
  expect(await project.check('--no-derive')).toMatchObject(failsWith('which nothing wrote'));
});

it.each([
  [65024, 0],
  [65040, 2],
])('with 512 bytes of LDS and %i dynamic ones, a port ends with %i', async (bytes, status) => {
  const project = quickLoopedProject().edit('recipe.ts', 'SharedBytes: 0', `SharedBytes: ${bytes}`);
  expect((await project.check('--no-derive')).status).toBe(status);
});
