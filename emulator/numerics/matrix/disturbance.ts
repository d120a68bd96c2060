/**
 * The disturbed WMMA. Inputs hardly steer what the deep phases of a kernel see, but the original
 * and its port share one model of the matrix unit. While that model is disturbed, every WMMA gives
 * a result that depends on the slot of each product, and that is now and then huge, tiny or no
 * number at all. A right port still matches, and a wrong order or a wrong clamp shows at once.
 *
 * disturbed-sum.ts has the definition. Integer products stay exact: their sum is the same in any
 * order and in any split among WMMAs, so there is nothing that a hash may tell apart.
 */
import type { MmaForm } from '../../../ptx/instruction/mma.js';
import { portVerdictOf } from '../../../ptx/zluda/matrix-forms.js';
import { simd } from '../../simd/routines.js';
import type { Profile } from '../profile.js';
import { ROLL_BITS } from './disturbance-constants.js';

export interface Disturbance {
  readonly seed: number;
  /** The share of results whose exponent moves. */
  readonly rescaled: number;
  /** The share of results that become NaN, an infinity or -0. */
  readonly special: number;
}

/**
 * The settings that a check uses. No one rate suits every phase: a single NaN or huge value ruins a
 * row that is then normalised, and the phase after that sees only the rows that were spared.
 */
export const DISTURBANCES: readonly Disturbance[] = [
  // Spares a third or more of rows of 160, with the two kinds of damage apart.
  { seed: 1, rescaled: 1 / 32, special: 0 },
  { seed: 2, rescaled: 0, special: 1 / 128 },
  // For phases of a few hundred results, and for special values that meet each other.
  { seed: 3, rescaled: 1 / 3, special: 1 / 16 },
  // Spares many rows even of a few thousand.
  { seed: 4, rescaled: 1 / 1024, special: 1 / 4096 },
];

/** A disturbance in whole numbers. Each result makes a roll of `ROLL_BITS` bits. */
export interface Odds {
  readonly seed: number;
  readonly specialBelow: number;
  readonly rescaledBelow: number;
}

let active: Odds | undefined;

/** Undefined while this thread's WMMAs are true. */
export function activeOdds(): Odds | undefined {
  return active;
}

function activate(odds: Odds | undefined): void {
  active = odds;
  if (odds) simd.startDisturbance(odds.seed, odds.specialBelow, odds.rescaledBelow);
  else simd.stopDisturbance();
}

/**
 * Disturbs this thread's WMMAs while `run` runs, also in programs that were decoded earlier.
 * `undefined` changes nothing.
 */
export function withDisturbance<T>(disturbance: Disturbance | undefined, run: () => T): T {
  if (!disturbance) return run();
  const { seed, rescaled, special } = disturbance;
  const rolls = (share: number): number => Math.round(share * 2 ** ROLL_BITS);
  const before = active;
  activate({ seed, specialBelow: rolls(special), rescaledBelow: rolls(special + rescaled) });
  try {
    return run();
  } finally {
    activate(before);
  }
}

/** Whether a right port on WMMAs must still match this product when both are disturbed. */
export function canDisturb(form: MmaForm, profile: Profile): boolean {
  const { portability } = portVerdictOf(form);
  if (profile.name === 'zluda') return portability === 'can-match';
  if (profile.name !== 'wmma' || portability === 'none') return false;
  const isVolta = form.k === 4;
  // With no rounding between them, two products of depth 8 are the same steps as one gfx11 WMMA.
  const mayBeJoined = form.k === 8 && form.types.d === 'f32' && profile.target.family === 'gfx11';
  return !isVolta && !mayBeJoined;
}
