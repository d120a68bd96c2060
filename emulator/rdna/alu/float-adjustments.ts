/** What the mode and the output modifiers do to floats, as operations of their own. */
import { mul } from '../../numerics/arithmetic.js';
import { saturate } from '../../numerics/min-max.js';
import { powerOfTwo } from '../../numerics/rounding.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import type { Instruction, Site } from '../instruction.js';
import { F16, F32, F64, type FloatKind, type Kind, type Value } from './kinds.js';
import { op, packed, type Operation } from './operation.js';

interface Adjustments {
  readonly flush: Operation;
  readonly clamp: Operation;
  /** By the factor of `omod`. */
  readonly scale: ReadonlyMap<number, Operation>;
}

function adjustmentsFor<V extends Value>(
  kind: FloatKind<V>,
  flushRoutine?: WarpRoutine,
  clampRoutine?: WarpRoutine,
): Adjustments {
  const { format } = kind;
  const zero = format.encode(0);
  // A zero or a subnormal gives +0, but a result that underflows only when halved keeps its sign.
  const scale = (factor: number): Operation =>
    op(kind, [kind], (a, mode) => {
      if (format.isNan(a)) return a;
      if (format.decode(format.flush(a)) === 0) return zero;
      const exactly = format.decode(a) * factor;
      if (Math.abs(exactly) < powerOfTwo(format.minExponent)) return format.encode(0 * exactly);
      return mul(mode.resultFormat(format), a, format.encode(factor), mode.rounding(format), 'amd');
    });
  return {
    flush: op(kind, [kind], (a) => format.flush(a), { simd: flushRoutine }),
    clamp: op(
      kind,
      [kind],
      (a, mode) => (format.isNan(a) && !mode.clampsNanToZero ? a : saturate(format, a)),
      { simd: clampRoutine },
    ),
    scale: new Map([2, 4, 0.5].map((factor) => [factor, scale(factor)])),
  };
}

const BY_WIDTH = {
  16: adjustmentsFor(F16, simd.flushF16x2),
  32: adjustmentsFor(F32, simd.flushF32, simd.clampF32),
  64: adjustmentsFor(F64),
};
const PACKED: Adjustments = {
  flush: packed(BY_WIDTH[16].flush, simd.flushF16x2),
  clamp: packed(BY_WIDTH[16].clamp),
  scale: new Map(),
};

function adjustmentsOf(kind: Kind): Adjustments {
  return kind.packed ? PACKED : BY_WIDTH[kind.bits as keyof typeof BY_WIDTH];
}

export function inputFlush({ site }: Instruction, kind: Kind): Operation | undefined {
  const flushes = kind.arithmetic && kind.format && site.mode.flushesInputs(kind.format);
  return flushes ? adjustmentsOf(kind).flush : undefined;
}

/** Where an instruction's own rounding happens. A result that `omod` is to scale is flushed in any mode. */
export function roundingSite(instruction: Instruction, { format }: Kind): Site {
  const { site } = instruction;
  const isScaled = instruction.has('mul') || instruction.has('div');
  if (!isScaled || !format || !site.mode.heedsScaling(format)) return site;
  return { ...site, mode: site.mode.flushingAllResults() };
}

/** What happens to a result before it is written, in order. Takes `clamp`, `mul` and `div`. */
export function resultAdjustments(instruction: Instruction, kind: Kind): Operation[] {
  if (!kind.format) return [];
  const { mode } = instruction.site;
  const { flush, clamp, scale } = adjustmentsOf(kind);
  const flushes = mode.flushesResults(kind.format);
  const adjustments: Operation[] = [];

  const scaling = scale.get(instruction.takeNumber('mul', 1) / instruction.takeNumber('div', 1));
  if (scaling && mode.heedsScaling(kind.format)) adjustments.push(scaling);
  if (flushes && kind.arithmetic) adjustments.push(flush);
  if (kind.format.mantissaBits >= F16.format.mantissaBits && instruction.takeFlag('clamp')) {
    adjustments.push(clamp);
  }
  return adjustments;
}
