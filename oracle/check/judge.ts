import type { Finding } from '../../emulator/machine/findings.js';
import { holdsOn } from '../../ptx/zluda/doubts.js';
import { tapOnLine } from '../../splicer/native/read-source.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { ExitStatus, SpliceError, type Diagnostic } from '../../support/errors.js';
import { compareBuffer, measureBuffer } from '../compare/buffer-comparison.js';
import { tallyIfEqual } from '../compare/equal-pages.js';
import { explainBuffer } from '../compare/explain-buffer.js';
import { stageTitle } from '../compare/describe.js';
import { diagnose } from '../compare/diagnose.js';
import { measurementOf } from '../compare/distance.js';
import { memoryName, withReferenceNans } from '../compare/nans.js';
import { mismatchesIn, type Tally, type Values } from '../compare/tally.js';
import { partHolding } from '../launch-folder/launch-in-parts.js';
import type { BufferReport, RunReport, SideName, StageReport } from '../report.js';
import type { RunResult, SideResult, Stop } from '../run/request.js';
import { wholeValues } from '../run/touched-pages.js';
import { warpsPerBlock } from '../run/with-room.js';
import {
  applyWaivers,
  inOriginalLine,
  inOriginalLines,
  rejectedTapProblem,
  rivalTapProblem,
  type JudgedFindings,
} from './findings.js';
import { atomicUsesOf } from './atomic-uses.js';
import { judgeBlocks } from './block-races.js';
import type { Input } from './inputs.js';
import { judgeAgainstZluda } from './model-fault.js';
import { bufferProblems, stageProblems, toleranceProblems } from './problems.js';
import type { KernelSides } from './sides.js';
import { elementTypeNamed, typeStoredOn } from './stored-type.js';
import { inWholeBuffers } from './touched-parts.js';
import { variableOf } from './variable-of.js';

const SIDE_TITLES: Readonly<Record<SideName, string>> = {
  reference: 'the original',
  tapped: 'the tapped build',
  release: 'the release build',
  module: 'module.hsaco',
};

/**
 * Decides what a run shows. It passed only if the report has no problem.
 *
 * @param zluda What ZLUDA's build of the original made of the same input.
 */
export function judgeRun(
  kernel: KernelSides,
  input: Input,
  result: RunResult,
  zluda?: SideResult,
): RunReport {
  const { plan } = kernel;
  const sideNames = kernel.sides.map(({ name }) => name);
  const { data, seed, launchNumber, launch } = input;
  const { sides, stop } = result;
  const { variant } = plan.recipe;
  // A variant's values may differ, but it must write the same ones.
  const counts = ({ referenceOnly, nativeOnly }: Tally): boolean =>
    !variant || referenceOnly + nativeOnly > 0;
  const compared = stageReports(kernel, input, result);
  const identicalBeforeFault = stop?.side
    ? compared.filter(({ identical }) => identical).map(({ name }) => name)
    : undefined;
  const faults = stop ? [faultOf(kernel, stop, identicalBeforeFault)] : [];
  const stages = stop ? [] : compared;
  const describe = (reports: readonly StageReport[]): Diagnostic[] =>
    stageProblems(reports, launch, plan.source.file);
  // Of a run that a fault cut short, only values that both sides wrote mean anything.
  const beforeFault =
    stop && !variant ? describe(compared.filter(({ different }) => different > 0)) : [];
  const ranToEnd = !stop && !kernel.stages.stopsEarly;
  const results = zluda && { model: sides[0], zluda, shipped: sides[sides.length - 1] };
  const shippedName = sideNames.includes('module') ? 'module' : 'release';
  const againstZluda = results && judgeAgainstZluda(input, shippedName, results);
  const buffers = againstZluda?.buffers ?? (ranToEnd ? bufferReports(kernel, input, result) : []);
  // Stages can only be compared with the model, so where that is wrong they fail nothing alone.
  const areStagesExcused = againstZluda?.problems.length === 0;
  const { failing, ofOriginal, waived } = judgeFindings(kernel, result);
  const rejectedTaps = sides.flatMap(({ rejectedTap }) =>
    rejectedTap ? rejectedTapProblem(kernel, rejectedTap) : [],
  );
  const problems = [
    ...beforeFault,
    ...faults,
    ...failing,
    ...rejectedTaps,
    ...(areStagesExcused ? [] : describe(stages.filter(counts))),
    ...sides.flatMap(({ rivalTap }) => (rivalTap ? rivalTapProblem(rivalTap) : [])),
    ...(againstZluda?.problems ?? bufferProblems(buffers.filter(counts))),
    ...(variant?.tolerance ? toleranceProblems(stages, buffers, variant.tolerance) : []),
  ];
  const tailRun = sides.every(({ tailSkippedAt }) => !tailSkippedAt);
  const release = sideNames.indexOf(sideNames.includes('release') ? 'release' : 'module');
  const ofBlocks =
    ranToEnd && problems.length === 0
      ? judgeBlocks(
          sides[0],
          sides[release],
          launch.allocations.length,
          atomicUsesOf(kernel, release),
        )
      : undefined;
  problems.push(...(ofBlocks?.races ?? []));
  // They fail nothing by themselves, but may explain a mismatch.
  if (problems.length > 0) problems.push(...ofOriginal, ...unseenVariables(kernel, input));
  if (problems.length > 0 && !stop && !againstZluda) problems.push(...doubtsBehind(kernel, zluda));

  return {
    data,
    seed,
    launchNumber,
    inferred: launch.inferred,
    derived: input.derived?.title,
    grid: launch.grid,
    block: launch.block,
    blocksRun: input.blocks.length,
    stages,
    identicalBeforeFault,
    buffers,
    problems,
    findingsOfOriginal: ofOriginal,
    waived,
    modelFault: againstZluda?.modelFault,
    approximations: [...new Set(sides.flatMap(({ approximations }) => approximations))].sort(),
    instructions: Object.fromEntries(
      sides.map(({ instructions }, index) => [sideNames[index], instructions]),
    ),
    tailRun,
    dependsOnOrder: ofBlocks?.dependsOnOrder.length ? ofBlocks.dependsOnOrder : undefined,
  };
}

