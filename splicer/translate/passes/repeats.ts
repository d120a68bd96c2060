/** Finds runs of statements that repeat, with no change but constants that step evenly. */
import { remembered } from '../../../support/lazy.js';
import type { Value } from '../ir/graph.js';
import { isAddress } from '../ir/naming.js';
import { keyOf } from '../ir/operations.js';
import { splitOffset } from '../ir/simplify.js';
import type { Schedule } from './schedule.js';

/** Where an argument comes from in each round. */
export type Source =
  /** From outside, or from the same place of its own round. */
  | { readonly kind: 'same' }
  /** As `same`, plus a constant that grows. */
  | { readonly kind: 'stepping'; readonly first: bigint; readonly step: bigint }
  /** From statement `offset` of the round before, and in the first round `initial`. */
  | {
      readonly kind: 'carried';
      readonly initial: Value;
      readonly offset: number;
      readonly element?: number;
    };

interface Run {
  readonly start: number;
  readonly period: number;
  readonly rounds: number;
}

export interface Repeat extends Run {
  /** For each statement of a round, and each of its arguments. */
  readonly sources: readonly Source[][];
  readonly escaping: readonly Value[];
}

/** In products. A shorter round would spend too much of its time on looping. */
const SHORTEST_ROUND = 4;
const LONGEST_ROUND = 64;
const FEWEST_ROUNDS = 3;

/** In the order of the statements. */
export function findRepeats(statements: readonly Value[], users: Schedule['users']): Repeat[] {
  const finder = new RepeatFinder(statements, users);
  const found: Repeat[] = [];
  for (const run of finder.likelyRuns()) {
    const repeat = found.some((other) => overlap(run, other)) ? undefined : finder.confirm(run);
    if (repeat) found.push(repeat);
  }
  return found.sort((first, second) => first.start - second.start);
}

function endOf({ start, period, rounds }: Run): number {
  return start + period * rounds;
}

function overlap(first: Run, second: Run): boolean {
  return first.start < endOf(second) && second.start < endOf(first);
}

/** An argument as the source writes it. */
interface Written {
  readonly variable: Value | undefined;
  readonly element: number | undefined;
  readonly constant: bigint;
}

function written(user: Value, index: number): Written {
  const arg = user.args[index];
  const isSplit = isAddress(user, index) || arg.bits !== undefined;
  const { base, offset: constant } = isSplit ? splitOffset(arg) : { base: arg, offset: 0n };
  if (!base?.is('element')) return { variable: base, element: undefined, constant };
  return { variable: base.args[0], element: base.operation.immediate, constant };
}

class RepeatFinder {
  private readonly positions: Map<unknown, number>;
  /** Equal for statements of the same operation. */
  private readonly kinds: number[];
  private readonly products: number[];

  constructor(
    private readonly statements: readonly Value[],
    private readonly users: Schedule['users'],
  ) {
    this.positions = new Map(statements.map((value, index) => [value, index]));
    const kinds = new Map<string, number>();
    this.kinds = statements.map(({ operation }) =>
      remembered(kinds, keyOf(operation), () => kinds.size),
    );
    this.products = statements.flatMap((value, index) => (value.is('wmma') ? index : []));
  }

  /** Those in which the operations repeat, with the greatest saving first. */
  likelyRuns(): Run[] {
    const { products, kinds } = this;
    const runs: Run[] = [];
    for (let length = SHORTEST_ROUND; length <= LONGEST_ROUND; length++) {
      for (let at = 0; at + length < products.length; at++) {
        const period = products[at + length] - products[at];
        let [start, end] = [products[at], products[at]];
        while (start > 0 && kinds[start - 1] === kinds[start - 1 + period]) start--;
        while (end + period < kinds.length && kinds[end] === kinds[end + period]) end++;
        const rounds = Math.floor((end - start) / period) + 1;
        if (rounds >= FEWEST_ROUNDS)
          runs.push(...this.placements({ start, period, rounds }, end + period));
        while (products[at + 1] < end) at++;
      }
    }
    const saving = ({ period, rounds }: Run): number => period * (rounds - 1);
    return runs.sort((first, second) => saving(second) - saving(first));
  }

