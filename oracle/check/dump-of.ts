import type { Dump } from '../dumps/dump-folder.js';
import { assembleDumps } from '../dumps/stage-dump.js';
import type { GridStages } from '../run/grid-taps.js';
import { warpsPerBlock } from '../run/with-room.js';
import type { Input } from './inputs.js';
import type { StageChoice } from './stage-choice.js';

export function dumpOf(
  stages: StageChoice,
  { plan, data, seed, launch }: Input,
  origin: { readonly side: 'reference' | 'native'; readonly numerics: string },
  blocks: GridStages,
): Dump {
  const module = plan.source.hashes.sha256;
  return {
    origin: { recipe: plan.recipe.name, module, ...origin, data, seed },
    grid: launch.grid,
    warpsPerBlock: warpsPerBlock(launch),
    stages: assembleDumps(stages.compared, blocks),
  };
}
