import { defineRecipe } from '../../splicer/recipe/recipe.js';
import {
  accumulators,
  parameterBlock,
  parameterField,
  sharedBase,
} from '../../splicer/recipe/roles.js';
import { packagePath } from '../../support/package-root.js';
import { ENC5_ENTRY, ENC5_PARAMETERS, enc5Launch } from './launch.js';

/** Windows without a shift, then shifted ones that cross all four borders, around an inner one. */
const FIELDS = [
  { width: 16, height: 15 },
  { width: 19, height: 13, shift: [3, 6] },
  { width: 9, height: 6, shift: [7, 1] },
] as const;

export const swinEnc5 = defineRecipe({
  name: 'swin-enc5',
  description: 'Swin encoder 5: attention, MLP and filter head in 61 phases of FP8 mma',
  entry: ENC5_ENTRY,
  standIn: packagePath('corpus', 'modules', 'swin-enc5.ptx'),
  native: { source: packagePath('native-kernels', 'swin', 'enc5.hip') },
  cuts: [
    {
      callee: 'd4r_swin_enc5',
      // As published for version 310.7 of the denoiser library. We have not seen that module.
      lines: [11883, 50755],
      standInLines: [2109, 21221],
      guards: { first: 'mma.sync.aligned.m16n8k32', last: /;$/, phaseCount: 61 },
      arguments: {
        weights: parameterField(ENC5_PARAMETERS.weights, 'pointer'),
        parameters: parameterBlock(),
        shared: sharedBase(),
      },
      results: { logits: accumulators(61) },
      exits: ['retired'],
    },
  ],
  launch: (request) => FIELDS.map((field) => enc5Launch({ ...request, ...field })),
  dataSets: ['gentle'],
  // Disturbed WMMAs show the order of every sum, but a card cannot run them.
  fallbackDataSets: ['harsh'],
  budgets: {
    scratchBytes: 0,
    wavesPerSimd: { gfx1100: 6, gfx1201: 8, 'gfx1201-fp8': 8 },
    // One for each PTX mma: 336 in each of eight warps, and 970 more in four of them.
    wmmaPerBlock: 8 * 336 + 4 * 970,
    vectorPerWmma: { gfx1100: 30, gfx1201: 22.5, 'gfx1201-fp8': 15 },
    ldsLoadConflictsPerBlock: 0,
    ldsStoreConflictsPerBlock: 0,
  },
});