  /** The first and the last rounds often differ in their arguments, so shorter runs are tried too. */
  private placements({ start, period, rounds }: Run, end: number): Run[] {
    const slack = end - endOf({ start, period, rounds });
    const starts = [this.narrowest(start, slack + 1), this.narrowest(start, period)];
    return [...new Set(starts)].flatMap((first) =>
      [0, 1, 2].flatMap((skipped) => {
        const from = first + skipped * period;
        const most = Math.floor((end - from) / period);
        return [most, most - 1]
          .filter((count) => count >= FEWEST_ROUNDS)
          .map((count) => ({ start: from, period, rounds: count }));
      }),
    );
  }

  /** Of `count` places to start a round, the one across which the fewest bits are carried. */
  private narrowest(first: number, count: number): number {
    const changes = new Array<number>(count + 1).fill(0);
    for (let at = Math.max(first - count, 0); at < first + count; at++) {
      const value = this.statements[at];
      const lastUse = Math.max(
        at,
        ...(this.users.get(value) ?? []).map((user) => this.positions.get(user) ?? Infinity),
      );
      if (lastUse < first) continue;
      changes[Math.min(Math.max(at + 1 - first, 0), count)] += value.type.bits;
      changes[Math.min(lastUse + 1 - first, count)] -= value.type.bits;
    }
    let live = 0;
    const widths = changes.slice(0, count).map((change) => (live += change));
    return first + widths.indexOf(Math.min(...widths));
  }

  confirm(run: Run): Repeat | undefined {
    const { start, period } = run;
    const escaping = this.statements
      .slice(start, endOf(run))
      .filter((value) => this.users.get(value)?.some((user) => !this.isInside(user, run)));
    if (escaping.some((value) => this.offsetOf(value, run, run.rounds - 1) === undefined))
      return undefined;
    const sources: Source[][] = [];
    for (let offset = 0; offset < period; offset++) {
      const own = this.statements[start + offset].args.map((_, index) =>
        this.sourceOf(run, offset, index),
      );
      if (!own.every((source) => source !== undefined)) return undefined;
      sources.push(own);
    }
    return { ...run, sources, escaping };
  }

  private isInside(item: unknown, run: Run): boolean {
    const position = this.positions.get(item) ?? -1;
    return position >= run.start && position < endOf(run);
  }

  /** Undefined if the value is no statement of that round. */
  private offsetOf(
    value: Value | undefined,
    { start, period }: Run,
    round: number,
  ): number | undefined {
    const offset = (this.positions.get(value) ?? -1) - start - round * period;
    return offset >= 0 && offset < period ? offset : undefined;
  }

  private sourceOf(run: Run, offset: number, index: number): Source | undefined {
    const users = Array.from(
      { length: run.rounds },
      (_, round) => this.statements[run.start + round * run.period + offset],
    );
    const all = users.map((user) => written(user, index));
    const [first, second] = all;
    const carriedFrom = this.offsetOf(second.variable, run, 0);
    if (carriedFrom !== undefined) {
      const isCarried = ({ variable, element, constant }: Written, round: number): boolean =>
        this.offsetOf(variable, run, round) === carriedFrom &&
        element === second.element &&
        constant === 0n;
      if (this.isInside(first.variable, run) || !all.slice(1).every(isCarried)) return undefined;
      const initial = users[0].args[index];
      const isNamed = !isAddress(users[0], index) || first.constant === 0n;
      return isNamed
        ? { kind: 'carried', initial, offset: carriedFrom, element: second.element }
        : undefined;
    }

    const own = this.offsetOf(first.variable, run, 0);
    const step = second.constant - first.constant;
    const fits = ({ variable, element, constant }: Written, round: number): boolean =>
      (own === undefined
        ? variable === first.variable
        : this.offsetOf(variable, run, round) === own) &&
      element === first.element &&
      constant === first.constant + BigInt(round) * step;
    if (!all.every(fits) || (step !== 0n && users[0].args[index].type.bits < 32)) return undefined;
    return step === 0n ? { kind: 'same' } : { kind: 'stepping', first: first.constant, step };
  }
}
