import { seededLaunches } from '../../oracle/inputs/seeded-launch.js';
import { defineRecipe, type KernelsRecipeDefinition } from '../../splicer/recipe/recipe.js';
import { packagePath } from '../../support/package-root.js';
import { decodeShapes } from './decode.js';
import { wideShapes } from './wide.js';

type Kernel = KernelsRecipeDefinition['kernels'][number];

const NORM = ['squares', 'inverse_rms'];

/** By kernel, the registers that the stand-in names. */
const STAGES: Readonly<Record<string, readonly string[]>> = {
  embed: NORM,
  gemv: ['dot'],
  ple_combine: NORM,
  qkv_post: [...NORM, 'angle'],
  attention_256: ['score'],
  attention_512: ['score'],
  combine: ['softmax_sum', 'inverse_sum'],
  resnorm: NORM,
  geglu: ['dot', 'gelu'],
  gelu_vec: ['dot', 'gelu'],
  argmax_blocks: ['best_token'],
  argmax_final: ['best_token'],
  advance: ['next_position'],
};

const STREAM_WIDTH = { min: 1, max: 1536 };
const HEAD_SIZE = { min: 2, max: 512, multipleOf: 2 };
const COLUMNS = { multipleOf: 8 };

/** The port keeps a whole vector in registers, loads eight weights at once, and has eight heads. */
const LIMITS: Readonly<Record<string, Pick<Kernel, 'parameters' | 'fixed'>>> = {
  embed: { parameters: { 40: STREAM_WIDTH } },
  resnorm: { parameters: { 40: STREAM_WIDTH } },
  qkv_post: { parameters: { 56: HEAD_SIZE } },
  // The grid splits the keys in a fixed way, and their number lies in memory.
  attention_256: { fixed: ['grid'] },
  attention_512: { fixed: ['grid'] },
  combine: { parameters: { 36: HEAD_SIZE }, fixed: ['grid'] },
  gemv: { parameters: { 28: COLUMNS } },
  geglu: { parameters: { 28: COLUMNS } },
  gelu_vec: { parameters: { 28: COLUMNS } },
};

export const gemmaDecode = defineRecipe({
  name: 'gemma-decode',
  description: 'Gemma 4 decode steps: 13 kernels in wave64, with no matrix instruction',
  standIn: packagePath('corpus', 'modules', 'gemma-decode.ptx'),
  native: { source: packagePath('native-kernels', 'gemma', 'decode.hip') },
  kernels: Object.entries(STAGES).map(([kernel, names]) => ({
    entry: `gemma_${kernel}`,
    waveSize: 64,
    ...LIMITS[kernel],
    stages: names.map((name) => ({ name, registers: [name] })),
  })),
  targets: ['gfx1100', 'gfx1201'],
  budgets: { scratchBytes: 0, vgprs: 160, ldsLoadConflictsPerBlock: 0 },
  launch: (request) => seededLaunches([...decodeShapes(), ...wideShapes()])(request),
});
