import type { CodeObject } from '../../emulator/rdna/code-object.js';
import { Code } from '../../emulator/rdna/code.js';
import { columnOf, FIGURES, type Figure, type Counts } from '../../emulator/rdna/costs/figures.js';
import { NO_PHASE, type Execution } from '../../emulator/rdna/costs/execution.js';
import { occupancyOf } from '../../emulator/rdna/costs/occupancy.js';
import { isHandOver } from '../../emulator/rdna/costs/running-sums.js';
import { opcodeOf } from '../../emulator/rdna/decode.js';
import { INSTRUCTION_CLASSES } from '../../emulator/rdna/effects.js';
import { remembered } from '../../support/lazy.js';
import type { BuiltKernel } from './built-kernels.js';
import type { ConflictSite, ExecutedCosts, KernelCosts, PhaseCosts } from './cost-report.js';

export interface ExecutedKernel {
  readonly object: CodeObject;
  readonly execution: Execution;
}

export function describeKernel(
  processor: string,
  built: BuiltKernel,
  run: ExecutedKernel | undefined,
): KernelCosts {
  const { name, waveSize, workgroupMode, vgprs, sgprs, scratchBytes, maxThreads } = built;
  const largest = { waves: Math.ceil(maxThreads / waveSize), ldsBytes: built.ldsBytes };
  const shapes = run?.execution.shapes ?? [largest];
  const [occupancy] = shapes
    .map((shape) => occupancyOf(processor, built, shape))
    .sort((first, second) => first.wavesPerSimd - second.wavesPerSimd);
  return {
    name,
    waveSize,
    workgroupMode,
    vgprs,
    sgprs,
    scratchBytes,
    ldsBytes: Math.max(...shapes.map(({ ldsBytes }) => ldsBytes)),
    occupancy,
    executed: run && describeExecution(Code.of(run.object, waveSize), run.execution),
  };
}

function describeExecution(code: Code, execution: Execution): ExecutedCosts {
  const { blocks, waves, total, mostPerBlock, phases } = execution;
  return {
    blocks,
    waves,
    total: named(FIGURES, total),
    mostPerBlock: named(FIGURES, mostPerBlock),
    phases: phases && describePhases(phases),
    conflicts: conflictSites(code, execution),
    opcodes: opcodeCounts(code, execution),
  };
}

function named<Name extends Figure>(names: readonly Name[], counts: Counts): Record<Name, number> {
  const entries = names.map((name) => [name, counts[columnOf(name)]]);
  return Object.fromEntries(entries) as Record<Name, number>;
}

function describePhases(phases: ReadonlyMap<number, Counts>): PhaseCosts[] | undefined {
  const rows = [...phases]
    .map(([phase, counts]) => ({
      phase: phase === NO_PHASE ? null : phase,
      ...named([...INSTRUCTION_CLASSES, 'issueCycles'], counts),
    }))
    .sort((first, second) => (first.phase ?? Infinity) - (second.phase ?? Infinity));
  return rows.some(({ phase }) => phase !== null) ? rows : undefined;
}

function conflictSites(code: Code, { conflicts, executions }: Execution): ConflictSite[] {
  const sites = code.listing.texts.flatMap((text, index): ConflictSite | [] => {
    if (conflicts[index] === 0) return [];
    return {
      location: code.location(index),
      access: opcodeOf(text)?.access?.kind === 'load' ? 'load' : 'store',
      executions: executions[index],
      conflicts: conflicts[index],
    };
  });
  return sites.sort((first, second) => second.conflicts - first.conflicts);
}

/** Reports tell DPP and dual issue from the plain instruction, but not its two encodings apart. */
function spellingOf(text: string): string {
  return text.split(' ', 1)[0].replace(/_e(32|64)/, '');
}

function opcodeCounts({ listing }: Code, { executions }: Execution): Record<string, number> {
  const counts = new Map<string, number>();
  const opcodesOfForms = new Map<number, string>();
  listing.texts.forEach((text, index) => {
    if (executions[index] === 0 || isHandOver(text)) return;
    const spell = (): string => text.split(' :: ').map(spellingOf).join(' :: ');
    const opcode = remembered(opcodesOfForms, listing.forms.firsts[index], spell);
    counts.set(opcode, (counts.get(opcode) ?? 0) + executions[index]);
  });
  return Object.fromEntries([...counts].sort(([, first], [, second]) => second - first));
}
