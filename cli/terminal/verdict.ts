/** A recipe's reports as text. */
import { describeInput } from '../../oracle/check/inputs.js';
import { describeCut } from '../../oracle/describe-plan.js';
import type { CheckReport, RunReport, TargetReport } from '../../oracle/report.js';
import { formatLines } from '../../splicer/kernel.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { counted, runsOf } from './layout.js';
import { colors } from './colors.js';
import { formatDiagnostic, formatProblems, indent } from './diagnostic.js';
import { formatModule } from './module-lines.js';

const TARGET_WIDTH = 'gfx1201-fp8'.length;
const HASH_DIGITS = 12;

export function formatPlan({ recipe, source, kernel, cuts, phases }: SplicePlan): string[] {
  const kind = source.isStandIn ? 'the open stand-in, ' : '';
  const hash = source.hashes.sha256.slice(0, HASH_DIGITS);
  const cutLines = cuts.map(describeCut).map(({ lines, callee, argumentWords, resultWords }) => {
    const words = `${counted(argumentWords, 'word')} in, ${resultWords} out`;
    return `cut     lines ${formatLines(lines)} -> ${callee} (${words})`;
  });
  const unit = phases.length > 1 ? 'phases' : 'phase';
  const native =
    phases.length > 0 ? `${unit} ${runsOf(phases.map(({ number }) => number))}` : 'no phase';
  return [
    `recipe  ${recipe.name}`,
    `module  ${source.name} (${kind}sha256 ${hash})`,
    ...cutLines,
    `native  ${native} of ${kernel.phases.length}`,
    '',
  ];
}

export function formatTarget(report: TargetReport): string[] {
  const { target, build, check } = report;
  const label = colors.bold(target.padEnd(TARGET_WIDTH));
  const details = build ? [colors.dim(describeBuild(build)), ...formatModule(report)] : [];
  if (!check) return [`${label}  built`, ...details.map(indent)];

  const run = check.runs[check.runs.length - 1];
  const waivers = run.waived.map((finding) =>
    formatDiagnostic({ ...finding, hint: `waived: ${finding.reason}` }),
  );
  const lines = [...formatProblems(run.problems), ...waivers, ...details];
  return [`${label}  ${describeVerdict(check, run)}`, ...lines.map(indent)];
}

function describeBuild({ bitcode, inlined }: NonNullable<TargetReport['build']>): string {
  const { vgprs, scratchBytes } = inlined;
  const scratch = scratchBytes > 0 ? `${scratchBytes} bytes of scratch per lane` : 'no scratch';
  return `${bitcode}; inlined: ${counted(vgprs, 'VGPR')}, ${scratch}`;
}

function describeVerdict({ verdict, partial, numerics }: CheckReport, run: RunReport): string {
  if (verdict === 'failed') {
    const identical = run.stages.length > 0 ? `, ${countIdentical(run)} identical` : '';
    const where = `on ${describeInput(run)}${identical} (numerics: ${numerics})`;
    return `${colors.red('FAILED')} ${where}`;
  }
  const written = run.buffers.filter(({ build, equal }) => build === 'release' && equal > 0);
  const parts = [
    ...(run.stages.length > 0 ? [countIdentical(run)] : []),
    ...(written.length > 0 ? [`all output buffers (${written.length})`] : []),
  ];
  const word =
    partial.length > 0
      ? colors.yellow(`bit-exact, partial (${partial.join('; ')})`)
      : colors.green('bit-exact');
  return `${word}: ${parts.join(' and ')} identical (numerics: ${numerics})`;
}

function countIdentical({ stages }: RunReport): string {
  const unit = stages.every(({ name }) => /^\d+$/.test(name)) ? 'phase' : 'stage';
  return `${stages.filter(({ identical }) => identical).length} of ${counted(stages.length, unit)}`;
}

/** What ran, said once for all targets. */
export function formatInputs(reports: readonly TargetReport[]): string[] {
  const runs = reports.flatMap(({ check }) => check?.runs ?? []);
  const inputs = runs.map(
    (run) =>
      `ran     ${describeInput(run)}: grid (${run.grid.join()}) x block (${run.block.join()})`,
  );
  return runs.length > 0 ? ['', ...new Set(inputs)] : [];
}
