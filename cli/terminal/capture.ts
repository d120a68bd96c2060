import { demangle, withoutSignature } from '../../corpus/demangle.js';
import type { Capture } from '../../oracle/capture/capture.js';
import type { KernelSummary } from '../../oracle/capture/summary.js';
import type { ExpectedComparison } from '../../oracle/launch-folder/expected.js';
import { withCommas } from '../../support/number-text.js';
import { formatDiagnostic } from './diagnostic.js';
import { counted, table } from './layout.js';

const NO_LAUNCHES =
  'The program launched no kernel that splice could see. It must load libcuda.so.1 on this machine, and keep LD_PRELOAD for the processes that it starts.';

export async function formatCapture(capture: Capture, out: string): Promise<string[]> {
  const { kernels, graphLaunches, ending, usedBytes } = capture;
  const readable = await demangle(kernels.map(({ name }) => name));
  const nameOf = ({ name }: KernelSummary): string => withoutSignature(readable.get(name) ?? name);
  const rows = table<KernelSummary>(
    [
      { title: 'launches', cell: ({ launches }) => launches },
      { title: 'recorded', cell: ({ folders }) => folders.length },
      { title: 'kernel', cell: nameOf },
    ],
    kernels,
  );
  const warnings = [
    ...kernels.flatMap((kernel) => kernel.notes.map((note) => `${nameOf(kernel)}: ${note}`)),
    ...capture.warnings,
  ];
  if (graphLaunches > 0) {
    const graphs = counted(graphLaunches, 'launch', 'launches');
    warnings.push(`the kernels in ${graphs} of CUDA graphs were not recorded`);
  }
  if (ending.signal) warnings.push(`the program was ended by ${ending.signal}`);

  const recorded = kernels.reduce((sum, { folders }) => sum + folders.length, 0);
  const launched = kernels.reduce((sum, { launches }) => sum + launches, 0);
  const share = `${withCommas(recorded)} of ${counted(launched, 'launch', 'launches')}`;
  const size = `${(usedBytes / 2 ** 20).toFixed(1)} MiB`;
  return [
    ...rows,
    ...warnings.map((message) => formatDiagnostic({ code: 'capture', message }, 'warning')),
    launched > 0 ? `Recorded ${share} in ${out} (${size}).` : NO_LAUNCHES,
  ];
}

/** @param approximations What ran whose bits the emulator does not claim to know. */
export function formatExpected(
  comparisons: readonly ExpectedComparison[],
  approximations: readonly string[],
): string[] {
  const hex = (byte: number): string => `0x${byte.toString(16).padStart(2, '0')}`;
  const lines = comparisons.flatMap(({ name, bytes, different, first }) => {
    if (!first) return [];
    const where = `first at byte ${first.offset}: ${hex(first.actual)}, not ${hex(first.expected)}`;
    return `${name} differs from expected/ in ${withCommas(different)} of ${counted(bytes, 'byte')}, ${where}`;
  });
  if (lines.length === 0) {
    const changed = comparisons.reduce((sum, each) => sum + each.changed, 0);
    const files = counted(comparisons.length, 'buffer');
    return [
      `identical to expected/: ${files}, in which the launch changed ${counted(changed, 'byte')}`,
    ];
  }
  if (approximations.length === 0) return lines;
  return [
    ...lines,
    `A card may give other bits for these, which ran: ${approximations.join(', ')}`,
  ];
}
