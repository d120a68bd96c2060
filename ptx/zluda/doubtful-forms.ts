/**
 * The forms to which ZLUDA gives other bits than PTX, and which the `zluda` profile computes as PTX
 * says all the same. Most are faults that a later ZLUDA may mend.
 */
import type { InstructionForm } from '../instruction/form.js';
import { allows } from '../instruction/notation.js';

/** Its result depends on what LLVM knew. */
export const DIVISION_BY_ZERO = 'an integer division by zero';
/** A Radeon runs one branch after the other, so those lanes never meet. */
export const MEETING_APART = 'lanes that meet from different branches';

/** Only a run shows these doubts, and lists them among its approximations. */
export function doubtfulEventsIn(approximations: readonly string[]): string[] {
  return [DIVISION_BY_ZERO, MEETING_APART].filter((event) => approximations.includes(event));
}

const DIRECTED = 'rz|rm|rp';
const ANY = `rn|${DIRECTED}`;

// prettier-ignore
const DEPARTURES: readonly (readonly [what: string, ...syntax: string[]])[] = [
  ['does not round as asked',
    `sqrt.${DIRECTED}{.ftz}.f32`,
    `div.${DIRECTED}.ftz.f32`,
    `div.${DIRECTED}.f64`,
    `cvt.${DIRECTED}{.sat}.f16.f64`,
    `cvt.${DIRECTED}{.ftz}{.relu}.bf16|bf16x2.f32|u16|s16`],
  ['rounds twice', `cvt.${ANY}.bf16.u32|s32|u64|s64|f64`],
  ['copies the bits without converting them', `cvt{.${ANY}}.bf16.f16`, `cvt{.${ANY}}.f16.bf16`],
  ['passes over `.relu`', 'cvt.rn.relu.f16x2.e4m3x2|e5m2x2'],
  ['lets the low half carry into the high one', 'add.u16x2|s16x2'],
];

/** What ZLUDA does with the form, to follow "ZLUDA". Undefined if the profile has it right. */
export function departureOf({ mnemonic }: InstructionForm): string | undefined {
  const matches = (syntax: string): boolean => allows(syntax, mnemonic);
  return DEPARTURES.find(([, ...lines]) => lines.some(matches))?.[0];
}
