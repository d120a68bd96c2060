import { closest, distance } from 'fastest-levenshtein';

/** "Did you mean ...? " with a blank after it, or nothing if no name is near enough. */
export function suggestion(typed: string, names: readonly string[]): string {
  if (names.length === 0) return '';
  const nearest = closest(typed, names);
  const isNear = distance(typed, nearest) <= Math.max(1, Math.floor(nearest.length / 3));
  return isNear ? `Did you mean ${nearest}? ` : '';
}
