import { badInput } from '../../support/errors.js';
import type {
  Instruction,
  LineRange,
  Operand,
  PtxFunction,
  PtxModule,
  Register,
  Statement,
} from '../syntax/ast.js';
import { accessesOf, isCopy } from '../instruction/accesses.js';
import { tile, type Tiling } from './chains.js';
import { controlFlowOf } from './control-flow.js';
import { effectsOf } from '../instruction/effects.js';
import { keyMmaOperands, type KeyedMma } from './mma-values.js';
import type { Mma, MmaForm } from '../instruction/mma.js';

/** The lines run from the start of its first mma to the end of its last. */
export interface Phase extends LineRange, Tiling {
  /** From 1, in the order of the text. */
  readonly number: number;
  /** Statement indices of its first and last mma. */
  readonly first: number;
  readonly last: number;
  readonly mmas: readonly Mma[];
  /** Of the first mma. A phase that mixes forms is never a grid. */
  readonly form: MmaForm;
}

/** Shorter runs are a compiler's interleaving of loads, not separate products. */
const MIN_RUN_LENGTH = 8;

/**
 * A group of mma ends at a branch target, a branch or a barrier, or where an mma uses the group's
 * results other than as its C. A group whose runs of adjacent mma are all long is split into them.
 */
export function findPhases(entry: PtxFunction): Phase[] {
  return findGroups(entry)
    .flatMap((group) => {
      const runs = splitIntoRuns(entry, group);
      return runs.every((run) => run.length >= MIN_RUN_LENGTH) ? runs : [group];
    })
    .map(toPhase);
}

/** One phase for each range, from the mma that start in it. For recipes that group by hand. */
export function phasesFromLines(
  module: PtxModule,
  entry: PtxFunction,
  ranges: readonly LineRange[],
): Phase[] {
  const mmas = [...keyMmaOperands(entry).values()];
  return ranges.map(({ firstLine, lastLine }, index) => {
    const refuse = (cause: string): Error =>
      badInput('bad-phase-lines', `phase ${index + 1} (lines ${firstLine}-${lastLine}) ${cause}`, {
        location: { file: module.file, line: firstLine },
      });
    if (index > 0 && firstLine <= ranges[index - 1].lastLine) {
      throw refuse(`must start after phase ${index}, which ends on ${ranges[index - 1].lastLine}`);
    }
    const inside = mmas.filter(
      ({ mma }) => mma.statement.firstLine >= firstLine && mma.statement.firstLine <= lastLine,
    );
    if (inside.length === 0) throw refuse(`holds no mma of ${entry.name}`);
    return toPhase(inside, index);
  });
}

function toPhase(keyed: readonly KeyedMma[], index: number): Phase {
  const mmas = keyed.map(({ mma }) => mma);
  const first = mmas[0].statement;
  const last = mmas[mmas.length - 1].statement;
  return {
    number: index + 1,
    first: first.index,
    last: last.index,
    firstLine: first.firstLine,
    lastLine: last.lastLine,
    mmas,
    form: mmas[0].form,
    ...tile(keyed),
  };
}

function findGroups(entry: PtxFunction): KeyedMma[][] {
  const keyed = keyMmaOperands(entry);
  const groups: KeyedMma[][] = [];
  if (keyed.size === 0) return groups;

  let results: GroupResults | undefined;
  for (const statement of entry.statements) {
    const next = keyed.get(statement.index);
    if (next) {
      if (!results || results.areConsumedBy(next.mma)) {
        results = new GroupResults();
        groups.push([]);
      }
      groups[groups.length - 1].push(next);
      results.add(next.mma);
    } else if (results && endsGroup(entry, statement)) results = undefined;
    else if (statement.kind === 'instruction') results?.follow(statement);
  }
  return groups;
}

function endsGroup(entry: PtxFunction, statement: Statement): boolean {
  if (statement.kind === 'label')
    return controlFlowOf(entry).branchesTo(statement.index).length > 0;
  if (statement.kind !== 'instruction') return false;
  const { barrier, control } = effectsOf(statement);
  return barrier || (control !== undefined && control !== 'call');
}

/** The registers that hold a group's results as they are, or something computed from them. */
class GroupResults {
  private readonly held = new Map<Register, 'copy' | 'derived'>();

  add({ statement }: Mma): void {
    for (const register of accessesOf(statement).writes) this.held.set(register, 'copy');
  }

  follow(instruction: Instruction): void {
    const { reads, writes, kills } = accessesOf(instruction);
    const sources = reads.flatMap((register) => this.held.get(register) ?? []);
    for (const register of kills) this.held.delete(register);
    if (sources.length === 0) return;
    const state = isCopy(instruction) && !sources.includes('derived') ? 'copy' : 'derived';
    for (const register of writes) this.held.set(register, state);
  }

  areConsumedBy({ a, b, c }: Mma): boolean {
    const stateOf = (operand: Operand): string | undefined =>
      operand.kind === 'register' ? this.held.get(operand.register) : undefined;
    return a.some(stateOf) || b.some(stateOf) || c.map(stateOf).includes('derived');
  }
}

function splitIntoRuns(entry: PtxFunction, group: readonly KeyedMma[]): KeyedMma[][] {
  const runs = [[group[0]]];
  for (let index = 1; index < group.length; index++) {
    const from = group[index - 1].mma.statement.index + 1;
    const between = entry.statements.slice(from, group[index].mma.statement.index);
    if (between.some((other) => other.kind === 'instruction' && !isCopy(other))) runs.push([]);
    runs[runs.length - 1].push(group[index]);
  }
  return runs;
}
