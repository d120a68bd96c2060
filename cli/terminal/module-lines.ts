/** What the recipe commands say about module.hsaco. */
import type { TargetReport } from '../../oracle/report.js';
import { COMPILER_NAMES, HOW_TO_GET_ZLUDA } from '../../splicer/zluda/find-compiler.js';
import { MODULE_FILE } from '../../splicer/zluda/job.js';
import { colors } from './colors.js';
import { counted } from './layout.js';

export const SKIPPED_MODULE_LINE = `skipped ${MODULE_FILE}, for want of a ZLUDA compiler: ${HOW_TO_GET_ZLUDA}`;

export function formatModule({ build, check }: TargetReport): string[] {
  if (!build?.module) return [];
  const { route, helpers, scratchBytes, unsharedVariables } = build.module;
  const facts = [
    ...(helpers.length > 0 ? [counted(helpers.length, 'helper')] : []),
    scratchBytes > 0 ? `${scratchBytes} bytes of scratch per lane` : 'no scratch',
  ];
  const outcome = check?.verdict === 'bit-exact' ? `; ${describeRun(check.moduleChecked)}` : '';
  const summary = `${MODULE_FILE} by ${COMPILER_NAMES[route]}: ${facts.join(', ')}${outcome}`;
  const warnings = unsharedVariables.map((name) =>
    colors.yellow(`an override has its own copy of ${name}, which the host cannot set or read`),
  );
  return [colors.dim(summary), ...warnings];
}

function describeRun(moduleChecked: boolean | undefined): string {
  if (moduleChecked) return 'run whole, with identical buffers';
  return "NOT run, which needs the zluda numerics and every image's texels";
}
