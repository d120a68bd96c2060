import type { Launch } from '../../emulator/machine/launch.js';
import type { Profile } from '../../emulator/numerics/profile.js';
import { layOutTaps } from '../../splicer/taps/tap-table.js';
import type { PtxModule } from '../../ptx/syntax/ast.js';
import { ptxSpec } from '../../oracle/run/program-spec.js';
import { runBlocks } from '../../oracle/run/run-blocks.js';
import { sampleBlocks } from '../../oracle/run/sample-blocks.js';
import { runSequence } from '../../oracle/run/sequence.js';

/** Runs launches of a module in order, without a fault or finding. Tells what each buffer then holds. */
export function runLaunches({ file, text }: PtxModule, launches: Launch[], profile: Profile) {
  const sequence = launches.map((launch) => ({ launch, moduleHash: file, variables: undefined }));
  return runSequence(sequence, async ({ launch, variables }) => {
    const program = ptxSpec({ file, text, entry: launch.kernel, profile });
    const blocks = sampleBlocks(launch.grid);
    const request = {
      sides: [{ name: 'reference', program, tapped: false, memory: variables }] as const,
      launch,
      blocks,
      taps: layOutTaps([], [], () => 0),
      keepStages: false,
      instructionBudget: undefined,
    };
    const { sides, stop } = runBlocks(request, { first: 0, end: blocks.length }, () => undefined);
    const problem = stop?.diagnostic ?? sides[0].findings.at(0);
    if (problem) throw new Error(problem.message);
    return sides[0];
  });
}
