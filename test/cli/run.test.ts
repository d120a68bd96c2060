import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { writeLaunchFolder } from '../../oracle/launch-folder/write.js';
import { packagePath } from '../../support/package-root.js';
import { kernelText, launchOf } from '../emulator/machine/ptx-launch.js';
import { splice, temporaryProject } from '../support/cli.js';

const recordings = packagePath('test', 'fixtures', 'launches');

function project(body: string, shape = {}) {
  const cwd = temporaryProject({ 'k.ptx': kernelText(body) });
  writeLaunchFolder(path.join(cwd, 'launch'), launchOf(shape));
  const run = (...extra: string[]) =>
    splice(['run', 'k.ptx', '--launch', 'launch', '--out', 'out', ...extra], { cwd });
  const words = () => [
    ...new Uint32Array(new Uint8Array(fs.readFileSync(path.join(cwd, 'out/alloc-0.bin'))).buffer),
  ];
  return { cwd, run, words };
}

describe('splice run', () => {
  it.each(['mma-e4m3', 'mma-f16'])("reproduces an H100's output for %s", async (name) => {
    const out = temporaryProject();
    const launch = path.join(recordings, name);
    const run = (...extra: string[]) =>
      splice(['run', path.join(recordings, 'mma.ptx'), '--launch', launch, '--out', out, ...extra]);
    const matchesCard = () =>
      fs
        .readFileSync(path.join(out, 'alloc-3.bin'))
        .equals(fs.readFileSync(path.join(launch, 'expected', 'alloc-3.bin')));

    expect(await run()).toMatchObject({ status: 0, stdout: expect.stringContaining('sm_90') });
    expect(matchesCard()).toBe(true);
    await run('--target', 'gfx1100', '--jobs', '1');
    expect(matchesCard()).toBe(false);
  });

  it('does not write over a launch folder, by whatever name', async () => {
    const { cwd, run, words } = project('st.global.u32 [%memory], 7;', { warps: 1 });
    fs.symlinkSync('launch', path.join(cwd, 'out'));
    expect((await run()).status).toBe(2);
    expect(words()[0]).toBe(0);
  });

  it('runs blocks that share an atomic in order, on any number of threads', async () => {
    const body = `
      setp.ne.u32 %p, %thread, 0; @%p bra $end;
      atom.global.add.u32 %r0, [%memory], 1;
      mad.wide.u32 %address, %r0, 4, %memory; st.global.u32 [%address+4], %block;`;
    const { run, words } = project(body, { blocks: 6 });
    expect((await run('--jobs', '3')).status).toBe(0);
    expect(words().slice(0, 8)).toEqual([6, 0, 1, 2, 3, 4, 5, 0]);
  });

  it("keeps the last block's store where several threads wrote one word", async () => {
    const { run, words } = project('@%first st.global.u32 [%memory], %block;', { blocks: 5 });
    await run('--jobs', '2');
    expect(words()[0]).toBe(4);
  });

  it('fails on a race and shows both places, unless findings are allowed', async () => {
    const { run } = project(
      '@%first st.global.u32 [%memory], 1;\n@!%first ld.global.u32 %r0, [%memory];',
    );
    expect(await run()).toMatchObject({
      status: 1,
      stderr: [
        'k.ptx:11:1: race in block (0,0,0): warp 1 reads byte 0 of allocation 0 (memory), which warp 0 writes with no barrier between them',
        '  | @!%first ld.global.u32 %r0, [%memory];',
        '  see also k.ptx:10:1',
        '  | @%first st.global.u32 [%memory], 1;',
      ].join('\n'),
    });
    expect((await run('--allow-findings')).status).toBe(0);
  });

  it('reports the first fault in block order, and writes nothing', async () => {
    const body = 'mad.wide.u32 %address, %block, 512, %memory; ld.global.u32 %r0, [%address];';
    const { cwd, run } = project(body, { blocks: 6 });
    const { status, stdout } = await run('--jobs', '2', '--json');
    expect([status, JSON.parse(stdout).error.code]).toEqual([1, 'out-of-bounds']);
    expect(stdout).toContain('block (2,0,0)');
    expect(fs.existsSync(path.join(cwd, 'out'))).toBe(false);
  });

  it('ends an endless loop at --max-instructions', async () => {
    const { status, stderr } = await project('$forever: bra $forever;').run(
      '--max-instructions',
      '1e4',
    );
    expect([status, stderr]).toEqual([1, expect.stringContaining('after 10000 instructions')]);
  });

  it('exits with 3 at an instruction that is not modelled', async () => {
    const { status, stderr } = await project('wgmma.fence.sync.aligned;').run();
    expect([status, stderr]).toEqual([3, expect.stringMatching(/k\.ptx:10:1: .*wgmma/)]);
  });

  it('names an allocation file that is too short, with exit 2', async () => {
    const { cwd, run } = project('');
    fs.truncateSync(path.join(cwd, 'launch', 'alloc-0.bin'), 10);
    expect(await run()).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('alloc-0.bin'),
    });
  });

  const hasCard = fs.existsSync('/proc/driver/nvidia');
  it.skipIf(hasCard)('says that --backend cuda has no driver, with exit 3', async () => {
    expect(await project('').run('--backend', 'cuda')).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('driver'),
    });
  });
});
