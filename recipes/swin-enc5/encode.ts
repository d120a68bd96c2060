// The byte layouts in which the kernel reads its weights, tokens and image.
import { e4m3, f16 } from '../../emulator/numerics/formats.js';
import { CHANNELS, KEYS, QUERIES, STEP } from './geometry.js';
import type { BranchWeights, HeadWeights, LayerWeights, Matrix, Vector } from './layer-data.js';

const WEIGHT_BYTES = 431_136;

/** A tile holds 32 inputs by 16 outputs of e4m3, or 16 by 16 of f16: 16 bytes for each lane. */
const TILE_BYTES = 512;

/** Where a channel stands among the 32 of its step. */
function positionOf(channel: number): number {
  const bit = (index: number): number => (channel >> index) & 1;
  return 16 * bit(3) + 8 * bit(2) + 4 * bit(1) + 2 * bit(4) + bit(0);
}

const POSITIONS = Uint8Array.from({ length: STEP }, (_, channel) => positionOf(channel));

/** Appends the parts of the weight image, which has no gaps. */
class WeightWriter {
  readonly bytes = new Uint8Array(WEIGHT_BYTES);
  private readonly view = new DataView(this.bytes.buffer);
  private start = 0;

  vector(values: Vector): void {
    values.forEach((value, index) => this.putHalf(2 * index, value));
    this.start += 2 * values.length;
  }

  /** `order` names the index that varies fastest from tile to tile. */
  matrix(matrix: Matrix, order: 'outputs' | 'inputs' = 'outputs'): void {
    const [steps, groups] = [matrix.rows / STEP, matrix.columns / 16];
    for (let input = 0; input < matrix.rows; input++) {
      const step = Math.floor(input / STEP);
      const position = POSITIONS[input % STEP];
      const inputOffset = 16 * ((position >> 2) & 3) + 4 * (position >> 4) + (position & 3);
      for (let output = 0; output < matrix.columns; output++) {
        const group = output >> 4;
        const tile = order === 'outputs' ? step * groups + group : group * steps + step;
        const offset = TILE_BYTES * tile + 64 * (output & 7) + (output & 8) + inputOffset;
        this.bytes[this.start + offset] = e4m3.encodeFinite(matrix.get(input, output));
      }
    }
    this.start += matrix.rows * matrix.columns;
  }

  scoreBias(bias: Matrix): void {
    for (let query = 0; query < QUERIES; query++) {
      for (let key = 0; key < KEYS; key++) {
        const tile = 4 * (key >> 4) + (query >> 4);
        const lane = 4 * (query & 7) + ((key >> 1) & 3);
        const word = 2 * ((key >> 3) & 1) + ((query >> 3) & 1);
        const offset = TILE_BYTES * tile + 16 * lane + 4 * word + 2 * (key & 1);
        this.putHalf(offset, bias.get(query, key));
      }
    }
    this.start += 2 * QUERIES * KEYS;
  }

  head({ queryKey, value, scoreBias, projection }: HeadWeights): void {
    this.matrix(queryKey);
    this.matrix(value);
    this.scoreBias(scoreBias);
    this.matrix(projection);
  }

  branch({ up, upBias, down }: BranchWeights): void {
    this.matrix(up, 'inputs');
    this.vector(upBias);
    this.matrix(down);
  }

  private putHalf(offset: number, value: number): void {
    this.view.setUint16(this.start + offset, f16.encodeFinite(value), true);
  }
}

export function encodeWeights(weights: LayerWeights): Uint8Array {
  const writer = new WeightWriter();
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
  for (let token = 0; token < tokens.rows; token++) {
    for (let channel = 0; channel < CHANNELS; channel++) {
      const plane = Math.floor(channel / STEP);
      const offset = STEP * (plane * tokens.rows + token) + POSITIONS[channel % STEP];
      bytes[offset] = e4m3.encodeFinite(tokens.get(token, channel));
    }
  }
  return bytes;
}

export function encodeTexels(texels: Matrix): Uint8Array {
  const view = new DataView(new ArrayBuffer(2 * texels.rows * texels.columns));
  for (let texel = 0; texel < texels.rows; texel++) {
    for (let channel = 0; channel < texels.columns; channel++) {
      const bits = f16.encodeFinite(texels.get(texel, channel));
      view.setUint16(2 * (texel * texels.columns + channel), bits, true);
    }
  }
  return new Uint8Array(view.buffer);
}
