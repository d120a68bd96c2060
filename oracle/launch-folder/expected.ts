/** A launch folder's `expected/`: its allocations and variables as a card left them. */
import fs from 'node:fs';
import path from 'node:path';
import type { Launch } from '../../emulator/machine/launch.js';
import { haveSameBytes } from '../compare/tally.js';
import { allocationFile, EXPECTED_FOLDER, variableFile } from './format.js';
import { readSizedFile } from './sized-file.js';

/** Memory after a launch. */
export interface Outcome {
  readonly allocations: readonly Uint8Array[];
  /** By name, those variables that a kernel can write. */
  readonly variables: ReadonlyMap<string, Uint8Array>;
}

export interface ExpectedComparison {
  /** Such as `allocation 2`. */
  readonly name: string;
  readonly bytes: number;
  /** Bytes that the card's launch changed. */
  readonly changed: number;
  readonly different: number;
  readonly first?: { readonly offset: number; readonly expected: number; readonly actual: number };
}

interface Part {
  readonly name: string;
  readonly file: string;
  readonly before: Uint8Array;
  readonly after: Uint8Array;
}

function partsOf({ allocations, variables = [] }: Launch, outcome: Outcome): Part[] {
  const buffers = allocations.map(({ name, bytes }, number) => ({
    name: name ? `allocation ${number} (${name})` : `allocation ${number}`,
    file: path.join(EXPECTED_FOLDER, allocationFile(number)),
    before: bytes,
    after: outcome.allocations[number],
  }));
  const written = variables.flatMap(({ name, bytes }, number) => {
    const after = outcome.variables.get(name);
    const file = path.join(EXPECTED_FOLDER, variableFile(number));
    return after ? { name: `variable ${name}`, file, before: bytes, after } : [];
  });
  return [...buffers, ...written];
}

/** Names within the launch folder, and contents. */
export function expectedFiles(launch: Launch, outcome: Outcome): [string, Uint8Array][] {
  return partsOf(launch, outcome).map(({ file, after }) => [file, after]);
}

/** One comparison for each file that the folder's `expected/` has. */
export function compareWithExpected(
  folder: string,
  launch: Launch,
  outcome: Outcome,
): ExpectedComparison[] {
  const parts = partsOf(launch, outcome);
  return parts
    .filter(({ file }) => fs.existsSync(path.join(folder, file)))
    .map(({ name, file, before, after }) => {
      const expected = readSizedFile(path.join(folder, file), before.length);
      const different = countDifferences(expected, after);
      const changed = countDifferences(expected, before);
      const counts = { name, bytes: before.length, changed, different };
      if (different === 0) return counts;
      const offset = expected.findIndex((byte, index) => byte !== after[index]);
      return { ...counts, first: { offset, expected: expected[offset], actual: after[offset] } };
    });
}

function countDifferences(first: Uint8Array, second: Uint8Array): number {
  if (haveSameBytes(first, second)) return 0;
  let count = 0;
  for (let index = 0; index < first.length; index++) if (first[index] !== second[index]) count++;
  return count;
}
