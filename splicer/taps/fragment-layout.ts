// https://docs.nvidia.com/cuda/parallel-thread-execution/#warp-level-matrix-fragment-mma-16816-float
import type { MmaForm, MmaRole } from '../../ptx/instruction/mma.js';
import { typeBits } from '../../ptx/syntax/types.js';

/** Rows and columns of a matrix. */
export type Offset = readonly [rows: number, columns: number];

/** Where the registers of lane `4 * group + thread` lie in one operand of an mma. */
export interface FragmentLayout {
  readonly elementBytes: number;
  readonly elementsPerRegister: number;
  readonly groupStep: Offset;
  readonly threadStep: Offset;
  /** From one element of a register to the next. */
  readonly elementStep: Offset;
  /** The first element of each register in lane 0. Registers beyond these are duplicates. */
  readonly registers: readonly Offset[];
}

const TRANSPOSED_ROLES = { a: 'b', b: 'a', c: 'c', d: 'd' } as const;

function transposed(layout: FragmentLayout): FragmentLayout {
  const swap = ([rows, columns]: Offset): Offset => [columns, rows];
  return {
    ...layout,
    groupStep: swap(layout.groupStep),
    threadStep: swap(layout.threadStep),
    elementStep: swap(layout.elementStep),
    registers: layout.registers.map(swap),
  };
}

/** A `wmma` of 32x8 holds two tiles of 16x8 above each other, and one of 8x32 is its transpose. */
function oblongLayout(form: MmaForm, role: MmaRole): FragmentLayout | undefined {
  if (form.m < form.n) {
    const types = { ...form.types, a: form.types.b, b: form.types.a };
    const tall = oblongLayout({ ...form, m: form.n, n: form.m, types }, TRANSPOSED_ROLES[role]);
    return tall && transposed(tall);
  }
  const upper = fragmentLayout({ ...form, family: 'mma', m: 16 }, role);
  if (!upper || role === 'b') return upper;
  const lower = upper.registers.map(([row, column]): Offset => [row + 16, column]);
  return { ...upper, registers: [...upper.registers, ...lower] };
}

/** Undefined for the forms whose fragments do not follow the common pattern. */
export function fragmentLayout(form: MmaForm, role: MmaRole): FragmentLayout | undefined {
  const { family, m, n, k, types, sparse } = form;
  if (family === 'wmma' && m !== n) return oblongLayout(form, role);
  const bits = typeBits(types[role]) ?? 0;
  const isQuadPairForm = m === 8 && k === 4 && types.a === 'f16';
  const isOpaque = family === 'wmma' && m !== 16;
  const isInput = role === 'a' || role === 'b';
  if (bits < 8 || isQuadPairForm || isOpaque || (sparse && isInput)) return undefined;

  const packed = Math.max(32 / bits, 1);
  const common = { elementBytes: bits / 8, elementsPerRegister: packed };
  const registers = (elements: number, place: (index: number) => Offset): Offset[] =>
    Array.from({ length: elements / 32 / packed }, (_, index) => place(index));
  const depth = 4 * packed;

  if (role === 'a') {
    const halves = m / 8;
    const place = (index: number): Offset => [
      8 * (index % halves),
      depth * Math.floor(index / halves),
    ];
    const steps = { groupStep: [1, 0], threadStep: [0, packed], elementStep: [0, 1] } as const;
    return { ...common, ...steps, registers: registers(m * k, place) };
  }
  if (role === 'b') {
    const perColumn = k / depth;
    const place = (index: number): Offset => [
      depth * (index % perColumn),
      8 * Math.floor(index / perColumn),
    ];
    const steps = { groupStep: [0, 1], threadStep: [packed, 0], elementStep: [1, 0] } as const;
    return { ...common, ...steps, registers: registers(k * n, place) };
  }
  const place = (index: number): Offset => {
    const element = index * packed;
    return [8 * ((element >> 1) & 1), 8 * (element >> 2) + (element & 1)];
  };
  const steps = { groupStep: [1, 0], threadStep: [0, 2], elementStep: [0, 1] } as const;
  return { ...common, ...steps, registers: registers(m * n, place) };
}
