// Usage: npx tsx scripts/check-random-translations.ts [FIRST_SEED] [COUNT]
// Translates seeded random kernels, for each target in turn, and compares them with their PTX.
import { DEFAULT_TARGETS, parseTarget } from '../support/target.js';
import { checkRandomKernels } from './translation/random.js';

const BATCH = 20;
const [first = 0, count = 2000] = process.argv.slice(2).map(Number);

let failures = 0;
for (let start = first; start < first + count; start += BATCH) {
  const seeds = Array.from(
    { length: Math.min(BATCH, first + count - start) },
    (_, index) => start + index,
  );
  const target = parseTarget(DEFAULT_TARGETS[Math.floor(start / BATCH) % DEFAULT_TARGETS.length]);
  const problems = await checkRandomKernels(seeds, target);
  for (const problem of problems) console.log(problem);
  failures += problems.length;
}
console.log(`${count - failures} of ${count} kernels are bit-exact`);
process.exitCode = failures > 0 ? 1 : 0;
