import { reachOf } from '../emulator/ptx/layout/reach.js';
import { findPhases, phasesFromLines, type Phase } from '../ptx/analysis/phases.js';
import type { Instruction, LineRange, PtxFunction, PtxModule } from '../ptx/syntax/ast.js';
import { badInput } from '../support/errors.js';
import type { Recipe } from './recipe/recipe.js';

/** An entry, with its module and phases. */
export interface PtxKernel {
  readonly module: PtxModule;
  readonly entry: PtxFunction;
  readonly phases: readonly Phase[];
}

export function lineRange([firstLine, lastLine]: readonly [number, number]): LineRange {
  return { firstLine, lastLine };
}

export function formatLines({ firstLine, lastLine }: LineRange): string {
  return firstLine === lastLine ? `${firstLine}` : `${firstLine}-${lastLine}`;
}

/** Finds the phases, unless the recipe declares them or their tiles. */
export function analyseKernel(module: PtxModule, entry: PtxFunction, recipe?: Recipe): PtxKernel {
  const phases = recipe?.phases
    ? phasesFromLines(module, entry, recipe.phases.map(lineRange))
    : findPhases(entry);
  const kernel = { module, entry, phases };
  for (const [number, tiles] of Object.entries(recipe?.tiles ?? {})) {
    const phase = phaseNumbered(kernel, Number(number));
    phases[phase.number - 1] = placeTiles(phase, tiles, recipe?.file ?? module.file);
  }
  return kernel;
}

/** Those of the entry, and of every function that it may call. */
export function reachableInstructions({ entry }: PtxKernel): Instruction[] {
  return [...reachOf(entry).functions]
    .flatMap(({ statements }) => statements)
    .filter((statement) => statement.kind === 'instruction');
}

/** The most threads that the entry allows in a block, if it says. */
export function blockLimit({ directives }: PtxFunction): number | undefined {
  const limit = directives.find(({ name }) => name === 'reqntid' || name === 'maxntid');
  return limit?.values.reduce((threads, extent) => threads * extent, 1);
}

export function phaseNumbered({ module, entry, phases }: PtxKernel, number: number): Phase {
  if (number >= 1 && number <= phases.length) return phases[number - 1];
  throw badInput(
    'unknown-phase',
    `there is no phase ${number}: ${entry.name} has ${phases.length}`,
    {
      location: { file: module.file, line: entry.firstLine },
    },
  );
}

/** From the first `mma` of one phase to the last of another. */
export function linesOfPhases(kernel: PtxKernel, range: readonly [number, number]): LineRange {
  const [first, last] = range.map((number) => phaseNumbered(kernel, number));
  return { firstLine: first.firstLine, lastLine: last.lastLine };
}

function placeTiles(
  phase: Phase,
  tiles: readonly (readonly [row: number, column: number])[],
  file: string,
): Phase {
  const tileRows = Math.max(...tiles.map(([row]) => row)) + 1;
  const tileColumns = Math.max(...tiles.map(([, column]) => column)) + 1;
  const count = phase.chains.length;
  const distinct = new Set(tiles.map(String)).size;
  if (tiles.length !== count || distinct !== count || tileRows * tileColumns !== count) {
    const message = `tiles.${phase.number} must place each of the phase's ${count} chains once, filling a rectangle`;
    throw badInput('bad-recipe', message, { location: { file } });
  }
  const chains = phase.chains.map((chain, index) => {
    const [row, column] = tiles[index];
    return { ...chain, row, column };
  });
  const shape = { ...phase.shape, m: tileRows * phase.form.m, n: tileColumns * phase.form.n };
  return { ...phase, chains, shape };
}
