import { effectsOf } from '../../ptx/instruction/effects.js';
import { loopsAround } from '../../ptx/analysis/loops.js';
import type { Phase } from '../../ptx/analysis/phases.js';
import { linesOf } from '../../corpus/report/entry-report.js';
import { classOf } from '../../corpus/report/instruction-mix.js';
import type { Instruction, LineRange, Operand, Register } from '../../ptx/syntax/ast.js';
import { findCrossing, type Crossing } from '../../splicer/cut/crossing.js';
import { contains, findRegion, type Exit, type Region } from '../../splicer/cut/region.js';
import type { PtxKernel } from '../../splicer/kernel.js';
import { SpliceError, type Diagnostic } from '../../support/errors.js';
import { nearestCuttable } from '../../splicer/cut/nearest-range.js';

export interface CrossingRegister {
  readonly name: string;
  readonly type: string;
  /** The operand of a phase that it is, such as `13.A` or `61.D`. */
  readonly role?: string;
}

export interface ExitReport {
  readonly kind: Exit['kind'];
  readonly label?: string;
  readonly fromLines: readonly number[];
  /** Live-outs that the native body must return. */
  readonly returned: readonly CrossingRegister[];
  /** Live-outs that the spliced PTX computes again after the call. */
  readonly recomputed: readonly CrossingRegister[];
}

export interface CuttableRange extends LineRange {
  readonly cuttable: true;
  readonly instructions: number;
  /** Those with an mma in the range, and of these the ones that reach beyond it. */
  readonly phases: readonly number[];
  readonly splitPhases: readonly number[];
  readonly loops: readonly LineRange[];
  readonly liveIns: readonly CrossingRegister[];
  readonly exits: readonly ExitReport[];
  readonly barrierLines: readonly number[];
  /** The lines of each kind of access, such as `global store`. Calls count too. */
  readonly memory: Readonly<Record<string, readonly number[]>>;
}

export interface UncuttableRange extends LineRange {
  readonly cuttable: false;
  readonly problem: Diagnostic;
  readonly nearest: LineRange | null;
}

export type RangeReport = CuttableRange | UncuttableRange;

export function reportRange(kernel: PtxKernel, lines: LineRange): RangeReport {
  try {
    return describe(findCrossing(findRegion(kernel, lines)));
  } catch (error) {
    if (!(error instanceof SpliceError)) throw error;
    const nearest = nearestCuttable(kernel, lines) ?? null;
    return { cuttable: false, ...lines, problem: error.diagnostic, nearest };
  }
}

function describe({ region, liveIns, exits }: Crossing): CuttableRange {
  const { entry } = region.kernel;
  const isInside = ({ statement }: Phase['mmas'][number]): boolean =>
    contains(region, statement.index);
  const phases = region.kernel.phases.filter(({ mmas }) => mmas.some(isInside));
  const withRoles = registerDescriber(region, phases);
  const barriers = region.instructions.filter((instruction) => effectsOf(instruction).barrier);
  const aroundEnd = new Set(loopsAround(entry, region.last));

  return {
    cuttable: true,
    ...region.lines,
    instructions: region.instructions.length,
    phases: phases.map(({ number }) => number),
    splitPhases: phases.filter(({ mmas }) => !mmas.every(isInside)).map(({ number }) => number),
    loops: loopsAround(entry, region.first)
      .filter((loop) => aroundEnd.has(loop) && reachesBeyond(loop, region.lines))
      .map(linesOf),
    liveIns: liveIns.map(withRoles.asInput),
    exits: exits.map(({ exit, liveOuts }) => {
      const registers = [...liveOuts.keys()];
      const isReturned = (register: Register): boolean => liveOuts.get(register)?.kind === 'result';
      return {
        kind: exit.kind,
        label: exit.label,
        fromLines: exit.sources.map(({ lastLine }) => lastLine),
        returned: registers.filter(isReturned).map(withRoles.asOutput),
        recomputed: registers.filter((register) => !isReturned(register)).map(withRoles.asOutput),
      };
    }),
    barrierLines: barriers.map(({ firstLine }) => firstLine),
    memory: memoryLines(region.instructions),
  };
}

function reachesBeyond(outer: LineRange, inner: LineRange): boolean {
  return outer.firstLine < inner.firstLine || outer.lastLine > inner.lastLine;
}

/** An input is named after the first mma that reads it, an output after the last that writes it. */
function registerDescriber(
  region: Region,
  phases: readonly Phase[],
): Record<'asInput' | 'asOutput', (register: Register) => CrossingRegister> {
  const inputs = new Map<Register, string>();
  const outputs = new Map<Register, string>();
  const registersOf = (operands: readonly Operand[]): Register[] =>
    operands.flatMap((operand) => (operand.kind === 'register' ? operand.register : []));

  for (const { number, mmas } of phases) {
    for (const mma of mmas.filter(({ statement }) => contains(region, statement.index))) {
      for (const role of ['a', 'b', 'c'] as const) {
        for (const register of registersOf(mma[role])) {
          if (!inputs.has(register)) inputs.set(register, `${number}.${role.toUpperCase()}`);
        }
      }
      for (const register of registersOf(mma.d)) outputs.set(register, `${number}.D`);
    }
  }
  const describerFor = (roles: ReadonlyMap<Register, string>) => (register: Register) => ({
    name: register.name,
    type: register.type,
    role: roles.get(register),
  });
  return { asInput: describerFor(inputs), asOutput: describerFor(outputs) };
}

function memoryLines(instructions: readonly Instruction[]): Record<string, number[]> {
  const lines: Record<string, number[]> = {};
  for (const instruction of instructions) {
    const { reads, writes, barrier } = effectsOf(instruction);
    if (barrier || reads.length + writes.length === 0) continue;
    (lines[classOf(instruction)] ??= []).push(instruction.firstLine);
  }
  return lines;
}
