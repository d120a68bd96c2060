/** Translates many small kernels, compiles them together, and runs each beside its PTX. */
import { hashModule } from '../../corpus/hashes.js';
import { parseEntry } from '../../corpus/lookup.js';
import type { Launch } from '../../emulator/machine/launch.js';
import { runLaunch } from '../../emulator/machine/machine.js';
import { ptxProgram } from '../../emulator/ptx/program.js';
import { gfxProgram } from '../../emulator/rdna/program.js';
import { profileFor } from '../../oracle/check/sides.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { analyseKernel } from '../../splicer/kernel.js';
import { neededNumerics } from '../../splicer/needed-numerics.js';
import { OverrideBuilder } from '../../splicer/override/build.js';
import { computePlan } from '../../splicer/plan-data.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { kernelRecipes } from '../../splicer/recipe/kernel-recipes.js';
import { resolveRecipe } from '../../splicer/recipe/load.js';
import { translate, translationJob } from '../../splicer/translation.js';
import { headline, messageOf, SpliceError } from '../../support/errors.js';
import { remembered } from '../../support/lazy.js';
import type { Target } from '../../support/target.js';

export interface Subject {
  readonly name: string;
  readonly ptx: string;
  readonly launch: Launch;
}

export type Outcome =
  /** `undefined` means that the emulator has no result for the PTX under either Radeon profile. */
  | { readonly kind: 'refused' | 'undefined' | 'broken'; readonly reason: string }
  | {
      readonly kind: 'ran';
      readonly reference: readonly Uint8Array[];
      readonly native: readonly Uint8Array[];
    };

interface Translated {
  readonly index: number;
  readonly plan: SplicePlan;
  readonly launch: Launch;
  readonly source: string;
  readonly reference: readonly Uint8Array[];
}

/** Its entry gets a name of its own, since many share one code object. */
function planFor({ name, ptx, launch }: Subject, entryName: string): SplicePlan {
  const text = ptx.replace(new RegExp(`(\\.entry\\s+)${launch.kernel}\\b`), `$1${entryName}`);
  const module = parsePtx(text, name);
  const source = {
    entryName,
    name,
    file: name,
    text,
    hashes: hashModule(Buffer.from(text)),
    parse: () => module,
  };
  const kernel = analyseKernel(module, parseEntry(source).entry);
  const [width] = launch.block;
  const native = { translate: true, blockWidth: width % 32 === 0 ? undefined : width };
  const definition = {
    name: 'batch',
    native,
    numerics: neededNumerics(kernel).name,
    kernels: [{ entry: entryName }],
  };
  const [recipe] = kernelRecipes(resolveRecipe(definition, 'batch'));
  const data = computePlan(kernel, recipe, []);
  return {
    ...data,
    recipe,
    source: { ...source, isStandIn: false },
    splicedPtx: text,
    knownStages: () => [],
    kernel: () => kernel,
  };
}

function prepare(subject: Subject, index: number, target: Target): Translated | Outcome {
  const launch = { ...subject.launch, kernel: `kernel${index}` };
  const plan = planFor(subject, launch.kernel);
  let kind: 'undefined' | 'refused' = 'undefined';
  try {
    const program = ptxProgram(plan.kernel().module, launch.kernel, {
      profile: profileFor(plan, target, undefined),
    });
    const reference = runLaunch(program, launch).allocations;
    kind = 'refused';
    const source = translate(translationJob(plan.kernel(), plan.recipe, plan.host, []), []);
    return { index, plan, launch, source, reference };
  } catch (error) {
    return { kind: error instanceof SpliceError ? kind : 'broken', reason: messageOf(error) };
  }
}

function joined(group: readonly Translated[]): string {
  const includes = new Set(group.flatMap(({ source }) => source.match(/^#include .*$/gm) ?? []));
  const parts = group.map(({ index, source }) => {
    const renamed = source.replaceAll('translated_kernel', `translated_kernel${index}`);
    return `namespace part${index} {\n${renamed}}`;
  });
  return [...includes, ...parts].join('\n');
}

/** A group that does not compile is halved, until the kernels at fault are known. */
async function runGroup(
  group: readonly Translated[],
  target: Target,
  outcomes: Outcome[],
): Promise<void> {
  const [{ plan }] = group;
  const settings = plan.recipe.override;
  if (!settings) throw new Error('a batch holds only whole kernels');
  const building = new OverrideBuilder(target).build(
    { ...plan, translation: async () => joined(group) },
    settings,
    'release',
  );
  const built = await building.catch((error: unknown) =>
    error instanceof SpliceError ? error : Promise.reject(error),
  );
  if (built instanceof SpliceError) {
    const middle = Math.ceil(group.length / 2);
    if (group.length === 1)
      outcomes[group[0].index] = {
        kind: 'broken',
        reason: `${built.message}\n${built.diagnostic.hint}`,
      };
    else
      for (const half of [group.slice(0, middle), group.slice(middle)])
        await runGroup(half, target, outcomes);
    return;
  }
  for (const { index, launch, reference } of group) {
    try {
      const { allocations: native, findings } = runLaunch(
        gfxProgram(built.object, launch.kernel),
        launch,
      );
      outcomes[index] =
        findings.length > 0
          ? { kind: 'broken', reason: headline(findings[0]) }
          : { kind: 'ran', reference, native };
    } catch (error) {
      outcomes[index] = { kind: 'broken', reason: messageOf(error) };
    }
  }
}

/** One outcome for each subject. */
export async function runBatch(subjects: readonly Subject[], target: Target): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  // The denormal modes are those of a whole code object.
  const byModes = new Map<string, Translated[]>();
  subjects.forEach((subject, index) => {
    const prepared = prepare(subject, index, target);
    if ('kind' in prepared) outcomes[index] = prepared;
    else remembered(byModes, JSON.stringify(prepared.plan.host.denormals), () => []).push(prepared);
  });
  for (const group of byModes.values()) await runGroup(group, target, outcomes);
  return outcomes;
}
