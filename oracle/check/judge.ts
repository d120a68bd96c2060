import type { Finding } from '../../emulator/machine/findings.js';
import { tapOnLine, type NativeOutline } from '../../splicer/native/read-source.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { ExitStatus, SpliceError, type Diagnostic } from '../../support/errors.js';
import { compareBuffer } from '../compare/buffer-comparison.js';
import { diagnose } from '../compare/diagnose.js';
import { mismatchesIn, sliceValues, type Values } from '../compare/tally.js';
import type { BufferReport, RunReport, SideName, StageReport } from '../report.js';
import type { RunResult, SideResult, Stop } from '../run/request.js';
import { warpsPerBlock } from '../run/with-room.js';
import {
  applyWaivers,
  inOriginalLines,
  rejectedTapProblem,
  type JudgedFindings,
} from './findings.js';
import { racesBetweenBlocks } from './block-races.js';
import type { Input } from './inputs.js';
import { bufferProblems, stageProblems } from './problems.js';
import type { StageChoice } from './stage-choice.js';
import { emptyOutputs, uncalledCuts } from './vacuous.js';

export interface Judging {
  readonly plan: SplicePlan;
  readonly stages: StageChoice;
  /** Of the run's sides, in order. The reference is first. */
  readonly sideNames: readonly SideName[];
  readonly outline: NativeOutline;
}

const SIDE_TITLES: Readonly<Record<SideName, string>> = {
  reference: 'the original',
  tapped: 'the tapped build',
  release: 'the release build',
  module: 'module.hsaco',
};

/** Decides what a run shows. It passed only if the report has no problem. */
export function judgeRun(judging: Judging, input: Input, result: RunResult): RunReport {
  const { plan, sideNames, outline } = judging;
  const { data, seed, launch } = input;
  const { sides, stop } = result;
  const faults = stop ? [faultOf(judging, stop)] : [];
  const compared = stageReports(judging, input, result);
  const stages = stop ? [] : compared;
  const describe = (reports: readonly StageReport[]): Diagnostic[] =>
    stageProblems(reports, launch, plan.kernel.module.file);
  // Of a run that a fault cut short, only values that both sides wrote mean anything.
  const beforeFault = stop ? describe(compared.filter(({ different }) => different > 0)) : [];
  const buffers = stop ? [] : bufferReports(judging, input, result);
  const { failing, waived } = judgeFindings(judging, result);
  const rejectedTaps = sides.flatMap(({ rejectedTap }) =>
    rejectedTap ? rejectedTapProblem(plan, outline, judging.stages.known, rejectedTap) : [],
  );
  const problems = [
    ...beforeFault,
    ...faults,
    ...failing,
    ...rejectedTaps,
    ...describe(stages),
    ...bufferProblems(buffers),
  ];
  const tailRun = sides.every(({ tailSkippedAt }) => !tailSkippedAt);
  if (problems.length === 0) problems.push(...matchedByLuck(judging, input, result, tailRun));

  return {
    data,
    seed,
    grid: launch.grid,
    block: launch.block,
    blocksRun: input.blocks.length,
    stages,
    buffers,
    problems,
    waived,
    approximations: [...new Set(sides.flatMap(({ approximations }) => approximations))].sort(),
    instructions: Object.fromEntries(
      sides.map(({ instructions }, index) => [sideNames[index], instructions]),
    ),
    tailRun,
  };
}

/**
 * module.hsaco has no lines to match a waiver with. It repeats the code of the other sides, so a
 * kind of finding that was waived there is taken to be the same finding.
 */
function judgeFindings({ plan, sideNames }: Judging, { sides }: RunResult): JudgedFindings {
  const findingsOf = (isModule: boolean): Finding[] =>
    sides.flatMap(({ findings }, side) =>
      (sideNames[side] === 'module') === isModule ? findings : [],
    );
  const { failing, waived } = applyWaivers(plan, findingsOf(false), sides.at(0)?.findings ?? []);
  const explained = new Set([...failing, ...waived].map(({ code }) => code));
  const inModuleOnly = findingsOf(true).filter(({ code }) => !explained.has(code));
  return { failing: [...failing, ...inModuleOnly], waived };
}

/** A fault in the kernel is a verdict. Any other stop means that there is none. */
function faultOf({ plan, sideNames }: Judging, { side, status, diagnostic }: Stop): Diagnostic {
  const located = inOriginalLines(plan, diagnostic);
  if (status !== ExitStatus.failed) throw new SpliceError(status, located);
  return { ...located, message: `in ${SIDE_TITLES[sideNames[side]]}: ${located.message}` };
}

function stageReports(
  { stages, sideNames, outline }: Judging,
  input: Input,
  { comparisons, sides }: RunResult,
): StageReport[] {
  const { launch, blocks } = input;
  const ran = { grid: launch.grid, blocks, warpsPerBlock: warpsPerBlock(launch) };
  const tapLines = sides.find((_, side) => sideNames[side] === 'tapped')?.tapLines;
  return stages.compared.map((stage, place) => {
    const { evidence, ...comparison } = comparisons[place];
    const { equal, different, nativeOnly } = comparison;
    const identical = mismatchesIn(comparison) === 0 && comparison.informative;
    const coverage = { ...ran, equal, tapped: equal + different + nativeOnly };
    const causes = evidence && diagnose(stage, evidence, coverage);
    const tap = evidence && tapOnLine(outline, tapLines?.get(stage.name));
    return { name: stage.name, lines: stage.lines, identical, ...comparison, causes, tap };
  });
}

function bufferReports({ sideNames }: Judging, { launch }: Input, run: RunResult): BufferReport[] {
  const [reference] = run.sides;
  return sideNames.flatMap((build, side) => {
    if (build === 'reference') return [];
    const native = run.sides[side];
    const allocations = launch.allocations.map(({ name }, allocation) => ({
      allocation,
      name,
      build,
      ...compareBuffer(reference.memory[allocation], native.memory[allocation]),
    }));
    const variables = reference.variables.map(({ name, region }) => {
      const expected = reference.memory[region];
      const actual = variableOf(native, name, expected.bytes.length);
      return { name, build, ...compareBuffer(expected, actual) };
    });
    return [...allocations, ...variables];
  });
}

/** A variable that only the cut-out code named is not even loaded, and so was never written. */
function variableOf({ variables, memory }: SideResult, name: string, size: number): Values {
  const place = variables.find((variable) => variable.name === name);
  if (!place) return { bytes: new Uint8Array(size), flags: new Uint8Array(size) };
  return sliceValues(memory[place.region], place.offset, place.offset + size);
}

/** Why a run in which everything matched might still not speak for a card. */
function matchedByLuck(
  { plan, stages, sideNames }: Judging,
  { launch }: Input,
  { sides }: RunResult,
  tailRun: boolean,
): Diagnostic[] {
  const [reference] = sides;
  const release = sides[sideNames.indexOf('release')];
  // A capture without texels is still worth its stages, and its verdict says what is missing.
  const restsOnStages = !tailRun && stages.compared.length > 0;
  return [
    ...racesBetweenBlocks(reference, release, launch.allocations.length),
    ...uncalledCuts(plan, release, !tailRun || stages.isNarrowed),
    ...(restsOnStages ? [] : emptyOutputs(reference)),
  ];
}
