import fs from 'node:fs';
import path from 'node:path';
import { findEntryModule } from '../../corpus/lookup.js';
import type { LineRange } from '../../ptx/syntax/ast.js';
import { badInput } from '../../support/errors.js';
import { readInput, writeOutput } from '../../support/files.js';
import { withSlashes } from '../../support/paths.js';
import { planCuts, type Cut } from '../cut/cut.js';
import { findRegion } from '../cut/region.js';
import { analyseKernel, formatLines, linesOfPhases, type PtxKernel } from '../kernel.js';
import { neededNumerics } from '../needed-numerics.js';
import { planSplice } from '../plan.js';
import { requireCuts } from '../recipe/kernel-recipes.js';
import { loadRecipeFile } from '../recipe/load.js';
import { accumulators, instance, liveIns, liveOuts, operand } from '../recipe/roles.js';
import { phasesIn, readyOperands, returnedPhase } from './choose-roles.js';
import { CROSSING_HEADING, crossingText } from './crossing-text.js';
import { wholeKernelText } from './kernel-text.js';
import { calleeHead, nativeText, NEXT_PHASE_MARK, stubsInCut } from './native-text.js';
import {
  cutRecipeText,
  cutsText,
  numericsLines,
  wholeRecipeText,
  type PortOutline,
  type RecipePaths,
} from './recipe-text.js';
import { calleeOf, SOURCE_FILE } from './translated-text.js';

export const RECIPE_FILE = 'recipe.ts';

/** A phase range, or else lines. */
export interface PortRange {
  readonly phases?: readonly [first: number, last: number];
  readonly lines?: LineRange;
}

export interface NewPort extends PortRange, Pick<RecipePaths, 'inferLaunch'> {
  readonly corpus: string;
  readonly entry?: string;
  readonly launch?: string;
  /** Replaces the whole kernel instead of a range. */
  readonly whole?: boolean;
}

export interface Scaffolded {
  readonly written: readonly string[];
  /** Text that could not be placed, because the file no longer looks as it was generated. */
  readonly byHand: readonly { readonly file: string; readonly text: string }[];
}

export function portName(folder: string): string {
  const name = path.basename(path.resolve(folder));
  if (!/^\w[\w.-]*$/.test(name)) {
    throw badInput(
      'bad-option',
      `a port's name may hold letters, digits, _, . and -, not '${name}'`,
    );
  }
  return name;
}

/** A path as the recipe in this folder must spell it. */
export function relativeTo(folder: string, file: string): string {
  return withSlashes(path.relative(folder, file)) || '.';
}

export async function startPort(folder: string, request: NewPort): Promise<Scaffolded> {
  const name = portName(folder);
  const [recipeFile, nativeFile] = [RECIPE_FILE, SOURCE_FILE].map((file) =>
    path.join(folder, file),
  );
  if (fs.existsSync(nativeFile)) {
    throw badInput('would-overwrite', 'this file exists already', {
      location: { file: nativeFile },
    });
  }

  const { module, entry } = await findEntryModule(request.corpus, request.entry);
  const launch = request.launch === undefined ? undefined : relativeTo(folder, request.launch);
  const paths = {
    module: relativeTo(folder, request.corpus),
    launch,
    inferLaunch: request.inferLaunch,
  };
  const { native, recipe } = firstTexts(name, analyseKernel(module, entry), request, paths);
  writeOutput(nativeFile, native);
  writeOutput(recipeFile, recipe);
  return { written: [recipeFile, nativeFile], byHand: [] };
}

function firstTexts(
  name: string,
  kernel: PtxKernel,
  request: NewPort,
  paths: RecipePaths,
): { native: string; recipe: string } {
  if (request.whole) {
    return { native: wholeKernelText(kernel), recipe: wholeRecipeText(name, kernel, paths) };
  }
  const port = outline(kernel, name, calleeOf(name), request);
  return { native: nativeText(cutOf(port)), recipe: cutRecipeText(port, paths) };
}

