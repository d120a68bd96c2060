/** A recipe's reports as text. */
import { findingKey } from '../../emulator/machine/findings.js';
import { describeInput } from '../../oracle/check/inputs.js';
import { DISTURBED } from '../../oracle/derive/derivation.js';
import { describeCut } from '../../oracle/describe-plan.js';
import {
  describeBasis,
  hasSeveralKernels,
  type BuildReport,
  type CheckReport,
  type RunReport,
  type TargetReport,
} from '../../oracle/report.js';
import { verdictOf } from '../../oracle/verdict.js';
import { formatLines } from '../../splicer/kernel.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { MODULE_FILE } from '../../splicer/zluda/job.js';
import { summarizeBaselines } from '../costs/baselines.js';
import { summarizeCosts } from '../costs/text.js';
import { summarizeCoverage } from './coverage.js';
import { counted, runsOf } from './layout.js';
import { colors } from './colors.js';
import { formatDiagnostic, formatProblems, indent } from './diagnostic.js';
import { formatMeasurements } from './measurements.js';
import { formatModule } from './module-lines.js';
import { describeZludaDistance } from './zluda-distance.js';

const TARGET_WIDTH = 'gfx1201-fp8'.length;
const HASH_DIGITS = 12;

export function formatPlans(plans: readonly SplicePlan[]): string[] {
  const [{ recipe, cuts }] = plans;
  const variant = recipe.variant ? `, variant ${recipe.variant.name}` : '';
  return [
    `recipe  ${recipe.name}${variant}`,
    ...new Set(plans.map(describeModule)),
    ...(cuts.length > 0 ? describeCuts(plans[0]) : [describeOverrides(plans)]),
    '',
  ];
}

function describeModule({ source }: SplicePlan): string {
  const kind = source.isStandIn ? 'the open stand-in, ' : '';
  return `module  ${source.name} (${kind}sha256 ${source.hashes.sha256.slice(0, HASH_DIGITS)})`;
}

function describeOverrides(plans: readonly SplicePlan[]): string {
  const what = plans.length > 1 ? `${plans.length} kernels` : plans[0].source.entryName;
  return `native  ${what}, replaced whole`;
}

function describeCuts({ cuts, phases, phaseCount }: SplicePlan): string[] {
  const cutLines = cuts.map(describeCut).map(({ lines, callee, argumentWords, resultWords }) => {
    const words = `${counted(argumentWords, 'word')} in, ${resultWords} out`;
    return `cut     lines ${formatLines(lines)} -> ${callee} (${words})`;
  });
  const unit = phases.length > 1 ? 'phases' : 'phase';
  const native = phases.length > 0 ? `${unit} ${runsOf(phases)}` : 'no phase';
  return [...cutLines, `native  ${native} of ${phaseCount}`];
}

export function formatTarget(report: TargetReport): string[] {
  const { target, build, check, costs, variant } = report;
  const kernel = hasSeveralKernels(report) ? `  ${report.entry}` : '';
  const label = colors.bold(target.padEnd(TARGET_WIDTH) + kernel);
  const budgetProblems = costs?.problems.map((problem) => formatDiagnostic(problem)) ?? [];
  const overBudget = budgetProblems.length > 0 ? `; ${colors.red('BUDGET NOT MET')}` : '';
  const details = [
    ...budgetProblems,
    ...(build?.warnings ?? []).map((warning) => formatDiagnostic(warning, 'warning')),
    ...(build ? [colors.dim(describeBuild(build)), ...formatModule(report)] : []),
    ...(costs ? [colors.dim(`counts: ${summarizeCosts(costs)}`)] : []),
    ...(costs ? summarizeBaselines(costs) : []).map((line) => colors.dim(line)),
  ];
  if (!check) return [`${label}  built${overBudget}`, ...details.map(indent)];

  const run = check.runs[check.runs.length - 1];
  const waived = new Map(
    check.runs.flatMap((each) => each.waived).map((finding) => [findingKey(finding), finding]),
  );
  const waivers = [...waived.values()].map((finding) =>
    formatDiagnostic({ ...finding, hint: `waived: ${finding.reason}` }),
  );
  const lines = [
    ...formatProblems(verdictOf({ check, variant }).problems),
    ...(run.derived && check.derived ? [derivedAdvice(run.derived)] : []),
    ...waivers,
    ...describeReference(check),
    ...describeTables(check),
    ...formatMeasurements(check),
    ...describeZludaDistance(check),
    ...summarizeCoverage(check).map((line) => colors.dim(line)),
    ...details,
  ];
  return [`${label}  ${describeVerdict(check, run)}${overBudget}`, ...lines.map(indent)];
}

