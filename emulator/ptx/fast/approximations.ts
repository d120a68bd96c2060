import { simd, type WarpKernel } from '../../numerics/simd-kernels.js';
import type { Decoder } from '../decode/decoder.js';
import { constantSlot, sharedRows } from '../decode/slots.js';
import type { Operation } from '../decode/syntax.js';
import type { LaneFunction } from '../instructions/lanewise.js';
import { ZLUDA_APPROXIMATIONS } from '../instructions/zluda-approximations.js';

/** As heap offsets. */
const SPARE = -4 * sharedRows(1);
const DIVIDENDS = -4 * sharedRows(1);
const ONES = -4 * constantSlot(0x3f80_0000n);

const KERNELS = new Map<LaneFunction<number> | undefined, WarpKernel>([
  [ZLUDA_APPROXIMATIONS['rcp.approx.ftz.f32'], simd.approximateRcp],
  [ZLUDA_APPROXIMATIONS['rsqrt.approx.ftz.f32'], simd.approximateRsqrt],
  [ZLUDA_APPROXIMATIONS['sqrt.approx.ftz.f32'], simd.approximateSqrt],
  [ZLUDA_APPROXIMATIONS['ex2.approx.ftz.f32'], simd.approximateEx2],
]);

/** These are no shortcuts, since the report has to hear of each approximate instruction that ran. */
export function withKernel(
  op: Decoder,
  compute: LaneFunction<number>,
  plain: Operation,
): Operation {
  const kernel = KERNELS.get(compute);
  const slots = op.scalarSlots();
  if (!kernel || !slots || op.code.entry.options.plain) return plain;
  const [d, a] = slots;
  return (warp, lanes) => {
    // Idle lanes hold anything, which could make the kernel decline.
    simd.selectLanes(SPARE, 4 * warp.at(a), ONES, lanes);
    if (kernel(SPARE, SPARE, 0, 0)) simd.mergeLanes(4 * warp.at(d), SPARE, lanes);
    else plain(warp, lanes);
  };
}

/** For `div.approx.f32` where subnormals are kept: a product with the reciprocal. */
export function withQuotientKernels(op: Decoder, plain: Operation): Operation {
  const slots = op.scalarSlots();
  if (!slots || op.code.entry.options.plain) return plain;
  const [d, a, b] = slots;
  return (warp, lanes) => {
    simd.selectLanes(SPARE, 4 * warp.at(b), ONES, lanes);
    simd.selectLanes(DIVIDENDS, 4 * warp.at(a), ONES, lanes);
    if (simd.approximateRcp(SPARE, SPARE, 0, 0) && simd.mulF32(SPARE, DIVIDENDS, SPARE, 0)) {
      simd.mergeLanes(4 * warp.at(d), SPARE, lanes);
    } else plain(warp, lanes);
  };
}
