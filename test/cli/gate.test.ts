import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { requireLlvm } from '../../support/llvm.js';
import { packagePath } from '../../support/package-root.js';
import { splice, temporaryProject } from '../support/cli.js';
import { loopedProject } from '../support/looped-project.js';

const WRONG_RESULT = ['words[2], words[3]', 'words[3], words[2]'] as const;

/** Three ports: one right, one wrong, and one whose recipe does not load. */
function ports() {
  const cwd = temporaryProject({ 'ports/<c> & d.recipe.ts': 'throw new Error("<b>\\u0001 100%")' });
  const right = loopedProject();
  const wrong = loopedProject()
    .edit('native.hip', ...WRONG_RESULT)
    .edit('recipe.ts', "name: 'looped'", "name: 'wrong'");
  fs.cpSync(right.cwd, path.join(cwd, 'ports', 'a'), { recursive: true });
  fs.cpSync(wrong.cwd, path.join(cwd, 'ports', 'b'), { recursive: true });
  return cwd;
}

describe('a gate over several recipes', () => {
  it('gives each its verdict, in JSON, JUnit and annotations', async () => {
    const cwd = ports();
    const args = [
      '--recipe',
      'ports',
      '--json',
      '--junit',
      'junit.xml',
      '--out',
      'out',
      '--jobs',
      '1',
    ];
    const { status, stdout, stderr } = await splice(args, { cwd, env: { GITHUB_ACTIONS: 'true' } });
    const { reports, errors } = JSON.parse(stdout);
    expect(status).toBe(2);
    expect(reports.map(({ check }) => check.verdict)).toEqual(['bit-exact', 'failed']);
    expect(errors).toMatchObject([{ code: 'bad-recipe' }]);
    expect(fs.readdirSync(path.join(cwd, 'out'))).toEqual(['looped', 'wrong']);
    expect(stderr).toMatch(/^::error file=ports\/<c> & d\.recipe\.ts,line=1,title=.*100%25$/m);
    expect(stderr).toMatch(
      /^::error file=ports\/b\/kernel\.ptx,line=51,title=wrong on gfx1100::buffer 1 .* differ%0Afirst at/m,
    );

    const xml = fs.readFileSync(path.join(cwd, 'junit.xml'), 'utf8');
    expect(XMLValidator.validate(xml)).toBe(true);
    const parser = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: '' });
    expect(parser.parse(xml).testsuites.testsuite).toMatchObject([
      {
        name: 'ports/<c> & d.recipe.ts',
        errors: '1',
        testcase: { error: { message: expect.stringContaining('<b>? 100%') } },
      },
      { name: 'looped', failures: '0', testcase: { name: 'gfx1100' } },
      { name: 'wrong', failures: '1', testcase: { failure: { type: 'buffer-mismatch' } } },
    ]);
  });

  it('deals each pair of recipe and target to exactly one shard', async () => {
    const cwd = ports();
    const shard = async (index: number) => {
      const args = [
        '--recipe',
        'ports/a',
        'ports/b',
        '--target',
        'gfx1100,gfx1201',
        '--shard',
        `${index}/3`,
      ];
      const { stdout } = await splice(
        [...args, '--json', '--jobs', '1', '--buffers-only', '--no-derive'],
        {
          cwd,
        },
      );
      return JSON.parse(stdout).reports.map(({ recipe, target }) => `${recipe} ${target}`);
    };
    expect([await shard(1), await shard(2), await shard(3)]).toEqual([
      ['looped gfx1100', 'wrong gfx1201'],
      ['looped gfx1201'],
      ['wrong gfx1100'],
    ]);
  });

  it('refuses a folder without recipes, which would pass for green', async () => {
    expect(await splice(['--recipe', temporaryProject()])).toMatchObject({ status: 2 });
  });
});

it('runs each seed on a sample of the blocks, and says how much it covered', async () => {
  const { stdout } = await loopedProject().check('--seed', '3-4', '--blocks', '2', '--json');
  const { partial, runs } = JSON.parse(stdout).reports[0].check;
  expect(partial).toEqual(['2 of 3 blocks']);
  expect(runs.map(({ data, seed }) => `${data} ${seed}`)).toEqual([
    'gentle 3',
    'harsh 3',
    'gentle 4',
    'harsh 4',
  ]);
  // The first and the last block: two warps with two and with four visits.
  expect(runs[0].stages[0].equal).toBe(2 * (2 + 4) * 256);
});

it('shares a cache between concurrent runs, and makes a damaged entry again', async () => {
  const { cwd } = loopedProject();
  const cache = temporaryProject();
  // LLVM itself may have been installed into the usual cache.
  const env = { SPLICE_CACHE: cache, SPLICE_LLVM: (await requireLlvm()).folder };
  const check = () => splice(['--recipe', 'recipe.ts', '--jobs', '1'], { cwd, env });
  const [first, second] = await Promise.all([check(), check()]);
  expect([first.status, second]).toEqual([0, first]);
  for (const entry of fs.readdirSync(cache, { recursive: true, withFileTypes: true })) {
    if (entry.isFile()) fs.truncateSync(path.join(entry.parentPath, entry.name), 100);
  }
  expect(await check()).toEqual(first);
});

it('--watch checks again when the native source or the recipe is saved', async () => {
  const project = loopedProject();
  const args = [
    packagePath('dist', 'cli', 'main.js'),
    '--recipe',
    'recipe.ts',
    '--watch',
    '--jobs',
    '1',
  ];
  const watcher = execa(process.execPath, args, { cwd: project.cwd, reject: false });
  onTestFinished(() => void watcher.kill());
  let output = '';
  watcher.stdout.on('data', (chunk) => (output += chunk));
  const sees = (pattern: RegExp) => vi.waitFor(() => expect(output).toMatch(pattern), 120_000);

  await sees(/bit-exact[^]*watching/);
  project.edit('native.hip', ...WRONG_RESULT);
  await sees(/FAILED[^]*watching/);
  project.edit('recipe.ts', "name: 'looped'", "name: 'renamed'");
  await sees(/recipe {2}renamed/);
});

it.each([
  [['--recipe', 'swin-enc'], 'Did you mean swin-enc5?'],
  [['--target', 'gfx1201fp8'], 'Did you mean gfx1201-fp8?'],
  [['--phase', 'sqared'], 'Did you mean squared?'],
])('suggests a name for %j', async (args, suggestion) => {
  const { status, stderr } = await loopedProject().step('check', '--jobs', '1', ...args);
  expect([status, stderr]).toEqual([2, expect.stringContaining(suggestion)]);
});
