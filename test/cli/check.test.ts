import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { splice } from '../support/cli.js';
import { spliceInProcess } from '../support/cli-in-process.js';
import { quickLoopedProject as loopedProject } from '../support/quick-looped-project.js';

const LAST_TAP = 'tap_tile(phase(2), warp_index(), 0, 0, result);';

describe('a correct port with two cuts, one of them in a loop', () => {
  it('is bit-exact in every stage, and its dumps are equal files', async () => {
    const project = loopedProject();
    const args = ['--target', 'gfx1100,gfx1201', '--out', 'out', '--dumps', '--json'];
    const { status, stdout } = await splice(
      ['check', '--recipe', 'recipe.ts', '--jobs', '2', ...args],
      { cwd: project.cwd },
    );
    expect(status).toBe(0);

    const [report] = JSON.parse(stdout).reports;
    expect(JSON.parse(project.read('out/gfx1100/report.json').toString())).toEqual(report);
    expect(report.check).toMatchObject({ verdict: 'bit-exact', partial: [] });
    expect(report.check.runs.map(({ data }) => data)).toEqual(['gentle', 'harsh']);
    // Two warps visit phase 1 two, three and four times in the three blocks.
    expect(report.check.runs[1].stages.map(({ name, equal }) => [name, equal])).toEqual([
      ['1.A', 18 * 256],
      ['1.B', 18 * 256],
      ['1', 18 * 256],
      ['squared', 6 * 32],
      ['2', 6 * 256],
    ]);
    expect(fs.readdirSync(path.join(project.cwd, 'out/gfx1100'))).toContain(report.build.bitcode);
    const dump = (target: string, side: string) =>
      project.read(`out/${target}/dumps/${side}/1.bin`);
    expect(dump('gfx1201', 'native').equals(dump('gfx1201', 'reference'))).toBe(true);

    // Otherwise the report would hold the last run's counts too.
    fs.rmSync(path.join(project.cwd, 'out'), { recursive: true });
    const serial = await project.check(...args);
    expect(serial.stdout).toBe(stdout);
  });

  it('says that a verdict on some stages, or on buffers only, is partial', async () => {
    const project = loopedProject();
    expect((await project.check('--phase', '1,1.C')).stdout).toContain(
      'bit-exact, partial (1 of 5 stages; stopped after them, with no buffer compared): 2 of 2 stages identical',
    );
    expect((await project.check('--buffers-only')).stdout).toContain(
      'bit-exact, partial (buffers only): all output buffers (1) identical',
    );
  });

  it("is not bit-exact under another card's arithmetic", async () => {
    const { status, stdout } = await loopedProject().check('--numerics', 'sm_90');
    expect([status, stdout]).toEqual([1, expect.stringContaining('(numerics: sm_90)')]);
  });
});

describe('a mismatch', () => {
  it('is shown with its place and both values, and can be found again in the dumps', async () => {
    const project = loopedProject().edit(
      'native.hip',
      'const Tile result = mma(operand(left), operand(right), seed);',
      `Tile result = mma(operand(left), operand(right), seed);
       if (instance == 5 && tile_row() == 9 && lane_half() == 1) result[2] = 1;`,
    );
    const { status, stdout } = await project.check('--out', 'out', '--dumps');
    const place = 'first at block (1,0,0), warp 1, visit 2, row 9, column 6';
    expect(status).toBe(1);
    expect(stdout).toContain('FAILED on gentle data, seed 1');
    expect(stdout).toMatch(/kernel\.ptx:33: phase 1 \(lines 33-36\): 3 of 4,608 values differ\n/);
    expect(stdout).toContain(`${place}: reference 0x`);
    expect(stdout).toContain('native 0x3c00 (1)\n    see also native.hip:27:12\n');

    const dumps = ['reference', 'native'].map((side) => `out/gfx1100/dumps/${side}`);
    const compared = await spliceInProcess(['compare', ...dumps], project);
    expect(compared.status).toBe(1);
    expect(compared.stdout).toContain(`1.bin: 3 of 4,608 values differ; ${place}`);
  });

  it("points to a stage's tap that leaves out the first instance", async () => {
    const tap = 'tap_tile(phase(1),';
    const project = loopedProject().edit('native.hip', tap, `if (instance != 0) ${tap}`);
    const { status, stdout } = await project.check();
    expect([status, stdout]).toEqual([1, expect.stringContaining('see also native.hip:26:')]);
  });

  it('includes a result that goes wrong after its tap', async () => {
    const project = loopedProject().edit('native.hip', 'words[2], words[3]', 'words[3], words[2]');
    const { status, stdout } = await project.check();
    expect(status).toBe(1);
    expect(stdout).toMatch(
      /5 of 5 stages identical.*\n {2}kernel.ptx:\d+:2: buffer 1 \(output\), tapped build: /,
    );
  });

  it('includes a variable of the module that only the original writes', async () => {
    const project = loopedProject()
      .edit('kernel.ptx', '.visible .entry', '.global .u32 progress; .visible .entry')
      .edit('kernel.ptx', '%sum0, %sum0;', '%sum0, %sum0; red.global.add.u32 [progress], 1;');
    const { status, stdout } = await project.check();
    expect(status).toBe(1);
    expect(stdout).toContain('variable progress, tapped build: 4 of 4 bytes differ');
  });

  it('includes a tap outside its stage', async () => {
    const extra = `${LAST_TAP}\ntap(phase(2), 0, 16, 0, result[0]);`;
    const { status, stdout } = await loopedProject().edit('native.hip', LAST_TAP, extra).check();
    expect(status).toBe(1);
    expect(stdout).toMatch(
      /native\.hip:45:\d+: the tap at instance 0, row 16, column 0 does not fit phase 2/,
    );
  });
});

