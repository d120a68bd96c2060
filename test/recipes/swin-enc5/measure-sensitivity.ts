// Measures how well the test data shows a wrong order of k, in about five minutes:
//   npx tsx test/recipes/swin-enc5/measure-sensitivity.ts [SEEDS] [SWAPS]
// For each seed it runs one window, then repeats each phase with two k slots exchanged in both
// operands, which leaves the true sum unchanged. The slots lie in different dot steps.
//
// This is the mean share of a phase's f16 results that change, over 16 seeds with one random
// exchange each. The last row is the share of output bytes when every phase has the exchange.
//
//                  harsh                          gentle
//                  gfx1100  gfx1201  gfx1201-fp8  gfx1100  both gfx1201
//   QK             27%      24%      29%          0.6%     0
//   V              20%      18%      21%          0.6%     0
//   scores         11%      12%      12%          0.2%     0
//   PV             3.3%     3.9%     4.1%         0.9%     0
//   projection     30%      27%      30%          0.2%     0
//   MLP up         43%      43%      46%          0.9%     0
//   MLP down       26%      24%      27%          0.1%     0
//   filter head    51%      48%      51%          1.0%     0
//   output tokens  47%      44%      42%          3.7%     0
//
// On harsh data no phase had less than 1.1%. For one seed, every possible exchange (480, 448 and
// 384 on the three targets) changed each of the 61 phases. The PV results that change are mostly
// too small to survive rounding to e4m3, so a wrong order there shows in its stage, but may not
// reach the output buffers.
import { enc5Launch } from '../../../recipes/swin-enc5/launch.js';
import { Random } from '../../../support/random.js';
import { DEFAULT_TARGETS } from '../../../support/target.js';
import { range, shareChanged } from '../shared/model-grids.js';
import { printSensitivity, type RecordShare } from '../shared/sensitivity-table.js';
import { runModel } from './model.js';
import { multiplyOn, swapped } from './slot-order.js';

const [seeds = 16, swapsPerSeed = 1] = process.argv.slice(2).map(Number);

/** How many neighbouring slots make one dot step. */
const STEP_SLOTS: Record<string, number> = { gfx1100: 2, gfx1201: 4, 'gfx1201-fp8': 8 };

function kindOf(phase: number) {
  if (phase <= 10) return phase % 2 ? 'QK' : 'V';
  if (phase <= 12) return phase === 11 ? 'scores' : 'PV';
  if (phase <= 20) return 'projection';
  if (phase <= 60) return phase % 2 ? 'MLP up' : 'MLP down';
  return 'head';
}

function exchangesBetweenSteps(target: string) {
  const stepOf = (slot: number) => Math.floor(slot / STEP_SLOTS[target]);
  return range(32).flatMap((i) =>
    range(i)
      .filter((j) => stepOf(j) !== stepOf(i))
      .map((j) => swapped(i, j)),
  );
}

function measure(data: 'gentle' | 'harsh', target: string, record: RecordShare) {
  for (const seed of range(seeds)) {
    const launch = enc5Launch({ seed, data, width: 8, height: 8, shift: 0 });
    const { products, outputTokens } = runModel(launch, multiplyOn(target));
    const random = new Random(seed);
    for (let trial = 0; trial < swapsPerSeed; trial++) {
      const faulty = multiplyOn(target, random.pick(exchangesBetweenSteps(target)));
      products[0].forEach((warps, index) => record(kindOf(index + 1), shareChanged(warps, faulty)));
      const changed = runModel(launch, faulty).outputTokens.filter(
        (byte, i) => byte !== outputTokens[i],
      );
      record('output tokens', changed.length / outputTokens.length);
    }
  }
}

printSensitivity(DEFAULT_TARGETS, measure);

/** Tries every exchange between two dot steps in every phase, for one seed. */
function countMissedExchanges(target: string) {
  const launch = enc5Launch({ seed: 0, data: 'harsh', width: 8, height: 8, shift: 0 });
  const [phases] = runModel(launch, multiplyOn(target)).products;
  const exchanges = exchangesBetweenSteps(target);
  const missed = exchanges.flatMap((order) => {
    const faulty = multiplyOn(target, order);
    return phases.filter((warps) => warps.every((warp) => shareChanged([warp], faulty) === 0));
  });
  return `${missed.length} missed, of ${exchanges.length} exchanges x 61 phases`;
}

for (const target of DEFAULT_TARGETS)
  console.log(`harsh on ${target}: ${countMissedExchanges(target)}`);
