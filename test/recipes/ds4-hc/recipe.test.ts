import { expect, it } from 'vitest';
import { readPtxFile } from '../../../ptx/syntax/read.js';
import { ds4Hc } from '../../../recipes/ds4-hc/recipe.js';
import { expectBitExact } from '../../support/bundled-check.js';

it('finds every kernel of ds4-hc bit-exact on gfx1100 and gfx1201', async () => {
  const entries = readPtxFile(ds4Hc.standIn!).text.match(/(?<=\.entry )\w+/g)!;
  expect(entries).toHaveLength(12);
  const reports = await expectBitExact('ds4-hc');
  for (const target of ['gfx1100', 'gfx1201']) {
    const checked = reports.filter((report) => report.target === target).map(({ entry }) => entry);
    expect(checked.toSorted()).toEqual(entries.toSorted());
  }
});
