/** A derived launch as a list of changes to a given one. It is small, so it can be cached. */
import { defaultBase, type Allocation, type Launch } from '../../emulator/machine/launch.js';
import type { Disturbance } from '../../emulator/numerics/matrix/disturbance.js';
import { Random } from '../../support/random.js';
import type { Span } from './spans.js';
import { applyValueEdit, type ValueEdit } from './values.js';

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

export function launchOf(given: Launch, { shape, sizes, values, junk }: Derivation): Launch {
  const contents = sizes.map((size, number) => grown(given.allocations.at(number)?.bytes, size));
  const toChange = (number: number): Uint8Array => {
    const isShared = contents[number] === given.allocations.at(number)?.bytes;
    if (isShared) contents[number] = Uint8Array.from(contents[number]);
    return contents[number];
  };
  if (values) applyValueEdit(values, toChange);
  const random = new Random(1);
  for (const { allocation, start, end } of junk) {
    fillWithOrdinaryBits(toChange(allocation).subarray(start, end), random);
  }

  const allocations: Allocation[] = [];
  for (const [number, bytes] of contents.entries()) {
    const others = [...allocations, ...given.allocations.slice(number + 1)];
    const own = given.allocations.at(number);
    allocations.push({ ...own, bytes, base: freeBase(own?.base, bytes.length, others) });
  }
  return { ...shape, allocations };
}

/** Under every float type these bytes are numbers of a moderate size, neither zeros nor NaNs. */
function fillWithOrdinaryBits(bytes: Uint8Array, random: Random): void {
  for (let at = 0; at < bytes.length; at++) bytes[at] = random.integer(0x3a, 0x43);
}

const NEW_PATTERN_BYTES = 4080;

/** Repeats the contents, which keeps records and indices valid. */
function grown(bytes: Uint8Array | undefined, size: number): Uint8Array {
  if (bytes?.length === size) return bytes;
  const contents = bytes?.length ? bytes : new Uint8Array(Math.min(size, NEW_PATTERN_BYTES));
  if (contents !== bytes) fillWithOrdinaryBits(contents, new Random(2));
  // With a period that is a power of two, an index that wraps around would find the right value.
  const isPowerOfTwo = (contents.length & (contents.length - 1)) === 0;
  const period = isPowerOfTwo && contents.length > 32 ? contents.length - 16 : contents.length;
  const result = Buffer.alloc(size, contents.subarray(0, period));
  result.set(contents);
  return result;
}

/** An allocation keeps its address unless it has grown into another. */
function freeBase(own: number | undefined, size: number, others: readonly Allocation[]): number {
  const isFree = (start: number): boolean =>
    others.every(({ base, bytes }) => start + size <= base || base + bytes.length <= start);
  let base = own ?? defaultBase(0);
  for (let number = 0; !isFree(base); number++) base = defaultBase(number);
  return base;
}
