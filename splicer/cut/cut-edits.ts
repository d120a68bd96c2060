import { controlFlowOf } from '../../ptx/analysis/control-flow.js';
import type { PtxModule, Statement } from '../../ptx/syntax/ast.js';
import { textOf } from '../../ptx/syntax/location.js';
import { insertion, lineBreakOf, type TextEdit } from '../edits.js';
import { formatLines } from '../kernel.js';
import type { Cut } from './cut.js';
import { leadingStatements, type Region } from './region.js';
import type { CutSummary } from './summary.js';
import { calleePrototype, visitCounter, writeCall } from './write-call.js';

/** Declares the callees, and puts a call in the place of each region. */
export function cutEdits(
  module: PtxModule,
  cuts: readonly Cut[],
  modePins: readonly string[],
): TextEdit[] {
  const lineBreak = lineBreakOf(module.text);
  const prototypes = cuts.map((cut) => `${lineBreak}${lineBreak}.extern ${calleePrototype(cut)};`);
  const calls = cuts.map((cut) => {
    const { statements } = cut.region;
    const lines = [
      ...survivors(cut.region).map((statement) => textOf(module, statement)),
      callOpening(cut),
      ...[...modePins, ...copyWaits(cut.region), ...writeCall(cut)].map((line) => `\t${line}`),
      '}',
    ];
    const [start, end] = [statements[0].start, statements[statements.length - 1].end];
    return { start, end, text: lines.join(`${lineBreak}\t`) };
  });
  return [
    insertion(module.headerEnd, prototypes.join('')),
    ...cuts.flatMap(declareCounter),
    ...calls,
  ];
}

/** `cutEdits` again, with more statements just ahead of each call. Every line keeps its number. */
export function precedeCalls(
  edits: readonly TextEdit[],
  cuts: readonly CutSummary[],
  statementsFor: (callee: string) => readonly string[],
): TextEdit[] {
  return edits.map((edit) => {
    const cut = cuts.find((each) => edit.text.includes(callOpening(each)));
    if (!cut) return edit;
    const opening = callOpening(cut);
    const preceded = [...statementsFor(cut.signature.callee), opening].join(' ');
    return { ...edit, text: edit.text.replace(opening, () => preceded) };
  });
}

function callOpening({ region, signature }: Pick<CutSummary, 'region' | 'signature'>): string {
  return `{ // splice: lines ${formatLines(region.lines)} run in ${signature.callee}`;
}

function declareCounter(cut: Cut): TextEdit[] {
  const { body } = cut.region.kernel.entry;
  const visits = visitCounter(cut);
  if (!body || !visits) return [];
  return [insertion(body.start + 1, ` .reg .b32 ${visits}; mov.u32 ${visits}, 0; `)];
}

/** A callee can neither wait for the PTX's asynchronous copies nor count their groups. */
function copyWaits({ instructions }: Region): string[] {
  return instructions.some(({ opcode }) => opcode === 'cp') ? ['cp.async.wait_all;'] : [];
}

/** What other code may name: declarations, the labels at the top, and what debug tables use. */
function survivors(region: Region): Statement[] {
  const flow = controlFlowOf(region.kernel.entry);
  const leading = new Set(leadingStatements(region));
  // ptxas refuses a later `inlined_at` whose position no earlier `.loc` has named.
  const positions = new Map<string, Statement>();
  for (const statement of region.statements.toReversed()) {
    if (statement.kind !== 'directive' || statement.name !== 'loc') continue;
    positions.set(textOf(region.kernel.module, statement), statement);
  }
  const firstPositions = new Set(positions.values());
  return region.statements.filter((statement) => {
    if (statement.kind === 'declaration') return statement.scope === region.scope;
    if (statement.kind === 'directive') return firstPositions.has(statement);
    if (statement.kind !== 'label') return false;
    const isForDebugger =
      statement.label.name.startsWith('$') && flow.branchesTo(statement.index).length === 0;
    return leading.has(statement) || isForDebugger;
  });
}
