/** What the inputs should make an instruction of the original do. A set of them is a bit mask. */

const DESCRIPTIONS = {
  ran: 'running',
  guardTrue: 'a guard that holds',
  guardFalse: 'a guard that does not hold',
  selectsFirst: 'a choice of the first value',
  selectsSecond: 'a choice of the second value',
  firstDecides: 'the first condition deciding alone',
  secondDecides: 'the second condition deciding alone',
  less: 'a smaller first operand',
  equal: 'equal operands',
  greater: 'a larger first operand',
  oneLess: 'a first operand just below the second',
  oneGreater: 'a first operand just above the second',
  aboveRange: 'a value above the range',
  belowRange: 'a value below the range',
  tie: 'a tie in rounding',
  constantMatters: 'a sum in which the constant weighs',
  dataMatters: 'a sum in which the data weighs',
  zero: '+0',
  negativeZero: '-0',
  subnormal: 'a subnormal',
  infinity: '+infinity',
  negativeInfinity: '-infinity',
  nan: 'a NaN',
} as const;

type ObligationName = keyof typeof DESCRIPTIONS;
export type Obligations = number;

export const Obligation = Object.fromEntries(
  Object.keys(DESCRIPTIONS).map((name, bit) => [name, 1 << bit]),
) as Readonly<Record<ObligationName, Obligations>>;

export const GUARD_WAYS = Obligation.guardTrue | Obligation.guardFalse;
export const SELECT_WAYS = Obligation.selectsFirst | Obligation.selectsSecond;

/** Without these a verdict is inconclusive. The others are sought, and listed if they are not met. */
export const REQUIRED = Obligation.ran | GUARD_WAYS | SELECT_WAYS;

export function describeObligations(obligations: Obligations): string[] {
  return Object.values(DESCRIPTIONS).filter((_, bit) => obligations & (1 << bit));
}
