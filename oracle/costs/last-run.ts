/** How the counts moved since the last run into the same output folder. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { FIGURES } from '../../emulator/rdna/costs/figures.js';
import { homeOf, REPORT_FILE, type TargetReport } from '../report.js';
import { baselineFrom, withBaseline } from './baselines.js';

const figures = z.object(Object.fromEntries(FIGURES.map((figure) => [figure, z.number()])));

const kernel = z.object({
  vgprs: z.number(),
  scratchBytes: z.number(),
  ldsBytes: z.number(),
  occupancy: z.object({ wavesPerSimd: z.number() }),
  executed: z.object({ total: figures }).optional(),
});

/** What a baseline reads of a report. That of a mere build, or of an older splice, has less. */
const withCounts = z.object({
  cuts: z.array(z.object({})),
  costs: z.object({ kernels: z.array(kernel).min(1) }),
  check: z.object({ runs: z.array(z.object({ buffers: z.array(z.unknown()) })) }),
});

/** @param out The recipe's output folder, before this run writes to it. */
export function withLastRun(report: TargetReport, out: string | undefined): TargetReport {
  const last =
    out === undefined ? undefined : readReport(path.join(homeOf(out, report), REPORT_FILE));
  return last ? withBaseline(report, baselineFrom('last-run', report, last)) : report;
}

/** A report that is missing or damaged is about to be replaced, so it stops no check. */
function readReport(file: string): TargetReport | undefined {
  try {
    const report: unknown = JSON.parse(fs.readFileSync(file, 'utf8'));
    return withCounts.safeParse(report).success ? (report as TargetReport) : undefined;
  } catch {
    return undefined;
  }
}
