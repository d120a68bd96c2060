import * as z from 'zod';
import { FINDING_CODES } from '../../emulator/machine/findings.js';
import type { Launch } from '../../emulator/machine/launch.js';
import { PROFILE_NAMES } from '../../emulator/numerics/profile.js';
import { badInput } from '../../support/errors.js';
import { budgetsSchema } from './budgets.js';
import { defines, filePath, identifier, inclusiveRange, plainName } from './fields.js';
import { inputLimitFields } from './input-limits.js';
import { nativeSchema } from './native.js';
import { argumentRoleSchema, resultRoleSchema } from './roles.js';
import { variantSchema, type ChosenVariant } from './variants.js';

/** What the kernel usually sees; what shows the order of its sums; zeros, subnormals and limits. */
export const DATA_SETS = ['gentle', 'harsh', 'edge'] as const;
export type DataSet = (typeof DATA_SETS)[number];

/** As in d4r's builds. */
export const DEFAULT_MAX_BLOCK = 256;

export interface LaunchRequest {
  readonly seed: number;
  readonly data: DataSet;
  /** Whether the module is the recipe's stand-in, whose blocks may differ from the original's. */
  readonly isStandIn?: boolean;
}
export type LaunchBuilder = (request: LaunchRequest) => Launch;
/** Several launches run in order. Those that hold the same `Allocation` object share that buffer. */
export type SequenceBuilder = (request: LaunchRequest) => Launch | readonly Launch[];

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
  /** The registers are read after the statement that ends here, else after each write of the last. */
  line: z.int().min(1).optional(),
  registers: z.array(z.string()).min(1),
});

const kernelFields = {
  ...inputLimitFields,
  /** The kernel's name. */
  entry: z.string().min(1),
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
};

const commonFields = {
  name: plainName,
  description: z.string().optional(),
  /** A PTX file, folder or library, or an earlier build, that defines the entry. `--corpus` takes its place. */
  module: filePath.optional(),
  /** An open substitute for a module that cannot be shipped; used when no other is given. */
  standIn: filePath.optional(),
  native: nativeSchema,
  /** Compare no stage, or none unless the module is the stand-in. The verdict is then partial. */
  buffersOnly: z.union([z.boolean(), z.literal('unless-stand-in')]).default(false),
  /** Limits on the release build's counts. One that is broken fails the gate. */
  budgets: budgetsSchema.default({}),
  variants: z.record(plainName, variantSchema).default({}),
  /** A launch folder, or a function that makes seeded inputs. `--launch` takes its place. */
  launch: z
    .union([filePath, z.custom<SequenceBuilder>((value) => typeof value === 'function')])
    .optional(),
  /** The sets that the `launch` function makes, in the order in which they run. */
  dataSets: z.array(z.enum(DATA_SETS)).min(1).default(['gentle', 'harsh']),
  /** Further sets, which run if `--data` names one, and wherever no launches are derived. */
  fallbackDataSets: z.array(z.enum(DATA_SETS)).default([]),
  /** The default for `--numerics`. */
  numerics: z.enum(PROFILE_NAMES).default('zluda'),
  /** The default for `--target`. */
  targets: z.array(z.string()).min(1).optional(),
  zluda: z
    .strictObject({
      /** Flush f32 subnormals throughout, unless the kernel has a rounded division. */
      ignoreDenormal: z.boolean().default(false),
      /** d4r's `WMMA_F16_REFERENCE`: on gfx12, products of f16 sum in f64 and not on a WMMA. */
      f16Reference: z.boolean().default(false),
      /** The largest block of a kernel that states no `.maxntid` or `.reqntid`. */
      implicitMaxBlock: z.int().min(1).max(1024).default(DEFAULT_MAX_BLOCK),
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
};

const overrideSchema = z.strictObject({
  ...kernelFields,
  /** Added to `native.defines`. Kernels with the same settings share one code object. */
  defines,
  waveSize: z.literal([32, 64]).default(32),
  workgroupMode: z.enum(['cu', 'wgp']).default('cu'),
  /** `own` if native block n does not do the work of the original's block n. */
  blockOrder: z.enum(['same', 'own']).default('same'),
  /** Each takes the place of the recipe's budget for the same figure. */
  budgets: budgetsSchema.default({}),
});

const cutRecipeSchema = z.strictObject({
  ...commonFields,
  ...kernelFields,
  cuts: z.array(cutSchema).min(1),
});

const overridesRecipeSchema = z.strictObject({
  ...commonFields,
  /** Each is replaced whole, by the native kernel of the same name. */
  kernels: z
    .array(overrideSchema)
    .min(1)
    .refine(
      (kernels) => new Set(kernels.map(({ entry }) => entry)).size === kernels.length,
      'must not name an entry twice',
    ),
});

/** What a recipe file writes to cut ranges out of a kernel. Paths are relative to that file. */
export type RecipeDefinition = z.input<typeof cutRecipeSchema>;
/** What it writes to override whole kernels. */
export type KernelsRecipeDefinition = z.input<typeof overridesRecipeSchema>;
export type AnyRecipeDefinition = RecipeDefinition | KernelsRecipeDefinition;

type OverrideRequest = z.output<typeof overrideSchema>;

export interface OverrideSettings extends Pick<
  OverrideRequest,
  'waveSize' | 'workgroupMode' | 'blockOrder'
> {
  /** The named stages of all the recipe's kernels, which share one `splice_cut.h`. */
  readonly stageNames: readonly string[];
  readonly kernelCount: number;
}

/** What to do to one kernel, with the defaults filled in and the paths made absolute. */
export type Recipe = z.output<typeof cutRecipeSchema> & {
  readonly file: string;
  /** Present if the kernel is replaced whole. There are then no cuts. */
  readonly override?: OverrideSettings;
  readonly variant?: ChosenVariant;
};
export type OverridesRecipe = z.output<typeof overridesRecipeSchema> & { readonly file: string };
export type LoadedRecipe = Recipe | OverridesRecipe;
export type CutRequest = Recipe['cuts'][number];
export type RegisterStageRequest = z.infer<typeof registerStageSchema>;

/** Gives a recipe its type. It is checked when it is loaded, where errors can name its file. */
export function defineRecipe(definition: KernelsRecipeDefinition): KernelsRecipeDefinition;
export function defineRecipe(definition: RecipeDefinition): RecipeDefinition;
export function defineRecipe(definition: AnyRecipeDefinition): AnyRecipeDefinition {
  return definition;
}

export function validateRecipe(definition: unknown, file: string): LoadedRecipe {
  const hasKernels = typeof definition === 'object' && definition && 'kernels' in definition;
  const schema = hasKernels ? overridesRecipeSchema : cutRecipeSchema;
  // Generating a parser takes longer than this one use of it.
  const parsed = schema.safeParse(definition, { jitless: true });
  if (parsed.success) return { ...parsed.data, file };
  const problems = parsed.error.issues.map(
    ({ path, message }) => `${z.core.toDotPath(path) || 'the default export'}: ${message}`,
  );
  throw badInput('bad-recipe', `not a valid recipe: ${problems.join('; ')}`, {
    location: { file },
  });
}
