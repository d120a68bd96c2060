import fs from 'node:fs';
import path from 'node:path';
import { execaNode } from 'execa';
import { describe, expect, it } from 'vitest';
import { hashModule } from '../../../corpus/hashes.js';
import { packageBuilds } from '../../../oracle/package/override-folder.js';
import { sha256 } from '../../../support/cache.js';
import { packagePath } from '../../../support/package-root.js';
import { splice, temporaryProject } from '../../support/cli.js';
import { tripleProject } from '../../support/triple-project.js';

const ORIGINAL = { name: 'k.ptx', sha256: 'ab', fnv1a64: '00000000000000aa', standIn: false };
const PASSED = { verdict: 'bit-exact', partial: [], moduleChecked: true };
const PROBLEM = { code: 'some-problem', message: 'it went wrong' };

/** A target's folder as a check would leave it, with `changes` to its report. */
function checked(changes = {}, code = 'code') {
  const report = {
    format: 'splice-report',
    version: 1,
    recipe: 'r',
    target: 'gfx1100',
    entry: 'k',
    module: ORIGINAL,
    build: { module: { sha256: sha256(code) } },
    check: PASSED,
    ...changes,
  };
  return temporaryProject({ 'report.json': JSON.stringify(report), 'module.hsaco': code });
}

function contentsOf(folder: string) {
  const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const files = names.filter((name) => fs.statSync(path.join(folder, name)).isFile());
  return Object.fromEntries(
    files.map((name) => [name, fs.readFileSync(path.join(folder, name), 'latin1')]),
  );
}

const newFolder = () => path.join(temporaryProject(), 'overrides');

it('takes a port from its check to an override folder', async () => {
  const { cwd, compiler, at, read } = await tripleProject();
  const check = ['--recipe', 'recipe.ts', '--zluda', compiler, '--out', 'out'];
  const { stdout } = await splice([...check, '--target', 'gfx1100,gfx1201-fp8'], { cwd });
  expect(stdout).toContain('module.hsaco by zoc: no scratch; run whole, with identical buffers');

  const packaged = await splice(['package', 'out', '--out', 'game'], { cwd });
  const { fnv1a64 } = hashModule(fs.readFileSync(at('kernel.ptx')));
  expect(packaged).toMatchObject({ status: 0 });
  expect(packaged.stdout).toContain(`gfx1201-fp8/triple.hsaco  replaces ${fnv1a64}\n`);
  for (const target of ['gfx1100', 'gfx1201-fp8']) {
    const shipped = fs.readFileSync(at(`game/${target}/triple.hsaco`));
    expect(shipped.equals(fs.readFileSync(at(`out/${target}/module.hsaco`)))).toBe(true);
    expect(read(`game/${target}/d4r-kernels.txt`)).toMatch(
      new RegExp(`^#.*\ntriple ${fnv1a64}\n$`),
    );
  }
});

it('lists kernels and versions in order, and drops what an earlier package held', async () => {
  const folder = newFolder();
  await packageBuilds([checked({ target: 'gfx1201' })], folder);
  const older = { module: { ...ORIGINAL, fnv1a64: '0000000000000001' } };
  await packageBuilds([checked({ entry: 'k_2' }, 'other'), checked(), checked(older)], folder);
  expect(contentsOf(folder)).toEqual({
    'gfx1100/k.hsaco': 'code',
    'gfx1100/k_2.hsaco': 'other',
    'gfx1100/d4r-kernels.txt': expect.stringMatching(
      /^#.*\nk 0000000000000001\nk 00000000000000aa\nk_2 00000000000000aa\n$/,
    ),
    'splice-package.json': expect.stringContaining('"version": 1'),
  });
});

it('says which kernels were checked on an inferred launch, in any version of their module', async () => {
  const inferred = checked({ check: { ...PASSED, runs: [{ problems: [], inferred: true }] } });
  const folder = newFolder();
  const sources = [inferred, checked(), checked({ entry: 'k_2' })];
  const { stdout } = await splice(['package', ...sources, '--out', folder]);
  expect(stdout).toContain('k.hsaco  replaces 00000000000000aa (launch inferred)\n');
  expect(stdout).toContain('k_2.hsaco  replaces 00000000000000aa\n');
  const { kernels } = JSON.parse(contentsOf(folder)['splice-package.json']);
  expect(kernels.map(({ inferredLaunch }) => inferredLaunch)).toEqual([true, undefined]);
});

