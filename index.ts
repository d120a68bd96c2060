/** The whole public API of `ptx-splice`. */
export { defaultBase } from './emulator/machine/launch.js';
export type {
  Allocation,
  Dim3,
  Image,
  ImageArgument,
  Launch,
  PointerArgument,
  Sampler,
} from './emulator/machine/launch.js';
export type { ElementType } from './oracle/inputs/fills.js';
export {
  buffer,
  inside,
  records,
  scalar,
  seededLaunch,
  seededLaunches,
  type LaunchShape,
  type RecordField,
} from './oracle/inputs/seeded-launch.js';
export type { TargetReport } from './oracle/report.js';
export { build, check, cut } from './recipes/api.js';
export type { CheckResult, RecipeLike, SpliceOptions, SpliceResult } from './recipes/api.js';
export { bundledLaunch, type BundledLaunchOptions } from './recipes/bundled-launch.js';
export { pwinLaunches, type PwinLaunchOptions, type PwinStep } from './recipes/pwin/launch.js';
export { enc5Launch, type Enc5LaunchOptions } from './recipes/swin-enc5/launch.js';
export { swinEnc5 } from './recipes/swin-enc5/recipe.js';
export { defineRecipe } from './splicer/recipe/recipe.js';
export type {
  DataSet,
  KernelsRecipeDefinition,
  LaunchRequest,
  RecipeDefinition,
} from './splicer/recipe/recipe.js';
export {
  accumulators,
  instance,
  liveIns,
  liveOuts,
  operand,
  parameterBlock,
  parameterField,
  registers,
  sharedBase,
  variableAddress,
} from './splicer/recipe/roles.js';
export type { Tolerance } from './splicer/recipe/variants.js';
export { SpliceError, type Diagnostic } from './support/errors.js';
export { Random } from './support/random.js';
