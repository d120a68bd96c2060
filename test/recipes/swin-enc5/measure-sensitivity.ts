// Prints the table in docs/swin-enc5.md:
//   npx tsx test/recipes/swin-enc5/measure-sensitivity.ts [SEEDS] [SWAPS]
// For each seed it runs one window, then repeats each phase with two k slots exchanged.
import { enc5Launch } from '../../../recipes/swin-enc5/launch.js';
import { Random } from '../../../support/random.js';
import { DEFAULT_TARGETS } from '../../../support/target.js';
import { range } from './model-inputs.js';
import { runModel } from './model.js';
import { multiplyOn, shareChanged, swapped } from './slot-order.js';

const [seeds = 8, swapsPerSeed = 4] = process.argv.slice(2).map(Number);

/** How many neighbouring slots make one dot step. */
const STEP_SLOTS: Record<string, number> = { gfx1100: 2, gfx1201: 4, 'gfx1201-fp8': 8 };

function kindOf(phase: number) {
  if (phase <= 10) return phase % 2 ? 'QK' : 'V';
  if (phase <= 12) return phase === 11 ? 'scores' : 'PV';
  if (phase <= 20) return 'projection';
  if (phase <= 60) return phase % 2 ? 'MLP up' : 'MLP down';
  return 'head';
}

function swapBetweenSteps(random: Random, target: string) {
  const stepOf = (slot: number) => Math.floor(slot / STEP_SLOTS[target]);
  const first = random.integer(0, 31);
  return swapped(first, random.pick(range(32).filter((slot) => stepOf(slot) !== stepOf(first))));
}

function measure(data: 'gentle' | 'harsh', target: string) {
  const shares = new Map<string, number[]>();
  const record = (kind: string, share: number) =>
    shares.set(kind, [...(shares.get(kind) ?? []), share]);

  for (const seed of range(seeds)) {
    const launch = enc5Launch({ seed, data, width: 8, height: 8, shift: 0 });
    const { products, outputTokens } = runModel(launch, multiplyOn(target));
    const random = new Random(seed);
    for (let trial = 0; trial < swapsPerSeed; trial++) {
      const faulty = multiplyOn(target, swapBetweenSteps(random, target));
      products[0].forEach((warps, index) => record(kindOf(index + 1), shareChanged(warps, faulty)));
      const changed = runModel(launch, faulty).outputTokens.filter(
        (byte, i) => byte !== outputTokens[i],
      );
      record('output tokens', changed.length / outputTokens.length);
    }
  }
  return shares;
}

const percent = (share: number) => `${(100 * share).toFixed(2)}%`;

for (const data of ['harsh', 'gentle'] as const) {
  for (const target of DEFAULT_TARGETS) {
    console.log(`${data} on ${target}`);
    const rows = [...measure(data, target)].map(([kind, shares]) => ({
      kind,
      mean: percent(shares.reduce((sum, share) => sum + share) / shares.length),
      least: percent(Math.min(...shares)),
      missed: `${shares.filter((share) => share === 0).length} of ${shares.length}`,
    }));
    console.table(rows);
  }
}
