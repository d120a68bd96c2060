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
    if (!replacement) return (await this.buildCut(plan)).built;
    return this.shipOverride(plan, await this.overrides.build(plan, replacement, 'release'));
  }

  buildForCheck(plan: SplicePlan, options: CheckOptions): Promise<BuiltForCheck> {
    const { replacement } = plan.recipe;
    const profile = profileFor(plan, this.target, options.numerics);
    return replacement
      ? this.overrideForCheck(plan, replacement, profile, options)
      : this.cutForCheck(plan, profile, options);
  }

  private async buildCut(
    plan: SplicePlan,
  ): Promise<{ built: Built; native: NativeModule; release: ReleaseFiles }> {
    const { target, compiler } = this;
    const native = await compileNative(plan, target, 'release');
    const release = await releaseFiles(plan, native);
    const module =
      compiler && (await buildModule({ plan, target, compiler, bitcode: release.bitcode }));
    const { version } = await requireLlvm();
    const build = {
      bitcode: release.bitcodeName,
      llvm: version,
      inlined: release.inlined.resources,
      module: module?.report,
    };
    const kernels = [inlinedKernel(plan, build.inlined)];
    return { built: { ...this.describe(plan, build, kernels), release, module }, native, release };
  }

  private async cutForCheck(
    plan: SplicePlan,
    profile: Profile,
    options: CheckOptions,
  ): Promise<BuiltForCheck> {
    const { target } = this;
    const { built, native, release } = await this.buildCut(plan);
    const tapped = wantsStages(plan, options)
      ? await compileNative(plan, target, 'tapped')
      : native;
    const unlinkable = native.unlinkable ?? tapped.unlinkable;
    if (unlinkable) throw unlinkable;
    // A module that is written out may be packaged, which needs its buffers compared.
    const toTheEnd = built.module !== undefined && options.out !== undefined;
    const stages = chooseStages(plan, { ...options, toTheEnd }, tapped.hasTaps);
    const sides = await assembleSides(
      { plan, target, profile, stages, outline: tapped.outline },
      () => tappedSide(plan, tapped, stages.sources, profile),
      () => releaseSide(plan, target, release.inlined, profile),
    );
    return { built, sides: await withModuleSide(sides, built.module) };
  }

  private async overrideForCheck(
    plan: SplicePlan,
    replacement: Replacement,
    profile: Profile,
    options: CheckOptions,
  ): Promise<BuiltForCheck> {
    const { target, overrides } = this;
    const [release, tapped] = await inOrder([
      overrides.build(plan, replacement, 'release'),
      overrides.build(plan, replacement, wantsStages(plan, options) ? 'tapped' : 'release'),
    ]);
    const stages = chooseStages(plan, options, tapped.hasTaps);
    const sides = await assembleSides(
      { plan, target, profile, stages, outline: tapped.outline },
      async () => overrideSide(tapped, true),
      async () => overrideSide(release, false),
    );
    const override = { release, runsBlockByBlock: runsBlockByBlock(plan, [release, tapped]) };
    return { built: await this.shipOverride(plan, release), sides: { ...sides, override } };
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

/** The tapped build is a side only if some stage is compared. */
async function assembleSides(
  setting: Omit<CheckSides, 'sideNames' | 'sides'>,
  tapped: () => Promise<Side>,
  release: () => Promise<Side>,
): Promise<CheckSides> {
  const { plan, stages, profile } = setting;
  const isTapped = stages.sources.length > 0;
  const natives = await Promise.all(isTapped ? [tapped(), release()] : [release()]);
  return {
    ...setting,
    sideNames: isTapped ? ['reference', 'tapped', 'release'] : ['reference', 'release'],
    sides: [referenceSide(plan, stages, profile), ...natives],
  };
}
