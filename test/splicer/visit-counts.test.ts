import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { planSplice } from '../../splicer/plan.js';
import { loadRecipeFile } from '../../splicer/recipe/load.js';
import { instance } from '../../splicer/recipe/roles.js';
import { packagePath } from '../../support/package-root.js';
import { spliceInProcess } from '../support/cli-in-process.js';
import { temporaryProject } from '../support/cli.js';

const KEY = 'const int key = instance_of_visit(instance, visit);';

/** A copy of fixtures/nested, with replacements in its native source. */
function nestedProject(replacements: Record<string, string> = {}) {
  const cwd = temporaryProject();
  fs.cpSync(packagePath('test', 'fixtures', 'nested'), cwd, { recursive: true });
  const source = path.join(cwd, 'native.hip');
  for (const [before, after] of Object.entries(replacements)) {
    const text = fs.readFileSync(source, 'utf8');
    expect(text).toContain(before);
    fs.writeFileSync(source, text.replace(before, after));
  }
  return cwd;
}

async function check(cwd: string, ...args: string[]) {
  const { status, stdout } = await spliceInProcess(
    [
      'check',
      '--recipe',
      'recipe.ts',
      '--jobs',
      '1',
      '--data',
      'gentle',
      '--json',
      '--no-derive',
      ...args,
    ],
    { cwd },
  );
  const { stages, problems } = JSON.parse(stdout).reports[0].check.runs[0];
  return { status, stages, problems };
}

describe('stages that a call loops over or skips, in cuts that are entered four times', () => {
  // Each of six warps visits phase 1 six times, phase 2 twice, and `tally` after both.
  const allVisits = [
    { name: '1', identical: true, equal: 6 * 6 * 256 },
    { name: 'tally', identical: true, equal: 6 * 8 * 32 },
    { name: '2', identical: true, equal: 6 * 2 * 256 },
  ];

  it.each(['gfx1100', 'gfx1201'])('match if counted from instance(), on %s', async (target) => {
    const result = await check(nestedProject(), '--target', target);
    expect(result).toMatchObject({ stages: allVisits, problems: [] });
  });

  it('match if only some are compared', async () => {
    const result = await check(nestedProject(), '--phase', '2');
    expect(result).toMatchObject({ stages: [allVisits[2]], problems: [] });
  });

  it("match if the port counts from the kernel's start, using instance() to count calls", async () => {
    const cwd = nestedProject({
      [KEY]: `const uint32_t warp = instance % 3;
        uint32_t looped = number == 2 ? (instance + block_index().x) % 4 : 0, odd = 0;
        for (uint32_t round = 0; round < instance / 3; ++round) {
          const uint32_t earlier = (3 * round + warp + block_index().x) % 4;
          looped += earlier, odd += earlier % 2;
        }
        const int key = ((number == 1 ? looped : odd) + visit) * 3 + warp;`,
      'tally(), key': 'tally(), (looped + odd + visit) * 3 + warp',
    });
    expect(await check(cwd)).toMatchObject({ stages: allVisits, problems: [] });
  });

  it('show a value that is wrong in one late visit, which no buffer holds', async () => {
    const cwd = nestedProject({
      'key, 0, 0, sum': 'key, 0, 0, instance == 11 && visit == 2 ? -sum : sum',
    });
    const { status, stages } = await check(cwd);
    expect(status).toBe(1);
    // The last call of warp 2 makes its visits 3 to 5 in block 0.
    expect(stages[0]).toMatchObject({ different: 256, first: { block: 0, instance: 5 * 3 + 2 } });
  });

  it.each([
    ['starts again in every call', 'instance_of_visit(instance % 3, visit)'],
    ['gives all visits of a call one number', 'instance'],
  ])('say what to use if the port %s', async (_, key) => {
    const cwd = nestedProject({ [KEY]: `const int key = ${key};` });
    const { status, stages, problems } = await check(cwd);
    expect(status).toBe(1);
    expect(stages[0].causes).toEqual(['missing-visits']);
    expect(problems[0].hint).toContain('instance_of_visit(instance, visit)');
  });

  it('fail if the port taps a visit that the original does not make', async () => {
    const cwd = nestedProject({
      'tap(stage::tally()': `if (instance == 11 && visit == 2) tap_tile(phase(1), key + 3, 0, 0, sum);
        tap(stage::tally()`,
    });
    const { status, problems } = await check(cwd);
    expect(status).toBe(1);
    expect(problems[0].code).toBe('tap-outside-stage');
  });
});

describe('a running count is kept', () => {
  async function countedStages(cut: object) {
    const recipe = await loadRecipeFile(packagePath('test', 'fixtures', 'nested', 'recipe.ts'));
    const plan = await planSplice({
      ...recipe,
      stages: [],
      cuts: [{ callee: 'f', guards: {}, ...cut }],
    });
    return plan.knownStages().flatMap(({ stage }) => (stage.countedIn ? stage.name : []));
  }
  const withInstance = { arguments: { instance: instance() } };

  it.each([
    ['for a phase in a loop', { lines: [33, 44], ...withInstance }, ['1.A', '1.B', '1.C', '1']],
    ['for a skipped phase', { lines: [47, 55], ...withInstance }, ['2.A', '2.B', '2.C', '2']],
    ['not without instance()', { lines: [33, 44] }, []],
    ['not for a phase that runs once in each call', { phases: [1, 1], ...withInstance }, []],
    ['not in a cut that is entered once', { lines: [28, 60], ...withInstance }, []],
  ])('%s', async (_, cut, names) => {
    expect((await countedStages(cut)).sort()).toEqual(names.sort());
  });
});

it('`splice init` numbers the visits of a phase in a loop, and of no other', async () => {
  const cwd = nestedProject();
  const init = async (name: string, ...range: string[]) => {
    await spliceInProcess(['init', name, '--corpus', 'kernel.ptx', ...range], { cwd });
    return fs.readFileSync(path.join(cwd, name, 'native.hip'), 'utf8');
  };
  expect(await init('once', '--phase', '1')).toContain('tap_tile(phase(1), instance, ');
  expect(await init('looping', '--lines', '33-44')).toContain(
    'tap_tile(phase(1), instance_of_visit(instance, visit), ',
  );
  const built = await spliceInProcess(
    ['build', '--recipe', 'looping', '--target', 'gfx1100', '--out', 'out'],
    { cwd },
  );
  expect(built.status).toBe(0);
});
