import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { wholeProject } from '../support/whole-project.js';

const codesOf = ({ problems }) => problems.map(({ code }) => code);
const PRODUCT = 'const float product = x[index] * prepared[lane];';

describe('a recipe of whole kernels', () => {
  it('gives each kernel a verdict on each target, over all its launches', async () => {
    const { reports, bitExact } = await wholeProject().check({ targets: ['gfx1100', 'gfx1201'] });
    expect(bitExact).toBe(true);
    const summary = reports.map(({ target, entry, check }) => [
      `${target} ${entry}`,
      check!.partial,
      check!.runs.map(({ launchNumber }) => launchNumber).join(''),
    ]);
    expect(summary).toEqual([
      ['gfx1100 scale', [], '134134'],
      ['gfx1100 twice', [], '2525'],
      ['gfx1201 scale', [], '134134'],
      ['gfx1201 twice', [], '2525'],
    ]);
    // Three visits by two warps, from two places in the PTX; and none in a launch that skips the loop.
    expect(reports[1].check!.runs.map(({ stages }) => stages[0].equal)).toEqual([192, 0, 192, 0]);
  });

  it.each([1, 2])('runs another grid and a post kernel, on %i threads', async (jobs) => {
    const { reports, bitExact } = await wholeProject().split().check({ entry: 'scale', jobs });
    expect(bitExact).toBe(true);
    expect(reports[0].build!.module!.launchWords).toEqual({
      prep: { blocks: 1, keyOffset: 8, keySlots: 0 },
      blockDepth: 1,
      gridWidth: 6,
      posts: [{ grid: [0, 0], block: [64, 1, 1] }],
    });
    expect(reports[0].check!.runs[0].stages[0].equal).toBe(192);
  });

  it('fails only the kernel that is wrong, and goes on with the others', async () => {
    const project = wholeProject().edit('native.hip', 'product + x[index]', 'product - x[index]');
    const [scale, twice] = (await project.check()).reports.map(({ check }) => check!);
    expect([scale.verdict, scale.runs.length]).toEqual(['failed', 1]);
    expect([twice.verdict, twice.runs.length]).toEqual(['bit-exact', 4]);
  });

  it('feeds each launch with what the earlier ones wrote', async () => {
    // `y` starts below 100, so only a launch that sees the doubled results can go wrong.
    const project = wholeProject()
      .edit('recipe.ts', "scalar('u32', 3)", "scalar('u32', 20)")
      .edit('native.hip', PRODUCT, `${PRODUCT}\n if (x[index] > 100) continue;`);
    expect(await project.lastRun({ data: 'gentle' })).toMatchObject({
      launchNumber: 3,
      problems: [{ code: 'stage-mismatch' }, { code: 'buffer-mismatch' }],
    });
  });

  it('fails a stage that no launch of a sequence reaches', async () => {
    const project = wholeProject().edit('recipe.ts', "scalar('u32', 3)", "scalar('u32', 0)");
    expect(codesOf(await project.lastRun({ entry: 'twice' }))).toEqual(['stage-proves-nothing']);
  });
});

describe('the prep kernel', () => {
  it('goes stale under a key that misses a change of weights', async () => {
    const project = wholeProject().edit('native.hip', 'SPLICE_PREP(1, 8)', 'SPLICE_PREP(1, 0)');
    const run = await project.lastRun();
    expect([run.launchNumber, codesOf(run)[0]]).toEqual([4, 'stage-mismatch']);
  });

  it('goes stale when other weights take the same address', async () => {
    const project = wholeProject()
      .edit('recipe.ts', 'launch: seededLaunches([', 'launch: atOneAddress(seededLaunches([')
      .edit('recipe.ts', '  ]),', '  ])),')
      .edit(
        'recipe.ts',
        'export default',
        `const atOneAddress = (build) => (request) => {
          const launches = build(request);
          launches[3].allocations[1].base = launches[0].allocations[1].base;
          return launches;
        };\nexport default`,
      );
    expect(await project.lastRun()).toMatchObject({
      launchNumber: 4,
      stages: [{ identical: false }],
    });
    project.edit('native.hip', 'SPLICE_PREP(1, 8)', 'SPLICE_PREP_EVERY_LAUNCH(1)');
    expect((await project.lastRun()).problems).toEqual([]);
  });

  it('must not race between its own blocks', async () => {
    const project = wholeProject().edit('native.hip', 'SPLICE_PREP(1, 8)', 'SPLICE_PREP(2, 8)');
    expect(codesOf(await project.lastRun())).toEqual(['race-between-blocks']);
  });

  it('must not write a buffer that the original leaves alone', async () => {
    const project = wholeProject().edit(
      'native.hip',
      'prepared[lane] = weights[lane];',
      'prepared[lane] = weights[lane], *(volatile float*)&weights[lane] = prepared[lane];',
    );
    const { problems } = await project.lastRun();
    expect(problems[0].message).toContain(
      'buffer 1 (first), tapped build: 128 of 128 bytes differ',
    );
  });
});

