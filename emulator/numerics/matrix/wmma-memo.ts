import { MEMO_BYTES, MEMO_OFFSET } from '../heap.js';
import { simd } from '../simd-kernels.js';

/**
 * While `run` runs, a WMMA whose form and operands equal an earlier one's, byte for byte, copies
 * that one's result. This pays where two builds of a kernel run the same block. Returns how many
 * results were copied.
 */
export function withWmmaMemo(run: () => void): number {
  simd.startWmmaMemo(MEMO_OFFSET, MEMO_BYTES);
  try {
    run();
    return simd.recalledWmmas();
  } finally {
    simd.stopWmmaMemo();
  }
}
