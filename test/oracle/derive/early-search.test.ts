import fs from 'node:fs';
import path from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { requireLlvm } from '../../../support/llvm.js';
import { temporaryProject } from '../../support/cli.js';
import { DOUBLING, smallPort } from './small-port.js';

afterEach(() => void vi.unstubAllEnvs());

it('searches while another thread runs a long launch, and derives the same launches', async () => {
  const cache = temporaryProject();
  vi.stubEnv('SPLICE_LLVM', (await requireLlvm()).folder);
  vi.stubEnv('SPLICE_CACHE', cache);
  // Statements that never run make the launch look long.
  const idle = `bra $store; ${'mov.u32 %other, 0;'.repeat(3000)} $store:`;
  const port = smallPort({ ...DOUBLING, ptx: DOUBLING.ptx + idle, blocks: 300, threads: 256 });
  const searches = path.join(cache, 'derived');
  const checkOn = async (jobs: number) => {
    fs.rmSync(searches, { recursive: true, force: true });
    let wasEarly: boolean | undefined;
    const onProgress = (activity: string) => {
      if (activity.endsWith('deriving launches')) wasEarly ??= fs.existsSync(searches);
    };
    const { reports } = await port.check({ jobs, onProgress });
    return { wasEarly, keys: fs.readdirSync(searches), check: reports[0].check! };
  };
  const alone = await checkOn(1);
  expect(alone.wasEarly).toBe(false);
  expect(alone.check.derived!.length).toBeGreaterThan(5);
  expect(await checkOn(2)).toEqual({ ...alone, wasEarly: true });
});
