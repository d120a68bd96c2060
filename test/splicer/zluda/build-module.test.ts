import fs from 'node:fs';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { readObjectParts } from '../../../emulator/rdna/code-object.js';
import { findZludaCompiler } from '../../../splicer/zluda/find-compiler.js';
import { requireLlvm } from '../../../support/llvm.js';
import { splice, temporaryProject } from '../../support/cli.js';
import { tripleProject } from '../../support/triple-project.js';

afterEach(() => vi.unstubAllEnvs());

const LOP3 = 'lop3.b32 %thread, %thread, 1, 2, 0x96;';

describe.each(['zoc', 'd4r_emit'] as const)('with a fake %s and real LLVM', (name) => {
  it('builds a code object that is then checked whole', async () => {
    const { report, module } = await (await tripleProject(name)).apply('check');
    expect(report.check).toMatchObject({ verdict: 'bit-exact', partial: [], moduleChecked: true });
    const whole = report.check!.runs[1].buffers.filter(({ build }) => build === 'module');
    expect(whole).toMatchObject([{ allocation: 0, equal: 128, different: 0 }]);
    expect(readObjectParts(module!.bytes, 'module').kernels).toMatchObject([{ name: 'triple' }]);
  });

  it("points a refusal at the original's line, past a cut and a helper call", async () => {
    const refused = 'fence.sc.gpu\t;';
    const saying =
      name === 'zoc'
        ? `Error: PtxError::UnrecognizedStatement: ${refused}`
        : `PTX parse failed: [UnrecognizedStatement(${JSON.stringify(refused)})]`;
    const project = await tripleProject(name, { refuses: refused, saying });
    project.afterCut(`${LOP3.replace(' 1,', '\n1,')}\n${refused}`);
    expect(await project.failure()).toMatchObject({
      status: 3,
      code: 'zluda-refused',
      location: { file: project.at('kernel.ptx'), line: 19 },
    });
    expect(project.calls().every(({ processor }) => processor === 'gfx1100')).toBe(true);
  });
});

describe('on either route, a build', () => {
  it('fails the check if only the code object is wrong', async () => {
    const project = await tripleProject();
    project.edit('kernel.ll', 'store [1 x i32] %y', 'store [1 x i32] %x');
    const { check } = (await project.apply('check')).report;
    expect(check!.verdict).toBe('failed');
    expect(check!.runs[0].problems[0].message).toMatch(/^buffer 0, module\.hsaco: /);
  });

  it('refuses a call that ZLUDA lowers to another signature', async () => {
    const project = await tripleProject();
    project.edit('kernel.ll', '@times_three([1 x i32]) #0', '@times_three(ptr addrspace(5)) #0');
    expect(await project.failure()).toMatchObject({
      code: 'zluda-signature',
      message:
        'ZLUDA calls times_three as `[1 x i32] (ptr addrspace(5))`, but the bitcode defines `[1 x i32] ([1 x i32])`',
    });
  });

  it('refuses a kernel whose denormal mode is not the one that was checked', async () => {
    const project = await tripleProject();
    project.edit('kernel.ll', '-f32"="ieee"', '-f32"="preserve-sign"');
    expect(await project.failure()).toMatchObject({
      code: 'zluda-denormal-mode',
      message: expect.stringContaining('flush f32 subnormals'),
    });
  });

  it.each([
    ['add.rz.f32 %x, %x, %x;', 'rounding'],
    ['add.f32 %x, %x, %x; add.ftz.f32 %x, %x, %y; add.f32 %x, %x, %x;', 'denormal'],
  ])('names the instruction that causes strict mode: %s', async (statements, mode) => {
    const project = (await tripleProject()).afterCut(statements);
    project.edit('kernel.ll', '#1 = {', '#1 = { strictfp');
    expect(await project.failure()).toMatchObject({
      status: 2,
      code: 'zluda-strict-mode',
      message: expect.stringContaining(`switches the ${mode} mode`),
      location: { file: project.at('kernel.ptx'), line: 17, text: expect.stringMatching(/z\.f32/) },
    });
  });
});

