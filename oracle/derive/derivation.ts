/** A derived launch as a list of changes to a given one. It is small, so it can be cached. */
import {
  defaultBase,
  sizeOf,
  type Allocation,
  type Launch,
  type Patch,
} from '../../emulator/machine/launch.js';
import type { Disturbance } from '../../emulator/numerics/matrix/disturbance.js';
import { Random } from '../../support/random.js';
import { Patches } from './patches.js';
import type { Span } from './spans.js';
import { applyValueEdit, spansEditedBy, type ValueEdit } from './values.js';

/** With a number, the last of the changes of a launch that runs with disturbed WMMAs. */
export const DISTURBED = 'disturbed WMMAs';

export interface Derivation {
  /** The number of the given launch that it starts from. */
  readonly from: number;
  /** What was changed, in words. */
  readonly changes: readonly string[];
  readonly shape: Omit<Launch, 'allocations'>;
  /** Of the allocations. None shrinks, and there may be more than were given. */
  readonly sizes: readonly number[];
  readonly blocks: readonly number[];
  readonly values?: ValueEdit;
  /** Bytes that the original writes without reading, so that a port must not read them either. */
  readonly junk: readonly Span[];
  readonly disturbance?: Disturbance;
}

export function unchanged(from: number, launch: Launch, blocks: readonly number[]): Derivation {
  const { allocations, ...shape } = launch;
  const sizes = allocations.map(({ bytes }) => bytes.length);
  return { from, changes: [], shape, sizes, blocks, junk: [] };
}

function sourcesOf(given: Launch, { sizes }: Derivation): Uint8Array[] {
  return sizes.map((size, number) => sourceOf(given.allocations.at(number)?.bytes, size));
}

/** By allocation. */
export function patchesFor(given: Launch, derivation: Derivation): readonly Patch[][] {
  const { sizes, values, junk } = derivation;
  const edited = values ? spansEditedBy(values) : [];
  const patches = new Patches(sourcesOf(given, derivation), sizes, [...edited, ...junk]);
  if (values) applyValueEdit(values, (span) => patches.around(span));
  const random = new Random(1);
  for (const span of junk) {
    const { start, bytes } = patches.around(span);
    fillWithOrdinaryBits(bytes.subarray(span.start - start, span.end - start), random);
  }
  return patches.byAllocation;
}

/** It shares the given launch's arrays, and has `changes` where it differs from them. */
export function launchOf(
  given: Launch,
  derivation: Derivation,
  patches = patchesFor(given, derivation),
): Launch {
  const { shape, sizes } = derivation;
  const allocations: Allocation[] = [];
  for (const [number, bytes] of sourcesOf(given, derivation).entries()) {
    const others = [...allocations, ...given.allocations.slice(number + 1)];
    const own = given.allocations.at(number);
    const changes = { size: sizes[number], patches: patches[number] };
    const isChanged = changes.size !== bytes.length || changes.patches.length > 0;
    const base = freeBase(own?.base, changes.size, others);
    allocations.push({ ...own, bytes, base, ...(isChanged && { changes }) });
  }
  return { ...shape, allocations };
}

/** Under every float type these bytes are numbers of a moderate size, neither zeros nor NaNs. */
function fillWithOrdinaryBits(bytes: Uint8Array, random: Random): void {
  for (let at = 0; at < bytes.length; at++) bytes[at] = random.integer(0x3a, 0x43);
}

const NEW_PATTERN_BYTES = 4080;

/** What an allocation of this size starts with, and repeats. */
function sourceOf(given: Uint8Array | undefined, size: number): Uint8Array {
  if (given && (given.length > 0 || size === 0)) return given;
  const pattern = new Uint8Array(Math.min(size, NEW_PATTERN_BYTES));
  fillWithOrdinaryBits(pattern, new Random(2));
  return pattern;
}

/** An allocation keeps its address unless it has grown into another. */
function freeBase(own: number | undefined, size: number, others: readonly Allocation[]): number {
  const isFree = (start: number): boolean =>
    others.every((other) => start + size <= other.base || other.base + sizeOf(other) <= start);
  let base = own ?? defaultBase(0);
  for (let number = 0; !isFree(base); number++) base = defaultBase(number);
  return base;
}
