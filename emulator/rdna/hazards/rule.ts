/**
 * A hazard is a sequence of instructions that the hardware gets wrong unless a wait or another
 * instruction separates them. The rules are those that LLVM 22 applies to its own code, and not to
 * inline assembly. Here they watch the path that a wave takes, so what LLVM emits raises none.
 */
import type { GfxEffects, RegisterUse } from '../effects.js';
import { renamed, type Renaming } from '../object/forms.js';

/** What issues an instruction, as far as the rules tell instructions apart. */
export type Unit = 'vector' | 'scalar' | 'scalarMemory' | 'buffer' | 'flat' | 'lds';

/** An instruction as the rules see it. Its effects may be those of another of the same form. */
export interface Issued {
  /** In the listing. */
  readonly index: number;
  readonly unit: Unit;
  readonly effects: GfxEffects;
  readonly renaming: Renaming | undefined;
}

export interface Hazard {
  /** Follows the wave's name in a message. */
  readonly what: string;
  /** What to put between the two instructions. */
  readonly remedy: string;
  /** The indexes of the later instruction and of the earlier one. */
  readonly index: number;
  readonly cause: number;
}

/** One rule, with what it remembers of the instructions so far. */
export interface HazardRule {
  /** Adds the hazards that the instruction completes. */
  see(issued: Issued, found: Hazard[]): void;
  copy(): HazardRule;
  /** Equal for equal memories. */
  key(): string;
}

const SCALAR_CACHE_CONTROL = /^s_(prefetch|buffer_prefetch|dcache_inv|gl1_inv)/;

export function unitOf({ mnemonic, class: kind }: GfxEffects): Unit {
  if (mnemonic.startsWith('v_')) return 'vector';
  if (mnemonic.startsWith('ds_')) return 'lds';
  if (mnemonic.startsWith('buffer_') || mnemonic.startsWith('image_')) return 'buffer';
  if (!mnemonic.startsWith('s_')) return 'flat';
  return kind === 'scalarLoad' || SCALAR_CACHE_CONTROL.test(mnemonic) ? 'scalarMemory' : 'scalar';
}

/** LLVM follows a hazard only within a function, so the rules forget theirs at a call or return. */
export function leavesFunction({ effects }: Issued): boolean {
  return effects.class === 'branch' && effects.mnemonic.endsWith('_b64');
}

export function vectorRegisters(issued: Issued, side: 'reads' | 'writes'): RegisterUse[] {
  const { effects, renaming } = issued;
  const uses = effects[side].filter(({ type }) => type === 'vgpr');
  return renaming ? uses.map((use) => ({ ...use, index: renamed(renaming, use.index) })) : uses;
}

export function overlap(first: RegisterUse, second: RegisterUse): boolean {
  if (first.half && second.half && first.half !== second.half) return false;
  return first.index < second.index + second.count && second.index < first.index + first.count;
}

export function writesOver(issued: Issued, register: RegisterUse): boolean {
  return vectorRegisters(issued, 'writes').some((written) => overlap(written, register));
}