describe('the hook route', () => {
  it('takes every setting from the recipe, and none from the shell', async () => {
    for (const name of ['WMMA_F32ACC', 'FAST_MATH', 'WAVE64']) vi.stubEnv(`D4R_ZLUDA_${name}`, '1');
    const project = (await tripleProject('d4r_emit')).withSettings('implicitMaxBlock: 64');
    await project.apply('build', { targets: ['gfx1201-fp8'] });
    expect(project.calls()).toMatchObject([{ processor: 'gfx1201' }]);
    expect(project.calls()[0].variables).toEqual({
      D4R_ZLUDA_EXTRA_BC: expect.stringMatching(/\.bc$/),
      D4R_ZLUDA_WMMA: '1',
      D4R_ZLUDA_WMMA_K8: '1',
      D4R_ZLUDA_WMMA_FP8: '1',
      D4R_ZLUDA_WMMA_FP8_NATIVE: '1',
      D4R_ZLUDA_WMMA_F16_REFERENCE: '0',
      D4R_ZLUDA_WMMA_F32ACC: '0',
      D4R_ZLUDA_FAST_MATH: '0',
      D4R_ZLUDA_IGNORE_DENORMAL: '0',
      D4R_ZLUDA_IMPLICIT_MAX_BLOCK: '64',
    });
  });

  it('uses helpers only if the compiler refuses the PTX as it is', async () => {
    const patched = (await tripleProject('d4r_emit')).afterCut(LOP3);
    expect((await patched.apply('build')).module!.report.helpers).toEqual([]);
    const unpatched = await tripleProject('d4r_emit', { refuses: 'lop3.b32', saying: 'no' });
    const { module } = await unpatched.afterCut(LOP3).apply('build');
    expect(module!.report.helpers).toEqual(['splice_lop3']);
  });

  it('inspects the translation too', async () => {
    const project = (await tripleProject('d4r_emit')).withSettings('ignoreDenormal: true');
    expect(await project.failure()).toMatchObject({
      code: 'zluda-denormal-mode',
      hint: 'The recipe sets zluda.ignoreDenormal, which this compiler does not follow.',
    });
  });

  it.each([
    ['zluda-not-inlined', { passes: 'verify' }],
    ['zluda-no-hook', { ignoresHook: true }],
    ['zluda-wrong-object', { processor: 'gfx1101' }],
    ['zluda-bitcode-too-new', { failsLater: 'code generation failed: "Failed to parse bitcode"' }],
    ['zluda-failed', { failsLater: 'LLVM ERROR: out of registers' }],
  ])('explains %s', async (code, behaviour) => {
    const project = await tripleProject('d4r_emit', behaviour);
    expect(await project.failure()).toMatchObject({ status: 3, code });
  });
});

describe('the stock route', () => {
  it('follows ignoreDenormal and implicitMaxBlock, which zoc does not know', async () => {
    const project = await tripleProject();
    project.withSettings('ignoreDenormal: true, implicitMaxBlock: 96');
    // Enough must be left of the harsh values for a match to mean something.
    project.edit('recipe.ts', '0x80ffffff', '0x81ffffff');
    const { report, module } = await project.apply('check');
    expect(report.check).toMatchObject({ verdict: 'bit-exact', moduleChecked: true });
    expect(report.denormals.f32).toBe('flush');
    expect(readObjectParts(module!.bytes, 'module').kernels[0].maxThreads).toBe(96);
    expect(project.calls()[0].variables).toEqual({});
  });

  it('searches for the instruction behind an error that quotes none', async () => {
    const saying = 'Error: PTX TranslateError::MismatchedType';
    const project = await tripleProject('zoc', { refuses: 'brev.b32', saying });
    project.afterCut('not.b32 %thread, %thread;\nbrev.b32 %thread, %thread;');
    expect(await project.failure()).toMatchObject({
      code: 'zluda-refused',
      location: { line: 18, text: 'brev.b32 %thread, %thread;' },
      hint: expect.stringContaining(saying),
    });
  });

  it('gives the compiler no other kernel, and warns of variables that a host would set', async () => {
    const project = (await tripleProject()).afterCut('ld.const.f32 %x, [gain];');
    project.edit('kernel.ptx', '64\n\n', '64\n.const .f32 gain; .entry other() { trap; }\n');
    expect((await project.apply('build')).module!.report.unsharedVariables).toEqual(['gain']);
    expect(project.calls()[0].ptx).not.toContain('other');
  });

  it('refuses a rounding mode that is set for the whole kernel', async () => {
    const project = (await tripleProject()).afterCut('add.rz.f32 %x, %x, %x;');
    project.edit(
      'kernel.ll',
      '  %base =',
      '  call void @llvm.amdgcn.s.setreg(i32 6145, i32 3)\n  %base =',
    );
    expect(await project.failure()).toMatchObject({
      code: 'zluda-rounding-mode',
      location: { line: 17 },
    });
  });

  it('says so if the kernel is missing, or the IR is from a later LLVM', async () => {
    const dropped = (await tripleProject()).edit('kernel.ll', '@triple', '@another');
    expect(await dropped.failure()).toMatchObject({ code: 'zluda-dropped-kernel' });
    const later = (await tripleProject()).edit('kernel.ll', 'ret void', 'newfangled void');
    expect(await later.failure()).toMatchObject({
      code: 'zluda-finish-failed',
      hint: expect.stringContaining('built on a later one'),
    });
  });
});

