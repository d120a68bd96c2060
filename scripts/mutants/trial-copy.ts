/** Builds and checks the mutants of one family, in a copy of native-kernels/. */
import fs from 'node:fs';
import path from 'node:path';
import { readCodeObject } from '../../emulator/rdna/code-object.js';
import { applyRecipe, type RecipeOptions, type TargetOutcome } from '../../oracle/apply-recipe.js';
import { writeLaunchFolder } from '../../oracle/launch-folder/write.js';
import { findRecipe } from '../../recipes/bundled.js';
import { enc5Launch } from '../../recipes/swin-enc5/launch.js';
import type { LoadedRecipe } from '../../splicer/recipe/recipe.js';
import { sha256 } from '../../support/cache.js';
import { ExitStatus, SpliceError } from '../../support/errors.js';
import { NATIVE_KERNELS, type Family, type Mutant } from './families.js';

export type Fate =
  | { readonly kind: 'does not build' | 'same code' | 'survived' }
  | { readonly kind: 'failed'; readonly onDerived: boolean }
  /** Inconclusive, or stopped at something that the emulator does not model. */
  | { readonly kind: 'no verdict'; readonly reason: string };

export class TrialCopy {
  private constructor(
    private readonly folder: string,
    private readonly recipe: LoadedRecipe,
    private readonly options: RecipeOptions,
    private unedited: ReadonlyMap<string, string> = new Map(),
  ) {}

  /** Throws unless the port passes as it is: a check that always fails would catch every mutant. */
  static async open(family: Family, folder: string): Promise<TrialCopy> {
    fs.cpSync(NATIVE_KERNELS, folder, { recursive: true });
    const bundled = await findRecipe(family.recipe);
    const source = path.join(folder, path.relative(NATIVE_KERNELS, bundled.native.source));
    const native = { ...bundled.native, source, includes: [path.join(folder, 'include'), folder] };
    const launch = family.usesLaunchFolder ? path.join(folder, 'launch') : undefined;
    if (launch) writeLaunchFolder(launch, enc5Launch({ seed: 1, data: 'gentle' }));
    const options = { targets: [family.target], launch, jobs: 1, zluda: 'none' };

    const copy = new TrialCopy(folder, { ...bundled, native }, options);
    copy.unedited = await copy.build();
    const fate = await copy.check([undefined]);
    if (fate.kind !== 'survived') throw new Error(`${family.recipe} does not pass without an edit`);
    return copy;
  }

  async try({ file, source }: Mutant): Promise<Fate> {
    const edited = path.join(this.folder, file);
    fs.writeFileSync(edited, source);
    try {
      const changed = [...(await this.build())].filter(
        ([entry, code]) => code !== this.unedited.get(entry),
      );
      if (changed.length === 0) return { kind: 'same code' };
      return await this.check(changed.map(([entry]) => entry));
    } catch (error) {
      if (!(error instanceof SpliceError)) throw error;
      if (error.status === ExitStatus.badInput) return { kind: 'does not build' };
      return { kind: 'no verdict', reason: error.diagnostic.message };
    } finally {
      fs.copyFileSync(path.join(NATIVE_KERNELS, file), edited);
    }
  }

  /** By entry, a digest of the release build's code. */
  private async build(): Promise<Map<string, string>> {
    const { targets } = await applyRecipe(this.recipe, 'build', this.options);
    const digests = new Map<string, string>();
    for (const outcome of targets) digests.set(outcome.report.entry, await digestOf(outcome));
    return digests;
  }

  /** A broken budget is not counted: it says nothing of the bits. */
  private async check(entries: readonly (string | undefined)[]): Promise<Fate> {
    let fate: Fate = { kind: 'survived' };
    for (const entry of entries) {
      const { targets } = await applyRecipe(this.recipe, 'check', { ...this.options, entry });
      for (const { report, failedDerived } of targets) {
        const { verdict, gaps = [] } = report.check ?? {};
        if (verdict === 'failed') return { kind: 'failed', onDerived: failedDerived !== undefined };
        if (verdict !== 'bit-exact') fate = { kind: 'no verdict', reason: gaps[0].message };
      }
    }
    return fate;
  }
}

/** Kernels share a code object, so each takes only its own instructions, and those of its helpers. */
async function digestOf({ report, release, module }: TargetOutcome): Promise<string> {
  if (!module) return sha256(release?.bitcode ?? '');
  const { symbols, segments } = await readCodeObject(module.bytes, report.entry);
  const isOwn = (name: string): boolean =>
    name === report.entry || name.startsWith(`${report.entry}_p`) || name.startsWith('d4r_');
  const parts = symbols
    .filter(({ name }) => isOwn(name))
    .map(({ address, size }) => {
      const segment = segments.findLast((each) => each.address <= address);
      return segment?.bytes.subarray(address - segment.address).subarray(0, size) ?? '';
    });
  const { scratchBytes, ldsBytes } = module.report;
  return [scratchBytes, ldsBytes, ...parts.map(sha256)].join();
}
