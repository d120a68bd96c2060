import { Findings } from '../../emulator/machine/findings.js';
import { READ, SEVERAL_BLOCKS, WRITTEN } from '../../emulator/machine/region.js';
import { addExecutions } from '../../emulator/rdna/costs/execution.js';
import { joinComparisons } from '../compare/stage-comparison.js';
import type { Values } from '../compare/tally.js';
import type { RunResult, SideResult } from './request.js';
import { hasFlag, touchedRanges } from './touched-pages.js';

/**
 * Joins the results of consecutive block ranges into what one thread would have got. Returns
 * undefined if that is not possible, because a range read memory that an earlier one wrote.
 */
export function mergeResults([first, ...rest]: readonly RunResult[]): RunResult | undefined {
  let merged = first;
  for (const later of rest) {
    if (merged.stop) break;
    if (later.sides.some((side, index) => readsEarlierWrites(merged.sides[index], side))) {
      return undefined;
    }
    const { sides, comparisons } = merged;
    merged = {
      sides: later.sides.map((side, index) => mergeSides(sides[index], side)),
      comparisons: later.comparisons.map((next, index) =>
        joinComparisons(comparisons[index], next),
      ),
      shortfalls: largestOf(merged.shortfalls, later.shortfalls),
      stop: later.stop,
    };
  }
  return merged;
}

/** Taps raise these figures with an atomic maximum. */
function largestOf(...tables: (ReadonlyMap<string, number> | undefined)[]): Map<string, number> {
  const largest = new Map<string, number>();
  for (const [stage, value] of tables.flatMap((table) => [...(table ?? [])])) {
    largest.set(stage, Math.max(value, largest.get(stage) ?? 0));
  }
  return largest;
}

function readsEarlierWrites(earlier: SideResult, later: SideResult): boolean {
  return later.memory.some(({ flags }, region) => {
    const earlierFlags = earlier.memory[region].flags;
    for (const [start, end] of touchedRanges(flags)) {
      for (let index = start; index < end; index++) {
        if (flags[index] & READ && earlierFlags[index] & WRITTEN) return true;
      }
    }
    return false;
  });
}

function mergeSides(earlier: SideResult, later: SideResult): SideResult {
  const memory = earlier.memory.map((values, region) => {
    // Unchanged bytes may be the launch's own.
    const changes = hasFlag(later.memory[region].flags, WRITTEN);
    const merged = changes ? { ...values, bytes: new Uint8Array(values.bytes) } : values;
    overlay(merged, later.memory[region]);
    return merged;
  });
  if (earlier.gridTaps && later.gridTaps) overlay(earlier.gridTaps, later.gridTaps);
  return { ...joinRecords(earlier, later), memory };
}

/** What two kernels that ran in turn on one memory did together. The later one is changed. */
export function followedBy(earlier: SideResult, later: SideResult): SideResult {
  later.memory.forEach(({ flags }, region) => addEarlierFlags(flags, earlier.memory[region].flags));
  if (earlier.gridTaps && later.gridTaps) overlay(earlier.gridTaps, later.gridTaps);
  const gridTaps = earlier.gridTaps ?? later.gridTaps;
  return { ...joinRecords(earlier, later), memory: later.memory, gridTaps };
}

/** Blocks of different kernels do not race, so a byte is contested only if it was within one. */
function addEarlierFlags(flags: Uint8Array, earlier: Uint8Array): void {
  const settled = (flag: number): number => (flag & WRITTEN ? flag : flag & ~SEVERAL_BLOCKS);
  for (const [start, end] of touchedRanges(earlier)) {
    for (let index = start; index < end; index++) {
      flags[index] = settled(flags[index]) | settled(earlier[index]);
    }
  }
}

function joinRecords(earlier: SideResult, later: SideResult): SideResult {
  const findings = new Findings();
  for (const finding of [...earlier.findings, ...later.findings]) findings.add(finding);
  return {
    memory: earlier.memory,
    variables: earlier.variables,
    findings: findings.list(),
    approximations: [...new Set([...earlier.approximations, ...later.approximations])].sort(),
    calledFunctions: [...new Set([...earlier.calledFunctions, ...later.calledFunctions])],
    instructions: earlier.instructions + later.instructions,
    // One thread would have overwritten these.
    rejectedTap: later.rejectedTap ?? earlier.rejectedTap,
    tapLines: largestOf(earlier.tapLines, later.tapLines),
    watchedStores: new Map([...(earlier.watchedStores ?? []), ...(later.watchedStores ?? [])]),
    tailSkippedAt: later.tailSkippedAt ?? earlier.tailSkippedAt,
    stages: [...earlier.stages, ...later.stages],
    gridTaps: earlier.gridTaps,
    phaseMarks: new Map([...(earlier.phaseMarks ?? []), ...(later.phaseMarks ?? [])]),
    executions: addExecutions(earlier.executions, later.executions),
  };
}

function overlay(into: Values, { bytes, flags }: Values): void {
  for (const [start, end] of touchedRanges(flags)) {
    for (let index = start; index < end; index++) {
      if (flags[index] & WRITTEN) into.bytes[index] = bytes[index];
      if (flags[index] && into.flags[index]) into.flags[index] |= SEVERAL_BLOCKS;
      into.flags[index] |= flags[index];
    }
  }
}