/** By allocation, the first byte that differs. Empty unless a buffer's mismatch is the first problem. */
export function bytesToWatch(
  { problems, buffers }: RunReport,
  { parts }: Input,
): Map<number, number> {
  if (problems.at(0)?.code !== 'buffer-mismatch') return new Map();
  // Of several builds, the first is the one that the problem names.
  return new Map(
    buffers.toReversed().flatMap(({ allocation, first }) => {
      if (allocation === undefined || !first) return [];
      const part = parts ? partHolding(parts, allocation, first.offset) : allocation;
      return [[part, first.offset - (parts?.[part].start ?? 0)]];
    }),
  );
}

/** If ZLUDA's build agrees with the model, only a chain that a cut divides can still mislead. */
function doubtsBehind(
  { plan, profile, target }: KernelSides,
  zluda: SideResult | undefined,
): Diagnostic[] {
  const doubts = profile.name === 'zluda' ? plan.doubts.filter(holdsOn(target)) : [];
  return doubts
    .filter(({ isCut, isAround }) => isCut || (!zluda && !isAround))
    .slice(0, 1)
    .map(({ message, line, isCut }) => ({
      code: 'model-in-doubt',
      message: `this may explain it: ${message}`,
      location: { file: plan.source.file, line },
      hint: isCut ? 'Take the whole chain into the cut.' : 'Check with a ZLUDA compiler.',
    }));
}

/**
 * module.hsaco has no lines to match a waiver with. It repeats the code of the other sides, so a
 * kind of finding that was waived there is taken to be the same finding, and listed as such.
 */
function judgeFindings(kernel: KernelSides, { sides }: RunResult): JudgedFindings {
  const findingsOf = (isModule: boolean): Finding[] =>
    sides.flatMap(({ findings }, side) =>
      (kernel.sides[side].name === 'module') === isModule ? findings : [],
    );
  const { failing, ofOriginal, waived } = applyWaivers(
    kernel.plan,
    findingsOf(false),
    sides.at(0)?.findings ?? [],
  );
  const explained = new Set([...failing, ...ofOriginal, ...waived].map(({ code }) => code));
  const inModule = findingsOf(true);
  const inModuleOnly = inModule.filter(({ code }) => !explained.has(code));
  const presumed = [...new Set(waived.map(({ code }) => code))].flatMap((code) => {
    const finding = inModule.find((each) => each.code === code);
    const reason = `every ${code} in module.hsaco is taken to be a waived one, so a new one would not show`;
    return finding ? { ...finding, reason } : [];
  });
  return { failing: [...failing, ...inModuleOnly], ofOriginal, waived: [...waived, ...presumed] };
}

