import { modifierGroupsOf, opcodeOf } from '../../ptx/instruction/notation.js';

/** Every mnemonic that a line of syntax allows, with its modifiers in the line's order. */
export function spellingsOf(syntax: string): string[] {
  return modifierGroupsOf(syntax).reduce(
    (starts, { choices, optional }) => [
      ...(optional ? starts : []),
      ...starts.flatMap((start) => choices.map((choice) => `${start}.${choice}`)),
    ],
    [opcodeOf(syntax)],
  );
}
