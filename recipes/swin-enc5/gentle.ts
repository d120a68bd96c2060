// Data like a trained network's: bell-shaped, with activations near 1 from layer to layer.
//
// Scores and hidden channels fall below, between and above their clamps.
import type { Random } from '../../support/random.js';
import { bell } from '../shared/draws.js';
import { listOf, Matrix, type Vector } from '../shared/matrix.js';
import type { Geometry } from '../shared/windows.js';
import { BRANCHES, CHANNELS, HEADS, KEYS, LOGITS, QUERIES, STEP } from './geometry.js';
import type { LayerData } from './layer-data.js';

/** The norm gives a token unit length, so a gain near the root of 160 makes each channel near 1. */
const GAIN = 12;

export function gentleData(random: Random, { width, height }: Geometry): LayerData {
  const matrix = (rows: number, columns: number, deviation: number): Matrix =>
    new Matrix(rows, columns, () => bell(random, deviation));
  const bias = (length: number): Vector => listOf(length, () => bell(random, 0.5));
  const gain = (): Vector => listOf(CHANNELS, () => GAIN + bell(random, GAIN / 4));

  // Scores are clamped near 32 and hidden channels at 2: some of each pass either bound.
  const weights = {
    attentionGain: gain(),
    heads: listOf(HEADS, () => ({
      queryKey: matrix(CHANNELS, STEP, 0.1),
      value: matrix(CHANNELS, STEP, 0.1),
      scoreBias: matrix(QUERIES, KEYS, 16),
      projection: matrix(STEP, CHANNELS, 0.1),
    })),
    projectionBias: bias(CHANNELS),
    mlpGain: gain(),
    branches: listOf(BRANCHES, () => ({
      up: matrix(CHANNELS, STEP, 0.125),
      upBias: bias(STEP),
      down: matrix(STEP, CHANNELS, 0.05),
    })),
    downBias: bias(CHANNELS),
    filter: matrix(CHANNELS, LOGITS, 0.05),
    filterBias: bias(LOGITS),
  };
  return {
    weights,
    tokens: matrix(width * height, CHANNELS, 1),
    texels: new Matrix(width * height, 4, () => random.uniform(0, 4)),
  };
}
