/**
 * These run whenever SPLICE_ZLUDA or PATH leads to a ZLUDA compiler.
 *
 * They have passed with our own build of ZLUDA at commit 8a7931be, which differs from a stock one:
 * - Debian's LLVM and LLD 22.1.8 take the place of ZLUDA's fork.
 * - The support library is compiled from its source by clang 22.1.0, with ROCm 6.4.3's OCML and HIP
 *   headers of late 2024. OCKL is 6.4.3, and HiGHS 1.11.0.
 * - Rust builds unoptimised, with debug assertions.
 *
 * Our `d4r_emit` was a like build with a hook, an emitter, IGNORE_DENORMAL and IMPLICIT_MAX_BLOCK
 * written after d4r's description, and with gfx11's 16-bit registers off. It has none of d4r's new
 * instructions or WMMA lowering, so enc5 goes through the helpers on both routes.
 */
import { describe, expect, it } from 'vitest';
import { applyRecipe } from '../../../oracle/apply-recipe.js';
import { findRecipe } from '../../../recipes/bundled.js';
import { enc5Launch } from '../../../recipes/swin-enc5/launch.js';
import { findZludaCompiler } from '../../../splicer/zluda/find-compiler.js';
import { packagePath } from '../../../support/package-root.js';
import { tripleProject } from '../../support/triple-project.js';

const compiler = findZludaCompiler();
const options = { zluda: compiler?.program, jobs: 1 };
const CHECKED_WHOLE = { verdict: 'bit-exact', partial: [], moduleChecked: true };

/** Folds the result of every helper but the surface stores into the value that is stored. */
const EVERY_HELPER = `{
  .reg .b32 w, v, z, d<2>; .reg .b16 h; .reg .pred odd;
  mov.b32 w, %y; and.b32 v, w, 0xbfbfbfbf; mov.b32 z, 0; setp.lt.s32 odd, w, 0;
  mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {d0, d1}, {v, v}, {v}, {z, z};
  mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {d0, d1}, {v, z, z, v}, {v, v}, {d0, d1};
  mma.sync.aligned.m16n8k32.row.col.f16.e4m3.e4m3.f16 {d0, d1}, {v, v, v, z}, {v, v}, {d0, d1};
  movmatrix.sync.aligned.m8n8.trans.b16 d0, d0;
  lop3.b32 w, w, d0, d1, 0x96;
  @odd cvt.rn.satfinite.e4m3x2.f16x2 h, v;
  @!odd cvt.rn.satfinite.relu.e4m3x2.f32 h, %x, %y;
  cvt.rn.f16x2.e4m3x2 d0, h;
  ex2.approx.f16x2 d1, v;
  lop3.b32 w, w, d0, d1, 0x96;
  mov.b32 %y, w;
}`;

describe.skipIf(!compiler)('a real ZLUDA compiler', () => {
  it.each(['gfx1100', 'gfx1201', 'gfx1201-fp8'])(
    'builds a bit-exact enc5 for %s',
    async (target) => {
      const launch = (request) => enc5Launch({ ...request, width: 8, height: 8, shift: 0 });
      const recipe = { ...(await findRecipe('swin-enc5')), launch };
      const { targets } = await applyRecipe(recipe, 'check', { ...options, targets: [target] });
      expect(targets[0].report.check).toMatchObject(CHECKED_WHOLE);
    },
  );

  it('builds two cuts, one with LDS of its own', async () => {
    const recipe = await findRecipe(packagePath('test', 'fixtures', 'looped', 'recipe.ts'));
    const { targets } = await applyRecipe(recipe, 'check', options);
    expect(targets[0].report.check).toMatchObject(CHECKED_WHOLE);
  });

  it.each(['gfx1100', 'gfx1201-fp8'])('builds the helpers for %s', async (target) => {
    const project = (await tripleProject()).afterCut(EVERY_HELPER);
    const { report } = await project.apply('check', { ...options, targets: [target] });
    expect(report.check).toMatchObject(CHECKED_WHOLE);
  });

  it("compares the module's variables", async () => {
    const project = (await tripleProject()).afterCut(
      '{ .reg .b64 cell; mov.u64 cell, copies; mad.wide.u32 cell, %thread, 4, cell; st.global.f32 [cell], %y; }',
    );
    project.edit('kernel.ptx', '64\n\n', '64\n.visible .global .align 4 .b8 copies[128];\n');
    const { check } = (await project.apply('check', options)).report;
    expect(check).toMatchObject(CHECKED_WHOLE);
    expect(check!.runs[0].buffers.at(-1)).toMatchObject({
      name: 'copies',
      build: 'module',
      equal: 128,
    });
  });

  it('follows ignoreDenormal', async () => {
    const project = (await tripleProject()).withSettings('ignoreDenormal: true');
    project.afterCut('add.f32 %y, %y, %x;').edit('recipe.ts', '0x80ffffff', '0x81ffffff');
    expect((await project.apply('check', options)).report.check).toMatchObject(CHECKED_WHOLE);
  });

  it.each([
    ['fence.sc.gpu;', 'zluda-refused'],
    ['mov.u32 %thread, %warpid;', 'zluda-refused'],
    ['add.u32 %thread, %thread, %at;', 'zluda-refused'],
    ['add.rz.f32 %y, %y, %x;', 'zluda-rounding-mode'],
    ['add.rz.f32 %y, %y, %x; add.rn.f32 %y, %y, %x;', 'zluda-strict-mode'],
    ['add.ftz.f32 %y, %y, %x; add.f32 %y, %y, %x;', 'zluda-strict-mode'],
  ])('has `%s` traced to its line', async (statement, code) => {
    const project = (await tripleProject()).afterCut(statement);
    expect(await project.failure(options)).toMatchObject({ code, location: { line: 17 } });
  });
});
