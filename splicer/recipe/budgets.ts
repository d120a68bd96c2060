/** Limits on what a native kernel needs and executes. docs/recipes.md defines each figure. */
import * as z from 'zod';
import { isTargetName } from '../../support/target.js';

const amount = z.number().min(0);
const targetName = z.string().refine(isTargetName);

/** One limit for all targets, or one for each target that is named. */
const budget = z
  .union([amount, z.record(targetName, amount)], {
    error: 'must be a number of at least 0, or one for each of some targets such as gfx1100',
  })
  .optional();

export const budgetsSchema = z.strictObject({
  vgprs: budget,
  sgprs: budget,
  /** Per lane. */
  scratchBytes: budget,
  /** All that a block has, whoever declares it. */
  ldsBytes: budget,
  /** The least occupancy. Every other budget is an upper limit. */
  wavesPerSimd: budget,
  /** Other vector instructions for each WMMA, over all that ran. */
  vectorPerWmma: budget,
  /** These hold for each block that ran. */
  instructionsPerBlock: budget,
  issueCyclesPerBlock: budget,
  wmmaPerBlock: budget,
  vectorPerBlock: budget,
  ldsLoadConflictsPerBlock: budget,
  ldsStoreConflictsPerBlock: budget,
  globalBytesReadPerBlock: budget,
});

export type Budgets = z.output<typeof budgetsSchema>;
export type BudgetName = keyof Budgets;

/** The limits that hold on a target, in the order of the schema. */
export function limitsOn(budgets: Budgets, target: string): [BudgetName, number][] {
  return budgetsSchema.keyof().options.flatMap((name): [BudgetName, number][] => {
    const given = budgets[name];
    const limit = typeof given === 'object' ? (given[target] as number | undefined) : given;
    return limit === undefined ? [] : [[name, limit]];
  });
}
