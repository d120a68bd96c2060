import type { SourceLocation } from '../../../support/errors.js';
import type { Slot } from '../decode/slots.js';
import type { Warp } from './warp.js';

/** Lanes that came to a collective instruction together. */
export interface Party<Operands> {
  readonly operands: Operands;
  /** Of their frame. */
  readonly base: number;
  readonly lanes: number;
}

/**
 * An instruction at which each lane waits for others of its warp. Since Volta they need not be at
 * the same instruction, only at one of the same kind, so each party brings its own operands.
 */
export interface Collective<Operands = unknown> {
  /** Lanes meet at instructions whose kinds are equal. */
  readonly kind: unknown;
  /** For each lane, the mask of those that it waits for. Lanes that have exited do not count. */
  readonly members: Slot;
  readonly operands: Operands;
  readonly location: SourceLocation;
  perform(warp: Warp, parties: readonly Party<Operands>[]): void;
}

export function lanesOf(parties: readonly { readonly lanes: number }[]): number {
  return parties.reduce((all, { lanes }) => all | lanes, 0);
}
