// Data on which the order of a sum shows in its f16 result, in every phase: see shared/carriers.ts.
// It also has wide exponents, subnormal squares, signed zeros and tokens whose norm overflows.
//
// About one token in 29 overflows. No token is all zeros, which the norm would turn into NaN.
import type { Random } from '../../support/random.js';
import { carryingVector } from '../shared/carriers.js';
import { listOf, Matrix, type Vector } from '../shared/matrix.js';
import { WINDOW, type Geometry } from '../shared/windows.js';
import {
  harshHead,
  harshMatrix,
  MARKER,
  MARKER_CHANNELS,
  markerChannel,
} from './harsh-attention.js';
import type { Affine, DataSource, LayerWeights } from './layer-data.js';
import { inputMatrixSize, outputMatrixSize, type Layer, type MatrixSize } from './layers.js';

/** A prime, so that the tokens that overflow take every place in a window. */
const OVERFLOW_PERIOD = 29;

function withMarkers(vector: Vector, value: number): Vector {
  return vector.map((other, channel) => (MARKER_CHANNELS.includes(channel) ? value : other));
}

/** Never zero: a channel that is zero in every token would hide whatever happens to its slot. */
function harshGain(random: Random, channels: number, limit: number, markerGain: number): Vector {
  const gain = carryingVector(random, channels, limit, limit / 2);
  return withMarkers(gain, markerGain).map((value) => value || limit / 8);
}

function harshAffine(random: Random, size: MatrixSize, limit: number, carrier: number): Affine {
  const matrix = harshMatrix(random, size);
  return { matrix, bias: carryingVector(random, size[1], limit, carrier) };
}

/** An embedding hands the markers on as they are. An expansion leaves them to the skip. */
function harshInput(random: Random, layer: Layer, size: MatrixSize): Affine {
  const { matrix, bias } = harshAffine(random, size, 1 / 4, 1 / 2);
  const isMarker = (output: number): boolean => MARKER_CHANNELS.includes(output % layer.channels);
  for (const output of listOf(matrix.columns, (index) => index).filter(isMarker)) {
    matrix.setColumn(output, () => 0);
    if (layer.input !== 'embed') continue;
    matrix.setRow(output, (column) =>
      column === output ? 1 : matrix.get(output, column) / MARKER,
    );
  }
  return { matrix, bias: bias.map((value, output) => (isMarker(output) ? 0 : value)) };
}

function harshWeights(random: Random, layer: Layer): LayerWeights {
  const { channels } = layer;
  const [inputSize, outputSize] = [inputMatrixSize(layer), outputMatrixSize(layer)];
  return {
    input: inputSize && harshInput(random, layer, inputSize),
    attentionGain: harshGain(random, channels, 4 * Math.sqrt(channels), 1),
    heads: listOf(layer.heads, (head) => harshHead(random, layer, head)),
    projectionBias: carryingVector(random, channels, 2, 2),
    mlpGain: harshGain(random, channels, 2, 1 / 128),
    up: harshAffine(random, [channels, 4 * channels], 2, 8),
    down: harshAffine(random, [4 * channels, channels], 2, 8),
    output: outputSize && harshAffine(random, outputSize, 2, 1),
  };
}

function harshToken(random: Random, channels: number, limits: readonly number[]): Vector {
  const limit = random.pick(limits);
  return carryingVector(random, channels, limit, limit * random.uniform(0.5, 1));
}

/** With 320 a square overflows; with 192 only the sum does. */
function overflowing(random: Random, token: Vector): Vector {
  const large = random.pick([192, 320]);
  return token.with(random.integer(1, 4), large).with(random.integer(7, 14), -large);
}

function matrixOf(tokens: readonly Vector[]): Matrix {
  return new Matrix(tokens.length, tokens[0].length, (token, channel) => tokens[token][channel]);
}

function harshTokens(random: Random, { width, height, shift }: Geometry, channels: number): Matrix {
  const overflowAt = random.integer(0, OVERFLOW_PERIOD - 1);
  const tokens = listOf(width * height, (index) => {
    const [x, y] = [(index % width) + shift[0], Math.floor(index / width) + shift[1]];
    const marker = markerChannel(WINDOW * (y % WINDOW) + (x % WINDOW));
    const limits = marker === undefined ? [1 / 128, 1 / 8, 1, 2, 4, 8] : [1 / 8];
    const token = withMarkers(harshToken(random, channels, limits), 0);
    if (marker !== undefined) return token.with(marker, MARKER);
    return index % OVERFLOW_PERIOD === overflowAt ? overflowing(random, token) : token;
  });
  return matrixOf(tokens);
}

export const harsh: DataSource = {
  weights: harshWeights,
  tokens: harshTokens,
  // Small, so that they leave the markers' norms alone.
  coarseTokens: (random, count, channels) =>
    matrixOf(listOf(count, () => harshToken(random, channels, [1 / 128, 1 / 4, 1 / 2, 1]))),
};
