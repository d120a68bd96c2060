// Measures how well the test data shows a wrong order of a sum, in about two minutes:
//   npx tsx test/recipes/pwin/measure-sensitivity.ts [SEEDS]
// For each layer and seed it runs one unmirrored window. It then repeats each phase with two k
// slots of different dot steps exchanged in both operands, and the layer with a row sum added from
// left to right.
//
// This is the mean share of a phase's results that change, over two seeds of every layer with one
// random exchange each. For the two row sums it is the share of the next phase's results.
//
//                      harsh, gfx1100  harsh, gfx1201  gentle, either
//   embed              12%             12%             under 0.1%
//   expand             41%             36%             under 0.1%
//   qkv                36%             36%             under 0.1%
//   scores             52%             48%             under 0.1%
//   mix                6.7%            6.5%            under 0.1%
//   project            33%             33%             under 0.1%
//   up                 42%             41%             under 0.1%
//   down               31%             31%             under 0.1%
//   merge              59%             55%             under 0.1%
//   head               40%             42%             under 0.1%
//   the norm's sum     25%             26%             43%
//   the softmax's sum  52%             53%             52%
//
// Of every possible exchange in each phase of enc0, dec1 and dec0, on one harsh window, all 112
// showed on gfx1100, and 95 of 96 on gfx1201. The other exchanges slots 0 and 15, which only
// reverses the terms that cancel; it went unseen in 14 of the 21 phases.
import { pwinLaunches } from '../../../recipes/pwin/launch.js';
import { LAYERS } from '../../../recipes/pwin/layers.js';
import { Random } from '../../../support/random.js';
import { range, shareChanged } from '../shared/model-grids.js';
import { printSensitivity, type RecordShare } from '../shared/sensitivity-table.js';
import { EXACT, runModel } from './model.js';
import { ONE_WINDOW, shareChangedByRowSum } from './row-order.js';
import { exchangesBetweenSteps, multiplyOn } from './slot-order.js';

const [seeds = 2] = process.argv.slice(2).map(Number);

const TARGETS = ['gfx1100', 'gfx1201'];

function measure(data: 'gentle' | 'harsh', target: string, record: RecordShare) {
  const arithmetic = { ...EXACT, multiply: multiplyOn(target) };
  const random = new Random(1);

  for (const seed of range(seeds)) {
    for (const { name: layer } of LAYERS) {
      const [launch] = pwinLaunches({ layer, seed, data, steps: [ONE_WINDOW] });
      const [phases] = runModel(launch, arithmetic).windows;
      const faulty = multiplyOn(target, random.pick(exchangesBetweenSteps(target)));
      for (const [phase, products] of phases) record(phase, shareChanged(products, faulty));
      record('norm sum', shareChangedByRowSum(launch, arithmetic, phases, 'normSum'));
      if (!phases.has('scores')) continue;
      record('softmax sum', shareChangedByRowSum(launch, arithmetic, phases, 'softmaxSum'));
    }
  }
}

printSensitivity(TARGETS, measure);

/** Tries every exchange between two dot steps, on three layers that have every phase among them. */
function missedExchanges(target: string) {
  const exchanges = exchangesBetweenSteps(target);
  const missed = (['enc0', 'dec1', 'dec0'] as const).flatMap((layer) => {
    const [launch] = pwinLaunches({ layer, seed: 0, data: 'harsh', steps: [ONE_WINDOW] });
    const [phases] = runModel(launch, { ...EXACT, multiply: multiplyOn(target) }).windows;
    return exchanges.flatMap((order) => {
      const faulty = multiplyOn(target, order);
      const slots = order.filter((slot, index) => slot !== index).join('/');
      return [...phases]
        .filter(([, products]) =>
          products.every((product) => shareChanged([product], faulty) === 0),
        )
        .map(([phase]) => `${slots} in ${layer} ${phase}`);
    });
  });
  return `of ${exchanges.length} exchanges, missed: ${missed.join(', ') || 'none'}`;
}

for (const target of TARGETS) console.log(`harsh on ${target}, ${missedExchanges(target)}`);
