/** Where a recipe's native code comes from: a file, or the translator. */
import * as z from 'zod';
import { compilerFlags } from './compiler-flags.js';
import { defines, filePath } from './fields.js';

/** What messages call a translation. No such file is written. */
export const TRANSLATED_FILE = 'translated.hip';

export const nativeSchema = z
  .strictObject({
    /** HIP source, or a prebuilt `.bc` or `.hsaco`, whose path may hold `{target}` or `{processor}`. */
    source: filePath.optional(),
    /** Instead of `source`: derive the code from the PTX at every build. */
    translate: z.boolean().optional(),
    /** The x of every launch's block. A translation traps on another, or without this on one that 32 does not divide. */
    blockWidth: z.union([z.int().min(1).max(1024), z.literal('any')]).optional(),
    includes: z.array(filePath).default([]),
    defines,
    /** For clang, after splice's own. */
    flags: compilerFlags,
    /** Compiles with ROCm's headers and device libraries: its folder, or `true` to look for it. */
    rocm: z.union([z.boolean(), filePath]).optional(),
  })
  .refine(
    ({ source, translate }) => (source !== undefined) !== Boolean(translate),
    'needs either `source` or `translate: true`',
  )
  .transform((native) => ({ ...native, source: native.source ?? TRANSLATED_FILE }));
