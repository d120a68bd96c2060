import { isType } from '../../../corpus/syntax/types.js';
import type { Warp } from '../run/warp.js';
import type { Decoder } from './decoder.js';

/** A decoded instruction. `lanes` has a bit for each lane that executes it, and is never 0. */
export type Operation = (warp: Warp, lanes: number) => void;

/**
 * One line of the manual's syntax and its meaning. In `add{.rn|rz}{.ftz}.f32|f64`, braces hold what
 * is optional and bars part alternatives. A modifier that no line lists is refused.
 */
export interface Definition {
  readonly syntax: string;
  readonly decode: (decoder: Decoder) => Operation;
}

export function define(syntax: string, decode: Definition['decode']): Definition {
  return { syntax, decode };
}

export interface ModifierGroup {
  readonly choices: readonly string[];
  readonly optional: boolean;
}

export interface Pattern {
  readonly opcode: string;
  readonly groups: readonly ModifierGroup[];
}

export function parseSyntax(syntax: string): Pattern {
  const [opcode] = syntax.split(/[.{]/, 1);
  const groups = [...syntax.matchAll(/(\{?)\.([^.{}]+)/g)].map(([, brace, choices]) => ({
    choices: choices.split('|'),
    optional: brace !== '',
  }));
  return { opcode, groups };
}

/** As in ptxas, types must come in the pattern's order and other modifiers in any. */
export function matches({ groups }: Pattern, modifiers: readonly string[]): boolean {
  const filled = new Set<number>();
  let lastType = -1;
  for (const modifier of modifiers) {
    const after = isType(modifier) ? lastType : -1;
    const index = groups.findIndex(
      ({ choices }, candidate) =>
        candidate > after && !filled.has(candidate) && choices.includes(modifier),
    );
    if (index < 0) return false;
    filled.add(index);
    if (isType(modifier)) lastType = index;
  }
  return groups.every(({ optional }, index) => optional || filled.has(index));
}
