import type { AccessKind } from '../../machine/race-detector.js';
import type { Instruction } from '../instruction.js';

export interface CachePolicy {
  /** The access goes past the nearest cache, as a volatile or atomic load or store does. */
  readonly coherent: boolean;
  /** For an atomic: it returns the old value. */
  readonly returns: boolean;
}

/** No cache is modelled, so this is all that the cache modifiers can change. */
export function takeCachePolicy(instruction: Instruction): CachePolicy {
  const [glc, slc, dlc] = ['glc', 'slc', 'dlc', 'nv'].map((name) => instruction.takeFlag(name));
  const hint = instruction.take('th') ?? '';
  const hasScope = instruction.takeFlag('scope');
  return { coherent: hasScope || ((glc || dlc) && !slc), returns: glc || hint.endsWith('RETURN') };
}

const LOOP_HEAD_INSTRUCTIONS = 48;

/**
 * An atomic that the hardware lacks becomes a plain load and then a compare-and-swap loop, which
 * checks what that load saw. So a load shortly before a compare-and-swap counts as atomic.
 */
export function readKind({ site }: Instruction, coherent = false): AccessKind {
  const next = site
    .following(LOOP_HEAD_INSTRUCTIONS)
    .find((text) => /_cmp(swap|store)_|^s_barrier|^s_endpgm/.test(text));
  return coherent || next?.includes('_cmp') ? 'atomic-read' : 'read';
}

/** Takes the cache modifiers of a load or a store. */
export function takeAccessKind(instruction: Instruction, plain: 'read' | 'write'): AccessKind {
  const { coherent } = takeCachePolicy(instruction);
  if (plain === 'read') return readKind(instruction, coherent);
  return coherent ? 'atomic-write' : 'write';
}
