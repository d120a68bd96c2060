import type { CodeObject } from '../../emulator/rdna/code-object.js';
import type { Executions } from '../../emulator/rdna/costs/execution.js';
import { limitsOn, type BudgetName } from '../../splicer/recipe/budgets.js';
import type { Recipe } from '../../splicer/recipe/recipe.js';
import type { Target } from '../../support/target.js';
import type { BuiltKernel } from './built-kernels.js';
import type { BudgetResult, CostReport, KernelCosts } from './cost-report.js';
import { describeKernel } from './describe-kernel.js';
import { budgetProblem, judgeBudget } from './judge-budgets.js';

/** What the release build executed during a check. */
export interface ExecutedCode {
  readonly object: CodeObject;
  readonly executions: Executions;
  readonly sampled: boolean;
}

export function reportCosts(
  { budgets: wanted, variant, file }: Recipe,
  target: Target,
  built: readonly BuiltKernel[],
  executed?: ExecutedCode,
): CostReport {
  const kernels = built.map((kernel) => {
    const execution = executed?.executions.get(kernel.entry);
    const run = executed && execution && { object: executed.object, execution };
    return describeKernel(target.processor, kernel, run);
  });
  const [main] = kernels;
  const judge = ([figure, budget]: [BudgetName, number]): BudgetResult =>
    variant ? { figure, budget, status: 'not-measured' } : judgeBudget(main, figure, budget);
  const budgets = limitsOn(wanted, target.name).map(judge);

  // A figure that even a run cannot give would otherwise never be held to its budget.
  const failsUnmeasured = main.executed !== undefined && !variant;
  const failing = budgets.filter(
    ({ status }) => status === 'broken' || (status === 'not-measured' && failsUnmeasured),
  );
  const isComplete = budgets.every(({ status }) => status !== 'not-measured');
  return {
    kernels,
    sampled: executed?.sampled ?? false,
    budgets,
    notMeasured: isComplete ? undefined : whyNotMeasured(main, variant !== undefined),
    problems: failing.map((result) => budgetProblem(main, result, file)),
  };
}

function whyNotMeasured({ executed }: KernelCosts, isVariant: boolean): string {
  if (isVariant) return 'they are for the exact build';
  return executed ? 'no WMMA ran' : 'no launch ran to its end on the emulator';
}
