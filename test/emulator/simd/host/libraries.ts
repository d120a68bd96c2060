import { afterAll, beforeAll, describe } from 'vitest';
import {
  buildHostRoutines,
  hasWideVectors,
  useHostRoutines,
} from '../../../../emulator/simd/host/load.js';

/** This CPU's vectors may be wider than AVX2's, and clang makes other code for each width. */
const CPUS = ['native', 'haswell'];

/** Declares the tests for each of `cpus`. `library()` is the one in use while they run. */
export function describeOnHost(declare: (library: () => string) => unknown, cpus = CPUS) {
  describe.runIf(hasWideVectors()).each(cpus)('with the routines compiled for %s', async (cpu) => {
    let library;
    beforeAll(async () => useHostRoutines((library = await buildHostRoutines(cpu))));
    afterAll(() => useHostRoutines(undefined));
    await declare(() => library);
  });
}
