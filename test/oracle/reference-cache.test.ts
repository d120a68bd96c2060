import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, afterEach, beforeEach, expect, it, vi } from 'vitest';
import { cachedReference } from '../../oracle/run/reference-cache.js';
import { SideRunner } from '../../oracle/run/side-runner.js';
import { check } from '../../recipes/api.js';
import { sha256 } from '../../support/cache.js';
import { requireLlvm } from '../../support/llvm.js';
import { RecordReader, RecordWriter } from '../../support/record-file.js';
import { temporaryProject } from '../support/cli.js';
import { wholeProject } from '../support/whole-project.js';

const cache = fs.mkdtempSync(path.join(os.tmpdir(), 'splice-cache-'));
const references = path.join(cache, 'reference');

beforeEach(async () => {
  vi.stubEnv('SPLICE_LLVM', (await requireLlvm()).folder);
  vi.stubEnv('SPLICE_CACHE', cache);
  fs.rmSync(references, { recursive: true, force: true });
});
afterEach(() => void vi.restoreAllMocks());
afterAll(() => {
  vi.unstubAllEnvs();
  fs.rmSync(cache, { recursive: true });
});

/** Its second launch is long enough to be worth keeping. */
const longProject = () =>
  wholeProject().edit('recipe.ts', "scalar('u32', 3)", "scalar('u32', 500)");

async function checkTwice(project, options = {}) {
  const spy = vi.spyOn(SideRunner.prototype, 'runBlock').mockClear();
  const { reports } = await check(project.at('recipe.ts'), {
    entry: 'twice',
    data: 'gentle',
    targets: ['gfx1100'],
    jobs: 1,
    derive: false,
    ...options,
  });
  const isLongReference = (runner) => runner.side.isCached && runner.instructions > 2000;
  return { check: reports[0].check, referenceRan: spy.mock.contexts.some(isLongReference) };
}

it('replays an unchanged reference, against which a wrong port still fails alike', async () => {
  const project = longProject();
  const first = await checkTwice(project);
  expect(first).toMatchObject({ referenceRan: true, check: { verdict: 'bit-exact' } });
  expect(await checkTwice(project)).toEqual({ ...first, referenceRan: false });

  project.edit('native.hip', 'value += value;', 'value *= 3;');
  const replayed = await checkTwice(project);
  expect(replayed).toMatchObject({ referenceRan: false, check: { verdict: 'failed' } });
  fs.rmSync(references, { recursive: true });
  expect(await checkTwice(project)).toEqual({ ...replayed, referenceRan: true });
});

/** @param tapsOf What the reference gives for a block, if it has to run. */
function runOf(key: string, blocks: number[], tapsOf, layout = { known: [], places: [] }) {
  const taps = tapsOf(0);
  const recorded = {
    instructions: 1e6,
    // As a real one does, it fills the same arrays for every block.
    runBlock: (block) => ['bytes', 'flags'].map((part) => taps[part].set(tapsOf(block)[part])),
    blockTaps: () => taps,
    shortfalls: () => new Map(),
    result: () => ({ memory: [] }),
    release: () => undefined,
  };
  const start = vi.fn(() => recorded as never);
  const request = { launch: { allocations: [] }, taps: layout, blocks } as never;
  return { start, runner: cachedReference({ program: { key } } as never, request, blocks, start) };
}

it('gives each block its own values and flags, whether or not the flags repeat', () => {
  const blocks = [0, 1, 2, 3, 4];
  const tapsOf = (block: number) => ({
    bytes: Uint8Array.of(block, 7),
    flags: Uint8Array.of(1, block === 2 || block === 3 ? 0 : 1),
  });
  for (const starts of [1, 0]) {
    const { start, runner } = runOf('key', blocks, tapsOf);
    for (const block of blocks) {
      runner.runBlock(block);
      expect(runner.blockTaps()).toEqual(tapsOf(block));
    }
    runner.result(true);
    runner.release();
    expect(start).toHaveBeenCalledTimes(starts);
  }
});

it('runs the reference again for taps of another stage or place', () => {
  const taps = () => ({ bytes: Uint8Array.of(7), flags: Uint8Array.of(1) });
  const runs = (rows: number, offset: number) => {
    const layout = { known: [], places: [{ stage: { rows }, offset }] };
    const { start, runner } = runOf('layout', [0], taps, layout);
    runner.runBlock(0);
    runner.result(true);
    runner.release();
    return start.mock.calls.length;
  };
  expect([runs(16, 0), runs(16, 0), runs(8, 0), runs(16, 64)]).toEqual([1, 0, 1, 1]);
});

it('gives a run nothing of another, which came before it or runs beside it', () => {
  const taps = (value) => ({ bytes: Uint8Array.of(value, 7), flags: Uint8Array.of(value, 0) });
  for (const values of [[1, 0], [1], [0], [0, 1]]) {
    const runners = values.map((value) => runOf(`${value}`, [0], () => taps(value)).runner);
    for (const runner of runners) runner.runBlock(0);
    expect(runners.map((runner) => runner.blockTaps())).toEqual(values.map(taps));
    for (const runner of runners) {
      runner.result(true);
      runner.release();
    }
  }
});

it('runs it again for other PTX, inputs or arithmetic', async () => {
  const project = longProject();
  await checkTwice(project);
  for (const options of [{ seed: 2 }, { numerics: 'exact' }, { maxInstructions: 1e6 }]) {
    expect((await checkTwice(project, options)).referenceRan).toBe(true);
  }
  project.edit('kernels.ptx', 'add.rn.f32 doubled', 'mul.rn.f32 doubled');
  expect((await checkTwice(project)).check.verdict).toBe('failed');
});

it('reports a fault in native code as it does without the cache', async () => {
  const project = longProject();
  await checkTwice(project);
  project.edit('native.hip', 'values[thread] = value;', 'values[thread + 4096] = value;');
  const { check } = await checkTwice(project);
  expect(check.runs[0].problems).toMatchObject([{ code: 'out-of-bounds' }]);
});

it.each([
  [
    'a changed byte',
    (bytes: Buffer) => bytes.map((byte, at) => (at === bytes.length >> 1 ? ~byte : byte)),
  ],
  ['a lost end', (bytes: Buffer) => bytes.subarray(0, -10)],
])('does not trust an entry with %s', async (_, damage) => {
  const project = longProject();
  const first = await checkTwice(project);
  for (const name of fs.readdirSync(references)) {
    const file = path.join(references, name);
    fs.writeFileSync(file, damage(fs.readFileSync(file)));
  }
  expect(await checkTwice(project)).toEqual(first);
});

it('keeps the entries that were used last, none that is too large, and all other files', () => {
  const folder = temporaryProject({ 'mine.bin': new Uint8Array(300_000) });
  const fileOf = (name: string) => path.join(folder, sha256(name));
  const write = (name: string, bytes: number, secondsAgo: number) => {
    const writer = new RecordWriter(fileOf(name), 200_000);
    writer.add(new Uint8Array(bytes));
    writer.commit(250_000);
    const time = Date.now() / 1000 - secondsAgo;
    if (fs.existsSync(fileOf(name))) fs.utimesSync(fileOf(name), time, time);
  };
  write('old but used', 100_000, 30);
  write('old', 100_000, 20);
  RecordReader.open(fileOf('old but used'))!.close();
  write('new', 100_000, 0);
  write('huge', 300_000, 0);
  expect(fs.readdirSync(folder).sort()).toEqual(
    [sha256('new'), sha256('old but used'), 'mine.bin'].sort(),
  );
});
