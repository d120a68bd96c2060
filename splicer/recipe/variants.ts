import * as z from 'zod';
import { defines } from './fields.js';

/** Each limit holds for every stage and every buffer of every launch. */
export const toleranceSchema = z
  .strictObject({
    /** The least peak signal-to-noise ratio, in dB. */
    psnr: z.number().optional(),
    /** The largest distance between two values, in units of the last place. */
    ulps: z.number().min(0).optional(),
    /** The largest share of values that differ, from 0 to 1. */
    share: z.number().min(0).max(1).optional(),
  })
  .refine(
    (limits) => Object.values(limits).some((limit) => limit !== undefined),
    'needs `psnr`, `ulps` or `share`',
  );

/** A build with other arithmetic than the original's. It is measured, and never bit-exact. */
export const variantSchema = z.strictObject({
  description: z.string().optional(),
  /** Added to the recipe's own. */
  defines,
  /** Lets the compiler fuse multiplications with additions. */
  contract: z.boolean().default(false),
  /** The default for `--tolerance`. */
  tolerance: toleranceSchema.optional(),
  /** How to read a buffer whose launch names no `elementType`, as no captured one does. */
  outputType: z.enum(['f16', 'bf16', 'f32', 'f64', 'e4m3', 'e5m2']).optional(),
});

export type Tolerance = z.infer<typeof toleranceSchema>;
export type ChosenVariant = z.output<typeof variantSchema> & {
  readonly name: string;
  /** Those of the build without the variant. */
  readonly exactDefines?: z.output<typeof defines>;
};
