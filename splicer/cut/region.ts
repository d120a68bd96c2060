import { controlFlowOf } from '../../ptx/analysis/control-flow.js';
import { effectsOf } from '../../ptx/instruction/effects.js';
import type { Phase } from '../../ptx/analysis/phases.js';
import type { Instruction, LineRange, Scope, Statement } from '../../ptx/syntax/ast.js';
import { locationOf } from '../../ptx/syntax/location.js';
import { badInput } from '../../support/errors.js';
import { formatLines, type PtxKernel } from '../kernel.js';

/** One place that control can go on to from a region. */
export interface Exit {
  readonly kind: 'next' | 'branch' | 'ret' | 'exit';
  /** The statement that runs next; past the last one for `ret` and `exit`. */
  readonly target: number;
  /** The label of a `branch`. */
  readonly label: string | undefined;
  /** The statements after which control leaves this way. */
  readonly sources: Statement[];
}

/** Statements `first` to `last`: whole scopes, entered only at the top. */
export interface Region {
  readonly kernel: PtxKernel;
  readonly lines: LineRange;
  readonly first: number;
  readonly last: number;
  readonly statements: readonly Statement[];
  readonly instructions: readonly Instruction[];
  /** The scope that the region lies in. */
  readonly scope: Scope;
  /** Falling through comes first, if it can happen; the others as they first appear. */
  readonly exits: readonly Exit[];
}

export function contains(region: Pick<Region, 'first' | 'last'>, index: number): boolean {
  return index >= region.first && index <= region.last;
}

export function holdsPhase(
  region: Pick<Region, 'first' | 'last'>,
  { first, last }: Phase,
): boolean {
  return contains(region, first) && contains(region, last);
}

/** Throws a located error if the lines cannot be cut out as one piece. */
export function findRegion(kernel: PtxKernel, lines: LineRange): Region {
  const statements = wholeStatements(kernel, lines);
  const first = statements[0].index;
  const last = statements[statements.length - 1].index;
  const instructions = statements.filter((statement) => statement.kind === 'instruction');
  const scope =
    (statements[0].kind === 'open' && statements[0].scope.parent) || statements[0].scope;
  const region = { kernel, lines, first, last, statements, instructions, scope, exits: [] };
  checkScopes(region);
  checkEntries(region);
  checkTargetLists(region);
  return { ...region, exits: findExits(region) };
}

function wholeStatements({ module, entry }: PtxKernel, lines: LineRange): Statement[] {
  const range = `lines ${formatLines(lines)}`;
  const rangeStart = { file: module.file, line: lines.firstLine };
  const isInside = lines.firstLine > entry.firstLine && lines.lastLine < entry.lastLine;
  if (!isInside) {
    const message = `${range} are not inside ${entry.name}, which is on lines ${formatLines(entry)}`;
    throw badInput('range-outside-entry', message, { location: rangeStart });
  }

  const touched = entry.statements.filter(
    ({ firstLine, lastLine }) => lastLine >= lines.firstLine && firstLine <= lines.lastLine,
  );
  const split = touched.find(
    ({ firstLine, lastLine }) => firstLine < lines.firstLine || lastLine > lines.lastLine,
  );
  if (split) {
    const message = `${range} split a statement, which is on lines ${formatLines(split)}`;
    throw badInput('range-splits-statement', message, { location: locationOf(module, split) });
  }
  if (!touched.some(({ kind }) => kind === 'instruction')) {
    throw badInput('range-empty', `${range} hold no instruction`, { location: rangeStart });
  }
  // Labels at the end belong to what follows.
  return touched.slice(0, touched.findLastIndex((statement) => !isInert(statement)) + 1);
}

/** Running it does nothing. */
function isInert({ kind }: Statement): boolean {
  return kind === 'label' || kind === 'directive' || kind === 'declaration';
}

function checkScopes(region: Region): void {
  const { module, entry } = region.kernel;
  for (const statement of region.statements) {
    if (statement.kind !== 'open' && statement.kind !== 'close') continue;
    const { open, close } = statement.scope;
    if (contains(region, open) && contains(region, close)) continue;
    const scope = `${entry.statements[open].firstLine}-${entry.statements[close].lastLine}`;
    const message = `lines ${formatLines(region.lines)} split a scope, which is on lines ${scope}`;
    throw badInput('range-splits-scope', message, { location: locationOf(module, statement) });
  }
}

/** The labels ahead of the region's first instruction or brace. Jumping there is entering it. */
export function leadingStatements({ statements }: Region): Statement[] {
  const firstActive = statements.findIndex((statement) => !isInert(statement));
  return statements.slice(0, firstActive);
}

function checkEntries(region: Region): void {
  const { module, entry } = region.kernel;
  const flow = controlFlowOf(entry);
  for (const statement of region.statements.slice(leadingStatements(region).length)) {
    if (statement.kind !== 'label') continue;
    const jump = flow.branchesTo(statement.index).find(({ index }) => !contains(region, index));
    if (!jump) continue;
    const message =
      `this branch jumps into lines ${formatLines(region.lines)}, ` +
      `to ${statement.label.name} on line ${statement.firstLine}`;
    throw badInput('jump-into-range', message, {
      location: locationOf(module, jump),
      related: [locationOf(module, statement)],
      hint: 'A range is entered only at its top. Take the branch in, or leave the label out.',
    });
  }
}

/** A list that is removed could not be used, and one that stays could name a removed label. */
function checkTargetLists(region: Region): void {
  const { module, entry } = region.kernel;
  for (const statement of entry.statements) {
    if (statement.kind !== 'instruction' || statement.opcode !== 'brx') continue;
    const list = statement.operands.at(-1);
    if (list?.kind !== 'label') continue;
    if (contains(region, statement.index) === contains(region, list.label.index)) continue;
    const message = `lines ${formatLines(region.lines)} part this branch from its targets`;
    throw badInput('range-splits-sequence', message, {
      location: locationOf(module, statement),
      related: [locationOf(module, entry.statements[list.label.index])],
    });
  }
}

function findExits(region: Region): Exit[] {
  const { entry } = region.kernel;
  const flow = controlFlowOf(entry);
  const next: Exit = { kind: 'next', target: region.last + 1, label: undefined, sources: [] };
  const exits = new Map<string, Exit>();
  const leave = (source: Statement, exit: Omit<Exit, 'sources'>): void => {
    const key = `${exit.kind} ${exit.target}`;
    const known = exits.get(key) ?? { ...exit, sources: [] };
    known.sources.push(source);
    exits.set(key, known);
  };

  let nextActive = region.last + 1;
  while (nextActive < flow.exit && isInert(entry.statements[nextActive])) nextActive++;

  for (const instruction of region.instructions) {
    const { opcode } = instruction;
    if (opcode === 'ret' || opcode === 'exit') {
      leave(instruction, { kind: opcode, target: flow.exit, label: undefined });
    }
    if (effectsOf(instruction).control !== 'branch') continue;
    for (const target of flow.targetsOf(instruction)) {
      const label = entry.statements[target];
      if (contains(region, target) || label.kind !== 'label') continue;
      if (target > region.last && target < nextActive) next.sources.push(instruction);
      else leave(instruction, { kind: 'branch', target, label: label.label.name });
    }
  }

  const last = entry.statements[region.last];
  const { control } = last.kind === 'instruction' && !last.guard ? effectsOf(last) : {};
  if (control === undefined || control === 'call') next.sources.push(last);
  return [...(next.sources.length > 0 ? [next] : []), ...exits.values()];
}
