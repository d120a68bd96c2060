/** How long a block of a port may run, so that an endless loop fails in seconds. */
import { DEFAULT_INSTRUCTION_BUDGET } from '../../emulator/machine/machine.js';
import type { RunRequest } from './request.js';

/** The bundled ports run up to a few times as many instructions as their originals. */
const SLOWDOWN = 50;
/** For a short original, whose port may still fill a table or emulate an instruction. */
const LEAST = 2_000_000;

/**
 * The user's own limit stands, if there is one.
 *
 * @param work What the original executes for all that one block of the port may have to do.
 */
export function portBudget({ instructionBudget }: RunRequest, work: number): number {
  return instructionBudget ?? Math.min(LEAST + SLOWDOWN * work, DEFAULT_INSTRUCTION_BUDGET);
}
