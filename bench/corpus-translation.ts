// Usage: npx tsx bench/corpus-translation.ts LIBRARY [ENTRIES] [SEED] [TARGETS]
// Translates each of a seeded sample of a corpus's matrix entries whole, and compiles it.
import { findEntrySource } from '../corpus/lookup.js';
import { openCorpus } from '../corpus/open.js';
import { makePorts } from '../oracle/port/make-ports.js';
import { planOn } from '../splicer/plan.js';
import { kernelRecipes } from '../splicer/recipe/kernel-recipes.js';
import { resolveRecipe } from '../splicer/recipe/load.js';
import { messageOf } from '../support/errors.js';
import { parseTarget } from '../support/target.js';
import { sampleMatrixEntries } from './corpus-sample.js';

const [library, count = '100', seed = '1', targets = 'gfx1100,gfx1201'] = process.argv.slice(2);
if (!library) {
  console.error('Usage: npx tsx bench/corpus-translation.ts LIBRARY [ENTRIES] [SEED] [TARGETS]');
  process.exit(2);
}

const modules = await openCorpus(library);
const sample = await sampleMatrixEntries(library, Number(count), Number(seed));

/** Gives each target's registers and scratch. */
async function compile(
  module: string,
  entry: string,
): Promise<{ vgprs: number; scratchBytes: number }[]> {
  const file = modules.find(({ name }) => name === module)?.file ?? library;
  const source = { ...(await findEntrySource(file, entry)), isStandIn: false };
  const definition = { name: 'sample', native: { translate: true }, kernels: [{ entry }] };
  const plan = planOn(source, kernelRecipes(resolveRecipe(definition, 'sample'))[0]);
  const builds = [];
  for (const target of targets.split(',').map(parseTarget)) {
    const [port] = makePorts([plan], target, 'none');
    builds.push((await port.ship()).build.inlined);
  }
  return builds;
}

const totals = { compiled: 0, withScratch: 0 };
for (const { module, name } of sample) {
  const start = performance.now();
  try {
    const builds = await compile(module, name);
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    const needs = builds.map(
      ({ vgprs, scratchBytes }) => `${vgprs} VGPRs, ${scratchBytes} bytes of scratch`,
    );
    console.log(`${name}: ${needs.join('; ')}; ${seconds} s`);
    totals.compiled++;
    if (builds.some(({ scratchBytes }) => scratchBytes > 0)) totals.withScratch++;
  } catch (error) {
    console.log(`${name}: ${messageOf(error)}`);
  }
}
console.log(
  `${totals.compiled} of ${sample.length} translate and compile; ${totals.withScratch} of those use scratch`,
);
