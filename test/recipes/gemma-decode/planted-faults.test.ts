/** Each kernel has its own verdict, so one copy of the sources can hold a fault for each. */
import { describe, expect, it } from 'vitest';
import { seededLaunches } from '../../../oracle/inputs/seeded-launch.js';
import { decodeShapes } from '../../../recipes/gemma-decode/decode.js';
import { gemmaDecode } from '../../../recipes/gemma-decode/recipe.js';
import { wideShapes } from '../../../recipes/gemma-decode/wide.js';
import { checkEdited, failedStages, type Edit } from '../../support/planted-faults.js';

/** By kernel: the first stage that differs, else the first problem, else `passes`. */
async function outcomesWith(edits: Edit[], target: string) {
  const recipe = { ...gemmaDecode, launch: seededLaunches([...decodeShapes(1), ...wideShapes()]) };
  const { reports } = await checkEdited(recipe, edits, { targets: [target], data: 'harsh' });
  return Object.fromEntries(
    reports.map(({ entry, check }) => {
      const run = check!.runs.at(-1)!;
      const outcome = failedStages(run)[0]?.name ?? run.problems[0]?.code;
      return [entry.replace('gemma_', ''), check!.verdict === 'failed' ? outcome : 'passes'];
    }),
  );
}

describe('the check of edited gemma kernels', { timeout: 120_000 }, () => {
  it('finds changed orders of sums, an exact division and a wrong tie, each at its stage', async () => {
    const outcomes = await outcomesWith(
      [
        // The step at xor 32 comes last instead of first.
        [
          'gemma/matrix.h',
          'sums[row] = butterfly_sum(sums[row]);',
          'sums[row] = butterfly_sum<32>(sums[row]); sums[row] += lane_xor<32>(sums[row]);',
        ],
        // The waves are added as 0, 3, 2, 1.
        [
          'gemma/slice.h',
          'total += wave_sums[visit][other];',
          'total += wave_sums[visit][waves - other];',
        ],
        [
          'gemma/attention.h',
          'fused(query[i][j], key[j], own)',
          'fused(query[i][3 - j], key[3 - j], own)',
        ],
        ['gemma/attention.h', 'ptx::rcp_approx_ftz(sum)', '1 / sum'],
        ['gemma/argmax.h', 'other.token < own.token', 'other.token > own.token'],
      ],
      'gfx1100',
    );
    expect(outcomes).toEqual({
      gemv: 'dot',
      geglu: 'dot',
      gelu_vec: 'dot',
      embed: 'squares',
      resnorm: 'squares',
      ple_combine: 'squares',
      qkv_post: 'squares',
      attention_256: 'score',
      attention_512: 'score',
      combine: 'inverse_sum',
      argmax_blocks: 'best_token',
      argmax_final: 'best_token',
      advance: 'passes',
    });
  });

  it('finds a multiply-add inside GELU that rounds twice', async () => {
    const edit: Edit = ['gemma/matrix.h', 'fused(cube, 0.044715f, x)', '(cube * 0.044715f + x)'];
    const recipe = {
      ...gemmaDecode,
      launch: seededLaunches(wideShapes().filter(({ kernel }) => kernel === 'gemma_gelu_vec')),
    };
    const options = {
      targets: ['gfx1100'],
      entry: 'gemma_gelu_vec',
      data: 'gentle',
      derive: false,
    } as const;
    const { reports } = await checkEdited(recipe, [edit], options);
    expect(failedStages(reports[0].check!.runs.at(-1)!)).toMatchObject([{ name: 'gelu' }]);
  });
});
