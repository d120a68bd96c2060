/**
 * A code object or a HIP source as the original: an earlier build, which a new one must equal. All
 * that a plan needs of PTX is then the kernel's signature and modes, so an empty kernel states them.
 */
import path from 'node:path';
import { hashModule } from '../corpus/hashes.js';
import type { GfxKernel } from '../emulator/rdna/object/kernels.js';
import { parsePtx } from '../ptx/syntax/parse.js';
import { pinOf } from '../ptx/zluda/denormal-modes.js';
import { sha256 } from '../support/cache.js';
import { badInput } from '../support/errors.js';
import { lazy } from '../support/lazy.js';
import type { Target } from '../support/target.js';
import { nativeKindOf } from './native/native-input.js';
import { OverrideBuilder, type Override } from './override/build.js';
import { planOn, type RecipeModule, type SplicePlan } from './plan.js';
import type { OverrideSettings, Recipe } from './recipe/recipe.js';

/** In the MODE register, each of these bits keeps subnormal results. */
const KEEPS_SUBNORMALS = { f32: 1 << 5, f16AndF64: 1 << 7 } as const;
/** Launch words may reshape a block, so each build's own limit is left to the emulator. */
const MOST_THREADS = 1024;

export function isNativeOriginal(file: string): boolean {
  return path.extname(file) === '.hip' || nativeKindOf({ native: { source: file } }) !== 'source';
}

/** As `planKernels`. It builds the original for each target. */
export async function planOnNative(
  file: string,
  recipes: readonly Recipe[],
  targets: readonly Target[],
): Promise<SplicePlan[]> {
  const plans: SplicePlan[] = [];
  for (const recipe of recipes) plans.push(await planKernel(file, recipe, targets));
  return plans;
}

async function planKernel(
  file: string,
  recipe: Recipe,
  targets: readonly Target[],
): Promise<SplicePlan> {
  const settings = overrideSettingsOf(recipe, file);
  if (path.resolve(file) === recipe.native.source && !recipe.variant) {
    const message = 'this is both the original and the port, so the check could not fail';
    throw badInput('bad-recipe', message, { location: { file } });
  }
  const plan = planOn(outlineModule(file, recipe.entry), originalRecipe(file, recipe));
  const builds = new Map<string, Override>();
  for (const target of targets) {
    builds.set(target.name, await new OverrideBuilder(target).buildOriginal(plan, settings));
  }
  const [{ kernel }] = builds.values();
  const code = Buffer.concat([...builds.values()].map(({ bytes }) => bytes));
  const hashes = { ...hashModule(code), sha256: sha256(code) };
  return planOn({ ...outlineModule(file, recipe.entry, kernel), hashes, builds }, recipe);
}

function overrideSettingsOf({ override, native }: Recipe, file: string): OverrideSettings {
  if (override && !native.translate) return override;
  const lacking = override ? 'translate' : 'cut';
  throw badInput('bad-recipe', `this original has no PTX to ${lacking}`, {
    location: { file },
    hint: 'It needs a recipe with `kernels` and a native `source`.',
  });
}

/** A source is compiled with the recipe's settings, but never as its variant. */
function originalRecipe(file: string, { variant, ...recipe }: Recipe): Recipe {
  const source = path.resolve(file);
  const defines = variant?.exactDefines ?? recipe.native.defines;
  const native = { ...recipe.native, source, defines };
  const isSource = nativeKindOf({ native }) === 'source';
  return { ...recipe, native: isSource ? native : { ...native, defines: {}, flags: undefined } };
}

/** Before the original is built, it takes no parameters and keeps subnormals, as hipcc would. */
function outlineModule(file: string, entryName: string, kernel?: GfxKernel): RecipeModule {
  const explicit = kernel?.arguments.filter(({ kind }) => !kind.startsWith('hidden_')) ?? [];
  const parameters = explicit.map(({ offset, size }, number) => {
    // The largest that the offset allows also covers any padding ahead of it.
    const alignment = offset === 0 ? 1 : offset & -offset;
    return `.param .align ${alignment} .b8 p${number}[${size}]`;
  });
  const pins = (['f32', 'f16AndF64'] as const).map((type) =>
    pinOf(type, !kernel || kernel.mode & KEEPS_SUBNORMALS[type] ? 'preserve' : 'flush'),
  );
  const text = [
    '.version 8.0 .target sm_80 .address_size 64',
    `.visible .entry ${entryName}(${parameters.join(', ')})`,
    `.maxntid ${MOST_THREADS}, 1, 1`,
    `{ ${pins.join(' ')} ret; }`,
  ].join('\n');
  return {
    file,
    name: path.basename(file),
    text,
    entryName,
    hashes: hashModule(Buffer.from(text)),
    parse: lazy(() => parsePtx(text, file)),
    isStandIn: false,
    builds: new Map(),
  };
}
