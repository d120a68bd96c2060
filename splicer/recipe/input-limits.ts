/** The fields in which a recipe says what its port need not handle. */
import * as z from 'zod';
import { inclusiveRange } from './fields.js';

/** What can go unchecked without the user having chosen so. Each makes a verdict inconclusive. */
const GAP_CODES = [
  'code-not-reached',
  'condition-one-way',
  'input-not-varied',
  'launch-too-large',
  'disturbed-wmma',
  'stage-not-tapped',
  'phase-cut-in-part',
  'harsh-equals-gentle',
  'mode-assumed',
  'model-in-doubt',
  'tail-not-run',
  'sampler-unknown',
  'unshared-variables',
  'first-launch-only',
  'blocks-interact',
  'atomic-order',
] as const;
export type GapCode = (typeof GAP_CODES)[number];

const reason = z.string().min(1);
const fixed = z.literal('fixed');

const valueLimits = z.union([
  fixed,
  z.array(z.number()).min(1),
  z
    .strictObject({
      min: z.number().optional(),
      max: z.number().optional(),
      multipleOf: z.number().positive().optional(),
    })
    .refine(({ min = -Infinity, max = Infinity }) => min <= max, '`min` is above `max`'),
]);

export const inputLimitFields = {
  /** By offset in the parameter block, the values that derived launches may give a parameter. */
  parameters: z
    .record(z.string().regex(/^(0|[1-9]\d*)$/, 'must be a byte offset'), valueLimits)
    .default({}),
  /** Keeps derived launches to the grid or the block that the recipe's own launches have. */
  fixed: z.array(z.enum(['grid', 'block'])).default([]),
  /** Code that the user's launches never run, or run one way only. The verdict is then partial. */
  unreached: z.array(z.strictObject({ lines: inclusiveRange, reason })).default([]),
  /** Other gaps, by code, with the reason why they do no harm. The verdict is then partial. */
  accept: z.partialRecord(z.enum(GAP_CODES), reason).default({}),
};

export type ValueLimits = z.output<typeof valueLimits>;
export type ParameterLimits = Readonly<Record<string, ValueLimits | undefined>>;
