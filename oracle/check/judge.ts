import type { NativeOutline } from '../../splicer/native/read-source.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { ExitStatus, SpliceError, type Diagnostic } from '../../support/errors.js';
import { compareBuffer } from '../compare/buffer-comparison.js';
import { mismatchesIn } from '../compare/tally.js';
import type { BufferReport, RunReport, SideName, StageReport } from '../report.js';
import type { RunResult, Stop } from '../run/request.js';
import type { StageSet } from '../run/with-room.js';
import { applyWaivers, inOriginalLines, rejectedTapProblem } from './findings.js';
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
};

/** Decides what a run shows. It passed only if the report has no problem. */
export function judgeRun(judging: Judging, input: Input, result: RunResult): RunReport {
  const { plan, sideNames, outline } = judging;
  const { data, seed, launch } = input;
  const { sides, stop } = result;
  const faults = stop ? [faultOf(judging, stop)] : [];
  const stages = stop ? [] : stageReports(judging, result);
  const buffers = stop ? [] : bufferReports(judging, input, result);
  const { failing, waived } = applyWaivers(
    plan,
    sides.flatMap(({ findings }) => findings),
  );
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
    return launch.allocations.map(({ name }, allocation) => ({
      allocation,
      name,
      build,
      ...compareBuffer(reference.memory[allocation], run.sides[side].memory[allocation]),
    }));
  });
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
