/** Numbers the places that access memory, since histories in the heap can hold only numbers. */
import type { SourceLocation } from '../../support/errors.js';

/** A weak reference is dear, so the locations share them. Each keeps its whole group alive. */
const GROUP_SIZE = 256;

interface Site {
  readonly number: number;
  readonly group: readonly SourceLocation[];
}

const sites = new WeakMap<SourceLocation, Site>();
const groups = new Map<number, WeakRef<readonly SourceLocation[]>>();
const collected = new FinalizationRegistry<number>((index) => groups.delete(index));
let group: SourceLocation[] = [];
let count = 0;

/** The number holds for as long as the caller keeps the location. */
export function siteOf(location: SourceLocation): number {
  const known = sites.get(location);
  if (known) return known.number;
  if (count % GROUP_SIZE === 0) {
    group = [];
    groups.set(count / GROUP_SIZE, new WeakRef(group));
    collected.register(group, count / GROUP_SIZE);
  }
  group.push(location);
  sites.set(location, { number: count, group });
  return count++;
}

export function locationOfSite(site: number): SourceLocation {
  const location = groups.get(Math.floor(site / GROUP_SIZE))?.deref()?.[site % GROUP_SIZE];
  if (!location) throw new Error(`the location of site ${site} was not kept`);
  return location;
}
