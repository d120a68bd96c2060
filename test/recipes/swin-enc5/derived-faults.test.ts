/** Faults that no launch of gentle data shows by itself. */
import { expect, it } from 'vitest';
import { enc5Launch, swinEnc5 } from '../../../dist/index.js';
import { writeLaunchFolder } from '../../../oracle/launch-folder/write.js';
import { temporaryProject } from '../../support/cli.js';
import { checkEdited, expectFirstWrongPhase, type Edit } from '../../support/planted-faults.js';

const MEMORY = 'swin/enc5-memory.h';

const FAULTS: Record<string, Edit> = {
  'an epsilon of 0': ['swin/row-math.h', 'f16_from_bits(0x0800)', 'f16_from_bits(0)'],
  'shift_x ignored': [MEMORY, ' - parameters.shift_x', ''],
  'no x < 0 guard': [MEMORY, 'token.x < 0 || ', ''],
  'a NaN lost in FP8 encoding': [
    'include/splice/fp8.h',
    '__builtin_elementwise_minimum(above, largest)',
    '__builtin_elementwise_minimumnum(above, largest)',
  ],
  'a max that passes NaNs on': [
    'include/splice/half.h',
    '__builtin_elementwise_maximumnum(a, b)',
    '__builtin_elementwise_maximum(a, b)',
  ],
};

/** From one launch folder, so that nothing depends on the recipe's own generators. */
async function checkWith(edits: Edit[], options = {}) {
  const launch = temporaryProject();
  writeLaunchFolder(launch, enc5Launch({ seed: 1, data: 'gentle', width: 16, height: 15 }));
  const { reports } = await checkEdited(swinEnc5, edits, {
    targets: ['gfx1201-fp8'],
    launch,
    ...options,
  });
  return reports[0].check!;
}

it('the port itself gets a full verdict', async () => {
  expect(await checkWith([])).toMatchObject({ verdict: 'bit-exact', partial: [] });
});

it.each(Object.keys(FAULTS))('%s fails on a derived launch', async (fault) => {
  const { verdict, runs } = await checkWith([FAULTS[fault]]);
  expect(verdict).toBe('failed');
  expect(runs).toMatchObject([{ problems: [] }, { derived: expect.any(String) }]);
});

it('swapped k slots fail on a derived launch on gfx1201', async () => {
  const { runs } = await checkWith(
    [
      [
        'include/splice/operand.h',
        'u32x4{first.x, second.x, first.y, second.y}',
        'u32x4{first.y, second.x, first.x, second.y}',
      ],
      // Ending after phase 10 keeps the builds small.
      [
        'swin/enc5.hip',
        'attend(projections, head',
        'return exit_code::retired; attend(projections, head',
      ],
    ],
    { targets: ['gfx1201'], stages: ['1'] },
  );
  expect(runs).toMatchObject([{ problems: [] }, { derived: expect.any(String) }]);
  expectFirstWrongPhase(runs[1], 1);
});
