import type { GfxFamily } from '../../../support/target.js';

/** `iu8` and `iu4` are signed or not as the instruction's `neg_lo` bits say. */
export type WmmaInput = 'f16' | 'bf16' | 'e4m3' | 'e5m2' | 's8' | 'u8' | 's4' | 'u4';
export type WmmaAccumulator = 'f32' | 'f16' | 'bf16' | 's32';

/** A `v_wmma_<accumulator>_16x16x<k>_<a>[_<b>]`. */
export interface WmmaForm {
  readonly family: GfxFamily;
  readonly waveSize: 32 | 64;
  /** 32 only for gfx12's second iu4 form. */
  readonly k: 16 | 32;
  readonly a: WmmaInput;
  readonly b: WmmaInput;
  readonly accumulator: WmmaAccumulator;
  /** gfx11's `op_sel[2]`: 16-bit accumulators use their registers' high halves. */
  readonly highHalf?: boolean;
  /** Integer results saturate. */
  readonly clamp?: boolean;
  /** `FP16_OVFL`, for f16 accumulators. There is no SIMD version of it. */
  readonly saturates?: boolean;
}

/**
 * One wave's WMMA, given the heap byte offset of each operand's first register. The registers of
 * an operand follow each other, 4 x waveSize bytes apart. `d` may overlap the others.
 */
export type Wmma = (d: number, a: number, b: number, c: number) => void;
