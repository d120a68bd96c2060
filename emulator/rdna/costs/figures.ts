/** The figures that make up a kernel's costs. */
import { INSTRUCTION_CLASSES } from '../effects.js';

/** `instructions` is the sum of the classes, and `dualIssue` a part of `vector`. */
export const FIGURES = [
  'instructions',
  ...INSTRUCTION_CLASSES,
  'dualIssue',
  'issueCycles',
  'ldsLoadConflicts',
  'ldsStoreConflicts',
  'globalBytesRead',
] as const;
export type Figure = (typeof FIGURES)[number];

/** One number for each of `FIGURES`. */
export type Counts = Float64Array;

export function noCounts(): Counts {
  return new Float64Array(FIGURES.length);
}

export function columnOf(figure: Figure): number {
  return FIGURES.indexOf(figure);
}
