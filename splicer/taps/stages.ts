import { accessesOf } from '../../ptx/instruction/accesses.js';
import type { Mma, MmaRole } from '../../ptx/instruction/mma.js';
import type { Phase } from '../../ptx/analysis/phases.js';
import type { LineRange, Operand, Register, Statement } from '../../ptx/syntax/ast.js';
import { textOf } from '../../ptx/syntax/location.js';
import { badInput, type SpliceError } from '../../support/errors.js';
import { registerNamed } from '../cut/role-registers.js';
import { widthOf } from '../cut/words.js';
import type { PtxKernel } from '../kernel.js';
import type { RegisterStageRequest } from '../recipe/recipe.js';
import { fragmentLayout, type FragmentLayout, type Offset } from './fragment-layout.js';
import { slotOf } from './tap-table.js';

/** A matrix of values that both sides report, once per instance. Plain data. */
export interface Stage {
  /** `13` for a phase's accumulators, `13.A` for an operand, or the recipe's own name. */
  readonly name: string;
  readonly phase: number | undefined;
  readonly lines: LineRange;
  readonly slot: number;
  readonly rows: number;
  readonly columns: number;
  /** A PTX type such as `f16`. */
  readonly elementType: string;
  readonly elementBytes: number;
  /** The callees whose taps need a running count of the stage's visits, if there are any. */
  readonly countedIn?: readonly string[];
}

/** Where a statement is. Plain data. */
export type Place = Pick<Statement, 'index' | 'start' | 'end'>;

/** Registers of the PTX that hold a part of a stage, just before or after a statement. */
export interface Fragment {
  readonly statement: Place;
  readonly when: 'before' | 'after';
  readonly origin: Offset;
  /** As written: register names, or constants. */
  readonly operands: readonly string[];
}

/** A stage, and where the PTX holds it. */
export interface StageSource {
  readonly stage: Stage;
  /** Of a phase, reaching this starts another instance. Of registers, each fragment is one. */
  readonly start: Place;
  readonly layout: FragmentLayout;
  readonly fragments: readonly Fragment[];
}

export type PhasePart = 'D' | 'A' | 'B' | 'C';

/** Undefined if the fragments of the phase's instruction are not modelled. */
export function phaseStage(
  { module }: PtxKernel,
  phase: Phase,
  part: PhasePart,
): StageSource | undefined {
  const { form, shape, number, mmas } = phase;
  const role = part.toLowerCase() as MmaRole;
  const layout = fragmentLayout(form, role);
  const fitsLayout = (mma: Mma): boolean =>
    mma.form.m === form.m &&
    mma.form.n === form.n &&
    mma.form.types[role] === form.types[role] &&
    (mma.form.k === form.k || part === 'D' || part === 'C');
  if (!layout || !mmas.every(fitsLayout)) return undefined;

  const fragment = (mma: Mma, origin: Offset): Fragment => ({
    statement: placeOf(mma.statement),
    when: part === 'D' ? 'after' : 'before',
    origin,
    operands: mma[role].map((operand: Operand) => textOf(module, operand)),
  });
  const fragments = phase.chains.flatMap(({ mmas: steps, row, column }) => {
    const [top, left] = [row * form.m, column * form.n];
    if (part === 'D') return [fragment(steps[steps.length - 1], [top, left])];
    if (part === 'C') return [fragment(steps[0], [top, left])];
    // Every chain of a row has the same A, and every chain of a column the same B.
    if ((part === 'A' ? column : row) !== 0) return [];
    return steps.map((mma, step) =>
      fragment(mma, part === 'A' ? [top, step * form.k] : [step * form.k, left]),
    );
  });

  const stage = {
    name: part === 'D' ? `${number}` : `${number}.${part}`,
    phase: number,
    lines: { firstLine: phase.firstLine, lastLine: phase.lastLine },
    slot: slotOf(part, number),
    rows: part === 'B' ? shape.k : shape.m,
    columns: part === 'A' ? shape.k : shape.n,
    elementType: form.types[role],
    elementBytes: layout.elementBytes,
  };
  return { stage, start: placeOf(mmas[0].statement), layout, fragments };
}

/** A row for each lane, and a column for each register. */
export function registerStage(
  kernel: PtxKernel,
  request: RegisterStageRequest,
  index: number,
): StageSource {
  const { name, registers: names } = request;
  const statements = statementsOf(kernel, request);
  const [statement] = statements;
  const refuse = (cause: string): Error => badStage(kernel, name, cause, statement.lastLine);
  const everywhere = statements.flatMap((each) => registersAfter(kernel, each, request));
  const registers = everywhere.slice(0, names.length);
  const bits = widthOf(registers[0]) ?? 1;
  if (bits === 1 || everywhere.some((register) => widthOf(register) !== bits)) {
    throw refuse('its registers must all have 16, 32 or 64 bits alike');
  }

  const elementBytes = bits / 8;
  const stage = {
    name,
    phase: undefined,
    lines: { firstLine: statement.firstLine, lastLine: statement.lastLine },
    slot: slotOf('named', index),
    rows: 32,
    columns: registers.length,
    elementType: registers[0].type,
    elementBytes,
  };
  const layout: FragmentLayout = {
    elementBytes,
    elementsPerRegister: 1,
    groupStep: [4, 0],
    threadStep: [1, 0],
    elementStep: [0, 1],
    registers: registers.map((_, column) => [0, column]),
  };
  const fragments = statements.map((each): Fragment => ({
    statement: placeOf(each),
    when: 'after',
    origin: [0, 0],
    operands: names,
  }));
  return { stage, start: placeOf(statement), layout, fragments };
}

function placeOf({ index, start, end }: Statement): Place {
  return { index, start, end };
}

function badStage({ module }: PtxKernel, name: string, cause: string, line: number): SpliceError {
  return badInput('bad-stage', `stage ${name}: ${cause}`, {
    location: { file: module.file, line },
  });
}

/** The one that ends on the stage's line, or else all that write its last register. */
function statementsOf(
  kernel: PtxKernel,
  { name, line, registers }: RegisterStageRequest,
): Statement[] {
  const { entry } = kernel;
  if (line !== undefined) {
    const statement = entry.statements.findLast(({ lastLine }) => lastLine === line);
    if (statement) return [statement];
    throw badStage(kernel, name, `no statement of ${entry.name} ends on this line`, line);
  }
  const last = registers[registers.length - 1];
  const writers = entry.statements.filter(
    (statement) =>
      statement.kind === 'instruction' &&
      accessesOf(statement).writes.some((register) => register.name === last),
  );
  if (writers.length > 0) return writers;
  throw badStage(kernel, name, `${entry.name} writes no register ${last}`, entry.firstLine);
}

function registersAfter(
  kernel: PtxKernel,
  statement: Statement,
  { name, registers }: RegisterStageRequest,
): Register[] {
  const scope = (statement.kind === 'close' && statement.scope.parent) || statement.scope;
  return registers.map((registerName) => {
    const register = registerNamed(kernel, scope, registerName);
    if (register) return register;
    throw badStage(kernel, name, `the kernel uses no register ${registerName}`, statement.lastLine);
  });
}
