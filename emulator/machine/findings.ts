import type { Diagnostic, SourceLocation } from '../../support/errors.js';

/** What could give the right bytes here by luck, and wrong ones on a card. */
export const FINDING_CODES = [
  'race-read-write',
  'race-write-write',
  'unwritten-shared-read',
  'store-not-waited',
  'load-not-waited',
  'cache-not-invalidated',
  'hazard',
  'shuffle-across-halves',
  'wmma-partial-exec',
  'wmma-unequal-halves',
] as const;
export type FindingCode = (typeof FINDING_CODES)[number];

export interface Finding extends Diagnostic {
  readonly code: FindingCode;
  readonly location: SourceLocation;
}

/** Columns are left out, since taps shift them from one side of a check to the other. */
export function findingKey({
  code,
  location,
  related = [],
}: Diagnostic & Pick<Finding, 'location'>): string {
  const places = [location, ...related].map(({ file, line }) => `${file}:${line}`);
  return [code, ...places.sort()].join(' ');
}

/** Keeps the first finding of each kind at each place: one bug shows in every lane and block. */
export class Findings {
  private readonly byPlace = new Map<string, Finding>();

  add(finding: Finding): void {
    const key = findingKey(finding);
    if (!this.byPlace.has(key)) this.byPlace.set(key, finding);
  }

  list(): Finding[] {
    return [...this.byPlace.values()];
  }
}
