/** The clang flags that a recipe may give. */
import * as z from 'zod';

/** None of these can name a file, whose changes the cache of builds would miss. */
const ACCEPTED =
  /^-(O[0-3sz]|std=[\w+]+|[DU]\w+(=.*)?|W[\w=+-]+|f[\w-]+(=[\w-]+)?|m(no-)?unsafe-fp-atomics)$/;

/** splice sets these, or they make clang read or write files of its own. */
const RESERVED = /^-f.*(rdc|denormal|color|plugin|profile|modules|sanitize|list=|syntax-only)/;

const REASON =
  'must be one -O, -std, -D, -U, -W or -f flag, or -munsafe-fp-atomics. Folders go in `includes`; ' +
  'the target, wave size and denormal mode follow from the recipe and the kernel';

export const compilerFlags = z
  .array(z.string().refine((flag) => ACCEPTED.test(flag) && !RESERVED.test(flag), REASON))
  .optional();

/** Whether it acts on the preprocessor alone. */
export function isMacroFlag(flag: string): boolean {
  return /^-[DU]/.test(flag);
}