describe('refuses, and leaves the previous folder whole:', () => {
  const standIn = hashModule(fs.readFileSync(packagePath('corpus', 'modules', 'swin-enc5.ptx')));
  const replaced = () => {
    const folder = checked();
    fs.writeFileSync(path.join(folder, 'module.hsaco'), 'rebuilt');
    return folder;
  };

  it.each([
    ['stand-in-build', () => checked({ module: { ...ORIGINAL, standIn: true } })],
    ['stand-in-build', () => checked({ module: { ...ORIGINAL, ...standIn } })],
    ['not-checked', () => checked({ check: undefined })],
    ['check-failed', () => checked({ check: { ...PASSED, verdict: 'failed' } })],
    ['check-failed', () => checked({ check: { ...PASSED, runs: [{ problems: [PROBLEM] }] } })],
    ['budget-broken', () => checked({ costs: { problems: [PROBLEM] } })],
    ['no-module', () => checked({ build: {} })],
    ['module-not-checked', () => checked({ check: { ...PASSED, moduleChecked: false } })],
    ['module-not-checked', () => checked({ check: { ...PASSED, moduleGaps: [PROBLEM] } })],
    ['stale-module', replaced],
    ['conflicting-builds', () => checked({}, 'different')],
    ['bad-report', () => checked({ entry: '../k' })],
    ['bad-report', () => checked({ version: 2 })],
    ['nothing-to-package', () => temporaryProject()],
    ['cannot-read', newFolder],
  ])('%s, even with --accept-partial', async (code, source) => {
    const folder = newFolder();
    await packageBuilds([checked({}, 'previous')], folder);
    const before = contentsOf(folder);
    await expect(
      packageBuilds([checked(), source()], folder, { acceptPartial: true }),
    ).rejects.toMatchObject({ status: 2, diagnostic: { code } });
    expect(contentsOf(folder)).toEqual(before);
  });

  it('a partial verdict, unless it is accepted', async () => {
    const partial = checked({ check: { ...PASSED, partial: ['gentle data only'] } });
    const folder = newFolder();
    await expect(packageBuilds([partial], folder)).rejects.toThrow(
      'the verdict is partial: gentle data only',
    );
    expect(fs.existsSync(folder)).toBe(false);
    expect(await packageBuilds([partial], folder, { acceptPartial: true })).toMatchObject([
      { partial: ['gentle data only'] },
    ]);
  });

  it('a folder with a file of the user in it', async () => {
    const folder = newFolder();
    await packageBuilds([checked()], folder);
    fs.writeFileSync(path.join(folder, 'gfx1100', 'mine.hsaco'), 'mine');
    await expect(packageBuilds([checked()], folder)).rejects.toThrow(
      'this holds gfx1100/mine.hsaco, which splice did not put there',
    );
    expect(contentsOf(folder)['gfx1100/mine.hsaco']).toBe('mine');
  });
});

describe('when the swap is disturbed', () => {
  /** Without the exchange, as on other systems, the old folder moves aside first. */
  async function disturbed(hook: string, { canExchange }) {
    const folder = newFolder();
    await packageBuilds([checked({}, 'previous')], folder);
    const script = `const fs = require('node:fs');
      const before = (name, action) => {
        const original = fs[name];
        fs[name] = (file, ...rest) => (action(String(file)), original(file, ...rest));
      };
      ${canExchange ? '' : 'process.dlopen = undefined;'}
      ${hook}`;
    const preload = path.join(temporaryProject({ 'hook.cjs': script }), 'hook.cjs');
    const args = ['package', checked({}, 'next'), '--out', folder];
    const options = { nodeOptions: ['--require', preload], reject: false };
    const result = await execaNode(packagePath('dist', 'cli', 'main.js'), args, options);
    const beside = fs.readdirSync(path.dirname(folder));
    return { ...result, beside, shipped: contentsOf(folder)['gfx1100/k.hsaco'] };
  }
  const at = (call: string, action: string) =>
    `before('${call}', (file) => { if (file.endsWith('.new')) { ${action} } });`;

  it('a failure brings the old folder back', async () => {
    const hook = at('renameSync', "throw Object.assign(new Error(), { code: 'EIO' });");
    const result = await disturbed(hook, { canExchange: false });
    expect(result).toMatchObject({ exitCode: 3, shipped: 'previous', beside: ['overrides'] });
  });

  it('an interrupt waits for the new one', async () => {
    const hook = at('renameSync', "process.kill(process.pid, 'SIGINT');");
    const result = await disturbed(hook, { canExchange: false });
    expect(result).toMatchObject({ signal: 'SIGINT', shipped: 'next', beside: ['overrides'] });
  });

  it.runIf(process.platform === 'linux').each([
    ['mkdirSync', 'previous'],
    ['rmSync', 'next'],
  ])('a kill at %s, or at any rename, leaves the %s one', async (call, shipped) => {
    const kill = "process.kill(process.pid, 'SIGKILL');";
    const result = await disturbed(at(call, kill) + at('renameSync', kill), { canExchange: true });
    expect(result).toMatchObject({ signal: 'SIGKILL', shipped });
  });
});

it("takes no other recipe's outputs from inside one recipe's folder", async () => {
  const out = temporaryProject();
  const several = { entry: 'second', replacement: { kernelCount: 2 } };
  fs.cpSync(checked(), path.join(out, 'gfx1100'), { recursive: true });
  fs.cpSync(checked({ entry: 'old' }), path.join(out, 'old/gfx1100'), { recursive: true });
  fs.cpSync(checked(several), path.join(out, 'second/gfx1100'), { recursive: true });
  const kernels = await packageBuilds([out], newFolder());
  expect(kernels.map(({ entry }) => entry)).toEqual(['k', 'second']);
});
