import type { GfxFamily } from '../../support/target.js';
import { f16, f32, type FloatFormat } from '../numerics/formats.js';
import type { NanRule } from '../numerics/nans.js';
import { flushingTinyResults, saturatingOverflow } from '../numerics/range-edges.js';
import type { Rounding } from '../numerics/rounding.js';
import { bitField } from '../numerics/bits.js';

const ROUNDINGS: readonly Rounding[] = ['nearest-even', 'up', 'down', 'zero'];

/** Where the fields of the MODE register start. Each has two bits for f32, then two for the rest. */
export const ModeField = { rounding: 0, denormals: 4 } as const;
export const DX10_CLAMP = 1 << 8;
export const IEEE = 1 << 9;
const KEEPS_RESULTS = 0b1010 << ModeField.denormals;
const F16_OVERFLOW = 1 << 23;

interface Sized {
  readonly width: number;
}

/** One value of the MODE register. Instructions are decoded for each value that they run under. */
export class FloatMode {
  /** Whether a signalling NaN wins in min and max. gfx12 has no such mode. */
  readonly ieee: boolean;
  readonly clampsNanToZero: boolean;
  readonly saturatesF16: boolean;
  readonly roundsToNearest: boolean;
  readonly nanRule: NanRule;
  private readonly halfResults: FloatFormat;
  private readonly singleResults: FloatFormat;

  constructor(
    readonly bits: number,
    private readonly family: GfxFamily,
  ) {
    this.ieee = family === 'gfx11' && (bits & IEEE) !== 0;
    this.clampsNanToZero = family === 'gfx12' || (bits & DX10_CLAMP) !== 0;
    this.saturatesF16 = (bits & F16_OVERFLOW) !== 0;
    this.roundsToNearest = bitField(bits, ModeField.rounding, 4) === 0;
    this.nanRule = family === 'gfx12' || this.ieee ? 'amd' : 'amd-unquieted';
    const half = this.saturatesF16 ? saturatingOverflow(f16) : f16;
    this.halfResults = this.flushesResults(f16) ? flushingTinyResults(half) : half;
    this.singleResults = this.flushesResults(f32) ? flushingTinyResults(f32) : f32;
  }

  /** The format that arithmetic rounds to: this one, with the mode's rules at the ends of its range. */
  resultFormat<Bits>(format: FloatFormat<Bits>): FloatFormat<Bits> {
    if (format.width === 64) return format;
    const chosen: FloatFormat<unknown> =
      format.width === 32 ? this.singleResults : this.halfResults;
    return chosen as FloatFormat<Bits>;
  }

  /** gfx11 ignores `omod` in IEEE mode, and where results may be subnormal. */
  heedsScaling(format: Sized): boolean {
    return this.family === 'gfx12' || (!this.ieee && this.flushesResults(format));
  }

  flushingAllResults(): FloatMode {
    return new FloatMode(this.bits & ~KEEPS_RESULTS, this.family);
  }

  rounding(format: Sized): Rounding {
    return ROUNDINGS[this.field(ModeField.rounding, format)];
  }

  flushesInputs(format: Sized): boolean {
    return (this.field(ModeField.denormals, format) & 1) === 0;
  }

  flushesResults(format: Sized): boolean {
    return (this.field(ModeField.denormals, format) & 2) === 0;
  }

  private field(first: number, { width }: Sized): number {
    return (this.bits >>> (width === 32 ? first : first + 2)) & 3;
  }
}
