/** Joins the reports of all shards of one kernel and target into that of a check of all blocks. */
import { volume } from '../../emulator/machine/launch.js';
import type { Diagnostic } from '../../support/errors.js';
import { addTallies, mismatchesIn } from '../compare/tally.js';
import { joinCosts } from '../costs/join-costs.js';
import type { BufferReport, CheckReport, RunReport, StageReport, TargetReport } from '../report.js';
import { verdictOf } from '../verdict.js';
import { meetingsOf } from './footprints.js';
import {
  stageSubject,
  type IfUnreached,
  type ShardReport,
  type Unexercised,
} from './shard-report.js';

export interface ShardCheck extends CheckReport {
  readonly shard: ShardReport;
}

export interface ReportOfShard extends TargetReport {
  readonly check: ShardCheck;
}

/** @param reports Every shard of one check, once each and in order. */
export function joinReports(reports: readonly ReportOfShard[]): TargetReport {
  const failed = reports.find((report) => verdictOf(report).word === 'failed');
  if (failed) return { ...failed, check: { ...failed.check, verdict: 'failed', shard: undefined } };

  const check = joinChecks(reports.map((report) => report.check));
  const sampled = check.runs.some(({ blocksRun, grid }) => blocksRun < volume(grid));
  const costs = joinCosts(
    reports.flatMap((report) => report.costs ?? []),
    sampled,
  );
  const joined = { ...reports[0], costs, check };
  return { ...joined, check: { ...check, verdict: verdictOf(joined).word } };
}

/** The first shard has the derived launches and the coverage. */
function joinChecks(checks: readonly ShardCheck[]): CheckReport {
  const [first] = checks;
  const gaps = checks.flatMap((check) => check.gaps);
  const partial = checks.flatMap((check) => check.partial);
  const runs: RunReport[] = [];
  for (const [place, { isSplit }] of first.shard.launches.entries()) {
    const parts = checks.map((check) => check.runs[place]);
    const meetings = meetingsOf(checks.flatMap(({ shard }) => shard.launches[place].footprints));
    const unexercised = unexercisedByAll(checks, place);
    const problems = [...meetings.races, ...unexercised.problems];
    runs.push({ ...(isSplit ? parts.reduce(joinRuns) : parts[0]), problems });
    gaps.push(...meetings.gaps, ...unexercised.unreached.flatMap((each) => each.gaps));
    partial.push(...unexercised.unreached.flatMap((each) => each.partial));
    if (problems.length > 0) break;
  }
  const hasFailed = runs.some(({ problems }) => problems.length > 0);
  const builds = checks.flatMap(({ zludaBuild }) => zludaBuild ?? []);
  const distances = checks.flatMap(({ zludaDistance }) => zludaDistance ?? []);
  return {
    ...first,
    shard: undefined,
    runs,
    partial: distinct(partial),
    gaps: hasFailed ? [] : distinct(gaps),
    moduleChecked: first.moduleChecked && checks.every(({ moduleChecked }) => moduleChecked),
    zludaBuild: first.zludaBuild && {
      ...first.zludaBuild,
      compared: builds.every(({ compared }) => compared),
      skipped: builds.find(({ skipped }) => skipped)?.skipped,
      modelFault: builds.find(({ modelFault }) => modelFault)?.modelFault,
    },
    zludaDistance:
      distances.length > 0
        ? {
            buffers: distances.flatMap(({ buffers }) => buffers),
            unknown: distances.find(({ unknown }) => unknown)?.unknown,
          }
        : undefined,
  };
}

/**
 * One shard's blocks may leave a stage idle, or write nothing, but not those of all shards. As in a
 * whole check, a stage that never ran beside others that did is unreached code, and no failure.
 */
function unexercisedByAll(
  checks: readonly ShardCheck[],
  run: number,
): { problems: Diagnostic[]; unreached: IfUnreached[] } {
  const lists = checks.map(
    ({ shard }) => shard.sequences.find(({ lastRun }) => lastRun === run)?.unexercised ?? [],
  );
  const inAll = (isLike: (each: Unexercised) => boolean): boolean =>
    lists.every((list) => list.some(isLike));
  const idle = lists[0].filter(({ subject }) => inAll((each) => each.subject === subject));
  const isAnyExercised = checks[0].runs[run].stages.some(
    ({ name }) => !idle.some(({ subject }) => subject === stageSubject(name)),
  );
  const isUnreached = (stage: string | undefined): boolean =>
    isAnyExercised && stage !== undefined && inAll((each) => each.unreachedStage === stage);
  const failures = idle.filter(({ unreachedStage }) => !isUnreached(unreachedStage));
  return {
    problems: failures.slice(0, 1).map(({ problem }) => problem),
    unreached: checks[0].shard.ifUnreached.filter(({ stage }) => isUnreached(stage)),
  };
}

/** Both have passed. */
function joinRuns(earlier: RunReport, later: RunReport): RunReport {
  const instructions = Object.entries(earlier.instructions).map(([side, count]) => [
    side,
    count + (later.instructions[side as keyof RunReport['instructions']] ?? 0),
  ]);
  return {
    ...earlier,
    blocksRun: earlier.blocksRun + later.blocksRun,
    stages: earlier.stages.map((stage, place) => joinStages(stage, later.stages[place])),
    buffers: joinBuffers([...earlier.buffers, ...later.buffers]),
    findingsOfOriginal: distinct([earlier, later].flatMap((run) => run.findingsOfOriginal ?? [])),
    waived: distinct([...earlier.waived, ...later.waived]),
    dependsOnOrder: earlier.dependsOnOrder ?? later.dependsOnOrder,
    modelFault: earlier.modelFault ?? later.modelFault,
    approximations: distinct([...earlier.approximations, ...later.approximations]).sort(),
    instructions: Object.fromEntries(instructions),
    tailRun: earlier.tailRun && later.tailRun,
  };
}

function joinStages(earlier: StageReport, later: StageReport): StageReport {
  const tally = addTallies(earlier, later);
  const informative = earlier.informative || later.informative;
  return {
    ...later,
    ...earlier,
    ...tally,
    informative,
    identical: informative && mismatchesIn(tally) === 0,
  };
}

function joinBuffers(reports: readonly BufferReport[]): BufferReport[] {
  const joined = new Map<string, BufferReport>();
  for (const report of reports) {
    const key = JSON.stringify([report.build, report.allocation, report.name]);
    const earlier = joined.get(key);
    joined.set(key, earlier ? { ...earlier, ...addTallies(earlier, report) } : report);
  }
  return [...joined.values()];
}

function distinct<T>(items: readonly T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}
