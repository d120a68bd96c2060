import { controlFlowOf, type BasicBlock } from '../../ptx/analysis/control-flow.js';
import type { PtxFunction } from '../../ptx/syntax/ast.js';
import type { StageSource } from './stages.js';

/** By line, 1 where a warp of the entry has no way left to reach any of the stages. */
export function linesPastStages(entry: PtxFunction, sources: readonly StageSource[]): Uint8Array {
  const past = new Uint8Array(entry.lastLine + 1).fill(1, entry.firstLine);
  const markAhead = (first: number, last: number): void => {
    const { statements } = entry;
    past.fill(0, statements[first].firstLine, statements[last].lastLine + 1);
  };
  // The taps' own set-up runs on the line of the opening brace.
  past.fill(0, entry.firstLine, entry.statements[0].firstLine);

  const indexes = sources.flatMap(({ fragments }) =>
    fragments.map(({ statement }) => statement.index),
  );
  const leadToStage = new Set<BasicBlock>();
  for (const block of controlFlowOf(entry).blocks) {
    const inBlock = indexes.filter((index) => index >= block.first && index <= block.last);
    if (inBlock.length === 0) continue;
    markAhead(block.first, Math.max(...inBlock));
    for (const earlier of block.predecessors) leadToStage.add(earlier);
  }
  for (const block of leadToStage) {
    markAhead(block.first, block.last);
    for (const earlier of block.predecessors) leadToStage.add(earlier);
  }
  return past;
}
