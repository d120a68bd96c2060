import fs from 'node:fs';
import path from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { requireLlvm } from '../../../support/llvm.js';
import { temporaryProject } from '../../support/cli.js';
import { DOUBLING, smallPort } from './small-port.js';

/** Whether the other threads still have ranges, which would otherwise depend on timing. */
const hasRangesLeft = vi.hoisted(() => vi.fn());
vi.mock('../../../oracle/run/shared-ranges.js', async (original) => ({
  ...(await original()),
  hasRangesLeft,
}));
// The build would not see that.
vi.mock('../../../dist/index.js', () => import('../../../index.js'));

afterEach(() => void vi.unstubAllEnvs());

/** Gives a check of a long launch, with time for so many derived launches beside it. */
async function checkerOf(native: string) {
  const cache = temporaryProject();
  vi.stubEnv('SPLICE_LLVM', (await requireLlvm()).folder);
  vi.stubEnv('SPLICE_CACHE', cache);
  // Statements that never run make the launch look long.
  const idle = `bra $store; ${'mov.u32 %other, 0;'.repeat(3000)} $store:`;
  const port = smallPort({ native, ptx: DOUBLING.ptx + idle, blocks: 300, threads: 256 });
  const searches = path.join(cache, 'derived');
  return async (jobs: number, launchesAhead = 0) => {
    fs.rmSync(searches, { recursive: true, force: true });
    let asked = 0;
    hasRangesLeft.mockImplementation(() => asked++ < launchesAhead);
    let searchedAhead: boolean | undefined;
    let runLater = 0;
    const onProgress = (activity: string) => {
      if (activity.endsWith('deriving launches')) searchedAhead ??= fs.existsSync(searches);
      if (activity.endsWith('running derived launches')) runLater++;
    };
    const { reports } = await port.check({ jobs, onProgress, data: 'gentle' });
    return { searchedAhead, runLater, asked, check: reports[0].check! };
  };
}

it('searches and runs derived launches beside a long launch, with the same report', async () => {
  const checkOn = await checkerOf(DOUBLING.native);
  const { check, searchedAhead, runLater: all } = await checkOn(1);
  expect(searchedAhead).toBe(false);
  expect(check.derived).toHaveLength(all);
  expect(all).toBeGreaterThan(5);
  for (const ahead of [0, 3, all]) {
    const shared = await checkOn(2, ahead);
    expect(shared).toMatchObject({ searchedAhead: true, runLater: all - ahead });
    expect(shared.check).toEqual(check);
  }
});

it('fails on a derived launch that ran ahead, as it does on one thread', async () => {
  const checkOn = await checkerOf('out = in == 0 ? 0.0f : in + in;');
  const { check } = await checkOn(1);
  expect(check.runs.at(-1)).toMatchObject({
    derived: expect.any(String),
    problems: [{ code: 'buffer-mismatch' }],
  });
  const shared = await checkOn(2, Infinity);
  expect(shared.runLater).toBe(0);
  expect(shared.check).toEqual(check);
});

it('reports nothing of the launches that ran ahead if the given one then fails', async () => {
  const checkOn = await checkerOf('out = block_index().x == 299 ? in : in + in;');
  const { check } = await checkOn(1);
  expect(check).toMatchObject({ verdict: 'failed', derived: undefined });
  const shared = await checkOn(2, Infinity);
  expect(shared.asked).toBeGreaterThan(0);
  expect(shared.check).toEqual(check);
});
