/**
 * What the SIMD versions of numerics/matrix/radeon-steps.ts share. The hardware shifts each product
 * right to the adder's unit, the value of its last bit. SIMD128 has no per-lane shift, but the
 * products are exact in f32, so a multiplication by a power of two does the same.
 *
 * A step goes over its lines twice, to find their units and then to add: the CPU overlaps short
 * runs of dependent operations better than long ones. The lines are those from `first` to `end`, in
 * the sums. `across` and `down` point at the first of a pair's, or a four's, consecutive slots, and
 * `down` at the first line's entry. A running sum of 16 bits is kept as an f32.
 */
import { ElementCode } from '../../tile-codes';
import { overflowsF16, unitsToF16Precision } from '../floats';
import { binades, lowered, powersOfTwo } from './halves';
import { mark, MARKS } from './marks';
import { SUMS } from './tiles';

/** 2^-26 of eight running sums' binades, or 0. An f16's counts as at least 2^-14. */
export function unitsOfSums(running: ElementCode, halves: v128): v128 {
  const units = lowered(binades(halves), 26);
  return running === ElementCode.f16 ? i16x8.max_s(units, powersOfTwo(-14 - 26)) : units;
}

/** Rounds `units` x `unit` into the four sums at `sums`. Marks an f16 that overflows. */
export function storeTotal(running: ElementCode, sums: usize, units: v128, unit: v128): void {
  // Adding +0 turns -0 into +0. The product is exact, so it does not matter whether this fuses.
  let total = f32x4.relaxed_madd(f32x4.convert_i32x4_s(units), unit, f32x4.splat(0));
  if (running === ElementCode.bf16) total = v128.and(total, i32x4.splat(0xffff0000));
  if (running === ElementCode.f16) {
    total = unitsToF16Precision(units, unit);
    mark(sums - SUMS + MARKS, overflowsF16(total));
  }
  v128.store(sums, total);
}
