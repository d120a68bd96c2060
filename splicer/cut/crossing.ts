import { accessesOf } from '../../ptx/instruction/accesses.js';
import { livenessOf } from '../../ptx/analysis/liveness.js';
import type { Register } from '../../ptx/syntax/ast.js';
import { locationOf } from '../../ptx/syntax/location.js';
import { badInput } from '../../support/errors.js';
import { formatLines } from '../kernel.js';
import { Definitions } from './definitions.js';
import { Recomputer, type Value } from './recompute.js';
import type { Exit, Region } from './region.js';

export interface ExitCrossing {
  readonly exit: Exit;
  /** Written in the region and live beyond this exit, each with where its value comes from. */
  readonly liveOuts: ReadonlyMap<Register, Value>;
}

/** The registers that cross the borders of a region. */
export interface Crossing {
  readonly region: Region;
  /** Read in the region, or left unchanged on some path and returned. */
  readonly liveIns: readonly Register[];
  /** Live-outs that are not named results and cannot be recomputed: the callee must return them. */
  readonly unnamedResults: readonly Register[];
  readonly exits: readonly ExitCrossing[];
}

/** @param namedResults Registers whose values at the exit the callee is known to return. */
export function findCrossing(
  region: Region,
  namedResults: ReadonlySet<Register> = new Set(),
  definitions = new Definitions(region),
): Crossing {
  const liveAtEntry = liveRegistersAt(region, region.first, region.first);
  const recomputer = new Recomputer(region, definitions, namedResults);
  const unnamed = new Set<Register>();

  const exits = region.exits.map((exit) => {
    const points = exit.sources.map(({ index }) => definitions.after(index));
    const liveOuts = new Map<Register, Value>();
    for (const register of liveRegistersAt(region, exit.target, exit.sources[0].index)) {
      const value = recomputer.valueAt(register, points);
      if (!value) unnamed.add(register);
      if (value?.kind === 'entry' || value?.kind === 'undefined') continue;
      liveOuts.set(register, value ?? { kind: 'result' });
    }
    return { exit, liveOuts };
  });

  const read = new Set(region.instructions.flatMap((instruction) => accessesOf(instruction).reads));
  const liveIns = [...liveAtEntry].filter(
    (register) =>
      definitions.hasValueAtEntry(register) &&
      (read.has(register) || unnamed.has(register) || namedResults.has(register)),
  );
  const unnamedResults = [...unnamed].sort((first, second) => first.id - second.id);
  return { region, liveIns, unnamedResults, exits };
}

/** Refuses a border that the carry flag or a call's parameters cross: no call can carry those. */
function liveRegistersAt(region: Region, index: number, border: number): ReadonlySet<Register> {
  const { module, entry } = region.kernel;
  const { registers, carry, slots } = livenessOf(entry).before(index);
  if (!carry && slots.size === 0) return registers;
  const what = carry ? 'a chain of instructions that pass a carry' : 'the sequence of a call';
  throw badInput('range-splits-sequence', `lines ${formatLines(region.lines)} split ${what}`, {
    location: locationOf(module, entry.statements[border]),
  });
}