describe('a check that cannot fail', () => {
  it('fails if a stage is all zeros', async () => {
    const project = loopedProject().edit('recipe.ts', 'input.buffer', 'input.fill(0).buffer');
    const { status, stdout } = await project.check();
    expect([status, stdout]).toEqual([1, expect.stringContaining('holds only zeros or NaNs')]);
  });

  it('fails if a stage never runs', async () => {
    const project = loopedProject().edit(
      'kernel.ptx',
      '@%more bra $again;',
      '@%more bra $again; ret;',
    );
    const { status, stdout } = await project.check('--phase', '2');
    expect([status, stdout]).toEqual([1, expect.stringContaining('(lines 43-46) never ran')]);
  });

  it('fails if no buffer is written, since the release build shows nothing then', async () => {
    const project = loopedProject().edit('kernel.ptx', 'st.global.v4', '@%more st.global.v4');
    const { status, stdout } = await project.check();
    expect([status, stdout]).toEqual([1, expect.stringContaining('neither side wrote any buffer')]);
  });
});

describe('findings', () => {
  const waiver = (line: number) =>
    `waive: [{ code: 'race-write-write', line: ${line}, reason: 'nothing reads it' }], stages:`;

  it("in the original's own code make the check inconclusive until the recipe waives them", async () => {
    const project = loopedProject().edit(
      'kernel.ptx',
      '\tret;',
      '\tst.shared.u32 [counts+0], %thread; ret;',
    );
    project.edit('kernel.ptx', 'st.global.v4', 'bar.sync 0; st.global.v4');
    expect(await project.check()).toMatchObject({
      status: 4,
      stdout: expect.stringMatching(/kernel\.ptx:52:\d+: in the original: race/),
    });

    const { status, stdout } = await project.edit('recipe.ts', 'stages:', waiver(52)).check();
    expect(status).toBe(0);
    expect(stdout.match(/waived: nothing reads it/g)).toHaveLength(1);
  });

  it('in native code cannot be waived', async () => {
    const project = loopedProject()
      .edit('native.hip', 'uint32_t parked[32 * warps];', 'uint32_t parked[32 * warps + 1];')
      .edit(
        'native.hip',
        'barrier();',
        'parked[64] = thread_index().x; barrier(); asm volatile("" :: "v"(parked[64]));',
      )
      .edit('recipe.ts', 'stages:', waiver(34));
    expect(await project.check()).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/native\.hip:34.*: race/),
    });
  });
});

describe('errors in the native source', () => {
  it.each([
    [
      'void add_product(',
      'void add_products(',
      'native.hip:15:28: the native source does not define add_product; the function exported here is add_products',
    ],
    [
      'extern "C" __device__ void last_product',
      '__device__ void last_product',
      'native.hip:30:17: last_product is not exported: it must be extern "C" __device__, and not inline',
    ],
    [
      'const uint32_t (&step)[1]',
      'const uint32_t (&step)[2]',
      'native.hip:16:64: parameter 4 of add_product is `const uint32_t (&step)[2]`, but the cut passes `const uint32_t (&step)[1]`',
    ],
    [
      'last_product_out& out',
      'last_product_out& out, int more',
      'native.hip:30:28: last_product takes 3 parameters, but the cut passes 2',
    ],
    ['phase(2)', 'phase(3)', 'native.hip:44:12: this taps stage 3, which is not in the cut'],
    ['phase(2)', 'phase(2 + 5)', 'native.hip:44:12: this taps phase 7, which is not in the cut'],
    ['barrier();', 'barier();', "native.hip:34:3: use of undeclared identifier 'barier'"],
  ])('`%s` as `%s`', async (before, after, message) => {
    const { status, stderr } = await loopedProject().edit('native.hip', before, after).check();
    expect([status, stderr]).toEqual([2, expect.stringContaining(`error: ${message}`)]);
  });
});

describe('errors in the recipe or the options', () => {
  it.each([
    ["name: 'looped'", "nam: 'looped'", 'recipe.ts: not a valid recipe: name: '],
    ['const BLOCKS = 3;', 'const BLOCKS = ;', 'recipe.ts:3: the recipe could not be loaded'],
    ['new Random(seed)', 'new Randm(seed)', "recipe.ts:27: the recipe's launch function failed"],
    ['dynamicSharedBytes: 0', 'dynamicSharedBytes: 65200', 'needs 65712 bytes of shared memory'],
    ['allocation: 1,', 'allocation: 2,', "recipe.ts: the recipe's launch has no allocation 2"],
  ])('`%s` as `%s`', async (before, after, message) => {
    const { status, stderr } = await loopedProject().edit('recipe.ts', before, after).check();
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  });

  it.each([
    [['--target', 'gfx900'], "unknown target 'gfx900'"],
    [['--phase', '3'], 'there is no phase 3: looped has 2'],
    [['--phase', '2-1'], 'Give phases from 1'],
    [['--dumps'], '--dumps needs --out'],
    [['--sed', '1'], 'Did you mean --seed?'],
  ])('%j', async (args, message) => {
    const { status, stderr } = await loopedProject().check(...args);
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  });

  it('exits with 3 if LLVM is missing', async () => {
    const { cwd } = loopedProject();
    const result = await splice(['--recipe', 'recipe.ts'], { cwd, env: { SPLICE_LLVM: cwd } });
    expect(result).toMatchObject({ status: 3, stderr: expect.stringContaining('no LLVM 22') });
  });
});
