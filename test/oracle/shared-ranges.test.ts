import { expect, it, vi } from 'vitest';
import { ptxSpec } from '../../oracle/run/program-spec.js';
import { withRunner } from '../../oracle/run/runner.js';
import { sampleBlocks } from '../../oracle/run/sample-blocks.js';
import { splitIntoRanges } from '../../oracle/run/shared-ranges.js';
import { wholeValues } from '../../oracle/run/touched-pages.js';
import { layOutTaps } from '../../splicer/taps/tap-table.js';
import { kernelText, launchOf } from '../emulator/machine/ptx-launch.js';

const BLOCKS = 40;

/** Each block writes a word of its own, one that all write, and one of a variable's first page. */
const STORES = `
@!%first bra $end;
mad.wide.u32 %address, %block, 1000, %memory; st.global.u32 [%address+4], %block;
st.global.u32 [%memory], %block; st.global.u32 [table], %block;`;

async function run(jobs: number, bytes: number, meanwhile?: () => Promise<void>) {
  const text = kernelText(STORES).replace('.visible', '.global .u32 table[3000] = {5}; .visible');
  const program = ptxSpec({ file: 'k.ptx', entry: 'k', profile: { name: 'exact' }, text });
  const launch = launchOf({ blocks: BLOCKS, bytes });
  const request = {
    // So long a kernel has ranges down to single blocks.
    sides: [{ name: 'reference', program, tapped: false, statementCount: 1e6 }] as const,
    launch,
    blocks: sampleBlocks(launch.grid),
    taps: layOutTaps([], [], () => 0),
    keepStages: false,
    instructionBudget: undefined,
  };
  const { sides, stop } = await withRunner(jobs, (runner) => {
    runner.meanwhile = meanwhile;
    return runner.run(request);
  });
  const [{ memory, instructions }] = sides;
  const values = memory.map((each, number) => wholeValues(each, launch.allocations[number]));
  return { stop, instructions, values, pages: memory.map(({ pages }) => pages.length) };
}

it('splits blocks into ranges that leave none out, and give each thread one', () => {
  for (let total = 2; total < 100; total++) {
    for (const threads of [2, 3, 8].filter((count) => count <= total)) {
      for (const fewest of [1, 5, Infinity]) {
        const ranges = splitIntoRanges(total, threads, fewest);
        expect([...ranges.map(({ first }) => first), total]).toEqual([
          0,
          ...ranges.map(({ end }) => end),
        ]);
        expect(ranges.every(({ first, end }) => end > first)).toBe(true);
        expect(ranges.length > threads).toBe(total >= 2 * threads * fewest);
      }
    }
  }
});

it('gives the result of one thread, and does other work once beside the blocks', async () => {
  const meanwhile = vi.fn();
  const alone = await run(1, 1000 * BLOCKS, meanwhile);
  expect(meanwhile).not.toHaveBeenCalled();
  expect(await run(3, 1000 * BLOCKS, meanwhile)).toEqual(alone);
  expect(meanwhile).toHaveBeenCalledOnce();
});

it.each([2, 30])('ends at the fault of block %i, as one thread does', async (block) => {
  const meanwhile = vi.fn();
  const alone = await run(1, 1000 * block);
  expect(alone.stop?.diagnostic.message).toContain(`block (${block},0,0)`);
  expect(await run(2, 1000 * block, meanwhile)).toEqual(alone);
  expect(meanwhile).toHaveBeenCalledTimes(block === 2 ? 0 : 1);
});
