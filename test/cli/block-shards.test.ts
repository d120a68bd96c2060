import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { DOUBLING, smallPort, type SmallPort } from '../oracle/derive/small-port.js';
import { spliceInProcess } from '../support/cli-in-process.js';
import { wholeProject } from '../support/whole-project.js';

const QUICK = { derive: false, data: 'gentle', zluda: 'none' };

/** Four blocks, in two shards. */
function sharded(port: Partial<SmallPort> = {}) {
  const project = smallPort({ ...DOUBLING, ...port });
  const splice = (...args: string[]) => spliceInProcess(args, { cwd: project.at() });
  const shard = (index: number, options = {}, out = `shard-${index}`) =>
    project.check({ ...QUICK, blockShard: { index, count: 2 }, out: project.at(out), ...options });
  const join = async (...args: string[]) =>
    JSON.parse((await splice('join', '--json', ...args)).stdout);
  const all = async () => {
    const statuses = [(await shard(1)).status, (await shard(2)).status];
    const { status, reports } = await join('shard-1', 'shard-2');
    return { statuses, status, ...reports[0].check, costs: reports[0].costs };
  };
  return { ...project, splice, shard, join, all };
}

describe('shards of the blocks', () => {
  it('join into the report of one check, over sequences, prep kernels and small launches', async () => {
    const { splice, read } = wholeProject();
    const check =
      'check --recipe recipe.ts --target gfx1100 --jobs 1 --data gentle --zluda none'.split(' ');
    expect((await splice(...check, '--out', 'whole')).status).toBe(0);
    for (const index of [1, 2]) {
      const shard = await splice(
        ...check,
        '--shard',
        `${index}/2`,
        '--shard-by',
        'blocks',
        '--out',
        `${index}`,
      );
      expect(shard).toMatchObject({
        status: 0,
        stdout: expect.stringContaining(`shard ${index} of 2`),
      });
      expect(shard.stdout).not.toContain('bit-exact');
    }
    const joined = await splice('join', '2', '1', '--out', 'joined');
    expect(joined).toMatchObject({ status: 0, stdout: expect.stringContaining('bit-exact') });

    for (const entry of ['scale', 'twice']) {
      const [actual, expected] = ['joined', 'whole'].map((out) => {
        const { check, costs } = JSON.parse(read(`${out}/${entry}/gfx1100/report.json`));
        // Every shard runs the prep kernel.
        const runs = check.runs.map((run) => ({
          ...run,
          instructions: run.instructions.reference,
        }));
        return { ...check, runs, costs };
      });
      expect(actual).toEqual(expected);
    }
    expect((await splice('package', 'joined', '--accept-partial', '--out', 'game')).status).toBe(0);
    expect(await splice('package', '1', '--accept-partial', '--out', 'game')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('one shard of the blocks'),
    });
  });

  it('never join if one is missing, doubled, foreign or unfinished', async () => {
    const { shard, join, check, edit, at } = sharded();
    const refusal = async (...folders: string[]) => {
      const { status, error } = await join(...folders);
      return `${status} ${error?.code}: ${error?.message}`;
    };
    expect(await shard(1)).toMatchObject({ status: 0, bitExact: false, verdict: 'unjoined' });
    await shard(2);
    expect((await join('shard-1', 'shard-2', '--out', 'joined')).status).toBe(0);
    expect(await refusal('shard-2', '--out', 'joined')).toBe(
      '2 missing-shard: shard 1 of 2 is missing for map on gfx1100',
    );
    expect(fs.existsSync(at('joined', 'gfx1100', 'unfinished.txt'))).toBe(true);
    expect(await refusal('shard-1', 'shard-1')).toMatch(/^2 doubled-shard/);
    expect(await refusal('shard-1', 'shard-2', 'shard-2')).toMatch(/^2 doubled-shard/);
    expect(await refusal('shard-1', 'shard-2', '--out', 'shard-1')).toMatch(/^2 bad-option/);

    const foreign = async (options: object) => {
      await shard(2, options, 'other');
      return refusal('shard-1', 'other');
    };
    expect(await foreign({ seed: 2 })).toMatch(/^2 foreign-shard: .* set of launches/);
    expect(await foreign({ blocks: 3 })).toMatch(/^2 foreign-shard: .* set of launches/);
    expect(await foreign({ numerics: 'exact' })).toMatch(/^2 foreign-shard: .* choice of options/);
    expect(await foreign({ blockShard: { index: 2, count: 3 } })).toMatch(/number of shards/);
    await check({ ...QUICK, out: at('other') });
    expect(await refusal('shard-1', 'other')).toMatch(/^2 not-a-shard/);
    await expect(shard(2, { numerics: 'unknown' })).rejects.toThrow();
    expect(await refusal('shard-1', 'shard-2')).toMatch(/^2 unfinished-run/);
    edit('in + in', 'in * 3');
    expect(await foreign({})).toMatch(/^2 foreign-shard: .* build of the port/);
  });

  it('never join if a recipe ended in an error in all of them', async () => {
    const { splice, at, read } = wholeProject();
    fs.writeFileSync(at('other.ts'), 'export default {');
    const options = '--target gfx1100 --data gentle --zluda none --no-derive --shard-by blocks';
    const statuses = async () => {
      const ofShards: number[] = [];
      for (const index of [1, 2]) {
        const args = `check --recipe recipe.ts --recipe other.ts ${options} --shard ${index}/2 --out ${index}`;
        ofShards.push((await splice(...args.split(' '))).status);
      }
      return [...ofShards, (await splice('join', '1', '2')).status];
    };
    expect(await statuses()).toEqual([2, 2, 2]);
    expect((await splice('join', '1', '2')).stderr).toContain('did not finish');

    fs.writeFileSync(at('other.ts'), read('recipe.ts').replace(/name: '\w+'/, "name: 'other'"));
    expect(await statuses()).toEqual([0, 0, 0]);
  });

  it('fail together if one does', async () => {
    const result = await sharded({ native: 'out = index == 200 ? in : in + in;' }).all();
    expect(result).toMatchObject({ statuses: [0, 1], status: 1, verdict: 'failed' });
    expect(result.runs[0].buffers[1].first.offset).toBeGreaterThanOrEqual(800);
  });

  it("show a race with another shard's block", async () => {
    const store = 'if (index == 200 && ((volatile float*)to)[0] == 77) out = 0; to[index] = out;';
    expect(await sharded({ store }).all()).toMatchObject({
      statuses: [0, 0],
      status: 1,
      runs: [{ problems: [{ code: 'race-between-blocks' }] }],
    });
  });

  it("are inconclusive if the original's blocks share a word", async () => {
    const result = await sharded({
      hasExtra: true,
      ptx: `${DOUBLING.ptx} ld.param.u64 %extra, [extra]; red.global.add.u32 [%extra], 1;`,
      native: `${DOUBLING.native} __atomic_fetch_add((uint32_t*)extra, 1, __ATOMIC_RELAXED);`,
    }).all();
    expect(result).toMatchObject({ status: 4, gaps: [{ code: 'shards-interact' }] });
  });

  it("show that they share a port's variable, also from two folders", async () => {
    const port = {
      native: `static __device__ volatile float scratch[128];
               scratch[index % 128] = in + in; out = scratch[index % 128];`,
      kernel: { accept: { 'first-launch-only': 'it is scratch memory' } },
    };
    const [here, there] = [sharded(port), sharded(port)];
    expect([(await here.shard(1)).status, (await there.shard(2)).status]).toEqual([0, 0]);
    const { status, reports } = await here.join('shard-1', there.at('shard-2'));
    expect(status).toBe(4);
    expect(reports[0].check.gaps).toMatchObject([{ code: 'shards-interact' }]);
  });

  it.each([
    [100, 0],
    [0, 1],
  ])(
    'need output from one shard only: with %i values, the status is %i',
    async (values, status) => {
      const result = await sharded({
        ptx: `setp.lt.u32 %test, %index, ${values}; selp.b32 %out, %in, 0, %test;`,
        native: `out = (int)index < ${values} ? in : 0;`,
      }).all();
      expect(result).toMatchObject({ statuses: [0, 0], status });
    },
  );

  it('count a phase that none of them ran as unreached code', async () => {
    const product = (sums: string) =>
      `mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {${sums}}, {%in, %in}, {%in}, {${sums}};`;
    const { check, at } = smallPort({
      ptx: `and.b32 %in, %in, 0x3bff3bff; mov.b32 %out, 0; mov.b32 %other, 0;
        ${product('%out, %other')}
        setp.lt.u32 %test, %block, 100; @%test bra $skip;
        ${product('%other, %out')}
        $skip:`,
      native: '',
      recipe: { native: { translate: true }, buffersOnly: false },
    });
    for (const index of [1, 2]) {
      await check({ ...QUICK, blockShard: { index, count: 2 }, out: at(`${index}`) });
    }
    const { stdout } = await spliceInProcess(['join', '--json', '1', '2'], { cwd: at() });
    const { status, reports } = JSON.parse(stdout);
    expect(status).toBe(4);
    const gaps = [{ message: expect.stringContaining('no input exercised phase 2') }];
    expect([reports[0].check, await check(QUICK)]).toMatchObject([{ gaps }, { gaps }]);
  });

  it('are held to the budgets once joined', async () => {
    const result = await sharded({ recipe: { budgets: { instructionsPerBlock: 2 } } }).all();
    expect(result).toMatchObject({ status: 1, costs: { problems: [{ code: 'budget-broken' }] } });
  });
});
