import { beforeAll, describe, expect, it } from 'vitest';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { seededLaunches } from '../../../oracle/inputs/seeded-launch.js';
import { HC_SHAPES } from '../../../recipes/ds4-hc/launches.js';
import { ds4Hc } from '../../../recipes/ds4-hc/recipe.js';
import { parseTarget } from '../../../support/target.js';
import { largestError, runStandIn } from '../../support/stand-in-run.js';
import { model, type Mistake } from './model.js';

/** Results stay below 8, where a rounding to f32 is off by 2^-22 at most. */
const TOLERANCE = 2e-6;

const launches = seededLaunches(HC_SHAPES)({ seed: 3, data: 'gentle' });
let parametersOf: ReturnType<typeof runStandIn>;

function errorOf(kernel: string, mistake?: Mistake) {
  const parameters = parametersOf(launches.find((launch) => launch.kernel === kernel)!);
  return Math.max(...model(kernel, parameters, mistake).map((pair) => largestError(...pair)));
}

describe('the stand-ins of ds4-hc', () => {
  beforeAll(async () => {
    const profile = parseProfile('zluda', { target: parseTarget('gfx1100') });
    parametersOf = await runStandIn(ds4Hc.standIn!, launches, profile);
  });

  it.each(ds4Hc.kernels.map(({ entry }) => entry))('%s agrees with the f64 model', (kernel) => {
    expect(errorOf(kernel)).toBeLessThan(TOLERANCE);
  });

  it.each<[string, Mistake]>([
    ['hc_fused', 'no epsilon in pre'],
    ['hc_fused', 'no epsilon after the softmax'],
    ['hc_fused', 'sums that start from zero'],
    ['hc_fused_norm', 'one more iteration'],
    ['hc_fused_norm', 'no epsilon in the norm'],
    ['hc_expand_f32_f32', 'a transposed matrix'],
    ['hc_expand4_f16', 'a transposed matrix'],
  ])('%s is far from a model with %s', (kernel, mistake) => {
    expect(errorOf(kernel, mistake)).toBeGreaterThan(100 * TOLERANCE);
  });
});
