/** Where a new port's launches come from. */
import type { Launch } from '../../emulator/machine/launch.js';
import { DEFAULT_SEED } from '../../oracle/check/inputs.js';
import { findLaunches } from '../../oracle/launch-folder/find.js';
import { bundledLaunch, recipeLaunching } from '../../recipes/bundled-launch.js';
import type { EntryModule } from '../../corpus/lookup.js';
import type { PtxKernel } from '../../splicer/kernel.js';
import { isCopyOf } from '../../splicer/plan.js';
import { launchToFillIn, quote } from '../../splicer/scaffold/recipe-text.js';
import type { InputsText } from '../../splicer/scaffold/translated-text.js';
import { remembered } from '../../support/lazy.js';
import { inferInputs, type InferredInputs } from '../inferred-inputs.js';

export interface PortInputs {
  readonly text: InputsText;
  /** Those that are known so far. */
  readonly launches: readonly Pick<Launch, 'kernel' | 'block'>[];
  /** The entries that the recipe has a launch for. */
  readonly launched: ReadonlySet<string>;
}

export interface Candidate {
  readonly source: EntryModule;
  readonly kernel: PtxKernel;
}

function known(text: InputsText, launches: readonly Launch[]): PortInputs {
  return { text, launches, launched: new Set(launches.map(({ kernel }) => kernel)) };
}

/** @param folder What `--launch` names, and that path as the recipe must spell it. */
export function chooseInputs(
  candidates: readonly Candidate[],
  folder?: { readonly path: string; readonly relative: string },
): PortInputs {
  const entries = candidates.map(({ source }) => source.entryName);
  if (folder) {
    const launches = findLaunches(folder.path, entries).map(({ launch }) => launch);
    return known({ imports: [], lines: [`  launch: ${quote(folder.relative)},`] }, launches);
  }
  return bundledInputs(candidates, entries) ?? guessedInputs(candidates);
}

function bundledInputs(
  candidates: readonly Candidate[],
  kernels: readonly string[],
): PortInputs | undefined {
  const recipe = recipeLaunching(kernels);
  if (!recipe) return undefined;
  const { name, standIn, dataSets } = recipe;
  const isStandIn = standIn !== undefined && isCopyOf(standIn, candidates[0].source);
  const listed = kernels.length === 1 ? 'entry' : kernels.map(quote).join(', ');
  const lines = [
    `  launch: bundledLaunch('${name}', { kernels: [${listed}]${isStandIn ? ', isStandIn: true' : ''} }),`,
    ...(dataSets ? [`  dataSets: [${dataSets.map(quote).join(', ')}],`] : []),
  ];
  const launches = bundledLaunch(name, { kernels, isStandIn })({
    seed: DEFAULT_SEED,
    data: 'gentle',
  });
  const fixedGrids = ('kernels' in recipe ? recipe.kernels : [])
    .filter((kernel) => 'fixed' in kernel && kernel.fixed?.includes('grid'))
    .map(({ entry }) => entry);
  return known({ imports: ['bundledLaunch'], lines, fixedGrids }, [launches].flat());
}

/** So that a search that fails runs, and warns, only once. */
const inferredInputs = new Map<PtxKernel, [InferredInputs | undefined]>();

/** A search for each kernel of a family would take too long. */
function guessedInputs(candidates: readonly Candidate[]): PortInputs {
  if (candidates.length > 1) return known({ imports: [], lines: [] }, []);
  const [{ kernel }] = candidates;
  const { name } = kernel.entry;
  const inferred = remembered(inferredInputs, kernel, () => [inferInputs(kernel)]).at(0);
  const text = {
    imports: ['buffer', 'scalar', 'seededLaunch'],
    lines: inferred?.lines ?? launchToFillIn(kernel, kernel.phases),
  };
  const launches = inferred ? [{ kernel: name, block: inferred.block }] : [];
  return { text, launches, launched: new Set([name]) };
}
