/** Ranges of the PTX that are replaced by calls to native functions. */
import type { Profile } from '../../emulator/numerics/profile.js';
import { readCodeObject } from '../../emulator/rdna/code-object.js';
import { precedeCalls } from '../../splicer/cut/cut-edits.js';
import { contains } from '../../splicer/cut/region.js';
import { applyEdits } from '../../splicer/edits.js';
import { compileNative, releaseFiles } from '../../splicer/native/build.js';
import { argumentWords, resultWords } from '../../splicer/native/call-signature.js';
import type { Build } from '../../splicer/native/compile.js';
import { inlinedKernelName, uniformWords } from '../../splicer/native/inlined-kernels.js';
import { readLaunchWords } from '../../splicer/override/launch-words.js';
import { SPLICED_FILE, type SplicePlan } from '../../splicer/plan.js';
import type { Place, StageSource } from '../../splicer/taps/stages.js';
import { tapEdits } from '../../splicer/taps/tap-ptx.js';
import { isCounted } from '../../splicer/taps/tap-table.js';
import { announceCall } from '../../splicer/taps/visit-counts.js';
import type { BuiltModule } from '../../splicer/zluda/build-module.js';
import { MODULE_FILE } from '../../splicer/zluda/job.js';
import { sha256 } from '../../support/cache.js';
import { cannotRun } from '../../support/errors.js';
import { lazy } from '../../support/lazy.js';
import { requireLlvm } from '../../support/llvm.js';
import { inOrder } from '../../support/promises.js';
import type { Target } from '../../support/target.js';
import { inlinedKernel } from '../costs/built-kernels.js';
import { gfxSpec, ptxSpec, type PtxSpec } from '../run/program-spec.js';
import type { Side } from '../run/request.js';
import { computesAs, makeModule, type ModuleMaker } from './cut-module.js';
import type { NativeTaps, Port, Shipment } from './port.js';

export class CutPort implements Port {
  private readonly builds = {
    release: lazy(() => compileNative(this.plan, this.target, 'release')),
    tapped: lazy(() => compileNative(this.plan, this.target, 'tapped')),
  };

  constructor(
    readonly plan: SplicePlan,
    private readonly target: Target,
    private readonly maker: ModuleMaker,
  ) {}

  readonly ship = lazy(async (): Promise<Shipment> => {
    const { plan } = this;
    const native = await this.builds.release();
    const [release, { module, refusal }] = await inOrder([
      releaseFiles(native),
      makeModule(this.maker, plan, native),
    ]);
    const { bitcodeName, resources, warnings } = release;
    const { version } = await requireLlvm();
    return {
      build: {
        bitcode: bitcodeName,
        llvm: version,
        inlined: resources,
        warnings,
        module: module?.report,
        moduleRefusal: refusal,
      },
      kernels: [inlinedKernel(plan, resources)],
      release,
      module,
    };
  });

  taps(build: Build): Promise<NativeTaps> {
    return this.builds[build]();
  }

  /** The spliced PTX with taps, calling the tapped build out of line. */
  async tappedSide(stages: readonly StageSource[], profile: Profile): Promise<Side> {
    const { plan } = this;
    const { elf, ...memory } = await (await this.builds.tapped()).callable();
    const functions = plan.cuts.map(({ signature }) => [
      signature.callee,
      {
        argumentWords: argumentWords(signature),
        resultWords: resultWords(signature),
        denormals: plan.host.denormals,
        ...memory,
      },
    ]);
    const counted = stages.map(({ stage }) => stage).filter(isCounted);
    const edits = [
      ...precedeCalls(plan.edits, plan.cuts, (callee) => announceCall(callee, counted)),
      ...tapEdits(plan.tapSetUp, this.leftInPtx(stages), counted),
    ];
    const text = applyEdits(plan.source.text, edits);
    const program = await this.callingProgram(text, profile, elf, Object.fromEntries(functions));
    return { name: 'tapped', program, tapped: true };
  }

  async shippedSides(profile: Profile): Promise<Side[]> {
    const release = await this.releaseSide(profile);
    const { module } = await this.ship();
    if (!module || !computesAs(profile, module, this.plan)) return [release];
    return [release, await this.moduleSide(module)];
  }

  /** The spliced PTX that ships, calling the release build in its inlined form. */
  private async releaseSide(profile: Profile): Promise<Side> {
    const { cuts, splicedPtx } = this.plan;
    const { elf, sharedEnd } = await (await this.builds.release()).inlined();
    const functions = cuts.map(({ signature }) => [
      signature.callee,
      {
        kernel: inlinedKernelName(signature.callee),
        uniformWords: uniformWords(signature),
        resultWords: resultWords(signature),
        sharedEnd,
      },
    ]);
    const callees = Object.fromEntries(functions);
    const program = await this.callingProgram(splicedPtx, profile, elf, callees);
    return { name: 'release', program, tapped: false };
  }

  private async moduleSide({ bytes, withLines = bytes }: BuiltModule): Promise<Side> {
    const { source, recipe } = this.plan;
    const object = await readCodeObject(withLines, MODULE_FILE);
    const { prep, blockDepth, gridWidth, posts } = readLaunchWords(object, source.entryName);
    // d4r would follow these words, and so run something that no side of the check ran.
    if (prep || blockDepth || gridWidth || posts.length > 0) {
      const message = `${MODULE_FILE} tells d4r to launch it in another way, which a check of a cut does not follow`;
      throw cannotRun('not-modelled', message, {
        location: { file: recipe.native.source },
        hint: 'Remove its d4r_ words and its prep and post kernels, or check the code object under `kernels`.',
      });
    }
    const program = gfxSpec(object, sha256(withLines), source.entryName);
    return { name: 'module', program, tapped: false, isCounted: true };
  }

  /** The stages, and the parts of stages, that no cut removes. */
  private leftInPtx(stages: readonly StageSource[]): StageSource[] {
    const stays = ({ index }: Place): boolean =>
      !this.plan.cuts.some(({ region }) => contains(region, index));
    return stages
      .filter(({ start }) => stays(start))
      .map((stage) => ({
        ...stage,
        fragments: stage.fragments.filter(({ statement }) => stays(statement)),
      }));
  }

  private async callingProgram(
    text: string,
    profile: Profile,
    elf: Uint8Array,
    functions: NonNullable<PtxSpec['callees']>['functions'],
  ): Promise<PtxSpec> {
    const { recipe, source } = this.plan;
    const object = await readCodeObject(elf, recipe.native.source);
    const spec = ptxSpec({ file: SPLICED_FILE, text, entry: source.entryName, profile });
    const key = sha256(spec.key + sha256(elf) + JSON.stringify(functions));
    return { ...spec, key, callees: { object, functions } };
  }
}
