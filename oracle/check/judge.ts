import type { Finding } from '../../emulator/machine/findings.js';
import type { NativeOutline } from '../../splicer/native/read-source.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { ExitStatus, SpliceError, type Diagnostic } from '../../support/errors.js';
import { compareBuffer } from '../compare/buffer-comparison.js';
import { mismatchesIn, sliceValues, type Values } from '../compare/tally.js';
import type { BufferReport, RunReport, SideName, StageReport } from '../report.js';
import type { RunResult, SideResult, Stop } from '../run/request.js';
import type { StageSet } from '../run/with-room.js';
import { applyWaivers, inOriginalLines, rejectedTapProblem, type JudgedFindings } from './findings.js';
import type { Input } from './inputs.js';
import { bufferProblems, stageProblems } from './problems.js';

export interface Judging {
  readonly plan: SplicePlan;
  readonly stages: StageSet;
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
  const stages = stop ? [] : stageReports(judging, result);
  const buffers = stop ? [] : bufferReports(judging, input, result);
  const { failing, waived } = judgeFindings(judging, result);
  const rejectedTaps = sides.flatMap(({ rejectedTap }) =>
    rejectedTap ? rejectedTapProblem(plan, outline, judging.stages.known, rejectedTap) : [],
  );
  const problems = [
    ...faults,
    ...failing,
    ...rejectedTaps,
    ...stageProblems(stages, launch, plan.kernel.module.file),
    ...bufferProblems(buffers),
  ];
  const tailRun = sides.every(({ tailSkippedAt }) => !tailSkippedAt);
  if (problems.length === 0) problems.push(...emptiness(stages, buffers, tailRun));

  return {
    data,
    seed,
    grid: launch.grid,
    block: launch.block,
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
    sides.flatMap(({ findings }, side) => ((sideNames[side] === 'module') === isModule ? findings : []));
  const { failing, waived } = applyWaivers(plan, findingsOf(false));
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

function stageReports({ stages }: Judging, { comparisons }: RunResult): StageReport[] {
  return stages.compared.map(({ name, lines }, place) => {
    const comparison = comparisons[place];
    const identical = mismatchesIn(comparison) === 0 && comparison.informative;
    return { name, lines, identical, ...comparison };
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

/** The release build has no taps, so it is checked only if the launch writes some buffer. */
function emptiness(
  stages: readonly StageReport[],
  buffers: readonly BufferReport[],
  tailRun: boolean,
): Diagnostic[] {
  if (buffers.some(({ equal }) => equal > 0)) return [];
  // A capture without texels is still worth its stages, and its verdict says what is missing.
  if (!tailRun && stages.length > 0) return [];
  const message = 'neither side wrote any buffer, so nothing shows that the release build works';
  return [{ code: 'nothing-written', message, hint: 'Use a launch that produces output.' }];
}
