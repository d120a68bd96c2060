import path from 'node:path';
import { parseEntry, type ParsedEntry } from '../../corpus/lookup.js';
import { badInput, SpliceError, type Diagnostic } from '../../support/errors.js';
import { withSlashes } from '../../support/paths.js';
import { findCrossing } from '../cut/crossing.js';
import { planCuts } from '../cut/cut.js';
import { checkGuards } from '../cut/guards.js';
import { findRegion } from '../cut/region.js';
import { analyseKernel, lineRange, type PtxKernel } from '../kernel.js';
import { rangeOf } from '../plan-data.js';
import { findRecipeModule, type RecipeModule } from '../plan.js';
import type { CutRequest, Recipe } from '../recipe/recipe.js';
import { Follower, type FollowedRange } from './follower.js';
import { matchPhases, pairOf, RecipeRewriter } from './recipe-changes.js';
import type { RecipeChange } from './recipe-diff.js';

export interface RebaseOptions {
  /** Where the new module is. */
  readonly corpus: string;
  /** Where the old one is, if not where the recipe says. */
  readonly from?: string;
}

export interface RebasedCut extends FollowedRange {
  readonly callee: string;
  /** Old and new names of the registers in its generated structs, which the native source uses. */
  readonly renamedRegisters: Readonly<Record<string, string>>;
}

export interface Rebase {
  readonly from: string;
  readonly to: string;
  readonly cuts: readonly RebasedCut[];
  readonly changes: readonly RecipeChange[];
  /** What the changes do not settle. */
  readonly problems: readonly Diagnostic[];
}

/** Works out how a recipe must change to fit another compile of its entry. It proves nothing. */
export async function rebaseRecipe(recipe: Recipe, options: RebaseOptions): Promise<Rebase> {
  const source = await parsedModule(recipe, options.from);
  const target = await parsedModule(recipe, options.corpus);
  if (source.hashes.sha256 === target.hashes.sha256) {
    throw badInput('same-module', 'the old module and the new one are the same', {
      location: { file: target.module.file },
      hint: 'If the library was updated in place, pass a copy of the old one with --from.',
    });
  }
  const before = analyseKernel(source.module, source.entry, recipe);
  const follower = new Follower(before, analyseKernel(target.module, target.entry));

  const cuts = recipe.cuts.map((cut) => {
    const lines = rangeOf(cut, before, source.isStandIn, recipe);
    checkGuards(before, lines, cut.guards);
    findRegion(before, lines);
    return follower.range({ firstLine: lines.firstLine, lastLine: lines.lastLine });
  });
  const phases = recipe.phases?.map((range) => pairOf(follower.range(lineRange(range)).after));
  const after = analyseKernel(target.module, target.entry, { ...recipe, phases, tiles: undefined });
  const phaseNumbers = matchPhases(follower, before.phases, after.phases);

  const rewriter = new RecipeRewriter(follower, phaseNumbers);
  if (recipe.module !== undefined && !target.isStandIn) {
    const [old, now] = [recipe.module, options.corpus].map((file) => fromRecipe(recipe, file));
    rewriter.set('module', old, now);
  }
  const key = target.isStandIn ? 'standInLines' : 'lines';
  const requests = recipe.cuts.map((cut, index) =>
    rewriter.cut(`cuts[${index}]`, cut, key, cuts[index].after),
  );
  phases?.forEach((range, index) =>
    rewriter.set(`phases[${index}]`, recipe.phases?.[index], range),
  );
  rewriter.stages(recipe);
  rewriter.waivers(recipe);

  return {
    from: source.module.file,
    to: target.module.file,
    cuts: cuts.map((cut, index) => ({
      callee: requests[index].callee,
      ...cut,
      renamedRegisters: renamedRegisters(follower, before, recipe.cuts[index], cut),
    })),
    changes: rewriter.changes,
    problems: [
      ...rewriter.lost.map((field) => ({
        code: 'not-followed',
        message: `${field} has no counterpart in the new module`,
      })),
      ...renumberedPhases(phaseNumbers),
      ...refusals(after, target, { ...recipe, cuts: requests }),
    ],
  };
}

function fromRecipe(recipe: Recipe, file: string): string {
  return withSlashes(path.relative(path.dirname(recipe.file), file)) || '.';
}

function renamedRegisters(
  follower: Follower,
  kernel: PtxKernel,
  cut: CutRequest,
  { before }: FollowedRange,
): Record<string, string> {
  const usesStruct = (roles: Readonly<Record<string, { role: string }>> | undefined): boolean =>
    !roles || Object.values(roles).some(({ role }) => role.startsWith('live-'));
  const { liveIns, unnamedResults } = findCrossing(findRegion(kernel, before));
  const registers = [
    ...(usesStruct(cut.arguments) ? liveIns : []),
    ...(usesStruct(cut.results) ? unnamedResults : []),
  ];
  const pairs = registers.map(({ name }) => [name, follower.register(name) ?? name] as const);
  return Object.fromEntries(pairs.filter(([old, now]) => old !== now));
}

function renumberedPhases(numbers: ReadonlyMap<number, number>): Diagnostic[] {
  const moved = [...numbers].find(([old, now]) => old !== now);
  if (!moved) return [];
  return [
    {
      code: 'phases-renumbered',
      message: `phases were renumbered, starting with ${moved[0]}, which is now ${moved[1]}`,
      hint: "Change the native source's taps, and any keys of `tiles`, to match.",
    },
  ];
}

async function parsedModule(recipe: Recipe, corpus?: string): Promise<RecipeModule & ParsedEntry> {
  const source = await findRecipeModule(recipe, corpus);
  return { ...source, ...parseEntry(source) };
}

/** Cuts the new module as the changed recipe would. */
function refusals(kernel: PtxKernel, { isStandIn }: RecipeModule, recipe: Recipe): Diagnostic[] {
  try {
    const requests = recipe.cuts.map((cut) => ({
      ...cut,
      range: rangeOf(cut, kernel, isStandIn, recipe),
    }));
    for (const { range, guards } of requests) checkGuards(kernel, range, guards);
    planCuts(kernel, requests);
    return [];
  } catch (error) {
    if (error instanceof SpliceError) return [error.diagnostic];
    throw error;
  }
}
