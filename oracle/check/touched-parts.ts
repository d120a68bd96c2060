/** Runs a captured launch whose large buffers are held only in parts. */
import { addTallies } from '../compare/tally.js';
import type { Part } from '../launch-folder/launch-in-parts.js';
import type { BufferReport } from '../report.js';
import type { RunResult } from '../run/request.js';
import type { Input } from './inputs.js';
import { elementTypeNamed } from './stored-type.js';

type Run = (input: Input) => Promise<RunResult>;

/**
 * Finds most of what the sides will touch, so that they need not start again and again. Only the
 * addresses count here, so after a miss it goes on from the block that missed.
 *
 * @param runOriginal Runs the original alone, without taps.
 */
export async function findTouchedParts(input: Input, runOriginal: Run): Promise<void> {
  const { inParts } = input;
  let { blocks } = input;
  while (inParts && !inParts.isWhole) {
    const { stop } = await runOriginal({ ...input, ...inParts.held(), blocks });
    if (!stop?.strayAccess || !inParts.reach(stop.strayAccess.lastByte)) return;
    blocks = blocks.slice(blocks.indexOf(stop.strayAccess.block));
  }
}

/** Runs the launch until no side has reached for a part that was not held. */
export async function runOnParts(
  requested: Input,
  run: Run,
): Promise<{ input: Input; result: RunResult }> {
  const { inParts } = requested;
  for (;;) {
    const input = { ...requested, ...inParts?.held() };
    const result = await run(input);
    const stray = result.stop?.strayAccess;
    if (!stray || !inParts?.reach(stray.lastByte)) return { input, result };
  }
}

/**
 * Turns one build's reports on parts into one for each buffer, with the number, name and offsets
 * that the capture has. A variant's figures do not add up, so its parts keep a report each.
 */
export function inWholeBuffers(reports: BufferReport[], parts?: readonly Part[]): BufferReport[] {
  if (!parts) return reports;
  const buffers: BufferReport[] = [];
  for (const report of reports.map((each) => inWholeBuffer(each, parts))) {
    const { allocation, measured } = report;
    const place = buffers.findIndex((each) => each.allocation === allocation);
    if (place < 0 || allocation === undefined || measured) buffers.push(report);
    else {
      const earlier = buffers[place];
      const shown = earlier.first || !report.first ? earlier : report;
      buffers[place] = { ...shown, ...addTallies(earlier, report) };
    }
  }
  return buffers;
}

function inWholeBuffer(report: BufferReport, parts: readonly Part[]): BufferReport {
  if (report.allocation === undefined) return report;
  const { allocation, name, start } = parts[report.allocation];
  const { first, explanation } = report;
  const elementBytes = elementTypeNamed(explanation?.elementType)?.elementBytes ?? 1;
  return {
    ...report,
    allocation,
    name,
    ...(first && { first: { ...first, offset: start + first.offset } }),
    ...(explanation && {
      explanation: { ...explanation, element: start / elementBytes + explanation.element },
    }),
  };
}
