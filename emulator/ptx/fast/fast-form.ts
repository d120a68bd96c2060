import type { KernelCall } from '../../numerics/kernel-calls.js';
import type { WarpKernel } from '../../numerics/simd-kernels.js';
import type { Decoder } from '../decode/decoder.js';
import { callOn, writing, type Shortcut } from '../decode/shortcut.js';
import { bitsOf, SINK, type Slot } from '../decode/slots.js';
import { flushes } from '../instructions/float-modes.js';

/** Gives undefined if these operands or this profile are not for it. */
export type FastForm = (op: Decoder) => Shortcut | undefined;

/** For an instruction of single values, whose result has `resultRows` rows, or none as a predicate. */
export function calls(
  resultRows: number,
  callsOn: (d: Slot, a: Slot, b: Slot, c: Slot) => KernelCall[],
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

export function kernel(run: WarpKernel, resultRows = 1): FastForm {
  return calls(resultRows, (d, a, b, c) => [callOn(run, d, a, b, c)]);
}

/** For f32 operands, which the profile may flush without `.ftz`. */
export function byMode(keeping: FastForm, flushing?: FastForm): FastForm {
  return (op) => (flushes(op, 'f32') ? flushing : keeping)?.(op);
}
