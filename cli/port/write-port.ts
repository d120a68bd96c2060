/** Writes the folder of a translated port. */
import fs from 'node:fs';
import path from 'node:path';
import { findEntriesLike, findEntryModule, parseEntry } from '../../corpus/lookup.js';
import { volume, type Dim3 } from '../../emulator/machine/launch.js';
import { findLaunches } from '../../oracle/launch-folder/find.js';
import type { LineRange } from '../../ptx/syntax/ast.js';
import { widenedToCut } from '../../splicer/cut/nearest-range.js';
import { findRegion } from '../../splicer/cut/region.js';
import { analyseKernel, linesOfPhases } from '../../splicer/kernel.js';
import { planOn } from '../../splicer/plan.js';
import { kernelRecipes } from '../../splicer/recipe/kernel-recipes.js';
import { resolveRecipe } from '../../splicer/recipe/load.js';
import { DEFAULT_MAX_BLOCK } from '../../splicer/recipe/recipe.js';
import { portName, RECIPE_FILE, relativeTo } from '../../splicer/scaffold/scaffold.js';
import {
  calleeOf,
  joinedSources,
  SOURCE_FILE,
  translatedRecipeText,
  type TranslatedPort,
} from '../../splicer/scaffold/translated-text.js';
import type { Content } from '../../support/cache.js';
import { badInput, SpliceError } from '../../support/errors.js';
import { readInput, writeOutput } from '../../support/files.js';
import { chooseInputs, INFERRED_FOLDER, type Candidate, type PortInputs } from './inputs.js';

export interface PortRequest {
  readonly corpus: string;
  readonly entry?: string;
  readonly match?: string;
  readonly phase?: LineRange;
  readonly lines?: LineRange;
  readonly launch?: string;
  readonly emitSource?: boolean;
}

export interface WrittenPort {
  readonly recipeFile: string;
  readonly written: readonly string[];
  readonly entries: readonly string[];
  /** Those of them that the recipe has a launch for. */
  readonly launched: ReadonlySet<string>;
  readonly refused: ReadonlyMap<string, SpliceError>;
}

const WARP_THREADS = 32;

async function findCandidates({ corpus, entry, match, launch }: PortRequest): Promise<Candidate[]> {
  const launched = (): string | undefined => {
    const found = launch === undefined ? [] : findLaunches(launch);
    return new Set(found.map((each) => each.launch.kernel)).size === 1
      ? found[0].launch.kernel
      : undefined;
  };
  const sources =
    match === undefined
      ? [await findEntryModule(corpus, entry ?? launched())]
      : await findEntriesLike(corpus, match);
  return sources.map((source) => {
    const parsed = parseEntry(source);
    return { source: { ...source, ...parsed }, kernel: analyseKernel(parsed.module, parsed.entry) };
  });
}

function rangeOf({ kernel }: Candidate, { phase, lines }: PortRequest): TranslatedPort['range'] {
  if (!phase) return lines && { region: findRegion(kernel, lines), byPhases: false };
  const wanted = linesOfPhases(kernel, [phase.firstLine, phase.lastLine]);
  const range = widenedToCut(kernel, wanted);
  return { region: findRegion(kernel, range), byPhases: range === wanted };
}

/**
 * Where warps span rows of a block, nothing is assumed. A width of 32 is stated, since `%tid.x` is then
 * the lane. But a block of one warp says too little, as the kernel may well take wider ones.
 */
function blockWidthOf(blocks: readonly Dim3[]): TranslatedPort['blockWidth'] {
  if (blocks.some(([x]) => x % WARP_THREADS > 0)) return 'any';
  const isLane = (block: Dim3): boolean =>
    block[0] === WARP_THREADS && volume(block) > WARP_THREADS;
  return blocks.length > 0 && blocks.every(isLane) ? WARP_THREADS : undefined;
}

type Settings = Pick<TranslatedPort, 'name' | 'range' | 'blockWidth' | 'largestBlock'>;

