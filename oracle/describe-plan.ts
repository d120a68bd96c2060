import type { CutSummary } from '../splicer/cut/summary.js';
import { argumentWords, calleeDeclaration, resultWords } from '../splicer/native/call-signature.js';
import type { SplicePlan } from '../splicer/plan.js';
import type { Target } from '../support/target.js';
import { REPORT_FORMAT, REPORT_VERSION, type CutReport, type TargetReport } from './report.js';

/** The part of a report that is known once the cut is. */
export function describePlan(plan: SplicePlan, target: Target): TargetReport {
  const { recipe, source } = plan;
  const { override, variant } = recipe;
  return {
    format: REPORT_FORMAT,
    version: REPORT_VERSION,
    recipe: recipe.name,
    target: target.name,
    module: {
      name: source.name,
      ...source.hashes,
      standIn: source.isStandIn,
      lacksPtx: source.builds && true,
    },
    entry: source.entryName,
    phases: { total: plan.phaseCount, cut: plan.phases },
    cuts: plan.cuts.map(describeCut),
    replacement: override && {
      waveSize: override.waveSize,
      workgroupMode: override.workgroupMode,
      blockOrder: override.blockOrder,
      kernelCount: override.kernelCount,
    },
    variant: variant && { name: variant.name, tolerance: variant.tolerance },
    denormals: plan.host.denormals,
  };
}

export function describeCut({ region, signature, liveIns, recomputed }: CutSummary): CutReport {
  return {
    callee: signature.callee,
    declaration: calleeDeclaration(signature),
    lines: region.lines,
    liveIns,
    argumentWords: argumentWords(signature),
    resultWords: resultWords(signature),
    recomputed,
    exits: signature.exits,
  };
}
