/** The two notations in which table.ts describes an instruction: its syntax and its operands. */
import { isType } from '../syntax/types.js';

interface ModifierGroup {
  readonly choices: readonly string[];
  readonly optional: boolean;
}

export function opcodeOf(syntax: string): string {
  return syntax.split(/[.{]/, 1)[0];
}

export function modifierGroupsOf(syntax: string): ModifierGroup[] {
  return [...syntax.matchAll(/(\{?)\.([^.{}]+)/g)].map(([, brace, choices]) => ({
    choices: choices.split('|'),
    optional: brace !== '',
  }));
}

/**
 * Whether a line of syntax allows a mnemonic. In `add{.rn|rz}{.ftz}.f32|f64`, braces hold what is
 * optional and bars part alternatives. As in ptxas, types keep their order and other modifiers may
 * come in any.
 */
export function allows(syntax: string, mnemonic: string): boolean {
  const [opcode, ...modifiers] = mnemonic.split('.');
  if (opcode !== opcodeOf(syntax)) return false;
  const groups = modifierGroupsOf(syntax);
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

export interface OperandRole {
  readonly name: string;
  readonly role: 'result' | 'source' | 'address';
  /** Of the value, of each element of a vector or fragment, or of what an address points at. */
  readonly type: string;
  readonly optional: boolean;
}

const OPERAND = /^(\[?)([\w|]+)\]?(?::(\w+))?(\??)(?:@(!?)(.+))?$/;

/**
 * Reads a list such as `d:u32 = [a] b c? e@cas`. The result stands before `=`, and brackets mark an
 * address. `?` may be left out. `@x|y` is there only if the mnemonic has x or y, and `@!x` only if
 * it has no x. `typeOf` is given each operand's name, and what follows its colon.
 */
export function readOperands(
  list: string,
  mnemonic: string,
  typeOf: (name: string, written: string | undefined) => string,
): OperandRole[] {
  const words = list.split(' ');
  const parts = mnemonic.split('.');
  return words.flatMap((word, index): OperandRole[] => {
    const [, bracket, name, type, optional, unless, condition] = OPERAND.exec(word) ?? [];
    const isMet = condition?.split('|').some((part) => parts.includes(part));
    if (!name || isMet === (unless === '!')) return [];
    const role = bracket ? 'address' : words[index + 1] === '=' ? 'result' : 'source';
    return [{ name, role, type: typeOf(name, type), optional: optional !== '' }];
  });
}
