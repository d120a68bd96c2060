import { DataFlow } from '../../ptx/analysis/data-flow.js';
import { effectsOf } from '../../ptx/instruction/effects.js';
import type { PtxFunction } from '../../ptx/syntax/ast.js';
import { typeBits } from '../../ptx/syntax/types.js';
import { reachOf } from '../../emulator/ptx/layout/reach.js';
import type { ElementType } from '../compare/elements.js';

/** Undefined for a name that is no type of whole bytes. */
export function elementTypeNamed(elementType: string | undefined): ElementType | undefined {
  const bits = elementType === undefined ? undefined : typeBits(elementType);
  return elementType && bits && bits % 8 === 0
    ? { elementType, elementBytes: bits / 8 }
    : undefined;
}

/** What the original stores on a line. Floats often leave as plain words, so it follows them back. */
export function typeStoredOn(entry: PtxFunction, line: number): string | undefined {
  for (const fn of reachOf(entry).functions) {
    const store = fn.statements
      .filter((statement) => statement.kind === 'instruction')
      .find((each) => each.firstLine === line && effectsOf(each).writes.length > 0);
    if (!store) continue;
    const [float, ...others] = new DataFlow(fn).madeFloatTypes([store]);
    return float !== undefined && others.length === 0
      ? float
      : store.form.types.at(0)?.replace('x2', '');
  }
  return undefined;
}
