import { Findings } from '../../emulator/machine/findings.js';
import { ORDER_MATTERS, WRITTEN } from '../../emulator/machine/region.js';
import { addExecutions } from '../../emulator/rdna/costs/execution.js';
import { joinComparisons } from '../compare/stage-comparison.js';
import type { Values } from '../compare/tally.js';
import { flagsOfBoth, joinKernelsInTurn, joinRanges, usesEarlierWrites } from './join-memory.js';
import type { RunResult, SideResult } from './request.js';
import type { RangeResult } from './shared-ranges.js';
import { pagesWithFlags, type TouchedMemory } from './touched-pages.js';

/** Joins the results of a launch's block ranges, in any order, into what one thread would have got. */
export class RangeMerger {
  /** Whether a range's result is worthless, as when it used memory that an earlier one wrote. */
  isOrderNeeded = false;
  /** Of the ranges before `next`. */
  private merged: RunResult | undefined;
  private next = 0;
  private readonly early = new Map<number, RunResult>();

  constructor(private readonly rangeCount: number) {}

  add(results: readonly RangeResult[]): void {
    for (const { number, result } of results) this.early.set(number, result);
    for (let later; !this.isOrderNeeded && (later = this.early.get(this.next)); this.next++) {
      this.early.delete(this.next);
      this.merged = this.merged ? mergeResults(this.merged, later) : later;
      this.isOrderNeeded = !this.merged;
    }
  }

  /** Undefined if `isOrderNeeded`. */
  result(): RunResult | undefined {
    if (this.isOrderNeeded || this.merged?.stop || this.next === this.rangeCount)
      return this.merged;
    throw new Error(`the result of range ${this.next} of the blocks is missing`);
  }
}

function mergeResults(earlier: RunResult, later: RunResult): RunResult | undefined {
  if (earlier.stop) return earlier;
  const { sides, comparisons, shortfalls } = earlier;
  // Once it lacks room, one thread runs only the first side, and so may stop elsewhere.
  if (later.stop && shortfalls.size > 0) return undefined;
  if (later.sides.some((side, index) => dependsOn(sides[index], side))) return undefined;
  return {
    sides: later.sides.map((side, index) => mergeSides(sides[index], side)),
    comparisons: later.comparisons.map((next, index) => joinComparisons(comparisons[index], next)),
    shortfalls: largestOf(shortfalls, later.shortfalls),
    stop: later.stop,
  };
}

/** Taps raise these figures with an atomic maximum. */
function largestOf(...tables: (ReadonlyMap<string, number> | undefined)[]): Map<string, number> {
  const largest = new Map<string, number>();
  for (const [stage, value] of tables.flatMap((table) => [...(table ?? [])])) {
    largest.set(stage, Math.max(value, largest.get(stage) ?? 0));
  }
  return largest;
}

function dependsOn(earlier: SideResult, later: SideResult): boolean {
  return later.memory.some((each, region) => usesEarlierWrites(earlier.memory[region], each));
}

function mergeSides(earlier: SideResult, later: SideResult): SideResult {
  const memory = earlier.memory.map((each, region) => joinRanges(each, later.memory[region]));
  if (earlier.gridTaps && later.gridTaps) overlay(earlier.gridTaps, later.gridTaps);
  return { ...joinRecords(earlier, later), memory };
}

/** What two kernels that ran in turn on one memory did together. The earlier one's taps are changed. */
export function followedBy(earlier: SideResult, later: SideResult): SideResult {
  if (earlier.gridTaps && later.gridTaps) overlay(earlier.gridTaps, later.gridTaps);
  const gridTaps = earlier.gridTaps ?? later.gridTaps;
  return { ...joinRecords(earlier, later), memory: memoryAfter([earlier, later]), gridTaps };
}

/** @param results Of kernels that ran in turn on one memory. */
export function memoryAfter(results: readonly SideResult[]): readonly TouchedMemory[] {
  return results
    .map(({ memory }) => memory)
    .reduce((earlier, later) =>
      later.map((each, region) => joinKernelsInTurn(earlier[region], each)),
    );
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
  for (const { start, flags: page } of pagesWithFlags(flags)) {
    for (let index = start; index < start + page.length; index++) {
      const isOverwritten = flags[index] & into.flags[index] & WRITTEN;
      if (isOverwritten && into.bytes[index] !== bytes[index]) into.flags[index] |= ORDER_MATTERS;
      if (flags[index] & WRITTEN) into.bytes[index] = bytes[index];
      into.flags[index] = flagsOfBoth(into.flags[index], flags[index]);
    }
  }
}
