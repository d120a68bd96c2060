import type { GfxFamily } from '../../support/target.js';
import type { Rounding } from '../numerics/rounding.js';
import { bitField } from '../numerics/bits.js';

const ROUNDINGS: readonly Rounding[] = ['nearest-even', 'up', 'down', 'zero'];

/** Where the fields of the MODE register start. Each has two bits for f32, then two for the rest. */
export const ModeField = { rounding: 0, denormals: 4 } as const;
export const DX10_CLAMP = 1 << 8;
const IEEE = 1 << 9;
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

  constructor(
    readonly bits: number,
    family: GfxFamily,
  ) {
    this.ieee = family === 'gfx11' && (bits & IEEE) !== 0;
    this.clampsNanToZero = family === 'gfx12' || (bits & DX10_CLAMP) !== 0;
    this.saturatesF16 = (bits & F16_OVERFLOW) !== 0;
    this.roundsToNearest = bitField(bits, ModeField.rounding, 4) === 0;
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
