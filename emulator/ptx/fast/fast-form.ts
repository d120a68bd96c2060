import { simd, type WarpKernel } from '../../numerics/simd-kernels.js';
import type { Decoder } from '../decode/decoder.js';
import { bitsOf, LANES, sharedRows, SINK, type Slot } from '../decode/slots.js';
import type { Operation } from '../decode/syntax.js';

/** Gives undefined if these operands or this profile are not for it. */
export type FastForm = (op: Decoder, plain: Operation) => Operation | undefined;

/** As a `WarpKernel` that never declines, but on indices into `heapI32`. */
export type RowLoop = (d: number, a: number, b: number, c: number) => void;

const STAGING = -sharedRows(2);

// Lanes that have exited have no use for their registers, so a result may overwrite them.

export function onKernel(run: WarpKernel, slots: readonly Slot[], plain: Operation): Operation {
  const [d, a, b = SINK, c = SINK] = slots;
  return (warp, lanes) => {
    const to = 4 * warp.at(d);
    const isWhole = lanes === warp.live;
    const done = run(isWhole ? to : 4 * STAGING, 4 * warp.at(a), 4 * warp.at(b), 4 * warp.at(c));
    if (!done) plain(warp, lanes);
    else if (!isWhole) simd.mergeLanes(to, 4 * STAGING, lanes);
  };
}

/** `order` lists the instruction's operands as the kernel takes them, if that differs. */
export function kernel(run: WarpKernel, order?: readonly number[]): FastForm {
  return (op, plain) => {
    const slots = op.scalarSlots();
    return slots && onKernel(run, order?.map((index) => slots[index]) ?? slots, plain);
  };
}

export function onLoop(run: RowLoop, resultRows: number, slots: readonly Slot[]): Operation {
  const [d, a, b = SINK, c = SINK] = slots;
  return (warp, lanes) => {
    const to = warp.at(d);
    const isWhole = lanes === warp.live;
    run(isWhole ? to : STAGING, warp.at(a), warp.at(b), warp.at(c));
    if (isWhole) return;
    for (let row = 0; row < resultRows * LANES; row += LANES) {
      simd.mergeLanes(4 * (to + row), 4 * (STAGING + row), lanes);
    }
  };
}

/** For a result of `resultRows` rows that fills its register. */
export function loop(resultRows: number, run: RowLoop): FastForm {
  return (op) => {
    const slots = op.scalarSlots();
    const [target] = op.instruction.operands;
    const isWider =
      target.kind === 'register' && resultRows === 1 && bitsOf(target.register.type) > 32;
    return slots && !isWider ? onLoop(run, resultRows, slots) : undefined;
  };
}
