// Data on which the order of a sum shows in its f16 result, in every phase: see shared/carriers.ts.
// It also has wide exponents, subnormals, signed zeros and tokens whose norm overflows.
//
// About one token in 29 overflows. Windows are shifted by one row, the most that the grid has room
// for. harsh-attention.ts covers the two phases that have no weights.
import type { Random } from '../../support/random.js';
import { carryingVector, withTwinOutputs } from '../shared/carriers.js';
import { wide } from '../shared/draws.js';
import { listOf, Matrix, type Vector } from '../shared/matrix.js';
import type { Geometry } from '../shared/windows.js';
import { BRANCHES, CHANNELS, HEADS, LOGITS, STEP } from './geometry.js';
import { harshHead, MARKER_CHANNEL, markerSign } from './harsh-attention.js';
import type { LayerData, LayerWeights } from './layer-data.js';
import { cancellingE4m3 } from './swells.js';

/** After a norm, a carrier is a small part of a unit vector. This gain saturates it. */
const CARRIER_GAIN = 16384;
const MARKER_GAIN = 64;

/** A prime, so that the tokens that overflow take every place in a window. */
const OVERFLOW_PERIOD = 29;

/** Never zero: a channel that is zero in every token would hide whatever happens to its slot. */
function harshGain(random: Random, limit: number): Vector {
  return carryingVector(random, CHANNELS, limit, CARRIER_GAIN).map((gain) => gain || limit / 8);
}

function harshWeights(random: Random): LayerWeights {
  const matrix = (inputs: number, outputs: number, limit: number): Matrix =>
    withTwinOutputs(cancellingE4m3(random, inputs, outputs, limit));
  return {
    attentionGain: harshGain(random, 48).with(MARKER_CHANNEL, MARKER_GAIN),
    heads: listOf(HEADS, (head) => harshHead(random, head)),
    projectionBias: carryingVector(random, CHANNELS, 2, 16),
    mlpGain: harshGain(random, 128),
    branches: listOf(BRANCHES, () => ({
      up: matrix(CHANNELS, STEP, 0.375),
      upBias: carryingVector(random, STEP, 2, 1024),
      down: matrix(STEP, CHANNELS, 0.125),
    })),
    downBias: carryingVector(random, CHANNELS, 2, 232),
    filter: cancellingE4m3(random, CHANNELS, LOGITS, 0.125),
    filterBias: listOf(LOGITS, () => wide(random, 2)),
  };
}

/** From a token of subnormals, for which the norm's epsilon matters, to one with values up to 8. */
function harshToken(random: Random, marker: number): Vector {
  const limit = random.pick([1 / 128, 1 / 8, 1, 2, 4, 8]);
  const token = carryingVector(random, CHANNELS, limit, limit / 2);
  return token.with(MARKER_CHANNEL, marker * limit);
}

/** With 448 a square overflows; with 192 only the sum does. */
function overflowingToken(random: Random): Vector {
  const large = random.pick([192, 448]);
  const channel = STEP * random.integer(0, CHANNELS / STEP - 2) + random.integer(8, 14);
  return harshToken(random, 0)
    .with(channel, large)
    .with(channel + STEP, -large);
}

function harshTokens(random: Random, { width, height, shift }: Geometry): Matrix {
  const overflowAt = random.integer(0, OVERFLOW_PERIOD - 1);
  const tokens = listOf(width * height, (index) => {
    const marker = markerSign([(index % width) + shift[0], Math.floor(index / width) + shift[1]]);
    const overflows = marker === 0 && index % OVERFLOW_PERIOD === overflowAt;
    return overflows ? overflowingToken(random) : harshToken(random, marker);
  });
  return new Matrix(tokens.length, CHANNELS, (token, channel) => tokens[token][channel]);
}

export function harshData(random: Random, geometry: Geometry): LayerData {
  // A limit for each channel, so that neighbouring texels are near enough in size to cancel.
  const texelLimits = [1 / 4096, 2, 16384, 1];
  return {
    weights: harshWeights(random),
    tokens: harshTokens(random, geometry),
    texels: new Matrix(geometry.width * geometry.height, 4, (_, channel) =>
      wide(random, texelLimits[channel]),
    ),
  };
}
