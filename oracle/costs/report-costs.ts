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
  /** Whether other shards have the rest of the blocks. */
  readonly isShard: boolean;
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
  const limits = limitsOn(wanted, target.name);
  let postponed: string | undefined;
  if (variant) postponed = 'they are for the exact build';
  else if (executed?.isShard) postponed = '`splice join` judges them';
  return {
    ...judgeCosts(kernels, limits, { file, postponed }),
    sampled: executed?.sampled ?? false,
  };
}

interface Judging {
  /** The recipe's, if it is known. */
  readonly file?: string;
  /** Why no budget is to be judged here. */
  readonly postponed?: string;
}

export function judgeCosts(
  kernels: readonly KernelCosts[],
  limits: readonly (readonly [BudgetName, number])[],
  { file, postponed }: Judging = {},
): Omit<CostReport, 'sampled'> {
  const [main] = kernels;
  const budgets = limits.map(([figure, budget]): BudgetResult =>
    postponed ? { figure, budget, status: 'not-measured' } : judgeBudget(main, figure, budget),
  );

  // A figure that even a run cannot give would otherwise never be held to its budget.
  const failsUnmeasured = main.executed !== undefined && !postponed;
  const failing = budgets.filter(
    ({ status }) => status === 'broken' || (status === 'not-measured' && failsUnmeasured),
  );
  const isComplete = budgets.every(({ status }) => status !== 'not-measured');
  const lack = main.executed ? 'no WMMA ran' : 'no launch ran to its end on the emulator';
  return {
    kernels,
    budgets,
    notMeasured: isComplete ? undefined : (postponed ?? lack),
    problems: failing.map((result) => budgetProblem(main, result, file)),
  };
}
