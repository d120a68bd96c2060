import { badInput } from '../../support/errors.js';
import type { Target } from '../../support/target.js';
import type { NanRule } from './nans.js';

export const PROFILE_NAMES = ['zluda', 'wmma', 'sm_90', 'exact'] as const;

/** PTX as it runs on a Radeon. */
export interface RadeonProfile {
  readonly name: 'zluda' | 'wmma';
  readonly target: Target;
  /** ZLUDA's `IGNORE_DENORMAL`: f32 flushes subnormals throughout, with or without `.ftz`. */
  readonly ignoreDenormal: boolean;
  /** The kernel's f16 mode, which no `mma` asks for and each one with an f16 sum runs in. */
  readonly flushesF16?: boolean;
}

/** How the PTX emulator computes what the PTX manual leaves open. Plain data. */
export type Profile = RadeonProfile | { readonly name: 'sm_90' | 'exact' };

export interface ProfileSettings {
  /** Needed by `zluda` and `wmma`; the others ignore it. */
  readonly target?: Target;
  readonly ignoreDenormal?: boolean;
  readonly flushesF16?: boolean;
}

export function parseProfile(name: string, settings: ProfileSettings = {}): Profile {
  if (name === 'sm_90' || name === 'exact') return { name };
  if (name !== 'zluda' && name !== 'wmma') {
    throw badInput('unknown-profile', `unknown numerics profile '${name}'`, {
      hint: `The profiles are ${PROFILE_NAMES.join(', ')}.`,
    });
  }
  const { target, ignoreDenormal = false, flushesF16 } = settings;
  if (!target) {
    throw badInput('profile-needs-target', `the numerics profile '${name}' needs a target`, {
      hint: 'Name one, such as --target gfx1100.',
    });
  }
  return { name, target, ignoreDenormal, flushesF16 };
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
  return isRadeonProfile(profile) ? `${profile.name} on ${profile.target.name}` : profile.name;
}
