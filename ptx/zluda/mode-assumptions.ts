/**
 * ZLUDA switches the denormal or rounding mode just before an instruction that asks for another.
 * `mma` and `call` ask for none, so they run in whichever was set last. The emulators keep one mode
 * for a whole kernel, so a verdict must say when a kernel may switch.
 */
import type { Instruction } from '../syntax/ast.js';
import { kernelModes, type FloatClass } from './denormal-modes.js';

/** Whether it makes ZLUDA set a rounding mode other than to nearest. */
export function setsRoundingMode({ form: { rounding } }: Instruction): boolean {
  return rounding === 'zero' || rounding === 'down' || rounding === 'up';
}

/** @param mixed The classes for which the code that remains asks for both denormal modes. */
export function assumptionsAboutModes(
  instructions: readonly Instruction[],
  mixed: readonly FloatClass[],
): string[] {
  const assumptions: string[] = [];
  // The original's products round to f16 in its mode, whatever the cut leaves of it.
  const original = kernelModes(instructions, false);
  if (mixed.length > 0 || original.mixed.includes('f16AndF64')) {
    assumptions.push("the callee's denormal mode is assumed: the kernel asks for both modes");
  }
  const directed = instructions.find(setsRoundingMode);
  if (directed) {
    assumptions.push(
      `rounding to nearest is assumed: line ${directed.firstLine} sets another mode`,
    );
  }
  return assumptions;
}