/** A fault in the kernel is a verdict. Any other stop means that there is none. */
function faultOf(
  { plan, sides, stages }: KernelSides,
  { side, status, diagnostic }: Stop,
  identical: readonly string[] = [],
): Diagnostic {
  const located = inOriginalLines(plan, diagnostic);
  if (status !== ExitStatus.failed) throw new SpliceError(status, located);
  const lines = [`in ${SIDE_TITLES[sides[side].name]}: ${located.message}`];
  const last = identical.at(-1);
  if (last !== undefined) {
    const count = `${identical.length} of ${stages.compared.length}`;
    lines.push(`identical up to the fault: ${count} stages, the last being ${stageTitle(last)}`);
  }
  return { ...located, message: lines.join('\n') };
}

function stageReports(
  { stages, outline }: KernelSides,
  input: Input,
  { comparisons, sides }: RunResult,
): StageReport[] {
  const { launch, blocks } = input;
  const ran = { grid: launch.grid, blocks, warpsPerBlock: warpsPerBlock(launch) };
  const tapLines = sides.at(1)?.tapLines;
  return stages.compared.map((stage, place) => {
    const { evidence, distance, ...comparison } = comparisons[place];
    const { equal, different, nativeOnly, referenceOnly: untapped } = comparison;
    const identical = mismatchesIn(comparison) === 0 && comparison.informative;
    const coverage = { ...ran, equal, untapped, tapped: equal + different + nativeOnly };
    const causes = evidence && diagnose(stage, evidence, coverage);
    const tap = evidence && tapOnLine(outline, tapLines?.get(stage.name));
    const measured = distance && measurementOf(distance);
    return {
      name: stage.name,
      lines: stage.lines,
      identical,
      ...comparison,
      causes,
      tap,
      measured,
    };
  });
}

function bufferReports(
  { plan, sides }: KernelSides,
  { launch, derived, parts }: Input,
  run: RunResult,
): BufferReport[] {
  const [reference] = run.sides;
  const { variant } = plan.recipe;
  const compare = (
    name: string,
    expected: Values,
    native: Values,
    type?: string,
    stores?: BufferReport['stores'],
  ): Omit<BufferReport, 'build'> => {
    const actual = withReferenceNans(expected, native, derived?.nanTypes.memory[name]);
    const comparison = compareBuffer(expected, actual);
    if (!variant && !comparison.first) return comparison;
    if (!variant) {
      const line = stores?.reference?.line;
      const element = elementTypeNamed(
        type ?? (line ? typeStoredOn(plan.kernel().entry, line) : undefined),
      );
      return {
        ...comparison,
        stores,
        explanation: element && explainBuffer(expected, actual, element),
      };
    }
    const measured = measureBuffer(expected, actual, comparison, type ?? variant.outputType);
    return { ...comparison, measured };
  };
  return sides.flatMap(({ name: build }, side) => {
    if (build === 'reference') return [];
    const native = run.sides[side];
    const allocations = launch.allocations.map((before, allocation) => {
      const key = memoryName(allocation);
      const [expected, actual] = [reference.memory[allocation], native.memory[allocation]];
      const nanAreas = derived?.nanTypes.memory[key];
      const comparison =
        (variant ? undefined : tallyIfEqual(expected, actual, nanAreas)) ??
        compare(
          key,
          wholeValues(expected, before),
          wholeValues(actual, before),
          before.elementType,
          storesOf(plan, allocation, reference, native),
        );
      return { allocation, name: before.name, build, ...comparison };
    });
    const variables = reference.variables.map(({ name, region }) => {
      const expected = wholeValues(reference.memory[region]);
      const actual = variableOf(native, name, expected.bytes.length);
      return { name, build, ...compare(memoryName(name), expected, actual) };
    });
    return [...inWholeBuffers(allocations, parts), ...variables];
  });
}

function storesOf(
  plan: SplicePlan,
  allocation: number,
  ...sides: SideResult[]
): BufferReport['stores'] {
  const [reference, native] = sides.map(({ watchedStores }) => {
    const location = watchedStores?.get(allocation);
    return location && inOriginalLine(plan, location);
  });
  return (reference ?? native) ? { reference, native } : undefined;
}

function unseenVariables({ plan }: KernelSides, { launch }: Input): Diagnostic[] {
  const names = (launch.variables ?? []).map(({ name }) => name).join(' and ');
  if (!names || plan.cuts.length > 0) return [];
  return [
    {
      code: 'unshared-variables',
      message: `this may explain it: the launch fills ${names}, which an override cannot see`,
      hint: 'Port a range instead of the whole kernel, with --phase or --lines.',
    },
  ];
}
