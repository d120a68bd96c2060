/** Launches that fill every lane and wave, which the small model's vectors are too short for. */
import { buffer, type LaunchShape, type ValueAt } from '../../oracle/inputs/seeded-launch.js';
import {
  advance,
  argmaxBlocks,
  argmaxFinal,
  embed,
  geglu,
  geluVec,
  gemv,
  LAYER_INPUTS,
  pleCombine,
  resnorm,
} from './kernels.js';
import type { Normed, Product } from './kernels.js';
import { activations, integers, matrix, normWeights, tokenSlots } from './values.js';

/** A norm has a single sum, which another order leaves unchanged more often than not. */
const NORM_COUNT = 16;
const NORM_WIDTHS = Array.from({ length: NORM_COUNT }, (_, index) => 1536 - 85 * index);

/** Small enough for a norm's epsilon to matter. */
const FAINT = 0.01;

function norms(width: number): LaunchShape[] {
  const name = (role: string): string => `${role} of ${width}`;
  const normed = (role: string): Normed => ({
    vector: activations(name(role), width, FAINT),
    weights: normWeights(name(`${role} norm`), width),
  });
  const table = matrix(name('embedding'), 2, width);
  const token = integers(name('token'), [1]);
  const x = activations(name('x'), width);
  const output = normed('h');
  return [
    embed(table, token, x, { scale: FAINT * Math.sqrt(width), output }),
    resnorm(x, { update: normed('update'), scale: 1.1, output }),
  ];
}

function layerInputs(): LaunchShape {
  const out = activations('many layer inputs', NORM_COUNT * LAYER_INPUTS);
  const vector = activations('many layer contexts', out.count, FAINT);
  const weights = normWeights('many layer norm', LAYER_INPUTS);
  const table = matrix('many layer embedding', 2, out.count);
  return pleCombine({ vector, weights }, table, integers('many layer token', [1]), out);
}

function withoutNorms(): LaunchShape[] {
  const x = activations('plain x', 1500);
  const table = matrix('plain embedding', 1, x.count);
  return [
    embed(table, integers('plain token', [0]), x, { scale: 3.3 }),
    resnorm(x, { scale: 0.3 }),
  ];
}

/** The last block and the last round of loads are both ragged. */
function products(): LaunchShape[] {
  const x = activations('wide x', 1400);
  const y = activations('wide y', 14);
  const operands = (name: string, rows: number): Product => [matrix(name, rows, x.count), x, y];
  return [
    gemv(operands('wide matrix', y.count), 0.3),
    geglu(operands('wide gate and up', 2 * y.count)),
    geluVec(operands('wide gate', y.count), activations('wide factors', y.count)),
  ];
}

/** A rounding inside GELU changes few of its results, so it takes many to show one. */
const GELU_COUNT = 2048;

function manyGelus(): LaunchShape {
  const x = activations('narrow x', 8, 2);
  const y = activations('many gelus', GELU_COUNT);
  const factors = activations('many factors', y.count);
  return geluVec([matrix('narrow gate', y.count, x.count), x, y], factors);
}

/** Few distinct logits, so that the best are tied within lanes and waves and between them. */
function ties(): LaunchShape[] {
  const coarse = { values: ((_, random) => random.integer(-40, -1)) satisfies ValueAt };
  const best = { logits: activations('tied best logits', 7), tokens: tokenSlots('tied best', 7) };
  const shuffled = {
    logits: buffer('candidate logits', 'f32', 700, coarse),
    tokens: buffer('candidates', 's32', 700, { values: (_, random) => random.integer(1, 262143) }),
  };
  const text = {
    token: tokenSlots('tied token', 1),
    output: tokenSlots('tied output', 3),
    outputLength: integers('tied output length', [1]),
  };
  return [
    argmaxBlocks(buffer('tied logits', 'f32', 5000, coarse), best),
    argmaxFinal(best, text),
    argmaxFinal(shuffled, text),
  ];
}

export function wideShapes(): LaunchShape[] {
  return [
    ...NORM_WIDTHS.flatMap(norms),
    layerInputs(),
    ...withoutNorms(),
    ...products(),
    manyGelus(),
    ...ties(),
    advance(buffer('far position', 's32', 1)),
  ];
}
