/** Loops over all lanes, for common forms that have no SIMD kernel. Each is small enough to be tight. */
import { heapF32, heapI32, heapU32 } from '../../numerics/heap.js';
import type { RowLoop } from './fast-form.js';

// A literal, since the JIT unrolls and drops checks for it as it does not for an import.
const LANES = 32;
const HIGH = LANES;

/** The upper word of the product of two unsigned words. */
function highProduct(a: number, b: number): number {
  const low = (a >>> 16) * (b & 0xffff) + (((a & 0xffff) * (b & 0xffff)) >>> 16);
  const middle = (a & 0xffff) * (b >>> 16) + (low & 0xffff);
  return ((a >>> 16) * (b >>> 16) + (low >>> 16) + (middle >>> 16)) | 0;
}

function signedHighProduct(a: number, b: number): number {
  return (highProduct(a, b) - ((a >> 31) & b) - ((b >> 31) & a)) | 0;
}

function write64(at: number, low: number, high: number): void {
  heapI32[at] = low;
  heapI32[at + HIGH] = high;
}

/** Writes the sum of a value and the one at `addend`. */
function writeSum64(at: number, low: number, high: number, addend: number): void {
  const sum = (low + heapI32[addend]) | 0;
  write64(at, sum, high + heapI32[addend + HIGH] + Number(sum >>> 0 < low >>> 0));
}

export const add64: RowLoop = (d, a, b) => {
  for (let lane = 0; lane < LANES; lane++) {
    writeSum64(d + lane, heapI32[a + lane], heapI32[a + HIGH + lane], b + lane);
  }
};

export const sub64: RowLoop = (d, a, b) => {
  for (let lane = 0; lane < LANES; lane++) {
    const borrow = Number(heapU32[a + lane] < heapU32[b + lane]);
    const high = heapI32[a + HIGH + lane] - heapI32[b + HIGH + lane] - borrow;
    write64(d + lane, heapI32[a + lane] - heapI32[b + lane], high);
  }
};

export const mad64: RowLoop = (d, a, b, c) => {
  for (let lane = 0; lane < LANES; lane++) {
    const x = heapI32[a + lane];
    const y = heapI32[b + lane];
    const across = Math.imul(x, heapI32[b + HIGH + lane]) + Math.imul(y, heapI32[a + HIGH + lane]);
    writeSum64(d + lane, Math.imul(x, y), (highProduct(x, y) + across) | 0, c + lane);
  }
};

export const madWideS32: RowLoop = (d, a, b, c) => {
  for (let lane = 0; lane < LANES; lane++) {
    const x = heapI32[a + lane];
    const y = heapI32[b + lane];
    writeSum64(d + lane, Math.imul(x, y), signedHighProduct(x, y), c + lane);
  }
};

export const mulHighS32: RowLoop = (d, a, b) => {
  for (let lane = 0; lane < LANES; lane++) {
    heapI32[d + lane] = signedHighProduct(heapI32[a + lane], heapI32[b + lane]);
  }
};

export const shiftLeft64: RowLoop = (d, a, b) => {
  for (let lane = 0; lane < LANES; lane++) {
    const low = heapI32[a + lane];
    const count = heapU32[b + lane];
    if (count > 31) write64(d + lane, 0, count > 63 ? 0 : low << count);
    else
      write64(
        d + lane,
        low << count,
        (heapI32[a + HIGH + lane] << count) | ((low >>> 1) >>> ~count),
      );
  }
};

export function shiftRight64(signed: boolean): RowLoop {
  const signMask = signed ? -1 : 0;
  return (d, a, b) => {
    for (let lane = 0; lane < LANES; lane++) {
      const high = heapI32[a + HIGH + lane];
      const count = heapU32[b + lane];
      const fill = (high >> 31) & signMask;
      const shiftedHigh = (high >>> count) | ((fill << 1) << ~count);
      if (count > 31) write64(d + lane, count > 63 ? fill : shiftedHigh, fill);
      else write64(d + lane, (heapI32[a + lane] >>> count) | ((high << 1) << ~count), shiftedHigh);
    }
  };
}

export const zeroExtend32: RowLoop = (d, a) => {
  for (let lane = 0; lane < LANES; lane++) write64(d + lane, heapI32[a + lane], 0);
};

export const signExtend32: RowLoop = (d, a) => {
  for (let lane = 0; lane < LANES; lane++)
    write64(d + lane, heapI32[a + lane], heapI32[a + lane] >> 31);
};

export const signExtend16: RowLoop = (d, a) => {
  for (let lane = 0; lane < LANES; lane++) heapI32[d + lane] = (heapI32[a + lane] << 16) >> 16;
};

export const s32ToF32: RowLoop = (d, a) => {
  for (let lane = 0; lane < LANES; lane++) heapF32[d + lane] = heapI32[a + lane];
};

export const u32ToF32: RowLoop = (d, a) => {
  for (let lane = 0; lane < LANES; lane++) heapF32[d + lane] = heapU32[a + lane];
};

export const dotS8: RowLoop = (d, a, b, c) => {
  for (let lane = 0; lane < LANES; lane++) {
    let sum = heapI32[c + lane];
    for (let shift = 0; shift < 32; shift += 8) {
      sum += ((heapI32[a + lane] << shift) >> 24) * ((heapI32[b + lane] << shift) >> 24);
    }
    heapI32[d + lane] = sum;
  }
};

export const packHalves: RowLoop = (d, a, b) => {
  for (let lane = 0; lane < LANES; lane++) {
    heapI32[d + lane] = (heapI32[a + lane] & 0xffff) | (heapI32[b + lane] << 16);
  }
};

/** Whether the magnitude of a value that `mask` covers is above `infinity`, in any lane. */
export function hasNan(a: number, mask: number, infinity: number): boolean {
  // Adding the distance to the sign bit carries into it from a NaN only.
  const distance = mask - infinity;
  let carries = 0;
  for (let lane = 0; lane < LANES; lane++) carries |= (heapI32[a + lane] & mask) + distance;
  return (carries & ~mask) !== 0;
}
