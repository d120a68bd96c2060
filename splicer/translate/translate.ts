/**
 * Translates PTX to HIP source that runs its matrix products on WMMA instructions. Nothing trusts
 * the result: it goes through the same check as a port that a person wrote.
 */
import type { Cut } from '../cut/cut.js';
import { contains } from '../cut/region.js';
import type { PtxKernel } from '../kernel.js';
import { findVariableWrite } from '../override/unshared-variables.js';
import type { Frame, TranslationJob } from './frame.js';
import { CutFrame } from './frames/cut.js';
import { KernelFrame } from './frames/kernel.js';
import { writeBody } from './hip/body.js';
import { chooseLayouts } from './layout/choose-layouts.js';
import { hoistInvariants } from './passes/hoist.js';
import { joinHalves } from './passes/join-halves.js';
import { labelValues } from './passes/label.js';
import { orderMemory } from './passes/memory-order.js';
import { rollRepeats } from './passes/roll.js';
import { schedule } from './passes/schedule.js';
import { shareOperands } from './passes/share-operands.js';
import { findUniformity } from './passes/uniformity.js';
import { refusal } from './refusal.js';
import { toSsa } from './ssa/to-ssa.js';

/** The passes, in order. */
function translateFunction(job: TranslationJob, frame: Frame): string[] {
  const graph = toSsa(job, frame);
  joinHalves(graph);
  findUniformity(graph);
  orderMemory(graph.blocks);
  chooseLayouts(graph);
  shareOperands(graph, job);
  hoistInvariants(graph.blocks);
  labelValues(graph.blocks);
  const ordered = schedule(graph);
  const statements = rollRepeats(graph.build, ordered);
  return frame.wrap(writeBody(graph.blocks, statements, ordered.phis));
}

function sourceFile(definitions: readonly string[][]): string {
  const includeIfUsed = (namespace: string, header: string): string[] =>
    definitions.flat().some((line) => line.includes(`${namespace}::`))
      ? [`#include <splice/translated/${header}>`]
      : [];
  const head = [
    '// Translated from PTX by splice. Line numbers are those of the PTX, and so are names like r12.',
    '// r12_x and r12_y are a value in the layout of a WMMA: see <splice/translated/products.h>.',
    '#include "splice_cut.h"',
    '',
    '#include <splice/translated.h>',
    ...includeIfUsed('helpers', 'images.h'),
    ...includeIfUsed('micro', 'micro.h'),
    '',
    'using namespace splice;',
    'using namespace splice::ptx;',
  ];
  return `${[head, ...definitions].map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

export function refuseVariableWrites({ module, entry }: PtxKernel): void {
  const write = findVariableWrite(entry);
  if (!write) return;
  const cause = `it writes ${write.variable.name}, and an override shares no variable with its module`;
  throw refusal(module, write.instruction, cause);
}

/** @param callees The functions of cuts, if the PTX is spliced already. */
export function translateKernel(job: TranslationJob, callees?: readonly string[]): string {
  refuseVariableWrites(job.kernel);
  return sourceFile([translateFunction(job, new KernelFrame(job, callees))]);
}

export function translateCuts(job: TranslationJob, cuts: readonly Cut[]): string {
  const definitions = cuts.map((cut) => {
    const stages = job.stages.filter(({ start }) => contains(cut.region, start.index));
    return translateFunction({ ...job, stages }, new CutFrame(cut));
  });
  return sourceFile(definitions);
}
