import type { LineRange, Statement } from '../../ptx/syntax/ast.js';
import { badInput, type SpliceError } from '../../support/errors.js';
import { nearestCuttable } from '../cut/nearest-range.js';
import { formatLines, type PtxKernel } from '../kernel.js';
import { align, MAX_DIFFERING_STEPS, pairsOf, type Hunk } from './align.js';
import { compareSteps, Renaming, type Difference } from './compare.js';
import { Outline, type OutlineStep } from './outline.js';

export interface FollowedRange {
  readonly before: LineRange;
  readonly after: LineRange;
  readonly differences: readonly Difference[];
}

/** Finds, in another compile of an entry, what stands for a range, line or register of the first. */
export class Follower {
  private readonly before: Outline;
  private readonly after: Outline;
  /** From the ranges that were followed, which are surer than the alignment of whole entries. */
  private readonly rangePairs: [OutlineStep, OutlineStep][][] = [];
  private whole: readonly Hunk[] | undefined;
  private renaming: Renaming | undefined;

  constructor(before: PtxKernel, after: PtxKernel) {
    this.before = new Outline(before);
    this.after = new Outline(after);
  }

  /** The new range can be cut. */
  range(lines: LineRange): FollowedRange {
    const steps = this.before.within(lines);
    if (steps.length === 0) throw this.lost(lines, 'they hold only copies and launch constants');
    const [first, last] = this.findUnchanged(steps) ?? this.findChanged(steps, lines);
    const found = {
      firstLine: this.margin(steps[0], first, lines, -1).firstLine,
      lastLine: this.margin(steps[steps.length - 1], last, lines, 1).lastLine,
    };
    const after = nearestCuttable(this.after.kernel, found) ?? found;
    const outlines = { before: this.before, after: this.after };
    const { differences, hunks } = compareSteps(outlines, steps, this.after.within(after));
    this.rangePairs.push(pairsOf(hunks));
    this.renaming = undefined;
    return { before: lines, after, differences };
  }

  /** The same end of the same statement. For a copy or a constant, the end of the step before it. */
  line(line: number): number | undefined {
    const step = this.before.steps.findLast(({ statement }) => statement.firstLine <= line);
    const counterpart = this.pairs().find(([old]) => old === step)?.[1].statement;
    if (!step || !counterpart) return undefined;
    return line < step.statement.lastLine ? counterpart.firstLine : counterpart.lastLine;
  }

  /** The name of a register that holds the same value. */
  register(name: string): string | undefined {
    const register = this.before.kernel.entry.registers.find((other) => other.name === name);
    if (!register) return undefined;
    const old = this.before.resolve(register);
    const wanted = typeof old === 'string' ? old : this.renamed().forward.get(old);
    const { registers } = this.after.kernel.entry;
    const holders = registers.filter((other) => this.after.resolve(other) === wanted);
    // Of a value's several copies, the one at the same place in their order.
    const siblings = this.before.kernel.entry.registers.filter(
      (other) => this.before.resolve(other) === old,
    );
    const place = siblings.length === holders.length ? siblings.indexOf(register) : 0;
    return holders.at(place)?.name;
  }

  private renamed(): Renaming {
    if (this.renaming) return this.renaming;
    this.renaming = new Renaming();
    for (const [old, now] of this.pairs()) this.renaming.extend(old, now);
    return this.renaming;
  }

  private pairs(): [OutlineStep, OutlineStep][] {
    return [...this.rangePairs.flat(), ...pairsOf(this.wholeAlignment())];
  }

  private wholeAlignment(): readonly Hunk[] {
    return (this.whole ??= align(this.before.steps, this.after.steps) ?? []);
  }

  /** Unrolled code repeats itself, so the steps must occur as often as before, and go by order. */
  private findUnchanged(steps: readonly OutlineStep[]): [OutlineStep, OutlineStep] | undefined {
    const [old, now] = [this.before.steps, this.after.steps];
    const start = old.indexOf(steps[0]);
    const [oldStarts, newStarts] = [old, now].map((all) => occurrences(all, steps));
    if (newStarts.length !== oldStarts.length) return undefined;
    const found = newStarts[oldStarts.indexOf(start)];
    return [now[found], now[found + steps.length - 1]];
  }

  /** An end that changed itself takes in all that replaced it. */
  private findChanged(steps: readonly OutlineStep[], lines: LineRange): [OutlineStep, OutlineStep] {
    const hunks = this.wholeAlignment();
    if (hunks.length === 0) {
      throw this.lost(lines, `the entries differ in more than ${MAX_DIFFERING_STEPS} instructions`);
    }
    const inside = new Set(steps);
    const kept = pairsOf(hunks).filter(([old]) => inside.has(old));
    if (2 * kept.length < steps.length) {
      throw this.lost(lines, `only ${kept.length} of their ${steps.length} instructions are left`);
    }
    const counterparts = hunks.flatMap(({ isCommon, before, after }) => {
      if (isCommon) return after.filter((_, index) => inside.has(before[index]));
      return before.some((step) => inside.has(step)) ? after : [];
    });
    return [counterparts[0], counterparts[counterparts.length - 1]];
  }

  /** Takes in the copies, constants and braces that the old range had beyond its outermost step. */
  private margin(
    old: OutlineStep,
    now: OutlineStep,
    lines: LineRange,
    direction: 1 | -1,
  ): Statement {
    const next = ({ kernel }: Outline, { index }: Statement): Statement | undefined => {
      const { statements } = kernel.entry;
      let other = index + direction;
      while (statements[other]?.kind === 'directive') other += direction;
      return statements[other];
    };
    const spelling = (statement: Statement): string =>
      statement.kind === 'instruction' ? statement.opcode : statement.kind;
    const steps = new Set(this.after.steps.map(({ statement }) => statement));

    let [oldEdge, newEdge] = [old.statement, now.statement];
    for (;;) {
      const [oldNext, newNext] = [next(this.before, oldEdge), next(this.after, newEdge)];
      if (!oldNext || oldNext.firstLine < lines.firstLine || oldNext.lastLine > lines.lastLine)
        break;
      if (!newNext || steps.has(newNext) || spelling(oldNext) !== spelling(newNext)) break;
      [oldEdge, newEdge] = [oldNext, newNext];
    }
    return newEdge;
  }

  private lost(lines: LineRange, cause: string): SpliceError {
    const message = `lines ${formatLines(lines)} cannot be followed to ${this.after.kernel.module.file}: ${cause}`;
    return badInput('range-lost', message, {
      location: { file: this.before.kernel.module.file, line: lines.firstLine },
      hint: 'Run `splice inspect` on both modules, and set the range by its phases.',
    });
  }
}

function occurrences(all: readonly OutlineStep[], wanted: readonly OutlineStep[]): number[] {
  const starts: number[] = [];
  for (let start = 0; start + wanted.length <= all.length; start++) {
    if (wanted.every(({ shape }, index) => all[start + index].shape === shape)) starts.push(start);
  }
  return starts;
}
