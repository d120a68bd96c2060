import { defineRecipe, type KernelsRecipeDefinition } from '../../splicer/recipe/recipe.js';
import { packagePath } from '../../support/package-root.js';
import { budgetsOf } from './budgets.js';
import { pwinLaunches } from './launch.js';
import { entryOf, LAYERS, type Layer } from './layers.js';
import { unetLaunches } from './unet.js';

const COMMON = {
  standIn: packagePath('corpus', 'modules', 'pwin.ptx'),
  native: { source: packagePath('native-kernels', 'pwin', 'pwin.hip') },
  // The taps follow the stand-in's split of the work among warps. The original's is unknown.
  buffersOnly: 'unless-stand-in',
  targets: ['gfx1100', 'gfx1201'],
  dataSets: ['gentle'],
  variants: {
    'f32-accumulators': {
      description: 'sums stay in f32 until they are used',
      defines: { PWIN_F32_ACCUMULATORS: 1 },
      outputType: 'f16',
    },
    'fast-math': {
      description: 'multiplies and adds may be fused',
      contract: true,
      outputType: 'f16',
    },
  },
} satisfies Partial<KernelsRecipeDefinition>;

const INPUT_STEPS = { plain: [], embed: ['embedding'], expand: ['patch expand'] };
const OUTPUT_STEPS = { plain: [], merge: ['patch merge'], head: ['head'] };

function describe({ channels, input, attention, output }: Layer): string {
  const core = [attention === 'learned' ? 'attention' : 'position-only attention', 'MLP'];
  const steps = [...INPUT_STEPS[input], ...core, ...OUTPUT_STEPS[output]];
  return `Padded-window layer of ${channels} channels: ${steps.join(', ')}`;
}

function kernelOf(layer: Layer): KernelsRecipeDefinition['kernels'][number] {
  // In one CU, 32 waves get only 64 VGPRs each on the smaller Radeons, and would spill.
  const has32Waves = layer.channels >= 128;
  return {
    entry: entryOf(layer),
    defines: { PWIN_LAYER: layer.name },
    workgroupMode: has32Waves ? 'wgp' : 'cu',
    budgets: budgetsOf(layer),
  };
}

export function pwinRecipe(layer: Layer): KernelsRecipeDefinition {
  return defineRecipe({
    ...COMMON,
    name: `pwin-${layer.name}`,
    description: describe(layer),
    kernels: [kernelOf(layer)],
    launch: (request) => pwinLaunches({ ...request, layer: layer.name }),
    // Disturbed WMMAs show the order of every sum, but a card cannot run them.
    fallbackDataSets: ['harsh'],
  });
}

export const pwinLayers: readonly KernelsRecipeDefinition[] = LAYERS.map(pwinRecipe);

export const pwinUnet = defineRecipe({
  ...COMMON,
  name: 'pwin-unet',
  description: 'The eleven padded-window layers as one U-Net, each fed by the one before',
  kernels: LAYERS.map(kernelOf),
  launch: ({ seed, isStandIn = true }) => unetLaunches(seed, isStandIn),
});
