/** Builds a recipe's kernels for one target, whether they are cut or replaced whole. */
import type { Profile } from '../emulator/numerics/profile.js';
import {
  compileNative,
  releaseFiles,
  type NativeModule,
  type ReleaseFiles,
} from '../splicer/native/build.js';
import { OverrideBuilder, type Override } from '../splicer/override/build.js';
import type { SplicePlan } from '../splicer/plan.js';
import type { Replacement } from '../splicer/recipe/recipe.js';
import type { StageSource } from '../splicer/taps/stages.js';
import { buildModule, type BuiltModule } from '../splicer/zluda/build-module.js';
import type { ZludaCompiler } from '../splicer/zluda/find-compiler.js';
import { inOrder } from '../support/promises.js';
import { requireLlvm } from '../support/llvm.js';
import type { Target } from '../support/target.js';
import type { CheckSides, RunOptions } from './check/check.js';
import { withModuleSide } from './check/module-side.js';
import { profileFor, referenceSide, releaseSide, tappedSide } from './check/sides.js';
import { chooseStages, wantsStages, type StageOptions } from './check/stage-choice.js';
import { inlinedKernel, overrideKernels, type BuiltKernel } from './costs/built-kernels.js';
import { reportCosts } from './costs/report-costs.js';
import { describePlan } from './describe-plan.js';
import { describeOverride, overrideSide, runsBlockByBlock } from './override/override-sides.js';
import type { BuildReport, TargetReport } from './report.js';
import type { Side } from './run/request.js';

/** What ships for one kernel and target. */
export interface Built {
  readonly plan: SplicePlan;
  readonly report: TargetReport;
  readonly release?: ReleaseFiles;
  readonly module?: BuiltModule;
  readonly kernels?: readonly BuiltKernel[];
}

export interface BuiltForCheck {
  readonly built: Built;
  readonly sides: CheckSides;
}

export interface CheckOptions extends StageOptions, RunOptions {
  /** Where the caller will write the results, if anywhere. */
  readonly out?: string;
}

/** What the tapped build gives a check. It is a side only if some stage is compared. */
interface Tapped extends Pick<CheckSides, 'stages' | 'outline'> {
  readonly side: Side | undefined;
}

export class TargetBuilder {
  private readonly overrides: OverrideBuilder;

  constructor(
    private readonly target: Target,
    private readonly compiler: ZludaCompiler | undefined,
  ) {
    this.overrides = new OverrideBuilder(target);
  }

  async build(plan: SplicePlan): Promise<Built> {
    const { replacement } = plan.recipe;
    if (!replacement) return this.buildCut(plan, await compileNative(plan, this.target, 'release'));
    return this.shipOverride(plan, await this.overrides.build(plan, replacement, 'release'));
  }

  buildForCheck(plan: SplicePlan, options: CheckOptions): Promise<BuiltForCheck> {
    const { replacement } = plan.recipe;
    const profile = profileFor(plan, this.target, options.numerics);
    return replacement
      ? this.overrideForCheck(plan, replacement, profile, options)
      : this.cutForCheck(plan, profile, options);
  }

  private async buildCut(plan: SplicePlan, native: NativeModule): Promise<Built> {
    const { target, compiler } = this;
    const release = await releaseFiles(native);
    const module =
      compiler && (await buildModule({ plan, target, compiler, bitcode: release.bitcode }));
    const { version } = await requireLlvm();
    const build = {
      bitcode: release.bitcodeName,
      llvm: version,
      inlined: release.resources,
      module: module?.report,
    };
    const kernels = [inlinedKernel(plan, build.inlined)];
    return { ...this.describe(plan, build, kernels), release, module };
  }

  /** The two builds take seconds each, so they run side by side. */
  private async cutForCheck(
    plan: SplicePlan,
    profile: Profile,
    options: CheckOptions,
  ): Promise<BuiltForCheck> {
    const { target } = this;
    const native = compileNative(plan, target, 'release');
    const withTaps = wantsStages(plan, options) ? compileNative(plan, target, 'tapped') : native;
    // A module that is written out may be packaged, which needs its buffers compared.
    const toTheEnd = this.compiler !== undefined && options.out !== undefined;
    const tap = async (): Promise<Tapped> => {
      const [release, tapped] = await inOrder([native, withTaps]);
      const unlinkable = release.unlinkable ?? tapped.unlinkable;
      if (unlinkable) throw unlinkable;
      return tappedOf(plan, { ...options, toTheEnd }, tapped, (sources) =>
        tappedSide(plan, tapped, sources, profile),
      );
    };
    const shipping = native.then((compiled) => this.buildCut(plan, compiled));
    const linking = native.then((compiled) => releaseSide(plan, compiled, profile));
    const [built, tapped, release] = await inOrder([shipping, tap(), linking]);
    const sides = this.assembleSides(plan, profile, tapped, release);
    return { built, sides: await withModuleSide(sides, built.module) };
  }

  private async overrideForCheck(
    plan: SplicePlan,
    replacement: Replacement,
    profile: Profile,
    options: CheckOptions,
  ): Promise<BuiltForCheck> {
    const { overrides } = this;
    const [release, tapped] = await inOrder([
      overrides.build(plan, replacement, 'release'),
      overrides.build(plan, replacement, wantsStages(plan, options) ? 'tapped' : 'release'),
    ]);
    const taps = await tappedOf(plan, options, tapped, () => overrideSide(tapped, true));
    const sides = this.assembleSides(plan, profile, taps, overrideSide(release, false));
    const override = { release, runsBlockByBlock: runsBlockByBlock(plan, [release, tapped]) };
    return { built: await this.shipOverride(plan, release), sides: { ...sides, override } };
  }

  private assembleSides(
    plan: SplicePlan,
    profile: Profile,
    { stages, outline, side: tapped }: Tapped,
    release: Side,
  ): CheckSides {
    const reference = referenceSide(plan, stages, profile);
    return {
      plan,
      target: this.target,
      profile,
      stages,
      outline,
      sideNames: tapped ? ['reference', 'tapped', 'release'] : ['reference', 'release'],
      sides: tapped ? [reference, tapped, release] : [reference, release],
    };
  }

  private async shipOverride(plan: SplicePlan, override: Override): Promise<Built> {
    const { build, module } = await describeOverride(plan, this.target, override);
    return { ...this.describe(plan, build, overrideKernels(override)), module };
  }

  private describe(plan: SplicePlan, build: BuildReport, kernels: BuiltKernel[]): Built {
    const costs = reportCosts(plan.recipe, this.target, kernels);
    return { plan, report: { ...describePlan(plan, this.target), build, costs }, kernels };
  }
}

async function tappedOf(
  plan: SplicePlan,
  options: StageOptions,
  { outline, hasTaps }: Pick<NativeModule, 'outline' | 'hasTaps'>,
  sideFor: (sources: readonly StageSource[]) => Side | Promise<Side>,
): Promise<Tapped> {
  const stages = chooseStages(plan, options, hasTaps);
  const side = stages.sources.length > 0 ? await sideFor(stages.sources) : undefined;
  return { stages, outline, side };
}
