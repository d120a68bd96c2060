// As suites.test.ts, for the routines with records, which routines.test.ts leaves out.
import { describeOnHost } from './libraries.js';

describeOnHost(async () => {
  await import('../../numerics/matrix-simd.test.js');
  await import('../../numerics/matrix-specials.test.js');
  await import('../../numerics/disturbance-simd.test.js');
  await import('../../machine/transfer-calls.test.js');
}, ['haswell']);
