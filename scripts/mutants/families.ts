/** The ports that are edited, and a seeded choice among their edits. */
import fs from 'node:fs';
import path from 'node:path';
import { packagePath } from '../../support/package-root.js';
import { Random } from '../../support/random.js';
import { EDIT_KINDS, editsOf } from './edits.js';

export const NATIVE_KERNELS = packagePath('native-kernels');

export interface Family {
  readonly name: string;
  readonly recipe: string;
  readonly target: string;
  /** Files or folders in native-kernels/. */
  readonly sources: readonly string[];
  /** How many mutants count, of those that compile to other code than the port does. */
  readonly count: number;
  /** Checks on one launch folder of gentle data, in place of the recipe's launches. */
  readonly usesLaunchFolder?: boolean;
}

const ENC5 = {
  recipe: 'swin-enc5',
  target: 'gfx1201',
  sources: ['swin', 'include/splice/fp8.h'],
  count: 70,
};

export const FAMILIES: readonly Family[] = [
  { name: 'enc5', ...ENC5 },
  { name: 'enc5-folder', ...ENC5, usesLaunchFolder: true },
  { name: 'pwin', recipe: 'pwin-enc0', target: 'gfx1100', sources: ['pwin'], count: 50 },
  { name: 'ds4', recipe: 'ds4-hc', target: 'gfx1201', sources: ['ds4'], count: 40 },
  { name: 'gemma', recipe: 'gemma-decode', target: 'gfx1100', sources: ['gemma'], count: 45 },
];

export interface Mutant {
  readonly kind: string;
  /** Relative to native-kernels/. */
  readonly file: string;
  readonly line: number;
  /** The edited line, which names the mutant. */
  readonly edited: string;
  readonly source: string;
}

function filesOf({ sources }: Family): string[] {
  return sources.flatMap((name) => {
    const full = path.join(NATIVE_KERNELS, name);
    if (fs.statSync(full).isFile()) return name;
    return fs
      .readdirSync(full)
      .sort()
      .map((file) => `${name}/${file}`);
  });
}

function mutantsIn(file: string): Mutant[] {
  const original = fs.readFileSync(path.join(NATIVE_KERNELS, file), 'utf8');
  return editsOf(original).map(({ kind, start, end, text }) => {
    const source = original.slice(0, start) + text + original.slice(end);
    const line = original.slice(0, start).split('\n').length;
    return { kind, file, line, edited: source.split('\n')[line - 1].trim(), source };
  });
}

/** All of a family's mutants in a seeded order, in which the kinds take turns. */
export function mutantsOf(family: Family, seed: number): Mutant[] {
  const random = new Random(seed);
  const all = filesOf(family).flatMap(mutantsIn);
  const turns = EDIT_KINDS.flatMap((kind) =>
    all
      .filter((mutant) => mutant.kind === kind)
      .map((mutant) => ({ mutant, draw: random.uint32() }))
      .sort((first, second) => first.draw - second.draw)
      .map(({ mutant }, turn) => ({ mutant, turn })),
  );
  return turns.sort((first, second) => first.turn - second.turn).map(({ mutant }) => mutant);
}
