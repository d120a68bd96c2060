/** Input beyond these is refused by name, before it can exhaust memory or the stack. */
export const PTX_LIMITS = {
  /** One module's text. Its syntax tree takes about twelve times as much. */
  moduleBytes: 128 * 2 ** 20,
  /** Scopes, operand brackets, initialiser braces and constant expressions. */
  nesting: 128,
  /** Characters in one number. */
  numberLength: 512,
  /** Elements of one initialiser, the zeros that fill short rows included. */
  initializerElements: 2 ** 24,
} as const;
