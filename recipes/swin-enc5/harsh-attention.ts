// Phases 11 and 12 multiply activations by activations, so no weight can make their sums cancel.
// Even heads get there through the score bias, odd heads through the tokens.
//
// In even heads, one channel of every query and key is 224, and the bias subtracts its square. In
// odd heads, two keys share a query's attention equally, with values of 448 and -448.
import type { Random } from '../../support/random.js';
import { feedFromCarrier, isCarrier, withTwinOutputs } from '../shared/carriers.js';
import { bell, wide } from '../shared/draws.js';
import { listOf, Matrix } from '../shared/matrix.js';
import { WINDOW, type Point } from '../shared/windows.js';
import { CHANNELS, keyPosition, KEYS, QUERIES, STEP } from './geometry.js';
import type { HeadWeights } from './layer-data.js';
import { cancellingE4m3, SATURATED } from './swells.js';

/** Zero in all tokens but the markers, which stand at fixed places in every window. */
export const MARKER_CHANNEL = 5;

/** By raster index. Each step of 32 keys has both signs, near its two ends. */
const MARKERS = new Map([
  [0, 1],
  [31, -1],
  [32, 1],
  [56, 1],
  [63, -1],
]);

/** 1, -1 or 0, for a position counted from any window's origin. */
export function markerSign([x, y]: Point): number {
  const wrap = (coordinate: number): number => (coordinate + WINDOW) % WINDOW;
  return MARKERS.get(WINDOW * wrap(y) + wrap(x)) ?? 0;
}

const KEY_SIGNS = listOf(KEYS, (key) => markerSign(keyPosition(key)));

/** A score bias that pins a key at one of the clamps, whatever its dot product. */
const PINNED = 1024;

/** The channels of a head's values that are 448 for markers, and tiny for other tokens. */
const MARKED_VALUES = listOf(STEP, (channel) => channel).filter((channel) => channel % 4 === 1);

/** Its carriers saturate, and a weighted mean of them then carries into the projection. */
function valueMatrix(random: Random): Matrix {
  const value = cancellingE4m3(random, CHANNELS, STEP, 0.5);
  for (let output = 0; output < STEP; output++) {
    if (isCarrier(output)) feedFromCarrier(value, output, 2);
  }
  return withTwinOutputs(value);
}

function projectionMatrix(random: Random): Matrix {
  return withTwinOutputs(cancellingE4m3(random, STEP, CHANNELS, 0.25));
}

/** The last channel of every query and key is 224, and the bias takes its square away first. */
function scoreCancellingHead(random: Random): HeadWeights {
  const constant = SATURATED / 2;
  const queryKey = cancellingE4m3(random, CHANNELS, STEP, 0.25);
  feedFromCarrier(queryKey, STEP - 1, constant / SATURATED);
  return {
    queryKey,
    value: valueMatrix(random),
    scoreBias: new Matrix(QUERIES, KEYS, () => bell(random, 10) - constant * constant),
    projection: projectionMatrix(random),
  };
}

/**
 * Two opposite markers in one step share most of a query's attention equally. The step's other
 * keys get the least shares that e4m3 holds: only their products are fine enough for a swell of
 * 200 to round.
 */
function anchoredScores(random: Random): number[] {
  const first = STEP * random.integer(0, KEYS / STEP - 1);
  const keys = listOf(STEP, (index) => first + index);
  const scores = listOf(KEYS, () => -PINNED);
  for (const key of keys) {
    if (KEY_SIGNS[key] === 0) scores[key] = random.uniform(4, 10);
  }
  for (const sign of [1, -1]) {
    scores[random.pick(keys.filter((key) => KEY_SIGNS[key] === sign))] = PINNED;
  }
  return scores;
}

function valueCancellingHead(random: Random): HeadWeights {
  const value = valueMatrix(random);
  const projection = projectionMatrix(random);
  for (const channel of MARKED_VALUES) {
    for (let other = 0; other < CHANNELS; other++) {
      value.set(other, channel, isCarrier(other) ? 0 : wide(random, 1 / 128));
      // Mirroring displaces the markers at the edges. What then fails to cancel must not dominate.
      projection.set(channel, other, wide(random, 1 / 128));
    }
    value.set(MARKER_CHANNEL, channel, random.pick([-256, 256]));
  }
  const scores = listOf(QUERIES, () => anchoredScores(random));
  return {
    queryKey: cancellingE4m3(random, CHANNELS, STEP, 0.125),
    value,
    scoreBias: new Matrix(QUERIES, KEYS, (query, key) => scores[query][key]),
    projection: withTwinOutputs(projection),
  };
}

export function harshHead(random: Random, head: number): HeadWeights {
  return head % 2 === 0 ? scoreCancellingHead(random) : valueCancellingHead(random);
}
