/** Which values get a statement and a name in the source, and which are written where they are used. */
import type { Value } from './graph.js';
import { splitOffset } from './simplify.js';

export function isInlined(value: Value): boolean {
  return value.kind === 'constant' || value.is('element');
}

/** An address is written as its base and an offset. */
export function isAddress({ operation }: Value, index: number): boolean {
  return operation.text.includes(`@${index}`);
}

/** The variables that stand in the source where a value is used: an element's is its vector. */
export function variablesOf(value: Value | undefined): Value[] {
  if (!value || value.kind === 'constant') return [];
  return value.is('element') ? value.args : [value];
}

/** Those that its definition names. */
export function namedBy(value: Value): Value[] {
  return value.args.flatMap((arg, index) =>
    variablesOf(isAddress(value, index) ? splitOffset(arg).base : arg),
  );
}
