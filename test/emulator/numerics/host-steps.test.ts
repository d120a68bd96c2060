// The tests of the SIMD matrix routines again, with the steps compiled for this CPU.
import fs from 'node:fs';
import { afterAll, beforeAll, describe, expect, vi } from 'vitest';
import { buildHostSteps } from '../../../emulator/simd/host/load.js';
import { hostCalls } from '../../../emulator/simd/routines.js';

const hasWideVectors =
  process.platform === 'linux' && fs.readFileSync('/proc/cpuinfo', 'utf8').includes(' avx2 ');

describe.runIf(hasWideVectors)("with the CPU's own steps", async () => {
  beforeAll(async () => {
    await buildHostSteps();
    vi.spyOn(hostCalls, 'multiply');
  });
  afterAll(() => expect(hostCalls.multiply).toHaveBeenCalled());

  await import('./matrix-simd.test.js');
  await import('./matrix-specials.test.js');
  await import('./disturbance-simd.test.js');
});
