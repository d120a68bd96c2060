import type { AccessKind } from '../../machine/race-detector.js';
import type { Instruction } from '../instruction.js';
import { startsCompareAndSwap } from './compare-and-swap.js';

export interface CachePolicy {
  /** The access goes past the nearest cache, as a volatile or atomic load or store does. */
  readonly coherent: boolean;
  /** gfx11's mark of an atomic load. The atomic stores that go with it have none. */
  readonly isBareGlc: boolean;
  /** For an atomic: it returns the old value. */
  readonly returns: boolean;
}

/** No cache is modelled, so this is all that the cache modifiers can change. */
export function takeCachePolicy(instruction: Instruction): CachePolicy {
  const [glc, slc, dlc] = ['glc', 'slc', 'dlc', 'nv'].map((name) => instruction.takeFlag(name));
  const hint = instruction.take('th') ?? '';
  const hasScope = instruction.takeFlag('scope');
  return {
    coherent: hasScope || ((glc || dlc) && !slc),
    isBareGlc: glc && !slc && !dlc,
    returns: glc || hint.endsWith('RETURN'),
  };
}

/** On a buffer, or on a load too wide to be atomic, `glc` is only a hint for the cache. */
const MAY_BE_ATOMIC_LOAD = /^(global|flat)_load_(?!b96|b128)/;

/** Takes the cache modifiers of a load or a store. */
export function takeAccessKind(instruction: Instruction, plain: 'read' | 'write'): AccessKind {
  const { coherent, isBareGlc } = takeCachePolicy(instruction);
  const { isAtomic, polls, mayBeSwapped } = instruction.site.sharing;
  if (plain === 'write') return isAtomic || coherent ? 'atomic-write' : 'write';
  const mayPoll = polls || (isBareGlc && MAY_BE_ATOMIC_LOAD.test(instruction.mnemonic));
  if (mayPoll && !isAtomic) return mayBeSwapped ? 'poll-for-swap' : 'polling-read';
  if (isAtomic || coherent) return mayBeSwapped ? 'read-for-swap' : 'atomic-read';
  return mayBeSwapped && startsCompareAndSwap(instruction) ? 'read-for-swap' : 'read';
}
