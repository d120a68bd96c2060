/** Builds the code object that takes a whole kernel's place. ZLUDA has no part in that. */
import { readCodeObject, type CodeObject } from '../../emulator/rdna/code-object.js';
import { IEEE } from '../../emulator/rdna/float-mode.js';
import type { GfxKernel } from '../../emulator/rdna/object/kernels.js';
import { sha256 } from '../../support/cache.js';
import type { Diagnostic } from '../../support/errors.js';
import type { Target } from '../../support/target.js';
import type { Build } from '../native/compile.js';
import { nativeFile, nativeIr, nativeKindOf } from '../native/native-input.js';
import { readPrebuilt } from '../native/offload-bundle.js';
import { NO_OUTLINE, type NativeOutline } from '../native/read-source.js';
import type { SplicePlan } from '../plan.js';
import type { OverrideSettings } from '../recipe/recipe.js';
import type { BuiltModule } from '../zluda/build-module.js';
import { checkKernels, findKernel } from './check-kernels.js';
import { checkProcessor, kernelOptions, linkKernel, withIeeeModeOff } from './compile-kernel.js';
import { readLaunchWords, type LaunchWords } from './launch-words.js';

interface CompiledObject {
  /** What ships. It has no line tables, since they name the user's folders. */
  readonly bytes: Uint8Array;
  readonly sha256: string;
  /** The same code with its line tables, so that a fault can be traced to the source. */
  readonly object: CodeObject;
  /** Changes with `object`. */
  readonly key: string;
  readonly warnings: readonly Diagnostic[];
  readonly outline: NativeOutline;
  readonly hasTaps: boolean;
}

export interface Override extends CompiledObject {
  readonly kernel: GfxKernel;
  readonly words: LaunchWords;
}

/** A source gets the original's mode. A prebuilt file has its own, and an original source hipcc's. */
function turnsIeeeModeOff({ recipe, source }: SplicePlan, target: Target): boolean {
  if (nativeKindOf(recipe) !== 'source') return false;
  if (!source.builds) return true;
  const original = source.builds.get(target.name);
  return original !== undefined && (original.kernel.mode & IEEE) === 0;
}

/** Kernels with the same settings share one code object. */
export class OverrideBuilder {
  private readonly objects = new Map<string, Promise<CompiledObject>>();

  constructor(private readonly target: Target) {}

  async build(plan: SplicePlan, settings: OverrideSettings, build: Build): Promise<Override> {
    const options = kernelOptions(plan.host, settings);
    const key = JSON.stringify([
      plan.recipe.native,
      plan.translation && plan.source.entryName,
      options,
      turnsIeeeModeOff(plan, this.target),
      build,
    ]);
    const compiling = this.objects.get(key) ?? this.compile(plan, options, build);
    this.objects.set(key, compiling);
    const compiled = await compiling;
    const entry = { name: plan.source.entryName, parameters: plan.parameters };
    const kernel = checkKernels(compiled.object, entry, compiled.outline, settings.waveSize);
    return { ...compiled, kernel, words: readLaunchWords(compiled.object, entry.name) };
  }

  /** Of an original without PTX, whose parameters and wave size are whatever it has. */
  async buildOriginal(plan: SplicePlan, settings: OverrideSettings): Promise<Override> {
    const compiled = await this.compile(plan, kernelOptions(plan.host, settings), 'release');
    const { entryName } = plan.source;
    const kernel = findKernel(compiled.object, entryName, compiled.outline);
    return { ...compiled, kernel, words: readLaunchWords(compiled.object, entryName) };
  }

  private async compile(
    plan: SplicePlan,
    options: string[],
    build: Build,
  ): Promise<CompiledObject> {
    const { target } = this;
    const file = nativeFile(plan.recipe, target);
    const code =
      nativeKindOf(plan.recipe) === 'code-object'
        ? undefined
        : await nativeIr(plan, target, build, options);
    const ir = code && turnsIeeeModeOff(plan, target) ? withIeeeModeOff(code.ir) : code?.ir;
    const { bytes, withLines = bytes }: Pick<BuiltModule, 'bytes' | 'withLines'> = ir
      ? await linkKernel(ir, target, file)
      : { bytes: await readPrebuilt(file, target) };
    const object = await readCodeObject(withLines, file);
    const isGeneric = object.processor === `${target.family}-generic`;
    if (!isGeneric) checkProcessor(object.processor, target, file);
    const { outline = NO_OUTLINE, hasTaps = false, warnings = [] } = code ?? {};
    return {
      bytes,
      sha256: sha256(bytes),
      object,
      key: sha256(withLines),
      outline,
      hasTaps,
      warnings,
    };
  }
}
