// The tests that hold WebAssembly's routines against the plain definitions, on this CPU's own.
import { describeOnHost } from './libraries.js';

describeOnHost(async () => {
  await import('../../numerics/matrix-simd.test.js');
  await import('../../numerics/matrix-specials.test.js');
  await import('../../numerics/disturbance-simd.test.js');
  await import('../../machine/transfer-calls.test.js');
  await import('../../machine/machine.test.js');
  await import('../../ptx/stretches.test.js');
  await import('../../rdna/stretches.test.js');
  await import('../../rdna/hand-offs.test.js');
  await import('../../rdna/wmma.test.js');
}, ['native']);
