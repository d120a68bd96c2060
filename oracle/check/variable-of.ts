import { sliceValues, type Values } from '../compare/tally.js';
import type { SideResult } from '../run/request.js';
import { wholeValues } from '../run/touched-pages.js';

/** A variable that only the cut-out code named is not even loaded, and so was never written. */
export function variableOf({ variables, memory }: SideResult, name: string, size: number): Values {
  const place = variables.find((variable) => variable.name === name);
  if (!place) return { bytes: new Uint8Array(size), flags: new Uint8Array(size) };
  return sliceValues(wholeValues(memory[place.region]), place.offset, place.offset + size);
}
