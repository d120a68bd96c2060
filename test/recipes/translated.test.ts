// The translator's quality, held against the bundled hand-written ports by their counts.
import { expect, it } from 'vitest';
import { check, swinEnc5 } from '../../dist/index.js';

it("translates enc5 to fewer instructions than the hand-written port's", async () => {
  const options = {
    targets: ['gfx1201-fp8'],
    derive: false,
    blocks: 1,
    buffersOnly: true,
    data: 'gentle',
    jobs: 1,
  };
  const translated = { ...swinEnc5, native: { translate: true, blockWidth: 32 }, budgets: {} };
  const [own] = (await check(translated, options)).reports;
  const [hand] = (await check(swinEnc5, options)).reports;
  expect(own.check!.verdict).toBe('bit-exact');
  expect(own.build!.inlined.scratchBytes).toBe(0);
  const [ours, theirs] = [own, hand].map(({ costs }) => costs!.kernels[0].executed!.mostPerBlock);
  expect(ours).toMatchObject({ wmma: theirs.wmma, ldsLoadConflicts: 0 });
  expect(ours.instructions).toBeLessThan(theirs.instructions);
});
