import { expect, it, vi } from 'vitest';
import { checkRandomKernels } from '../../../scripts/translation/random.js';
import * as memoryOrder from '../../../splicer/translate/passes/memory-order.js';
import { parseTarget } from '../../../support/target.js';

it.each([
  ['gfx1100', [0, 1, 2, 3]],
  ['gfx1201-fp8', [4, 5, 6, 7]],
])('translates random kernels for %s bit for bit', async (target, seeds) => {
  expect(await checkRandomKernels(seeds, parseTarget(target))).toEqual([]);
});

it('would notice if loads moved past the stores that they alias', async () => {
  const pass = vi.spyOn(memoryOrder, 'orderMemory').mockReturnValue();
  const problems = await checkRandomKernels([6, 11], parseTarget('gfx1201'));
  pass.mockRestore();
  expect(problems.join('\n')).toContain('differs in allocation');
});
