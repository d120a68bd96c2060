import type { Figure } from '../../emulator/rdna/costs/figures.js';
import type { BudgetName } from '../../splicer/recipe/budgets.js';
import type { Diagnostic } from '../../support/errors.js';
import { withCommas } from '../../support/number-text.js';
import type { BudgetResult, KernelCosts } from './cost-report.js';

/** Undefined if the kernel's costs do not tell. */
type Measure = (kernel: KernelCosts) => number | undefined;

function perBlock(figure: Figure): Measure {
  return ({ executed }) => executed?.mostPerBlock[figure];
}

export const vectorPerWmma: Measure = ({ executed }) =>
  executed?.total.wmma ? executed.total.vector / executed.total.wmma : undefined;

const MEASURES: Readonly<Record<BudgetName, Measure>> = {
  vgprs: ({ vgprs }) => vgprs,
  sgprs: ({ sgprs }) => sgprs,
  scratchBytes: ({ scratchBytes }) => scratchBytes,
  ldsBytes: ({ ldsBytes }) => ldsBytes,
  wavesPerSimd: ({ occupancy }) => occupancy.wavesPerSimd,
  vectorPerWmma,
  instructionsPerBlock: perBlock('instructions'),
  issueCyclesPerBlock: perBlock('issueCycles'),
  wmmaPerBlock: perBlock('wmma'),
  vectorPerBlock: perBlock('vector'),
  ldsLoadConflictsPerBlock: perBlock('ldsLoadConflicts'),
  ldsStoreConflictsPerBlock: perBlock('ldsStoreConflicts'),
  globalBytesReadPerBlock: perBlock('globalBytesRead'),
};

/** These depend on the launch's block and on its dynamic LDS. */
const NEED_A_LAUNCH: readonly BudgetName[] = ['ldsBytes', 'wavesPerSimd'];

export function judgeBudget(kernel: KernelCosts, figure: BudgetName, budget: number): BudgetResult {
  const isKnown = kernel.executed !== undefined || !NEED_A_LAUNCH.includes(figure);
  const value = isKnown ? MEASURES[figure](kernel) : undefined;
  if (value === undefined) return { figure, budget, status: 'not-measured' };
  const isMet = figure === 'wavesPerSimd' ? value >= budget : value <= budget;
  return { figure, budget, value, status: isMet ? 'met' : 'broken' };
}

/** Rounds up, so that a value just over its budget never reads as equal to it. */
function formatFigure(value: number): string {
  return value.toLocaleString('en-US', { maximumFractionDigits: 2, roundingMode: 'ceil' });
}

/** @param file The recipe's. */
export function budgetProblem(
  kernel: KernelCosts,
  result: BudgetResult,
  file?: string,
): Diagnostic {
  const { figure, value } = result;
  const budget = withCommas(result.budget);
  const location = file === undefined ? undefined : { file };
  if (value === undefined) {
    const message = `${figure} has a budget of ${budget}, but ${kernel.name} executed no WMMA`;
    return { code: 'budget-not-measured', message, location, hint: 'Use vectorPerBlock instead.' };
  }
  const side = figure === 'wavesPerSimd' ? 'under' : 'over';
  return {
    code: 'budget-broken',
    message: `${figure} of ${kernel.name} is ${formatFigure(value)}, ${side} its budget of ${budget}`,
    location,
    related: worstConflict(kernel, figure),
    hint: '--costs shows all the counts.',
  };
}

function worstConflict({ executed }: KernelCosts, figure: BudgetName): Diagnostic['related'] {
  if (!figure.includes('Conflicts')) return undefined;
  const access = figure === 'ldsLoadConflictsPerBlock' ? 'load' : 'store';
  const site = executed?.conflicts.find((candidate) => candidate.access === access);
  return site && [site.location];
}
