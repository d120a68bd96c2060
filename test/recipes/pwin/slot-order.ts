// Runs the model's matrix products on a target's WMMA arithmetic, with the 16 k slots of every step
// in a chosen order. Both operands move alike, so the true sum stays the same.
import { Arena, heapU16 } from '../../../emulator/simd/heap.js';
import { mmaFor } from '../../../emulator/numerics/matrix/mma.js';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { parseTarget } from '../../../support/target.js';
import { each, range, transposed, type Grid, type Multiply } from '../shared/model-grids.js';
import { halfBits, halfValue } from '../shared/model-numbers.js';

const FORM = { shape: 'm16n8k16', a: 'f16', b: 'f16', c: 'f16', d: 'f16' } as const;
const REGISTER_BYTES = 128;

const arena = new Arena();
const registers = (count: number) => range(count).map(() => arena.allocate(REGISTER_BYTES));
const [aRegisters, bRegisters, sumRegisters] = [registers(4), registers(2), registers(2)];

export const SLOTS = range(16);

export const swapped = (i: number, j: number) => SLOTS.with(i, j).with(j, i);

/** The dot step in which a target adds a slot's product. */
const STEP_OF: Record<string, (slot: number) => number> = {
  gfx1100: (slot) => slot >> 1,
  gfx1201: (slot) => (slot >> 1) & 3,
};

export function exchangesBetweenSteps(target: string): number[][] {
  const stepOf = STEP_OF[target];
  return SLOTS.flatMap((i) =>
    range(i)
      .filter((j) => stepOf(j) !== stepOf(i))
      .map((j) => swapped(i, j)),
  );
}

/** A register holds eight columns of the eight rows from `top` on. */
function fill(register: number, bits: Grid, top: number, columns: number[]) {
  for (let i = 0; i < 64; i++) heapU16[register / 2 + i] = bits[top + (i >> 3)][columns[i & 7]];
}

export function multiplyOn(target: string, order = SLOTS): Multiply {
  const mma = mmaFor(parseProfile('zluda', { target: parseTarget(target) }), FORM);
  return (a, b, c) => {
    const [rows, columns, sums] = [a, transposed(b), c].map((values) => each(values, halfBits));
    const steps = range(b.length / 16).map((step) =>
      [order.slice(0, 8), order.slice(8)].map((slots) => slots.map((slot) => 16 * step + slot)),
    );
    const multiplyTile = (top: number, left: number) => {
      const own = range(8).map((column) => left + column);
      sumRegisters.forEach((register, o) => fill(register, sums, top + 8 * o, own));
      for (const halves of steps) {
        aRegisters.forEach((register, o) =>
          fill(register, rows, top + 8 * (o & 1), halves[o >> 1]),
        );
        bRegisters.forEach((register, o) => fill(register, columns, left, halves[o]));
        mma(sumRegisters, aRegisters, bRegisters, sumRegisters);
      }
      for (let i = 0; i < 128; i++) {
        sums[top + (i >> 3)][left + (i & 7)] = heapU16[sumRegisters[i >> 6] / 2 + (i & 63)];
      }
    };
    for (let top = 0; top < sums.length; top += 16) {
      for (let left = 0; left < sums[0].length; left += 8) multiplyTile(top, left);
    }
    return each(sums, halfValue);
  };
}