describe('nothing stale is served', () => {
  it('builds again when the source or the compiler changes, and only then', async () => {
    const project = await tripleProject();
    const build = async () => (await project.apply('build')).report.build!;
    const [first, again] = [await build(), await build()];
    expect(again).toEqual(first);
    expect(project.calls()).toHaveLength(1);

    project.editNative('* 3', '* 5');
    const edited = await build();
    expect(edited.bitcode).not.toBe(first.bitcode);
    expect(edited.module!.sha256).not.toBe(first.module!.sha256);
    fs.appendFileSync(project.compiler, '\n');
    await build();
    expect(project.calls()).toHaveLength(3);
  });

  it('removes an earlier module.hsaco when it builds none, and says why in one line', async () => {
    const { cwd, compiler, at, afterCut } = await tripleProject();
    const args = ['build', '--recipe', 'recipe.ts', '--out', 'out'];
    const built = await splice(args, { cwd, env: { SPLICE_ZLUDA: compiler } });
    expect(built.stdout).toContain('  module.hsaco by zoc: no scratch\n');
    expect(fs.existsSync(at('out/gfx1100/module.hsaco'))).toBe(true);

    afterCut('{ .reg .u32 %sm; mov.u32 %sm, %smid; }');
    const env = { SPLICE_ZLUDA: '', PATH: '', SPLICE_LLVM: (await requireLlvm()).folder };
    const { status, stdout } = await splice(args, { cwd, env });
    expect(status).toBe(0);
    expect(stdout.split('\n').filter((line) => line.includes('hsaco'))).toEqual([
      expect.stringMatching(/^skipped module.hsaco: .*kernel.ptx:17.*%smid.*build ZLUDA's zoc/),
    ]);
    expect(fs.existsSync(at('out/gfx1100/module.hsaco'))).toBe(false);
  });
});

it.each(['f32Accumulators', 'fastMath'])('refuses a recipe that sets %s', async (setting) => {
  const project = (await tripleProject()).withSettings(`${setting}: true`);
  expect(await project.failure()).toMatchObject({
    status: 2,
    message: expect.stringContaining(`zluda.${setting}: cannot be bit-exact`),
  });
});

it('looks for a compiler at the flag, then the variable, then PATH', () => {
  const [stock, both] = [['zoc'], ['zoc', 'd4r_emit']].map((names) => {
    const folder = temporaryProject();
    for (const name of names) fs.writeFileSync(`${folder}/${name}`, '', { mode: 0o755 });
    return folder;
  });
  vi.stubEnv('PATH', `${stock}:${both}`).stubEnv('SPLICE_ZLUDA', '');
  expect(findZludaCompiler()).toEqual({ route: 'hook', program: `${both}/d4r_emit` });
  vi.stubEnv('SPLICE_ZLUDA', stock);
  expect(findZludaCompiler()).toEqual({ route: 'stock', program: `${stock}/zoc` });
  expect(findZludaCompiler(`${both}/zoc`)).toEqual({ route: 'stock', program: `${both}/zoc` });
  expect(findZludaCompiler('none')).toBeUndefined();
  expect(() => findZludaCompiler(`${stock}/typo`)).toThrow(
    '--zluda leads to no program named d4r_emit or zoc',
  );
});

it('lists the findings in module.hsaco that are taken for waived ones', async () => {
  const waiver = "waive: [{ code: 'race-write-write', line: 17, reason: 'harmless' }], stages:";
  const store = 'store volatile i32 %thread, ptr addrspace(3) @cell';
  const project = (await tripleProject())
    .edit(
      'kernel.ptx',
      'st.global',
      '{ .shared .b32 cell; st.shared.b32 [cell], %thread; } st.global',
    )
    .edit(
      'kernel.ll',
      'ret void\n}',
      `${store}\n  ret void\n}\n@cell = addrspace(3) global i32 undef`,
    )
    .edit('recipe.ts', 'stages:', waiver)
    .edit('recipe.ts', 'block: [32, 1, 1]', 'block: [64, 1, 1]')
    .edit('recipe.ts', 'length: 32', 'length: 64');
  const { check } = (await project.apply('check', { buffersOnly: true, data: 'gentle' })).report;
  expect(check!.runs[0]).toMatchObject({
    problems: [],
    waived: [{ reason: 'harmless' }, { reason: expect.stringContaining('would not show') }],
  });
});

it('gives no verdict on a cut that asks d4r for another grid', async () => {
  const word = '#include <splice/override.h>\nSPLICE_GRID_WIDTH(7);\nusing namespace';
  const project = (await tripleProject()).editNative('using namespace', word);
  await expect(project.apply('check', { buffersOnly: true })).rejects.toThrow('in another way');
});
