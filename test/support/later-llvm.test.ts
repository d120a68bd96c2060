/** What splice does for an LLVM later than ZLUDA's. Each case is one that LLVM 23 showed. */
import path from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { filesInMarkers, withPlainMarkers } from '../../splicer/native/line-markers.js';
import { buildOriginal } from '../../splicer/zluda/build-original.js';
import { irForLlvm } from '../../support/llvm-ir.js';
import { findLlvm, llvmTool, requireLlvm } from '../../support/llvm.js';
import { packagePath } from '../../support/package-root.js';
import { parseTarget } from '../../support/target.js';
import { splice } from './cli.js';
import { llvmWith } from './fake-llvm.js';
import { tripleProject } from './triple-project.js';

const llvmOf = (major: number) => llvmWith({ clang: `echo "AMD clang version ${major}.0.0git"` });

function setVariable(name: string, value: string) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

describe('the search', () => {
  it.each([
    [21, undefined],
    [23, 23],
  ])('answers version %i with %s', async (major, found) => {
    setVariable('SPLICE_LLVM', await llvmOf(major));
    expect((await findLlvm())?.major).toBe(found);
  });

  it("prefers ZLUDA's version to a later one that comes first", async () => {
    const folders = [await llvmOf(23), await llvmOf(22)];
    setVariable('SPLICE_LLVM', '');
    setVariable('PATH', folders.join(path.delimiter));
    expect(await findLlvm()).toMatchObject({ folder: folders[1], major: 22 });
  });

  it('says at set-up what a later one cannot do', async () => {
    expect(await splice(['setup'], { env: { SPLICE_LLVM: await llvmOf(23) } })).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("ZLUDA's hook loads no bitcode"),
    });
  });
});

describe('denormal modes', () => {
  it.each([
    [
      'define void @f() "denormal-fp-math"="ieee,ieee" "denormal-fp-math-f32"="preserve-sign,ieee" "a"="b" {',
      'define void @f() denormal_fpenv(ieee|ieee, float: preservesign|ieee) "a"="b" {',
    ],
    [
      'attributes #0 = { "denormal-fp-math-f32"="preserve-sign" "a"="b" "denormal-fp-math"="dynamic" }',
      'attributes #0 = { denormal_fpenv(dynamic, float: preservesign) "a"="b" }',
    ],
  ])('are respelt from version 23 on: %s', (old, respelt) => {
    expect(irForLlvm(22, old)).toBe(old);
    expect(irForLlvm(23, `; before\n${old}\n`)).toBe(`; before\n${respelt}\n`);
  });

  it('reach the optimiser in that spelling', async () => {
    const clang = `[ "$1" = --version ] && exec echo "clang version 23.1.0"; exec "${await llvmTool('clang')}" "$@"`;
    const env = { SPLICE_LLVM: await llvmWith({ clang, opt: 'grep denormal >&2; exit 1' }) };
    const recipe = packagePath('test', 'fixtures', 'triple', 'recipe.ts');
    const { stderr } = await splice(['build', '--recipe', recipe, '--target', 'gfx1100'], { env });
    expect(stderr).toContain('denormal_fpenv(dynamic|dynamic)');
    expect(stderr).not.toContain('denormal-fp-math');
  });
});

it('spells the paths in line markers without the octal escapes that clang 23 refuses', () => {
  const text = String.raw`# 1 "C:\\2024\\p\303\266rts\\k.hip" 1
const char* kept = "\303";`;
  const plain = withPlainMarkers(Buffer.from(text));
  expect(plain.toString()).toBe(text.replace(String.raw`\303\266`, 'ö'));
  expect(filesInMarkers(plain)).toEqual([String.raw`C:\2024\pörts\k.hip`]);
});

it("takes nothing that a later LLVM would finish for ZLUDA's build of the original", async () => {
  const project = (await tripleProject()).withSettings('ignoreDenormal: true');
  const { plan } = await project.apply('cut');
  const compiler = { route: 'stock', program: project.compiler } as const;
  const major = vi.spyOn(await requireLlvm(), 'major', 'get').mockReturnValue(23);
  onTestFinished(() => major.mockRestore());
  expect(await buildOriginal({ plan, target: parseTarget('gfx1100'), compiler }, 60)).toEqual({
    skipped: expect.stringContaining('only LLVM 22'),
  });
});
