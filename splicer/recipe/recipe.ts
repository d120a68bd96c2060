import { z } from 'zod';
import { FINDING_CODES } from '../../emulator/machine/findings.js';
import type { Launch } from '../../emulator/machine/launch.js';
import { PROFILE_NAMES } from '../../emulator/numerics/profile.js';
import { badInput } from '../../support/errors.js';
import { argumentRoleSchema, resultRoleSchema } from './roles.js';

/** What the kernel usually sees; what shows the order of its sums; zeros, subnormals and limits. */
export const DATA_SETS = ['gentle', 'harsh', 'edge'] as const;
export type DataSet = (typeof DATA_SETS)[number];

export interface LaunchRequest {
  readonly seed: number;
  readonly data: DataSet;
}
export type LaunchBuilder = (request: LaunchRequest) => Launch;

const identifier = z.string().regex(/^[A-Za-z_]\w*$/, 'must be a C identifier');
const filePath = z.string().min(1);
const inclusiveRange = z
  .tuple([z.int().min(1), z.int().min(1)])
  .readonly()
  .refine(([first, last]) => first <= last, 'must not end before it starts');

/** A string is what the line must start with, leading blanks aside. */
const lineGuard = z.union([z.string().min(1), z.instanceof(RegExp)]);

function neverOn(consequence: string): z.ZodDefault<z.ZodLiteral<false>> {
  return z.literal(false, `cannot be bit-exact: ${consequence}`).default(false);
}

const cutSchema = z
  .strictObject({
    /** The `extern "C"` function of the native source that takes the range's place. */
    callee: identifier,
    /** The first and last line to remove. */
    lines: inclusiveRange.optional(),
    /** The same range in the stand-in. */
    standInLines: inclusiveRange.optional(),
    /** Instead of `lines`: from the first `mma` of one phase to the last of another. */
    phases: inclusiveRange.optional(),
    /** What must hold of the range, so that a changed module is refused instead of miscut. */
    guards: z
      .strictObject({
        first: lineGuard.optional(),
        last: lineGuard.optional(),
        phaseCount: z.int().min(0).optional(),
      })
      .default({}),
    /** The callee's parameters, in order. The default is `{ in: liveIns() }`. */
    arguments: z.record(identifier, argumentRoleSchema).optional(),
    /** Passed by reference after the arguments. The default is `{ out: liveOuts() }`. */
    results: z.record(identifier, resultRoleSchema).optional(),
    /** Names for the branches that leave the range, in the order in which they first appear. */
    exits: z.array(identifier).optional(),
  })
  .refine(
    ({ lines, standInLines, phases }) => Boolean(lines ?? standInLines) !== Boolean(phases),
    'needs either `lines` or `phases`',
  );

const registerStageSchema = z.strictObject({
  name: identifier,
  /** The registers are read after the statement that ends on this line. */
  line: z.int().min(1),
  registers: z.array(z.string()).min(1),
});

const recipeSchema = z.strictObject({
  name: z.string().regex(/^[\w][\w.-]*$/, 'may hold letters, digits, `_`, `.` and `-`'),
  description: z.string().optional(),
  /** The kernel's name. */
  entry: z.string().min(1),
  /** A PTX file, folder or library that defines the entry. `--corpus` takes its place. */
  module: filePath.optional(),
  /** An open substitute for a module that cannot be shipped; used when no other is given. */
  standIn: filePath.optional(),
  cuts: z.array(cutSchema).min(1),
  native: z.strictObject({
    source: filePath,
    includes: z.array(filePath).default([]),
    defines: z.record(identifier, z.union([z.string(), z.number()])).default({}),
  }),
  /** Line ranges that take the place of the phases that splice finds. */
  phases: z.array(inclusiveRange).optional(),
  /** By phase number: the tile of each accumulator chain, where the operands' order misleads. */
  tiles: z
    .record(z.string().regex(/^\d+$/), z.array(z.tuple([z.int().min(0), z.int().min(0)])).min(1))
    .optional(),
  /** Compared beside each phase's accumulators: operands such as `13.A`, or named registers. */
  stages: z
    .array(z.union([z.string().regex(/^[1-9]\d*\.[ABC]$/), registerStageSchema]))
    .refine((stages) => {
      const names = stages.map((stage) => (typeof stage === 'string' ? stage : stage.name));
      return new Set(names).size === names.length;
    }, 'must not name a stage twice')
    .default([]),
  /** Compare no stage, for a callee without taps. The verdict says that it is partial. */
  buffersOnly: z.boolean().default(false),
  /** A launch folder, or a function that makes seeded inputs. `--launch` takes its place. */
  launch: z
    .union([filePath, z.custom<LaunchBuilder>((value) => typeof value === 'function')])
    .optional(),
  /** The sets that the `launch` function makes, in the order in which they run. */
  dataSets: z.array(z.enum(DATA_SETS)).min(1).default(['gentle', 'harsh']),
  /** The default for `--numerics`. */
  numerics: z.enum(PROFILE_NAMES).default('zluda'),
  /** The default for `--target`. */
  targets: z.array(z.string()).min(1).optional(),
  zluda: z
    .strictObject({
      /** Flush f32 subnormals throughout, whatever the instructions ask for. */
      ignoreDenormal: z.boolean().default(false),
      /** The largest block of a kernel that states no `.maxntid` or `.reqntid`. */
      implicitMaxBlock: z.int().min(1).max(1024).default(256),
      /** d4r's `WMMA_F32ACC`. Always refused. */
      f32Accumulators: neverOn('results would depend on register names and on where the cut is'),
      /** d4r's `FAST_MATH`. Always refused. */
      fastMath: neverOn('LLVM could then fuse and approximate differently on each side'),
    })
    .prefault({}),
  /** Findings in the original's own code that should not fail the check. */
  waive: z
    .array(
      z.strictObject({
        code: z.enum(FINDING_CODES),
        line: z.int().min(1),
        reason: z.string().min(1),
      }),
    )
    .default([]),
});

/** What a recipe file writes. Paths are relative to that file. */
export type RecipeDefinition = z.input<typeof recipeSchema>;

/** A recipe with its defaults filled in and its paths made absolute. */
export type Recipe = z.output<typeof recipeSchema> & { readonly file: string };
export type CutRequest = Recipe['cuts'][number];
export type RegisterStageRequest = z.infer<typeof registerStageSchema>;

/** Gives a recipe its type. It is checked when it is loaded, where errors can name its file. */
export function defineRecipe(definition: RecipeDefinition): RecipeDefinition {
  return definition;
}

export function validateRecipe(definition: unknown, file: string): Recipe {
  const parsed = recipeSchema.safeParse(definition);
  if (parsed.success) return { ...parsed.data, file };
  const problems = parsed.error.issues.map(
    ({ path, message }) => `${z.core.toDotPath(path) || 'the default export'}: ${message}`,
  );
  throw badInput('bad-recipe', `not a valid recipe: ${problems.join('; ')}`, {
    location: { file },
  });
}
