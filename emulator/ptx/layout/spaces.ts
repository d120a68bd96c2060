import { PRIVATE_APERTURE_HIGH, SHARED_APERTURE_HIGH } from '../../machine/device.js';
import type { AddressSpace } from '../../machine/wave-memory.js';

/** The generic address of a space's address 0. */
export function genericBase(space: AddressSpace): number {
  if (space === 'shared') return SHARED_APERTURE_HIGH * 2 ** 32;
  return space === 'private' ? PRIVATE_APERTURE_HIGH * 2 ** 32 : 0;
}
