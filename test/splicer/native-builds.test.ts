/** What a build says of its source, what it may depend on, and what it must not hold. */
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { build } from '../../dist/index.js';
import { runCached } from '../../support/llvm-cache.js';
import { llvmTool, runLlvm } from '../../support/llvm.js';
import { splice, temporaryProject } from '../support/cli.js';
import { llvmWith } from '../support/fake-llvm.js';
import { tripleProject } from '../support/triple-project.js';
import { wholeProject } from '../support/whole-project.js';

const PROJECTS = {
  'a cut': async (code: string) =>
    (await tripleProject()).editNative('  y[0] =', `${code}\n  y[0] =`),
  'an override': async (code: string) =>
    wholeProject().edit('native.hip', '  if (lane < lanes)', `${code}\n  if (lane < lanes)`),
};
const BUILD = ['build', '--recipe', 'recipe.ts', '--target', 'gfx1100', '--zluda', 'none'];
const built = async ({ at }) =>
  (await build(at('recipe.ts'), { targets: ['gfx1100'], zluda: 'none' })).reports[0].build!;

function filesIn(folder: string) {
  const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  const files = names.filter((name) => fs.statSync(path.join(folder, name)).isFile());
  return files.map((name) => [name, fs.readFileSync(path.join(folder, name), 'latin1')]);
}

describe.each(Object.entries(PROJECTS))('%s', (_, projectWith) => {
  it("shows clang's warnings, also from the cache", async () => {
    const project = await projectWith('#warning unfinished\n  int small = 1.5;');
    const line = project.read('native.hip').split('\n').indexOf('#warning unfinished') + 1;
    const file = project.at('native.hip');
    expect((await built(project)).warnings).toMatchObject([
      { code: 'native-warning', message: 'unfinished [-W#warnings]', location: { file, line } },
      { message: expect.stringContaining('changes value'), location: { file, line: line + 1 } },
    ]);
    const { status, stdout } = await splice(BUILD, { cwd: project.cwd });
    expect(status).toBe(0);
    expect(stdout).toContain(`warning: native.hip:${line + 1}:15: implicit conversion`);
  });

  it.each(['.include', '.INCBIN'])('refuses %s in inline assembly', async (directive) => {
    const project = await projectWith(`asm volatile("s_nop 0\\n ${directive} \\"more.s\\"");`);
    await expect(built(project)).rejects.toThrow(`inline assembly cannot use ${directive}`);
  });

  it('writes the same files from any folder, with no path in them', async () => {
    const code = `#warning noted
      static const char name[] = __FILE__;
      asm volatile("" :: "s"(name), "s"(__builtin_FILE()));`;
    const outputs = [];
    for (const suffix of ['', ' and longer']) {
      const project = await projectWith(code);
      const cwd = path.join(temporaryProject(), `port${suffix}`);
      fs.cpSync(project.cwd, cwd, { recursive: true });
      fs.writeFileSync(`${cwd}/recipe.ts`, project.read('recipe.ts').replace(project.cwd, cwd));
      expect(await splice([...BUILD, '--out', 'out'], { cwd })).toMatchObject({ status: 0 });
      outputs.push(filesIn(`${cwd}/out`));
    }
    expect(outputs[0].map(([name]) => name).join()).toMatch(/\.bc|\.hsaco/);
    expect(outputs[0].join()).not.toMatch(/splice test-|native-kernels/);
    expect(outputs[1]).toEqual(outputs[0]);
  });
});

it.each([
  ['auto half = [](int n) -> int { if (n) return 1; }; half(0);', 'return-type'],
  ['int unset; y[0] = unset;', 'uninitialized'],
  ['float one[1] = {}; y[0] = one[1];', 'array-bounds'],
  ['y[0] = lane_index() << 32;', 'shift-count-overflow'],
  ['int i = 0; y[0] = i++ + i++;', 'unsequenced'],
])('refuses the undefined behaviour of `%s`', async (code, name) => {
  const project = await PROJECTS['a cut'](code);
  await expect(built(project)).rejects.toMatchObject({
    status: 2,
    message: expect.stringMatching(new RegExp(`native.hip:\\d+:\\d+: .*-W${name}`)),
  });
});

it('builds again when an embedded file changes', async () => {
  const project = await PROJECTS['a cut'](
    'const unsigned char table[] = {\n#embed "table.bin"\n};\nasm volatile("" :: "v"(+table[0]));',
  );
  const bitcodeWith = async (content: string) => {
    fs.writeFileSync(project.at('table.bin'), content);
    return (await built(project)).bitcode;
  };
  expect(await bitcodeWith('a')).not.toBe(await bitcodeWith('b'));
});

it('keeps variables that change what clang does from a cached run', async () => {
  vi.stubEnv('CCC_OVERRIDE_OPTIONS', '+-DVALUE=changed');
  onTestFinished(() => void vi.unstubAllEnvs());
  const args = ['-E', '-P', '-'];
  const input = `VALUE // ${temporaryProject()}`;
  expect((await runLlvm('clang', args, { input })).toString().trim()).toBe('changed');
  expect((await runCached('clang', args, { input })).stdout.toString().trim()).toBe('VALUE');
});

it('runs a tool again once it is replaced, and never trusts a wrapper', async () => {
  const { cwd } = wholeProject();
  const llvm = await llvmWith();
  const statusWithLlc = async (program: string) => {
    fs.rmSync(`${llvm}/llc`);
    fs.symlinkSync(program, `${llvm}/llc`);
    return status();
  };
  const status = async () =>
    (await splice([...BUILD, '--entry', 'scale'], { cwd, env: { SPLICE_LLVM: llvm } })).status;
  const real = await llvmTool('llc');
  expect([await statusWithLlc(real), await statusWithLlc('/bin/false')]).toEqual([0, 2]);

  const behind = `${llvm}/behind`;
  fs.symlinkSync(real, behind);
  fs.writeFileSync(`${llvm}/wrapper`, `#!/bin/sh\nexec "${behind}" "$@"`, { mode: 0o755 });
  expect(await statusWithLlc(`${llvm}/wrapper`)).toBe(0);
  fs.rmSync(behind);
  fs.symlinkSync('/bin/false', behind);
  expect(await status()).toBe(2);
});
