import { describe, expect, it } from 'vitest';
import { readPtxFile } from '../../../ptx/syntax/read.js';
import { dumpSide } from '../../../oracle/dump-side.js';
import { runLaunches } from '../../support/run-sequence.js';
import { findRecipe } from '../../../recipes/bundled.js';
import { pwinLaunches, type PwinStep } from '../../../recipes/pwin/launch.js';
import { LAYERS } from '../../../recipes/pwin/layers.js';
import { packagePath } from '../../../support/package-root.js';
import { firstDifference } from '../shared/first-difference.js';
import { range } from '../shared/model-grids.js';
import { halfBits } from '../shared/model-numbers.js';
import { runModel, type ModelResult } from './model.js';
import { ONE_WINDOW } from './row-order.js';

const module = readPtxFile(packagePath('corpus', 'modules', 'pwin.ptx'));

/** In a dump's order. The instances of a product with the 16 coarse tokens are its column tiles. */
function stageBits({ windows }: ModelResult, phase: string) {
  const results = windows.flatMap((products) => products.get(phase)!.map(({ d }) => d));
  const rows = results.flatMap((d) =>
    d.length === 64
      ? d
      : range(d[0].length / 16).flatMap((n) => d.map((row) => row.slice(16 * n, 16 * n + 16))),
  );
  return Uint16Array.from(rows.flat(), halfBits);
}

/** Two windows that cross all four borders, side by side or one above the other. */
function borderStep(index: number, name: string): PwinStep {
  if (name === 'dec5') return { width: 9, height: 3, shift: [5, 3] };
  return index % 2 === 0
    ? { width: 10, height: 4, shift: [4, 2] }
    : { width: 4, height: 8, shift: [2, 6] };
}

describe.each(LAYERS.map(({ name }, index) => [name, index] as const))('%s', (layer, index) => {
  it.each([
    ['gentle', borderStep(index, layer)],
    ['harsh', ONE_WINDOW],
  ] as const)(
    "gives the model's stages and buffers under exact, on %s data",
    async (data, step) => {
      const [launch] = pwinLaunches({ layer, seed: 7, data, steps: [step] });
      const model = runModel(launch);

      const recipe = { ...(await findRecipe(`pwin-${layer}`)), launch: () => launch };
      const { dump } = await dumpSide(recipe, { side: 'reference', numerics: 'exact', jobs: 1 });
      const phases = [...model.windows[0].keys()];
      expect(dump.stages).toHaveLength(phases.length);
      phases.forEach((phase, place) => {
        const actual = new Uint16Array(dump.stages[place].bytes.slice().buffer);
        expect(firstDifference(actual, stageBits(model, phase)), phase).toBeUndefined();
        expect(
          actual.every((bits) => (bits & 0x7c00) !== 0x7c00),
          `${phase} is finite`,
        ).toBe(true);
      });

      const finalBytes = await runLaunches(module, [launch], { name: 'exact' });
      launch.allocations.forEach((allocation, place) => {
        const difference = firstDifference(finalBytes(allocation), model.buffers[place]);
        expect(difference, allocation.name).toBeUndefined();
      });
    },
  );
});