function describeReference({ zludaBuild, verdict }: CheckReport): string[] {
  if (!zludaBuild) return [];
  const { modelFault, skipped, settings } = zludaBuild;
  const fault = modelFault ? [formatDiagnostic(modelFault, 'warning')] : [];
  if (verdict === 'failed') return fault;
  const summary = skipped
    ? `reference: splice's model of ZLUDA; ZLUDA's own build was skipped, as ${skipped}`
    : "reference: ZLUDA's build of the original";
  const values = `IGNORE_DENORMAL=${Number(settings.ignoreDenormal)}, WMMA_F16_REFERENCE=${Number(settings.f16Reference)}`;
  return [...fault, colors.dim(summary), colors.dim(`holds for d4r's ${values}`)];
}

function describeTables({ initialisedTables, verdict }: CheckReport): string[] {
  if (!initialisedTables || verdict === 'failed') return [];
  return [`holds while the host does not overwrite ${initialisedTables.join(', ')}`];
}

function derivedAdvice(title: string): string {
  const advice = title.includes(DISTURBED)
    ? "Only the runs with disturbed WMMAs differ. If the port is right for a reason that they cannot see, add accept: { 'disturbed-wmma': 'the reason' } to the recipe."
    : "If your program never gives the kernel such an input, limit it in the recipe: `parameters` for a scalar or a buffer's contents, `fixed` for the grid or block.";
  return `derived from ${title}\n${advice}`;
}

function describeBuild({ bitcode, inlined }: BuildReport): string {
  const { vgprs, scratchBytes } = inlined;
  const scratch = scratchBytes > 0 ? `${scratchBytes} bytes of scratch per lane` : 'no scratch';
  const subject = bitcode ? `${bitcode}; inlined` : MODULE_FILE;
  return `${subject}: ${counted(vgprs, 'VGPR')}, ${scratch}`;
}

function describeVerdict(check: CheckReport, run: RunReport): string {
  const { verdict, partial, runs } = check;
  const basis = `(${describeBasis(check)})`;
  if (verdict === 'failed') {
    const isCounted = run.stages.length > 0 && !run.stages[0].measured;
    const identical = isCounted ? `, ${countIdentical([run])} identical` : '';
    const where = `on ${run.derived ? 'a derived launch' : describeInput(run)}${identical} ${basis}`;
    return `${colors.red('FAILED')} ${where}`;
  }
  const omissions = partial.length > 0 ? `, partial (${partial.join('; ')})` : '';
  if (verdict === 'inconclusive') {
    const word = colors.yellow(`INCONCLUSIVE${omissions}`);
    return `${word}: nothing differs, but not all was checked ${basis}`;
  }
  if (check.shard) {
    const word = colors.yellow(`shard ${check.shard.index} of ${check.shard.count}${omissions}`);
    return `${word}: nothing differs here, and \`splice join\` gives the verdict ${basis}`;
  }
  if (verdict !== 'bit-exact') {
    const word = verdict === 'measured' ? 'measured' : 'within its tolerance';
    return `${colors.yellow(`${word}, not bit-exact${omissions}`)} ${basis}`;
  }
  const outputs = Math.max(...runs.map(countOutputs));
  const parts = [
    ...(run.stages.length > 0 ? [countIdentical(runs)] : []),
    ...(outputs > 0 ? [`all output buffers (${outputs})`] : []),
  ];
  const word = omissions ? colors.yellow(`bit-exact${omissions}`) : colors.green('bit-exact');
  return `${word}: ${parts.join(' and ')} identical ${basis}`;
}

function countOutputs({ buffers }: RunReport): number {
  const ofRelease = buffers.filter(
    ({ build, againstZluda }) => againstZluda ?? build === 'release',
  );
  return ofRelease.filter(({ equal }) => equal > 0).length;
}

/** A stage may be idle in some launches of a sequence. */
function countIdentical(runs: readonly RunReport[]): string {
  const [{ stages }] = runs;
  const unit = stages.every(({ name }) => /^\d+$/.test(name)) ? 'phase' : 'stage';
  const identical = stages.filter((_, index) => runs.some((run) => run.stages[index].identical));
  return `${identical.length} of ${counted(stages.length, unit)}`;
}

/** What ran, said once for all targets. */
export function formatInputs(reports: readonly TargetReport[]): string[] {
  const runs = reports.flatMap(({ check }) => check?.runs ?? []).filter(({ derived }) => !derived);
  const lines = runs.map(({ data, seed, launchNumber, grid, block, inferred }) => {
    const ofSequence = runs.filter((run) => run.data === data && run.seed === seed);
    const launches = new Set(ofSequence.map((run) => run.launchNumber)).size;
    const what = launchNumber
      ? counted(launches, 'launch', 'launches')
      : `grid (${grid.join()}) x block (${block.join()})`;
    const note = inferred && data !== 'captured' ? ', inferred' : '';
    return `ran     ${describeInput({ data, seed, inferred })}: ${what}${note}`;
  });
  return runs.length > 0 ? ['', ...new Set(lines)] : [];
}
