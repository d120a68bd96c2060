/**
 * Three decode steps of a small model. Every step is the same list of launches.
 *
 * The model has a stream of 24 values and 62 tokens, and runs at positions 38 to 40 with its caches
 * already filled. Its three layers are a sliding one (heads of 256, the last 17 keys), a full one
 * (heads of 512), and one that shares the first's cache (a window of 40). Every row of the
 * unembedding occurs twice, so every choice of a token is a tie.
 */
import { inside, type LaunchShape } from '../../oracle/inputs/seeded-launch.js';
import {
  advance,
  argmaxBlocks,
  argmaxFinal,
  embed,
  gemv,
  LAYER_INPUTS,
  pleCombine,
  resnorm,
} from './kernels.js';
import type { Normed } from './kernels.js';
import { filledCache, layerLaunches, ROWS, type Layer } from './layer.js';
import { activations, integers, matrix, normWeights, tokenSlots, twinnedMatrix } from './values.js';

const STEPS = 3;
const WIDTH = 24;
const VOCABULARY = 62;
const ARGMAX_BLOCKS = 4;
const FIRST_TOKEN = 17;
const LAYER_SCALE = 0.7;

/** The full layer then sees 39, 40 and 41 keys: its last split has seven, eight and one. */
const FIRST_POSITION = 38;

function layers(): Layer[] {
  const sliding = filledCache('sliding', 256);
  return [
    { name: 'sliding', cache: sliding, writesCache: true, window: 17 },
    { name: 'full', cache: filledCache('full', 512), writesCache: true, window: 0 },
    // This window first has room to spare, then is just full, and then slides.
    { name: 'sharing', cache: sliding, writesCache: false, window: FIRST_POSITION + 2 },
  ];
}

function step(): LaunchShape[] {
  const token = integers('token', [FIRST_TOKEN]);
  const position = integers('position', [FIRST_POSITION]);
  const [x, h] = ['x', 'h'].map((name) => activations(name, WIDTH));
  const into = (name: string): Normed => ({ vector: h, weights: normWeights(name, WIDTH) });

  const all = layers();
  const inputs = activations('layer inputs', all.length * LAYER_INPUTS);
  const context = activations('layer context', inputs.count);
  const launches = [
    embed(matrix('embedding', VOCABULARY, WIDTH), token, x, {
      scale: Math.sqrt(WIDTH),
      output: into('first norm'),
    }),
    gemv([matrix('context projection', ROWS, WIDTH), x, context], 0.9),
    pleCombine(
      { vector: context, weights: normWeights('context norm', LAYER_INPUTS) },
      matrix('layer embedding', VOCABULARY, inputs.count),
      token,
      inputs,
    ),
  ];

  all.forEach((layer, index) => {
    const input = inside(inputs, index * LAYER_INPUTS);
    const { launches: own, update } = layerLaunches(layer, { position, x, h }, input);
    const end = { scale: LAYER_SCALE, output: into(`norm after ${layer.name}`) };
    launches.push(...own);
    if (index + 1 < all.length) launches.push(resnorm(x, { update, ...end }));
    else launches.push(resnorm(x, { update }), resnorm(x, end));
  });

  const logits = activations('logits', VOCABULARY);
  const best = {
    logits: activations('best logits', ARGMAX_BLOCKS),
    tokens: tokenSlots('best tokens', ARGMAX_BLOCKS),
  };
  const output = tokenSlots('output', STEPS);
  return [
    ...launches,
    gemv([twinnedMatrix('unembedding', VOCABULARY, WIDTH), h, logits]),
    argmaxBlocks(logits, best),
    argmaxFinal(best, { token, output, outputLength: integers('output length', [0]) }),
    advance(position),
  ];
}

export function decodeShapes(steps = STEPS): LaunchShape[] {
  return Array<LaunchShape[]>(steps).fill(step()).flat();
}
