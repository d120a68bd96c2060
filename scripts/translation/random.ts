import type { Target } from '../../support/target.js';
import { runBatch } from './batch.js';
import { randomKernel } from './random-kernel.js';

/** One line for each seed whose translation does not give every byte that its PTX gives. */
export async function checkRandomKernels(
  seeds: readonly number[],
  target: Target,
): Promise<string[]> {
  const outcomes = await runBatch(seeds.map(randomKernel), target);
  return outcomes.flatMap((outcome, index) => {
    const subject = `seed ${seeds[index]} on ${target.name}`;
    if (outcome.kind !== 'ran') return `${subject} is ${outcome.kind}: ${outcome.reason}`;
    const differing = outcome.reference.findIndex(
      (bytes, at) => Buffer.compare(bytes, outcome.native[at]) !== 0,
    );
    return differing < 0 ? [] : `${subject} differs in allocation ${differing}`;
  });
}
