// Scores and mixed values are products of activations, so no weight can make their sums cancel.
// Scores get there through carriers of opposite sign in the keys. Mixed values do, in odd heads,
// through markers: the first and last of every 16 tokens get equal attention and opposite values.
//
// The markers need a window in which neither of them is mirrored.
import type { Random } from '../../support/random.js';
import {
  cancellingMatrix,
  feedFromCarrier,
  isCarrier,
  withTwinOutputs,
} from '../shared/carriers.js';
import { bell, wide } from '../shared/draws.js';
import { listOf, Matrix } from '../shared/matrix.js';
import type { HeadWeights } from './layer-data.js';
import { SLICE, WINDOW_TOKENS, type Layer, type MatrixSize } from './layers.js';

/** Zero in every token, but for one marker each: the first of 16 tokens, and the last. */
export const MARKER_CHANNELS = [5, 6];

/** Its square is finite, and hides the others in the sum. So all markers normalise alike. */
export const MARKER = 224;

const MARKED_VALUE = 8192;
const MARKED_COLUMNS = listOf(SLICE / 4, (index) => 4 * index + 1);

/** The largest weight on a carrier. */
const SWELL = 32768;

/** A score bias that pins a key at the upper clamp, whatever its dot product. */
const PINNED = 1024;

/** For a token's place in its window. */
export function markerChannel(token: number): number | undefined {
  return isCarrier(token) ? MARKER_CHANNELS[token & 1] : undefined;
}

/** Keeps the size of its inputs, and the carriers equal. */
export function harshMatrix(random: Random, [inputs, outputs]: MatrixSize): Matrix {
  return withTwinOutputs(cancellingMatrix(random, inputs, outputs, 3 / Math.sqrt(inputs), SWELL));
}

/** Its carriers are a power of two times the token's, which no target rounds. */
function queryOrKey(random: Random, channels: number, twinSign: number): Matrix {
  const matrix = harshMatrix(random, [channels, SLICE]);
  for (const output of listOf(SLICE, (index) => index).filter(isCarrier)) {
    const factor = (output < 16 ? 256 : 128) * (output & 1 ? twinSign : 1);
    matrix.setColumn(output, (input) => (input === 0 ? factor : 0));
  }
  return matrix;
}

/** Its carriers are large in every token, and so is any weighted mean of them. */
function valueMatrix(random: Random, channels: number): Matrix {
  const value = harshMatrix(random, [channels, SLICE]);
  for (let output = 0; output < SLICE; output += 16) feedFromCarrier(value, output, 2);
  return withTwinOutputs(value);
}

function tableEntry(random: Random, { attention }: Layer, isPinned: boolean): number {
  if (attention === 'learned') return isPinned ? PINNED : bell(random, 8);
  return isPinned ? 1 / 8 : wide(random, 1 / 8) + 1 / 64;
}

function markValues(random: Random, { value, projection }: HeadWeights): void {
  for (const column of MARKED_COLUMNS) {
    const weight = random.pick([-1, 1]) * random.uniform(0.5, 1) * MARKED_VALUE;
    value.set(MARKER_CHANNELS[0], column, weight);
    value.set(MARKER_CHANNELS[1], column, -weight);
    // Mirroring displaces the markers at the edges. What then fails to cancel must not dominate.
    projection.setRow(column, () => wide(random, 4 / MARKED_VALUE));
  }
  withTwinOutputs(projection);
}

export function harshHead(random: Random, layer: Layer, index: number): HeadWeights {
  const isMarked = index % 2 === 1;
  const head = {
    query: queryOrKey(random, layer.channels, 1),
    key: queryOrKey(random, layer.channels, -1),
    value: valueMatrix(random, layer.channels),
    table: new Matrix(WINDOW_TOKENS, WINDOW_TOKENS, (_, key) =>
      tableEntry(random, layer, isMarked && markerChannel(key) !== undefined),
    ),
    projection: harshMatrix(random, [SLICE, layer.channels]),
  };
  if (isMarked) markValues(random, head);
  return head;
}