describe('taps of another block', () => {
  it('are compared with that block', async () => {
    const project = wholeProject()
      .split()
      .edit('native.hip', 'stage::product(), block)', 'stage::product(), 2 - block)');
    const run = await project.lastRun();
    expect(run.stages[0]).toMatchObject({ equal: 64, different: 128, first: { block: 0 } });
  });

  it('need the recipe to say so', async () => {
    const project = wholeProject()
      .edit(
        'native.hip',
        'tap(stage::product(), warp',
        'tap(of_block(stage::product(), block), warp',
      )
      .edit('native.hip', '(block_index().x * original_warps', '(block * original_warps')
      .edit(
        'native.hip',
        '  for (int warp',
        '  const uint32_t block = 2 - block_index().x;\n  for (int warp',
      );
    expect(codesOf(await project.lastRun())).toContain('tap-outside-stage');
    project.edit(
      'recipe.ts',
      "entry: 'scale',",
      "entry: 'scale', blockOrder: 'own', fixed: ['grid'],",
    );
    // No sample of the native blocks would match one of the original's.
    expect(await project.lastRun({ blocks: 1 })).toMatchObject({ problems: [], blocksRun: 3 });
  });
});

describe('what d4r would ignore or misread is refused', () => {
  it.each([
    ['SPLICE_PREP(1, 8);', '', 'bad-override', 'scale_prep has no grid'],
    ['SPLICE_PREP(1, 8)', 'SPLICE_PREP(1, 20)', 'bad-override', 'outside its 24 bytes'],
    [
      'SPLICE_PREP(1, 8);',
      'extern "C" { __device__ uint64_t d4r_prep_blocks = 1; }',
      'bad-override',
      'an exported variable of four bytes',
    ],
    [
      'scale_prep(const float*, const float* weights, float*)',
      'scale_prep(const float*, const float* weights, int)',
      'wrong-signature',
      'scale_prep takes (8 bytes at 0, 8 bytes at 8, 4 bytes at 16), but the original takes',
    ],
    ['#if SPLIT', '#define scale other\n#if SPLIT', 'missing-kernel', 'no kernel scale'],
  ])('`%s` as `%s`', async (before, after, code, message) => {
    const failure = await wholeProject().edit('native.hip', before, after).failure();
    expect(failure).toMatchObject({ status: 2, code, message: expect.stringContaining(message) });
  });

  it.each([
    ["{ entry: 'twice',", "{ entry: 'scale',", 'must not name an entry twice'],
    ["registers: ['product']", "registers: ['produce']", 'scale writes no register produce'],
    ["kernel: 'twice'", "kernel: 'thrice'", 'the launch is of thrice, not of scale or twice'],
    ["kernel: 'scale'", "kernel: 'twice'", 'nothing launches scale'],
    ["kernel: 'scale',", "kernel: 'scale', dynamicSharedBytes: 65540,", 'a block can have 65536'],
  ])('a recipe with `%s` as `%s`', async (before, after, message) => {
    const failure = await wholeProject().edit('recipe.ts', before, after).failure();
    expect(failure).toMatchObject({ status: 2, message: expect.stringContaining(message) });
  });
});

it("compares only buffers on a module that is not the recipe's stand-in, and says so", async () => {
  const project = wholeProject().edit(
    'recipe.ts',
    'module:',
    "buffersOnly: 'unless-stand-in', standIn:",
  );
  fs.writeFileSync(
    project.at('original.ptx'),
    project.read('kernels.ptx').replaceAll('product', 'p'),
  );
  const checkOn = async (corpus?: string) =>
    (await project.check({ corpus, entry: 'scale' })).reports[0].check!;
  expect(await checkOn()).toMatchObject({ verdict: 'bit-exact', partial: [] });
  expect(await checkOn(project.at('original.ptx'))).toMatchObject({
    verdict: 'bit-exact',
    partial: ["buffers only: the taps follow the stand-in's split of the work"],
  });
});

it('writes a folder for each kernel, from which an override folder is packaged', async () => {
  const project = wholeProject();
  const options = ['--recipe', 'recipe.ts', '--target', 'gfx1100', '--jobs', '1'];
  const checked = await project.splice(
    'check',
    ...options,
    '--out',
    'out',
    '--dumps',
    '--junit',
    'j.xml',
  );
  expect(checked.stdout).toContain('gfx1100      twice  bit-exact: 1 of 1 stage');
  expect(checked.stdout).toContain('ran     harsh data, seed 1: 5 launches');
  expect(project.read('j.xml')).toContain('name="gfx1100 twice"');
  expect(fs.readdirSync(project.at('out/twice/gfx1100')).sort()).toEqual([
    'dumps',
    'module.hsaco',
    'report.json',
    'splice_cut.h',
  ]);

  const dumped = await project.splice(
    'dump',
    ...options,
    '--side',
    'native',
    '--entry',
    'twice',
    '--out',
    'd',
  );
  expect(dumped.status).toBe(0);
  const stage = fs.readFileSync(project.at('d/doubled.bin'));
  expect(stage).toHaveLength(3 * 64 * 4);
  expect(stage).toEqual(
    fs.readFileSync(project.at('out/twice/gfx1100/dumps/reference/doubled.bin')),
  );

  expect((await project.splice('package', 'out', '--out', 'game')).status).toBe(0);
  expect(fs.readFileSync(project.at('game/gfx1100/scale.hsaco'))).toEqual(
    fs.readFileSync(project.at('out/scale/gfx1100/module.hsaco')),
  );
});
