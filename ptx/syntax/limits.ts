/** Input beyond these is refused by name, before it can exhaust memory or the stack. */
export const PTX_LIMITS = {
  /** One module's text. */
  moduleBytes: 128 * 2 ** 20,
  /** Scopes, operand brackets, initialiser braces and constant expressions. */
  nesting: 128,
  /** Characters in one number. */
  numberLength: 512,
  /** Per module. These two keep a syntax tree within Node's default heap. */
  statements: 3_000_000,
  /** The zeros that fill an initialiser's short rows count as tokens. */
  tokens: 24_000_000,
} as const;
