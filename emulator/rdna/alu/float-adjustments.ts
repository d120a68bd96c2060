/** What the mode and the output modifiers do to floats, as operations of their own. */
import { mul } from '../../numerics/arithmetic.js';
import { saturate } from '../../numerics/min-max.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import type { Instruction } from '../instruction.js';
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
  const scale = (factor: number): Operation =>
    op(kind, [kind], (a, mode) => {
      const scaled = mul(
        format,
        format.flush(a),
        format.encode(factor),
        mode.rounding(format),
        'amd',
      );
      return format.decode(format.flush(scaled)) === 0 ? zero : scaled;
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

/** What happens to a result before it is written, in order. Takes `clamp`, `mul` and `div`. */
export function resultAdjustments(instruction: Instruction, kind: Kind): Operation[] {
  if (!kind.format) return [];
  const { mode } = instruction.site;
  if (mode.saturatesF16 && kind.format.width === 16) {
    throw instruction.unsupported('the FP16_OVFL mode');
  }
  const { flush, clamp, scale } = adjustmentsOf(kind);
  const flushes = mode.flushesResults(kind.format);
  const adjustments: Operation[] = [];

  const scaling = scale.get(instruction.takeNumber('mul', 1) / instruction.takeNumber('div', 1));
  if (scaling) {
    // The manuals disagree on whether the hardware then ignores it; compilers avoid the case.
    if (mode.ieee || !flushes) throw instruction.unsupported('with IEEE mode or subnormals, omod');
    adjustments.push(scaling);
  }
  if (flushes && kind.arithmetic) adjustments.push(flush);
  if (kind.format.mantissaBits >= F16.format.mantissaBits && instruction.takeFlag('clamp')) {
    adjustments.push(clamp);
  }
  return adjustments;
}
