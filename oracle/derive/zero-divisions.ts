/** PTX leaves the result of an integer division by zero open, so no port can be held to it. */
import type { FunctionCode } from '../../emulator/ptx/run/function-code.js';
import type { Watcher } from '../../emulator/ptx/run/watch.js';
import { floatTypeOf } from '../../ptx/analysis/data-flow.js';
import type { Instruction } from '../../ptx/syntax/ast.js';
import { MOST_VALUES, valueReader } from '../coverage/operand-values.js';

/** @param seen Gets each line that divides by zero. */
export function divisionWatcher(
  code: FunctionCode,
  instruction: Instruction,
  seen: Set<number>,
): Watcher | undefined {
  const { opcode, form, firstLine } = instruction;
  const divides = (opcode === 'div' || opcode === 'rem') && !floatTypeOf(form.types.at(0));
  const read = divides ? valueReader(code, instruction, 2) : undefined;
  if (!read) return undefined;
  const divisors = new Float64Array(MOST_VALUES);
  const see: Watcher['see'] = (warp, _, active) => {
    const count = read(warp, active, divisors);
    if (divisors.subarray(0, count).includes(0)) seen.add(firstLine);
    return false;
  };
  return { see };
}
