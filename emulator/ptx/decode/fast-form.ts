import type { RoutineCall } from '../../simd/routine-calls.js';
import type { WarpRoutine } from '../../simd/routines.js';
import type { Decoder } from './decoder.js';
import { callOn, writing, type Shortcut } from './shortcut.js';
import { bitsOf, SINK, type Slot } from './slots.js';

/** Makes an instruction's shortcut, or gives undefined if its operands or the profile rule that out. */
export type FastForm = (op: Decoder) => Shortcut | undefined;

/** For an instruction of single values, whose result has `resultRows` rows, or none as a predicate. */
export function calls(
  resultRows: number,
  callsOn: (d: Slot, a: Slot, b: Slot, c: Slot) => RoutineCall[],
): FastForm {
  return (op) => {
    const slots = op.scalarSlots();
    if (!slots) return undefined;
    // `cvt` would have to extend its result into a wider register.
    const target = op.instruction.operands[0];
    if (target.kind === 'register' && resultRows === 1 && bitsOf(target.register.type) > 32) {
      return undefined;
    }
    return writing(slots[0], resultRows, (to) =>
      callsOn(to, slots[1], slots.at(2) ?? SINK, slots.at(3) ?? SINK),
    );
  };
}

export function routine(run: WarpRoutine, resultRows = 1): FastForm {
  return calls(resultRows, (d, a, b, c) => [callOn(run, d, a, b, c)]);
}
