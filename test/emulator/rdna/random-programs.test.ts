import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Batch, type Configuration } from '../../../scripts/random-programs/batch.js';

const SEEDS = Array.from({ length: 12 }, (_, seed) => seed);
const CONFIGURATIONS: Configuration[] = [
  { processor: 'gfx1100', optimisation: 'O0', waveSize: 64 },
  { processor: 'gfx1100', optimisation: 'O2', waveSize: 32 },
  { processor: 'gfx1151', optimisation: 'O3', waveSize: 64 },
  { processor: 'gfx1201', optimisation: 'O0', waveSize: 32 },
  { processor: 'gfx1201', optimisation: 'O1', waveSize: 64 },
  { processor: 'gfx1201', optimisation: 'O3', waveSize: 32 },
];

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'splice-'));
let batch: Batch;
beforeAll(async () => {
  batch = await Batch.create(folder, SEEDS);
});
afterAll(() => fs.rmSync(folder, { recursive: true }));

it.each(CONFIGURATIONS)(
  "random C gives the host's bytes on $processor at $optimisation, wave $waveSize",
  async (configuration) => {
    const outcomes = batch.compare(await batch.compile(configuration));
    expect(outcomes.filter(({ problem }) => problem)).toEqual([]);
    expect(outcomes.filter(({ instructions }) => instructions > 100)).toHaveLength(SEEDS.length);
  },
);

it('notices a program that runs in the wrong mode', async () => {
  const object = await batch.compile(CONFIGURATIONS[1]);
  const roundTowardZero = 0xf;
  const kernels = object.kernels.map((kernel) => ({
    ...kernel,
    mode: kernel.mode | roundTowardZero,
  }));
  const problems = batch.compare({ ...object, kernels }).flatMap(({ problem }) => problem ?? []);
  expect(problems[0]).toMatch(/^thread \d+, slot \d+: 0x\w+ on the emulator, 0x\w+ on the host$/);
});