async function translate(
  { source }: Candidate,
  { name, range, blockWidth, largestBlock }: Settings,
): Promise<string> {
  const { entryName: entry } = source;
  const lines = range && [range.region.lines.firstLine, range.region.lines.lastLine];
  const definition = {
    name,
    native: { translate: true, blockWidth },
    zluda: { implicitMaxBlock: largestBlock },
    ...(lines ? { entry, cuts: [{ callee: calleeOf(name), lines }] } : { kernels: [{ entry }] }),
  };
  const [recipe] = kernelRecipes(resolveRecipe(definition, RECIPE_FILE));
  return (await planOn({ ...source, isStandIn: false }, recipe).translation?.()) ?? '';
}

/** Nothing is written if the only kernel is refused, or if the folder holds a file that was changed. */
export async function writePort(folder: string, request: PortRequest): Promise<WrittenPort> {
  const name = portName(folder);
  const candidates = await findCandidates(request);
  const launch =
    request.launch === undefined
      ? undefined
      : { path: request.launch, relative: relativeTo(folder, request.launch) };
  const blocks = chooseInputs(candidates, launch).launches.map(({ block }) => block);
  const hasProducts = candidates.some(({ kernel }) => kernel.phases.length > 0);
  const settings = {
    name,
    range: rangeOf(candidates[0], request),
    blockWidth: hasProducts ? blockWidthOf(blocks) : undefined,
    largestBlock: Math.max(DEFAULT_MAX_BLOCK, ...blocks.map(volume)),
  };

  const sources = new Map<Candidate, string>();
  const refused = new Map<string, SpliceError>();
  for (const candidate of candidates) {
    try {
      sources.set(candidate, await translate(candidate, settings));
    } catch (error) {
      if (!(error instanceof SpliceError) || candidates.length === 1) throw error;
      refused.set(candidate.source.entryName, error);
    }
  }
  const taken = [...sources.keys()];
  if (taken.length === 0) throw [...refused.values()][0];

  const { text: inputs, launched, files } = chooseInputs(taken, launch);
  const port: TranslatedPort = {
    ...settings,
    module: relativeTo(folder, request.corpus),
    kernels: taken.map(({ kernel }) => kernel),
    leftOut: new Map([...refused].map(([entry, { diagnostic }]) => [entry, diagnostic.message])),
    inputs,
    hasSource: request.emitSource ?? false,
  };
  const entries = taken.map(({ source }) => source.entryName);
  const written = writeFiles(folder, port, [...sources.values()], files);
  return { ...written, entries, launched, refused };
}

function writeFiles(
  folder: string,
  port: TranslatedPort,
  sources: readonly string[],
  launchFiles: PortInputs['files'] = new Map(),
): Pick<WrittenPort, 'recipeFile' | 'written'> {
  const recipeFile = path.join(folder, RECIPE_FILE);
  const ownFiles = new Map([[RECIPE_FILE, translatedRecipeText(port)]]);
  if (port.hasSource) ownFiles.set(SOURCE_FILE, joinedSources(port, sources));
  // The recipe comes last, so that a port is whole once it has one.
  const files = [...launchFiles, ...[...ownFiles].reverse()];
  // A recipe that an earlier run wrote without a source holds none of the user's work.
  const withoutSource = translatedRecipeText({ ...port, hasSource: false });
  for (const [name, content] of files) {
    const file = path.join(folder, name);
    const holds = (expected: Content): boolean => readInput(file).equals(Buffer.from(expected));
    if (!fs.existsSync(file) || holds(content) || holds(withoutSource)) continue;
    throw badInput('would-overwrite', 'this file exists already, with other contents', {
      location: { file },
      hint: `To check that port, run splice --recipe ${recipeFile}. To start anew, remove the file or give another name.`,
    });
  }
  for (const [name, content] of files) writeOutput(path.join(folder, name), content);
  const names = [...ownFiles.keys(), ...(launchFiles.size > 0 ? [INFERRED_FOLDER] : [])];
  return { recipeFile, written: names.map((name) => path.join(folder, name)) };
}
