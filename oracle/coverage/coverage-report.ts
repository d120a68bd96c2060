/** The `coverage` of a report: what the launches of a check made the original do. */
import type { Instruction, LineRange } from '../../ptx/syntax/ast.js';
import type { Coverage } from './coverage.js';
import { describeObligations, REQUIRED } from './obligations.js';
import { requirementsOf } from './required.js';

export interface Share {
  readonly met: number;
  readonly total: number;
}

export interface MissedCode extends LineRange {
  /** For a guard or select, the way that it never went. Absent for code that never ran. */
  readonly missing?: string;
}

/** A sought obligation, and the instructions of one mnemonic that did not meet it. */
export interface UnmetObligation {
  readonly mnemonic: string;
  readonly obligation: string;
  readonly lines: readonly number[];
}

export interface CodeCoverage {
  /** The lines that the port takes over, with those of the functions that they call. */
  readonly ranges: readonly LineRange[];
  /** Without those that no input can reach in blocks of this size. */
  readonly instructions: Share;
  /** Branches, guards and selects that depend on the inputs. Met if they went both ways. */
  readonly conditions: Share;
  readonly missed: readonly MissedCode[];
  readonly sought: Share;
  readonly unmet: readonly UnmetObligation[];
}

/** A scalar parameter, or the block index along an axis, that the replaced code depends on. */
export interface VariedInput {
  readonly name: string;
  /** Of a parameter, in the parameter block. */
  readonly offset?: number;
  /** How many different values it took. */
  readonly values: number;
}

export interface CoverageReport extends CodeCoverage {
  /** The arithmetic that it was measured under. */
  readonly numerics: string;
  readonly inputs: readonly VariedInput[];
}

function linesOf(instructions: readonly Instruction[]): LineRange {
  const [{ firstLine }] = instructions;
  return { firstLine, lastLine: instructions[instructions.length - 1].lastLine };
}

export function describeCoverage(coverage: Coverage): CodeCoverage {
  const { reached, unreached, conditions } = requirementsOf(coverage);
  const oneWay = conditions.filter(({ missing }) => missing !== 0);
  const missed = [
    ...unreached.map(linesOf),
    ...oneWay
      .filter(({ hidesCode }) => !hidesCode)
      .map(({ site, missing }) => ({
        ...linesOf([site.instruction]),
        missing: describeObligations(missing).join(' or '),
      })),
  ];
  return {
    ranges: coverage.functions.flatMap(({ definition: { statements }, ranges }) =>
      ranges.map(({ first, last }) => ({
        firstLine: statements[first].firstLine,
        lastLine: statements[last].lastLine,
      })),
    ),
    instructions: { met: reached.length, total: reached.length + unreached.flat().length },
    conditions: { met: conditions.length - oneWay.length, total: conditions.length },
    missed: missed.sort((first, second) => first.firstLine - second.firstLine),
    ...describeSought(coverage, reached),
  };
}

function describeSought(
  { sites }: Coverage,
  reached: readonly Instruction[],
): Pick<CodeCoverage, 'sought' | 'unmet'> {
  const unmet = new Map<string, UnmetObligation & { lines: number[] }>();
  const sought = { met: 0, total: 0 };
  for (const instruction of reached) {
    const { mnemonic, firstLine } = instruction;
    const { obligations = 0, met = 0 } = sites.get(instruction) ?? {};
    sought.total += describeObligations(obligations & ~REQUIRED).length;
    sought.met += describeObligations(met & ~REQUIRED).length;
    for (const obligation of describeObligations(obligations & ~met & ~REQUIRED)) {
      const key = `${mnemonic} ${obligation}`;
      const group = unmet.get(key) ?? { mnemonic, obligation, lines: [] };
      group.lines.push(firstLine);
      unmet.set(key, group);
    }
  }
  return { sought, unmet: [...unmet.values()] };
}
