/** Taps each stage where the tapped PTX does, so that the check can compare them all. */
import type { Operand, Statement } from '../../../ptx/syntax/ast.js';
import { elementsOf } from '../../../ptx/syntax/operands.js';
import { remembered } from '../../../support/lazy.js';
import { registerNamed } from '../../cut/role-registers.js';
import type { Fragment, Stage, StageSource } from '../../taps/stages.js';
import type { Value } from '../ir/graph.js';
import { input, placeholders, tap } from '../ir/operations.js';
import { U32, U64, unsigned, VOID } from '../ir/types.js';
import { cellOfRegister, Site, type Context } from './site.js';
import type { Cell, Storage } from './variables.js';

interface TapPoint {
  readonly source: StageSource;
  readonly when: 'before' | 'after';
  /** Left out where an instance of a phase starts. */
  readonly fragment?: Fragment;
}

/** The operands of an `mma`, by the letter that ends a stage's name. */
const OPERANDS: Readonly<Partial<Record<string, number>>> = { A: 1, B: 2, C: 3 };

export class Taps {
  private readonly points = new Map<number, TapPoint[]>();

  constructor(stages: readonly StageSource[]) {
    const add = (index: number, point: TapPoint): number =>
      remembered(this.points, index, () => []).push(point);
    for (const source of stages) {
      if (source.stage.phase !== undefined) add(source.start.index, { source, when: 'before' });
      for (const fragment of source.fragments) {
        add(fragment.statement.index, { source, when: fragment.when, fragment });
      }
    }
  }

  statementIndices(): Set<number> {
    return new Set(this.points.keys());
  }

  /** A stage stands for the variables that count its visits. */
  writtenAt(statement: Statement): Storage[] {
    return (this.points.get(statement.index) ?? []).map(({ source }) => source.stage);
  }

  add(context: Context, statement: Statement, when: TapPoint['when']): void {
    for (const point of this.points.get(statement.index) ?? []) {
      if (point.when !== when) continue;
      const { source, fragment } = point;
      if (!fragment || source.stage.phase === undefined) openInstance(context, source.stage);
      if (fragment) tapFragment(context, statement, source, fragment);
    }
  }
}

function labelOf({ name, phase }: Stage): string {
  return phase === undefined ? name : `phase${name.replace('.', '_').toLowerCase()}`;
}

/** A phase's number is an argument, so that a loop can count it up. */
function stageExpression({ name, phase }: Stage): string {
  if (phase === undefined) return `stage::${name}()`;
  const [, part] = name.split('.');
  return part ? `phase_${part.toLowerCase()}($2)` : 'phase($2)';
}

/** Holds the address of the running instance's values. */
function writerOf({ variables }: Context, stage: Stage): Cell {
  return variables.cell(stage, 0, U64, `${labelOf(stage)}_taps`);
}

function openInstance(context: Context, stage: Stage): void {
  const { build, variables, frame } = context;
  const visits = variables.cell(stage, 1, U32, `${labelOf(stage)}_visits`);
  const visit = variables.read(visits);
  const first = build.input(input(frame.firstInstance, U32, 'agree'), 'first_instance');
  const open = tap(`open_stage(${stageExpression(stage)}, $0, $1)`, [U32, U32, U32], U64);
  variables.write(
    writerOf(context, stage),
    build.append(open, first, visit, build.constant(32, stage.phase ?? 0)),
  );
  variables.write(visits, build.add(visit, 1));
}

function fragmentValues(
  context: Context,
  statement: Statement,
  { stage, layout }: StageSource,
  fragment: Fragment,
): Value[] {
  if (stage.phase !== undefined && statement.kind === 'instruction') {
    const site = new Site(context, statement);
    const operands = elementsOf(site.operand(OPERANDS[stage.name.slice(-1)] ?? 0));
    const read = (operand: Operand): Value => site.read(operand, 'b32');
    return operands.slice(0, layout.registers.length).map(read);
  }
  const scope = (statement.kind === 'close' && statement.scope.parent) || statement.scope;
  return fragment.operands.flatMap((name) => {
    const register = registerNamed(context.job.kernel, scope, name);
    return register ? context.variables.read(cellOfRegister(context, register)) : [];
  });
}

function tapFragment(
  context: Context,
  statement: Statement,
  source: StageSource,
  fragment: Fragment,
): void {
  const { build, variables, job } = context;
  const { stage, layout } = source;
  const { columns, elementBytes } = stage;
  const values = fragmentValues(context, statement, source, fragment);
  const writer = variables.read(writerOf(context, stage));
  const [top, left] = fragment.origin;
  const bytesOf = ([row, column]: readonly number[]): number =>
    (row * columns + column) * elementBytes;
  const steps = [layout.groupStep, layout.threadStep, layout.elementStep].map(bytesOf);
  const element = unsigned(8 * elementBytes).name;

  // The registers of one 16x8 result go in one tap, which the layout pass can move as a whole.
  const hasWholeTiles = layout.groupStep[0] === 1 && layout.registers.some(([row]) => row > 0);
  const isResult = stage.name === String(stage.phase) && hasWholeTiles;
  const perTap = isResult ? elementBytes : 1;
  for (let first = 0; first < values.length; first += perTap) {
    const taken = values.slice(first, first + perTap);
    const places = layout.registers.slice(first, first + perTap);
    const offsets = places.map(([row, column]) => bytesOf([top + row, left + column]));
    const text = `tap_registers<${element}, ${steps.join(', ')}>($0, {${offsets.join(', ')}}, ${placeholders(perTap, 1)})`;
    const place = { row: top + places[0][0], column: left + places[0][1], columns };
    const takes = [U64, ...taken.map(({ type }) => unsigned(type.bits))];
    const details = isResult ? { name: 'tap-result', place } : {};
    const made = build.append(tap(text, takes, VOID, details), writer, ...taken);
    made.phase = job.kernel.phases[(stage.phase ?? 0) - 1];
  }
}