/** Changes the range and the callee's parameters, and adds stubs. No line of the user's changes. */
export async function widenPort(folder: string, range: PortRange): Promise<Scaffolded> {
  const recipe = requireCuts(await loadRecipeFile(path.join(folder, RECIPE_FILE)), 'widening');
  if (recipe.cuts.length > 1) {
    throw badInput('bad-option', 'only a recipe with one cut can be widened', {
      location: { file: recipe.file },
    });
  }
  const plan = await planSplice(recipe);
  const [{ callee, phases }] = recipe.cuts;
  const kernel = plan.kernel();
  const region = findRegion(kernel, plan.cuts[0].region.lines);
  const before = { name: recipe.name, callee, region, byPhases: phases !== undefined };
  const after = outline(kernel, recipe.name, callee, range);
  if (after.region.first > region.first || after.region.last < region.last) {
    const message = `the new range must hold the old one, lines ${formatLines(region.lines)}`;
    throw badInput('bad-option', message, { location: { file: recipe.file } });
  }

  const added = phasesIn(after.region).filter(({ number }) => !plan.phases.includes(number));
  const stubs = stubsInCut(after.region, added);
  const cut = cutOf(after);
  const [oldHead, head] = [plan.cuts[0], cut].map(calleeHead);
  const newNumerics =
    recipe.numerics === 'zluda' ? numericsLines(neededNumerics(kernel, after.region)) : [];
  const hasComment = readInput(recipe.native.source).includes(CROSSING_HEADING);
  const changes = [
    ...(hasComment
      ? [{ file: recipe.native.source, old: crossingText(cutOf(before)), text: crossingText(cut) }]
      : []),
    { file: recipe.native.source, old: oldHead, text: head },
    { file: recipe.native.source, old: NEXT_PHASE_MARK, text: stubs + NEXT_PHASE_MARK },
    {
      file: recipe.file,
      old: plan.phases.length > 0 ? cutsText(before) : '',
      text: [...newNumerics, cutsText(after)].join('\n'),
    },
  ];
  const placed = changes.filter(({ file, old, text }) => replaceIn(file, old, text));
  return {
    written: [...new Set(placed.map(({ file }) => file))],
    byHand: changes.filter((change) => !placed.includes(change)),
  };
}

/** Works on bytes, so that the file keeps its encoding and its line breaks. */
function replaceIn(file: string, old: string, text: string): boolean {
  const content = readInput(file).toString('latin1');
  const [find, put] = [old, text].map((lines) =>
    content.includes('\r\n') ? lines.replaceAll('\n', '\r\n') : lines,
  );
  const pieces = content.split(find);
  if (old === '' || pieces.length !== 2) return false;
  writeOutput(file, Buffer.from(pieces.join(put), 'latin1'));
  return true;
}

function outline(kernel: PtxKernel, name: string, callee: string, range: PortRange): PortOutline {
  const lines = range.lines ?? linesOfPhases(kernel, range.phases ?? [1, 1]);
  const region = findRegion(kernel, lines);
  if (phasesIn(region).length > 0) return { name, callee, region, byPhases: !range.lines };
  throw badInput('no-stage', `lines ${formatLines(lines)} hold no whole phase`, {
    location: { file: kernel.module.file, line: lines.firstLine },
    hint: '`splice inspect` lists the phases.',
  });
}

/** The cut that `cutsText` spells. */
function cutOf({ callee, region }: PortOutline): Cut {
  const returned = returnedPhase(region);
  const operands = readyOperands(region).map(
    (ready) => [ready.name, operand(ready.phase, ready.operand)] as const,
  );
  const [cut] = planCuts(region.kernel, [
    {
      callee,
      range: region.lines,
      arguments: { instance: instance(), ...Object.fromEntries(operands), in: liveIns() },
      results: { ...(returned && { d: accumulators(returned.number) }), out: liveOuts() },
    },
  ]);
  return cut;
}
