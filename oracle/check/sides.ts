/** The programs that a check runs on the same inputs. */
import type { Launch } from '../../emulator/machine/launch.js';
import { parseEntry } from '../../corpus/lookup.js';
import { parseProfile, type Profile } from '../../emulator/numerics/profile.js';
import { applyEdits } from '../../splicer/edits.js';
import { NO_OUTLINE, type NativeOutline } from '../../splicer/native/read-source.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { linesPastStages } from '../../splicer/taps/past-stages.js';
import type { StageSource } from '../../splicer/taps/stages.js';
import { tapEdits } from '../../splicer/taps/tap-ptx.js';
import type { ModuleReport } from '../../splicer/zluda/build-module.js';
import { inOrder } from '../../support/promises.js';
import type { Target } from '../../support/target.js';
import { overrideSide } from '../port/override-port.js';
import type { Port } from '../port/port.js';
import { ptxSpec } from '../run/program-spec.js';
import type { Side } from '../run/request.js';
import { chooseStages, wantsStages, type StageChoice, type StageOptions } from './stage-choice.js';

/** One kernel's programs for one target, ready to run. */
export interface KernelSides {
  readonly plan: SplicePlan;
  readonly target: Target;
  readonly profile: Profile;
  readonly stages: StageChoice;
  /** Where the native source taps. */
  readonly outline: NativeOutline;
  /** The reference is first. The tapped build follows it, if any stage is compared. */
  readonly sides: readonly Side[];
  /** Of the module.hsaco that ships, if one was built. */
  readonly module?: ModuleReport;
}

export interface SideOptions extends StageOptions {
  /** The profile that the PTX runs under. The default is the recipe's. */
  readonly numerics?: string;
}

export function profileFor(plan: SplicePlan, target: Target, numerics?: string): Profile {
  return parseProfile(numerics ?? plan.recipe.numerics, {
    target,
    ignoreDenormal: plan.recipe.zluda.ignoreDenormal,
    f16Reference: plan.recipe.zluda.f16Reference,
  });
}

export function tappedReferencePtx(plan: SplicePlan, stages: readonly StageSource[]): string {
  return applyEdits(plan.source.text, tapEdits(plan.tapSetUp, stages));
}

export function referenceAlone(
  plan: SplicePlan,
  target: Target,
  stages: StageChoice,
  numerics: string | undefined,
): KernelSides {
  const { source, statementCount } = plan;
  const { sources, stopsEarly } = stages;
  const profile = profileFor(plan, target, numerics);
  const build = source.builds?.get(target.name);
  if (build && plan.recipe.override) {
    const side = overrideSide('reference', build, plan.recipe.override);
    const sides = [{ ...side, isCached: true, isCounted: true }];
    return { plan, target, profile, stages, outline: NO_OUTLINE, sides };
  }
  const text = tappedReferencePtx(plan, sources);
  const reference: Side = {
    name: 'reference',
    program: ptxSpec({ file: source.file, text, entry: source.entryName, profile }),
    tapped: sources.length > 0,
    isCached: true,
    statementCount,
    linesPastStages: stopsEarly ? linesPastStages(parseEntry(source).entry, sources) : undefined,
  };
  return { plan, target, profile, stages, outline: NO_OUTLINE, sides: [reference] };
}

/** The tapped and the release build take seconds each, so they are made side by side. */
export async function buildSides(
  port: Port,
  target: Target,
  options: SideOptions,
): Promise<KernelSides> {
  const { plan } = port;
  const profile = profileFor(plan, target, options.numerics);
  const withTaps = async (): Promise<KernelSides> => {
    const taps = await port.taps(wantsStages(plan, options) ? 'tapped' : 'release');
    const stages = chooseStages(plan, options, taps);
    const tapped =
      stages.sources.length > 0 ? [await port.tappedSide(stages.sources, profile)] : [];
    const reference = referenceAlone(plan, target, stages, options.numerics);
    return { ...reference, outline: taps.outline, sides: [...reference.sides, ...tapped] };
  };
  const [shipment, kernel, shipped] = await inOrder([
    port.ship(),
    withTaps(),
    port.shippedSides(profile),
  ]);
  return { ...kernel, sides: [...kernel.sides, ...shipped], module: shipment.module?.report };
}

export function sidesThatCanRun(
  { sides, stages }: KernelSides,
  { launch }: { readonly launch: Launch },
): readonly Side[] {
  // Builds without taps have only their buffers to show.
  if (stages.stopsEarly) return sides.filter(({ tapped }) => tapped);
  // Machine code cannot end a warp at an image without texels, as the PTX sides do.
  const lacksTexels = launch.images.some(({ image }) => !image);
  return lacksTexels ? sides.filter(({ name }) => name !== 'module') : sides;
}
