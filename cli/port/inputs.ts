/** Where a new port's launches come from. */
import path from 'node:path';
import type { Launch } from '../../emulator/machine/launch.js';
import { DEFAULT_SEED } from '../../oracle/check/inputs.js';
import { launchOfGuess, type Guess } from '../../oracle/infer/guess.js';
import { inferredLaunchLines } from '../../oracle/infer/launch-text.js';
import { findLaunches } from '../../oracle/launch-folder/find.js';
import { launchFolderName } from '../../oracle/launch-folder/format.js';
import { launchFiles } from '../../oracle/launch-folder/write.js';
import { bundledLaunch, recipeLaunching } from '../../recipes/bundled-launch.js';
import type { EntryModule } from '../../corpus/lookup.js';
import type { PtxKernel } from '../../splicer/kernel.js';
import { isCopyOf } from '../../splicer/plan.js';
import { launchToFillIn, quote } from '../../splicer/scaffold/recipe-text.js';
import type { InputsText } from '../../splicer/scaffold/translated-text.js';
import type { Content } from '../../support/cache.js';
import { remembered } from '../../support/lazy.js';
import { inferOrWarn } from '../inferred-inputs.js';

export interface PortInputs {
  readonly text: InputsText;
  /** Those that are known so far. */
  readonly launches: readonly Pick<Launch, 'kernel' | 'block'>[];
  /** The entries that the recipe has a launch for. */
  readonly launched: ReadonlySet<string>;
  /** What the recipe needs beside it, by its path from there. */
  readonly files?: ReadonlyMap<string, Content>;
}

export const INFERRED_FOLDER = 'inferred-launches';

export interface Candidate {
  readonly source: EntryModule;
  readonly kernel: PtxKernel;
}

function known(text: InputsText, launches: PortInputs['launches']): PortInputs {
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
  const kernels = candidates.map(({ kernel }) => kernel);
  return (
    bundledInputs(candidates, entries) ??
    (kernels.length > 1 ? inferredFolders(kernels) : inferredInRecipe(kernels[0]))
  );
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

/** So that a search that fails runs, and warns, only once. It is weak, as a parsed module can be large. */
const guesses = new WeakMap<PtxKernel, [Guess | undefined]>();

function guessFor(kernel: PtxKernel): Guess | undefined {
  return remembered(guesses, kernel, () => [inferOrWarn(kernel)]).at(0);
}

function inferredInRecipe(kernel: PtxKernel): PortInputs {
  const guess = guessFor(kernel);
  const text = {
    imports: ['buffer', 'scalar', 'seededLaunch'],
    lines: guess ? inferredLaunchLines(guess) : launchToFillIn(kernel, kernel.phases),
  };
  return known(text, guess ? [guess] : []);
}

/** Launch folders stand alone. A recipe's own launches are a sequence, in which one fault stops the rest. */
function inferredFolders(kernels: readonly PtxKernel[]): PortInputs {
  const launches = kernels.flatMap((kernel) => guessFor(kernel) ?? []).map(launchOfGuess);
  const files = new Map<string, Content>();
  for (const [index, launch] of launches.entries()) {
    const folder = path.join(INFERRED_FOLDER, launchFolderName(index + 1, launch.kernel));
    for (const [name, content] of launchFiles(launch)) files.set(path.join(folder, name), content);
  }
  const lines = launches.length > 0 ? [`  launch: ${quote(INFERRED_FOLDER)},`] : [];
  return { ...known({ imports: [], lines }, launches), files };
}
