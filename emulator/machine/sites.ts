/** Numbers the places that access memory, since histories in the heap can hold only numbers. */
import type { SourceLocation } from '../../support/errors.js';

const numbers = new WeakMap<SourceLocation, number>();
/** Held weakly, so that sites do not keep old programs in memory. */
const locations = new Map<number, WeakRef<SourceLocation>>();
const collected = new FinalizationRegistry<number>((site) => locations.delete(site));
let count = 0;

/** The number holds for as long as the caller keeps the location. */
export function siteOf(location: SourceLocation): number {
  const known = numbers.get(location);
  if (known !== undefined) return known;
  numbers.set(location, count);
  locations.set(count, new WeakRef(location));
  collected.register(location, count);
  return count++;
}

export function locationOfSite(site: number): SourceLocation {
  const location = locations.get(site)?.deref();
  if (!location) throw new Error(`the location of site ${site} was not kept`);
  return location;
}
