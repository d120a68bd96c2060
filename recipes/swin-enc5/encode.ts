// The byte layouts in which the kernel reads its weights and tokens.
import { e4m3 } from '../../emulator/numerics/formats.js';
import { HalfWriter, TILE_BYTES } from '../shared/halves.js';
import type { Matrix } from '../shared/matrix.js';
import { CHANNELS, STEP } from './geometry.js';
import type { BranchWeights, HeadWeights, LayerWeights } from './layer-data.js';

const WEIGHT_BYTES = 431_136;

/** Where a channel stands among the 32 of its step. */
function positionOf(channel: number): number {
  const bit = (index: number): number => (channel >> index) & 1;
  return 16 * bit(3) + 8 * bit(2) + 4 * bit(1) + 2 * bit(4) + bit(0);
}

const POSITIONS = Uint8Array.from({ length: STEP }, (_, channel) => positionOf(channel));

class WeightWriter extends HalfWriter {
  /** `order` names the index that varies fastest from tile to tile. */
  matrix(matrix: Matrix, order: 'outputs' | 'inputs' = 'outputs'): void {
    const [steps, groups] = [matrix.rows / STEP, matrix.columns / 16];
    const encoded = e4m3.encodeAllFinite(matrix.values);
    for (let input = 0; input < matrix.rows; input++) {
      const step = Math.floor(input / STEP);
      const position = POSITIONS[input % STEP];
      const inputOffset = 16 * ((position >> 2) & 3) + 4 * (position >> 4) + (position & 3);
      for (let output = 0; output < matrix.columns; output++) {
        const group = output >> 4;
        const tile = order === 'outputs' ? step * groups + group : group * steps + step;
        const offset = TILE_BYTES * tile + 64 * (output & 7) + (output & 8) + inputOffset;
        this.bytes[this.start + offset] = encoded[input * matrix.columns + output];
      }
    }
    this.start += matrix.rows * matrix.columns;
  }

  head({ queryKey, value, scoreBias, projection }: HeadWeights): void {
    this.matrix(queryKey);
    this.matrix(value);
    this.attentionTable(scoreBias);
    this.matrix(projection);
  }

  branch({ up, upBias, down }: BranchWeights): void {
    this.matrix(up, 'inputs');
    this.vector(upBias);
    this.matrix(down);
  }
}

export function encodeWeights(weights: LayerWeights): Uint8Array {
  const writer = new WeightWriter(WEIGHT_BYTES);
  const [firstBranch, ...laterBranches] = weights.branches;
  writer.vector(weights.attentionGain);
  for (const head of weights.heads) writer.head(head);
  writer.vector(weights.projectionBias);
  writer.vector(weights.mlpGain);
  writer.branch(firstBranch);
  writer.vector(weights.downBias);
  for (const branch of laterBranches) writer.branch(branch);
  writer.matrix(weights.filter);
  writer.vector(weights.filterBias);
  return writer.bytes;
}

/** Five planes, each with 32 channels of every token. */
export function encodeTokens(tokens: Matrix): Uint8Array {
  const bytes = new Uint8Array(tokens.rows * CHANNELS);
  const encoded = e4m3.encodeAllFinite(tokens.values);
  for (let token = 0; token < tokens.rows; token++) {
    for (let channel = 0; channel < CHANNELS; channel++) {
      const plane = Math.floor(channel / STEP);
      const offset = STEP * (plane * tokens.rows + token) + POSITIONS[channel % STEP];
      bytes[offset] = encoded[token * CHANNELS + channel];
    }
  }
  return bytes;
}
