// Runs the model's matrix products on a target's WMMA arithmetic, with the 32 k slots of every mma
// in a chosen order. Both operands move alike, so the true sum stays the same.
import { Arena, heapU16, heapU8 } from '../../../emulator/simd/heap.js';
import { mmaFor } from '../../../emulator/numerics/matrix/mma.js';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { parseTarget } from '../../../support/target.js';
import { grid, range, type Multiply } from '../shared/model-grids.js';
import { channelAt } from './model-inputs.js';
import { fp8Bits, halfBits, halfValue } from '../shared/model-numbers.js';

const FORM = { shape: 'm16n8k32', a: 'e4m3', b: 'e4m3', c: 'f16', d: 'f16' } as const;
const REGISTER_BYTES = 128;

const arena = new Arena();
const registers = (count: number) => range(count).map(() => arena.allocate(REGISTER_BYTES));
const [aRegisters, bRegisters, sumRegisters] = [registers(4), registers(2), registers(2)];

export const NATURAL_ORDER = range(32);

export const swapped = (i: number, j: number) => NATURAL_ORDER.with(i, j).with(j, i);

/** Fills one register with 16 positions of the 8 rows or columns from `first` on. */
function fill(register: number, codes: number[][], first: number, channels: number[]) {
  for (let line = 0; line < 8; line++) {
    for (let p = 0; p < 16; p++)
      heapU8[register + 16 * line + p] = codes[first + line][channels[p]];
  }
}

const sumIndex = (row: number, column: number) =>
  sumRegisters[row >> 3] / 2 + 8 * (row & 7) + column;

/** `profile` is a target, under ZLUDA's arithmetic, or sm_90 or exact. */
export function multiplyOn(profile: string, order = NATURAL_ORDER): Multiply {
  const chosen = profile.startsWith('gfx')
    ? parseProfile('zluda', { target: parseTarget(profile) })
    : parseProfile(profile);
  const mma = mmaFor(chosen, FORM);

  return (a, b, c) => {
    const rows = a.map((row) => row.map(fp8Bits));
    const columns = grid(c[0].length, b.length, (column, k) => fp8Bits(b[k][column]));
    const steps = range(b.length / 32).map((step) => {
      const channels = order.map((slot) => 32 * step + channelAt(slot));
      return [channels.slice(0, 16), channels.slice(16)];
    });
    const d = c.map((row) => [...row]);

    const multiplyTile = (top: number, left: number) => {
      const forEachCell = (visit: (row: number[], column: number, index: number) => void) => {
        for (let i = 0; i < 128; i++)
          visit(d[top + (i >> 3)], left + (i & 7), sumIndex(i >> 3, i & 7));
      };
      forEachCell((row, column, index) => (heapU16[index] = halfBits(row[column])));
      for (const halves of steps) {
        aRegisters.forEach((register, o) =>
          fill(register, rows, top + 8 * (o & 1), halves[o >> 1]),
        );
        bRegisters.forEach((register, o) => fill(register, columns, left, halves[o]));
        mma(sumRegisters, aRegisters, bRegisters, sumRegisters);
      }
      forEachCell((row, column, index) => (row[column] = halfValue(heapU16[index])));
    };
    for (let top = 0; top < d.length; top += 16) {
      for (let left = 0; left < d[0].length; left += 8) multiplyTile(top, left);
    }
    return d;
  };
}
