/** What the code of each side does with atomics, which the flags of a byte do not show. */
import { hasCompareAndSwap } from '../../emulator/rdna/memory/compare-and-swap.js';
import { findReturningAtomic } from '../../emulator/rdna/memory/returning-atomics.js';
import type { Listing } from '../../emulator/rdna/object/listing.js';
import type { SourceLocation } from '../../support/errors.js';
import { machineCodeOf } from '../run/program-spec.js';
import type { Side } from '../run/request.js';
import { gap, type Gap } from './gaps.js';
import type { KernelSides } from './sides.js';

/** Whether each has a compare-and-swap, which never fails between blocks here. */
export interface AtomicUses {
  readonly originalSwaps: boolean;
  readonly portSwaps: boolean;
}

function listingsOf({ program }: Side): Listing[] {
  return Object.values(machineCodeOf(program)?.listings ?? {});
}

/** A translation uses old values as its original does, and its header's loops have their own tests. */
function isHandWritten({ plan }: KernelSides): boolean {
  return !plan.recipe.native.translate;
}

/** @param port The number of the side that ships. */
export function atomicUsesOf(kernel: KernelSides, port: number): AtomicUses {
  const swaps = (side: number): boolean => listingsOf(kernel.sides[side]).some(hasCompareAndSwap);
  return { originalSwaps: swaps(0), portSwaps: isHandWritten(kernel) && swaps(port) };
}

const ONE_ORDER =
  'which depends on the order of blocks, warps and lanes, and they ran in only one order';

/** In that order an atomic's old value may equal an index, which a wrong port could use for it. */
export function gapsOfAtomicOrder(kernel: KernelSides): Gap[] {
  if (!isHandWritten(kernel)) return [];
  const { atomicBeforeCut: line, source } = kernel.plan;
  if (line !== undefined) {
    const message = `a cut may get the old value of this atomic, ${ONE_ORDER}`;
    return [{ ...gap('atomic-order', message), location: { file: source.file, line } }];
  }
  const location = kernel.sides
    .filter(({ name }) => name === 'release')
    .map(returningAtomicOf)
    .at(0);
  const message = `the port uses the old value of this atomic, ${ONE_ORDER}`;
  return location ? [{ ...gap('atomic-order', message), location }] : [];
}

function returningAtomicOf({ program, launching }: Side): SourceLocation | undefined {
  const object = machineCodeOf(program);
  if (!object) return undefined;
  // An override's source may hold the kernels of other ports.
  const names = launching ? object.kernels.map(({ name }) => name) : [];
  const isOwn = (name: string): boolean =>
    [name, name.replace(/_(prep|post\d)$/, '')].includes(program.entry);
  return findReturningAtomic(
    object,
    names.filter((name) => !isOwn(name)),
  );
}
