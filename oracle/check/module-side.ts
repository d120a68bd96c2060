/** The code object that ships, run whole as one more side of a check. */
import type { Launch } from '../../emulator/machine/launch.js';
import { readCodeObject } from '../../emulator/rdna/code-object.js';
import { readLaunchWords, type LaunchWords } from '../../splicer/override/launch-words.js';
import type { SplicePlan } from '../../splicer/plan.js';
import type { BuiltModule } from '../../splicer/zluda/build-module.js';
import { MODULE_FILE } from '../../splicer/zluda/job.js';
import { cannotRun } from '../../support/errors.js';
import type { CheckReport } from '../report.js';
import type { CheckSides } from './check.js';
import { POISON } from './sides.js';

/** Under any other profile the reference does not compute as ZLUDA's code does. */
export async function withModuleSide(
  built: CheckSides,
  module: BuiltModule | undefined,
): Promise<CheckSides> {
  if (!module || built.profile.name !== 'zluda') return built;
  const object = await readCodeObject(module.bytes, MODULE_FILE);
  const entry = built.plan.source.entryName;
  refuseLaunchWords(readLaunchWords(object, entry), built.plan);
  const program = { kind: 'gfx', key: `${module.report.sha256} ${entry}`, object, entry } as const;
  return {
    ...built,
    sideNames: [...built.sideNames, 'module'],
    sides: [...built.sides, { program, poison: POISON.native, tapped: false }],
  };
}

/** d4r would follow them, and so run something that no side of the check ran. */
function refuseLaunchWords(words: LaunchWords, { recipe }: SplicePlan): void {
  if (!words.prep && !words.blockDepth && !words.gridWidth && words.posts.length === 0) return;
  const message = `${MODULE_FILE} tells d4r to launch it in another way, which a check of a cut does not follow`;
  throw cannotRun('not-modelled', message, {
    location: { file: recipe.native.source },
    hint: 'Remove its d4r_ words and its prep and post kernels, or check the code object under `kernels`.',
  });
}

export function sidesThatCanRun(built: CheckSides, { images }: Launch): CheckSides {
  const upTo = (end: number): CheckSides => ({
    ...built,
    sideNames: built.sideNames.slice(0, end),
    sides: built.sides.slice(0, end),
  });
  // Builds without taps have only their buffers to show.
  if (built.stages.stopsEarly) return upTo(built.sideNames.indexOf('tapped') + 1);
  // Machine code cannot end a warp at an image without texels, as the PTX sides do.
  const lacksTexels = images.some(({ image }) => !image);
  return lacksTexels && built.sideNames.at(-1) === 'module' ? upTo(-1) : built;
}

export function wasModuleChecked({ recipe }: SplicePlan, { runs }: CheckReport): boolean {
  // The release build of a whole kernel is the code object itself.
  const side = recipe.replacement ? 'release' : 'module';
  return runs.every(({ buffers }) => buffers.some(({ build }) => build === side));
}
