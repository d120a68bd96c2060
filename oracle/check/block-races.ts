/** Blocks run in order here and side by side on a card, where bytes that two of them use are raced for. */
import {
  ORDER_MATTERS,
  READ,
  SEVERAL_BLOCKS,
  UPDATED,
  WRITTEN,
} from '../../emulator/machine/region.js';
import type { Diagnostic } from '../../support/errors.js';
import { withCommas } from '../../support/number-text.js';
import type { SideResult, VariablePlace } from '../run/request.js';
import {
  pagesWithFlags,
  pairPages,
  wholeFlags,
  type Page,
  type TouchedMemory,
} from '../run/touched-pages.js';
import type { AtomicUses } from './atomic-uses.js';

const CONTESTED = SEVERAL_BLOCKS | WRITTEN;

/** Takes the flags of one byte on both sides. */
type FlagTest = (native: number, original: number) => boolean;

export interface BlockMeetings {
  readonly races: readonly Diagnostic[];
  /** The memory for which one order of the blocks does not show whether the port is right. */
  readonly dependsOnOrder: readonly string[];
}

export function judgeBlocks(
  reference: SideResult,
  native: SideResult,
  allocationCount: number,
  { originalSwaps, portSwaps }: AtomicUses,
): BlockMeetings {
  // Beside a compare-and-swap, an atomic load counts as an update, and so may hide a hand-over.
  const withHidden = (original: number): number =>
    originalSwaps && original & UPDATED ? original | ORDER_MATTERS : original;
  const isRace: FlagTest = (own, original) => isNewRace(own, withHidden(original));
  const isUnknown: FlagTest = (own, original) =>
    mayNeedOrder(own, withHidden(original)) || (portSwaps && (own & UPDATED) !== 0);

  const races: Diagnostic[] = [];
  const dependsOnOrder: string[] = [];
  for (const [region, memory] of native.memory.entries()) {
    const variables = variablesOf(native).filter((each) => each.region === region);
    const original =
      region < allocationCount
        ? reference.memory[region].pages
        : pagesWithFlags(flagsOfVariables(reference, variables, memory.size));
    const race = raceIn(memory, original, isRace, variables);
    if (race) races.push(race);
    else if (findContested(memory.pages, original, isUnknown)) dependsOnOrder.push(memory.label);
  }
  return { races, dependsOnOrder };
}

function variablesOf(side: SideResult): readonly VariablePlace[] {
  return side.ownVariables ?? side.variables;
}

/** The reference's flags for the variables that lie in a region of the native side. */
function flagsOfVariables(
  reference: SideResult,
  own: readonly VariablePlace[],
  regionSize: number,
): Uint8Array {
  const flags = new Uint8Array(regionSize);
  for (const { name, offset, size } of own) {
    const original = variablesOf(reference).find((each) => each.name === name);
    if (!original) continue;
    const end = original.offset + Math.min(size, original.size);
    flags.set(wholeFlags(reference.memory[original.region]).subarray(original.offset, end), offset);
  }
  return flags;
}

/** Where the original's blocks meet too, the port's may, by updates alone or by equal stores. */
function isNewRace(native: number, original: number): boolean {
  if ((original & CONTESTED) !== CONTESTED) return true;
  const lostAtomic = (original & UPDATED) !== 0 && (native & (READ | UPDATED)) === READ;
  return lostAtomic || (native & ~original & ORDER_MATTERS) !== 0;
}

/** Where the original depends on order, only equal stores are sure to give one of its results. */
function mayNeedOrder(native: number, original: number): boolean {
  return (original & ORDER_MATTERS) !== 0 && (native & (ORDER_MATTERS | UPDATED)) !== 0;
}

/** Of the bytes that the port's blocks contest, those whose flags on both sides pass `test`. */
function findContested(
  pages: readonly Page[],
  original: readonly Page[],
  test: FlagTest,
): { first: number; count: number } | undefined {
  let first: number | undefined;
  let count = 0;
  for (const [own, theirs] of pairPages(pages, original)) {
    if (!own || (own.anyFlags & CONTESTED) !== CONTESTED) continue;
    for (let at = 0; at < own.flags.length; at++) {
      if ((own.flags[at] & CONTESTED) !== CONTESTED) continue;
      if (!test(own.flags[at], theirs?.flags[at] ?? 0)) continue;
      first ??= own.start + at;
      count++;
    }
  }
  return first === undefined ? undefined : { first, count };
}

const HINT =
  "Look for an access past the block's own part, shared scratch memory, stores of unequal values, or an atomic beside a load, a store or one of another kind.";

/** @param variables Those that lie in this memory. */
export function raceIn(
  { label, pages }: Pick<TouchedMemory, 'label' | 'pages'>,
  original: readonly Page[],
  isRace: FlagTest = isNewRace,
  variables: readonly VariablePlace[] = [],
): Diagnostic | undefined {
  const found = findContested(pages, original, isRace);
  if (!found) return undefined;
  const { first, count } = found;
  const variable = variables.find(({ offset, size }) => offset <= first && first < offset + size);
  const place = variable ? `${first - variable.offset} of ${variable.name}` : first;
  const message =
    `race between blocks: ${withCommas(count)} bytes of ${label} are written by one block ` +
    `and used by another, unlike in the original\nfirst at byte ${place}`;
  const hint = variable ? `${HINT} A variable is compared with the original's of that name.` : HINT;
  return { code: 'race-between-blocks', message, hint };
}
