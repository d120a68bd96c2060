import { badInput } from '../../support/errors.js';
import type { Target } from '../../support/target.js';
import type { NanRule } from './nans.js';

export const PROFILE_NAMES = ['zluda', 'wmma', 'sm_90', 'exact'] as const;

/** PTX as it runs on a Radeon. */
export interface RadeonProfile {
  readonly name: 'zluda' | 'wmma';
  readonly target: Target;
  /** ZLUDA's `IGNORE_DENORMAL`: only a rounded division can ask for f32 subnormals. */
  readonly ignoreDenormal: boolean;
  /** d4r's `WMMA_F16_REFERENCE`, where it takes effect: products of f16 sum in f64. */
  readonly f16Reference?: boolean;
}

/** How the PTX emulator computes what the PTX manual leaves open. Plain data. */
export type Profile = RadeonProfile | { readonly name: 'sm_90' | 'exact' };

export interface ProfileSettings {
  /** Needed by `zluda` and `wmma`; the others ignore it. */
  readonly target?: Target;
  readonly ignoreDenormal?: boolean;
  readonly f16Reference?: boolean;
}

export function parseProfile(name: string, settings: ProfileSettings = {}): Profile {
  if (name === 'sm_90' || name === 'exact') return { name };
  if (name !== 'zluda' && name !== 'wmma') {
    throw badInput('unknown-profile', `unknown numerics profile '${name}'`, {
      hint: `The profiles are ${PROFILE_NAMES.join(', ')}.`,
    });
  }
  const { target, ignoreDenormal = false } = settings;
  if (!target) {
    throw badInput('profile-needs-target', `the numerics profile '${name}' needs a target`, {
      hint: 'Name one, such as --target gfx1100.',
    });
  }
  const isReference = settings.f16Reference && name === 'zluda' && target.family === 'gfx12';
  return { name, target, ignoreDenormal, ...(isReference && { f16Reference: true }) };
}

export function isRadeonProfile(profile: Profile): profile is RadeonProfile {
  return profile.name === 'zluda' || profile.name === 'wmma';
}

/** ZLUDA turns IEEE mode off, which only gfx11 has. */
export function nanRuleOf(profile: Profile): NanRule {
  if (!isRadeonProfile(profile)) return 'nvidia';
  return profile.target.family === 'gfx11' ? 'amd-unquieted' : 'amd';
}

/** Such as `zluda on gfx1100`. */
export function describeProfile(profile: Profile): string {
  if (!isRadeonProfile(profile)) return profile.name;
  const setting = profile.f16Reference ? ' with WMMA_F16_REFERENCE' : '';
  return `${profile.name} on ${profile.target.name}${setting}`;
}
