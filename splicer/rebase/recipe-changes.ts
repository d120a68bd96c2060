import { isDeepStrictEqual } from 'node:util';
import type { Phase } from '../../ptx/analysis/phases.js';
import type { LineRange } from '../../ptx/syntax/ast.js';
import type { CutRequest, Recipe } from '../recipe/recipe.js';
import type { ArgumentRole, ResultRole } from '../recipe/roles.js';
import type { Follower } from './follower.js';
import type { FieldValue, RecipeChange } from './recipe-diff.js';

type LinesKey = 'lines' | 'standInLines';

/** Carries a recipe's lines, registers and phase numbers over, and records each that changed. */
export class RecipeRewriter {
  readonly changes: RecipeChange[] = [];
  /** Fields whose line, register or phase has no counterpart. They keep their values. */
  readonly lost: string[] = [];

  constructor(
    private readonly follower: Follower,
    /** New phase numbers by old ones. */
    private readonly phaseNumbers: ReadonlyMap<number, number>,
  ) {}

  set<Value extends FieldValue>(field: string, before: Value | undefined, after: Value): Value {
    if (!isDeepStrictEqual(before, after)) this.changes.push({ field, before, after });
    return after;
  }

  cut(field: string, cut: CutRequest, key: LinesKey, lines: LineRange): CutRequest {
    const range = cut.phases
      ? { phases: this.phaseRange(`${field}.phases`, cut.phases) }
      : { [key]: this.lines(`${field}.${key}`, cut, key, pairOf(lines)) };
    return {
      ...cut,
      ...range,
      arguments: cut.arguments && this.roles(`${field}.arguments`, cut.arguments),
      results: cut.results && this.roles(`${field}.results`, cut.results),
    };
  }

  stages({ stages }: Recipe): void {
    stages.forEach((stage, index) => {
      const field = `stages[${index}]`;
      if (typeof stage === 'string') {
        const [phase, operand] = stage.split('.');
        const number = this.phaseNumbers.get(Number(phase));
        this.carry(field, stage, number === undefined ? undefined : `${number}.${operand}`);
      } else {
        const { line } = stage;
        if (line !== undefined) this.carry(`${field}.line`, line, this.follower.line(line));
        this.registers(`${field}.registers`, stage.registers);
      }
    });
  }

  waivers({ waive }: Recipe): void {
    waive.forEach(({ line }, index) =>
      this.carry(`waive[${index}].line`, line, this.follower.line(line)),
    );
  }

  private lines(
    field: string,
    cut: CutRequest,
    key: LinesKey,
    after: readonly number[],
  ): readonly number[] {
    if (cut[key]) return this.set(field, cut[key], after);
    this.changes.push({ field, before: undefined, after, beside: cut.standInLines });
    return after;
  }

  private carry<Value extends FieldValue>(
    field: string,
    before: Value,
    after: Value | undefined,
  ): Value {
    if (after === undefined) this.lost.push(`${field} (${before.toString()})`);
    return this.set(field, before, after ?? before);
  }

  private phaseRange(field: string, range: readonly [number, number]): readonly [number, number] {
    const [first, last] = range.map((number) => this.phaseNumbers.get(number));
    return this.carry(field, range, first && last ? [first, last] : undefined);
  }

  private registers(field: string, names: readonly string[]): string[] {
    return names.map((name, index) =>
      this.carry(`${field}[${index}]`, name, this.follower.register(name)),
    );
  }

  private roles<Role extends ArgumentRole | ResultRole>(
    field: string,
    roles: Readonly<Record<string, Role>>,
  ): Record<string, Role> {
    const entries = Object.entries(roles).map(([name, role]): [string, Role] => {
      if (role.role === 'registers') {
        return [name, { ...role, names: this.registers(`${field}.${name}`, role.names) }];
      }
      if (!('phase' in role)) return [name, role];
      const phase = this.carry(
        `${field}.${name}.phase`,
        role.phase,
        this.phaseNumbers.get(role.phase),
      );
      return [name, { ...role, phase }];
    });
    return Object.fromEntries(entries);
  }
}

export function pairOf({ firstLine, lastLine }: LineRange): readonly [number, number] {
  return [firstLine, lastLine];
}

/** A phase keeps its identity if its first mma is still the first of one. */
export function matchPhases(
  follower: Follower,
  before: readonly Phase[],
  after: readonly Phase[],
): Map<number, number> {
  const numbers = new Map<number, number>();
  for (const { number, firstLine } of before) {
    const line = follower.line(firstLine);
    const counterpart = after.find((phase) => phase.firstLine === line);
    if (counterpart) numbers.set(number, counterpart.number);
  }
  return numbers;
}
