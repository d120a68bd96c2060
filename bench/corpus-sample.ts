/** The seeded sample of a corpus's matrix entries that the benchmarks share. */
import { listCorpus, type ListedEntry } from '../corpus/report/listing.js';
import { Random } from '../support/random.js';

/** It leaves out those with tf32, which no WMMA has. A smaller sample is the start of a larger one. */
export async function sampleMatrixEntries(
  library: string,
  count: number,
  seed: number,
): Promise<ListedEntry[]> {
  const random = new Random(seed);
  return (await listCorpus(library)).entries
    .filter(
      ({ mma, instructions }) => mma > 0 && !instructions.some((name) => name.includes('tf32')),
    )
    .map((entry) => ({ entry, order: random.uint32() }))
    .sort((first, second) => first.order - second.order)
    .slice(0, count)
    .map(({ entry }) => entry);
}
