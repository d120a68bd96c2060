// Data like a trained network's: bell-shaped, with activations near 1 through all eleven layers.
//
// Scores and hidden channels fall below, between and above their clamps.
import type { Random } from '../../support/random.js';
import { bell } from '../shared/draws.js';
import { listOf, Matrix, type Vector } from '../shared/matrix.js';
import type { Affine, DataSource, HeadWeights, LayerWeights } from './layer-data.js';
import {
  inputMatrixSize,
  outputMatrixSize,
  SLICE,
  WINDOW_TOKENS,
  type Layer,
  type MatrixSize,
} from './layers.js';

function bellMatrix(random: Random, rows: number, columns: number, deviation = 1): Matrix {
  return new Matrix(rows, columns, () => bell(random, deviation));
}

/** Its outputs deviate `gain` times as much as its inputs. */
function scalingMatrix(random: Random, [inputs, outputs]: MatrixSize, gain: number): Matrix {
  return bellMatrix(random, inputs, outputs, gain / Math.sqrt(inputs));
}

/** Scores are clamped near 22, and some pass either bound. */
function gentleHead(random: Random, { channels, heads, attention }: Layer): HeadWeights {
  return {
    query: scalingMatrix(random, [channels, SLICE], 1.125),
    key: scalingMatrix(random, [channels, SLICE], 1.125),
    value: scalingMatrix(random, [channels, SLICE], 1),
    table: bellMatrix(random, WINDOW_TOKENS, WINDOW_TOKENS, attention === 'learned' ? 8 : 1 / 8),
    projection: scalingMatrix(random, [SLICE, channels], 0.5 / Math.sqrt(heads)),
  };
}

function gentleWeights(random: Random, layer: Layer): LayerWeights {
  const { channels } = layer;
  const bias = (length: number): Vector => listOf(length, () => bell(random, 0.25));
  const gain = (mean: number): Vector => listOf(channels, () => mean + bell(random, mean / 4));
  const affine = (size: MatrixSize, scale: number): Affine => ({
    matrix: scalingMatrix(random, size, scale),
    bias: bias(size[1]),
  });
  const [inputSize, outputSize] = [inputMatrixSize(layer), outputMatrixSize(layer)];
  return {
    input: inputSize && affine(inputSize, 0.625),
    // The norm gives a token unit length, so this gain makes each channel near 1.
    attentionGain: gain(Math.sqrt(channels)),
    heads: listOf(layer.heads, () => gentleHead(random, layer)),
    projectionBias: bias(channels),
    mlpGain: gain(1),
    up: affine([channels, 4 * channels], 1.25),
    down: affine([4 * channels, channels], 0.5),
    output: outputSize && affine(outputSize, 0.75),
  };
}

export const gentle: DataSource = {
  weights: gentleWeights,
  tokens: (random, { width, height }, channels) => bellMatrix(random, width * height, channels),
  coarseTokens: bellMatrix,
};
