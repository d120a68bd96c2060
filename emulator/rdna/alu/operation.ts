/** What an ALU instruction does to one lane, apart from where its operands are. */
import { clamp, joinHalves, signExtend } from '../../numerics/bits.js';
import type { WarpRoutine } from '../../simd/routines.js';
import type { FloatMode } from '../float-mode.js';
import { pairOf, saturated, type Kind, type Value } from './kinds.js';

type ValuesOf<Kinds> = { [I in keyof Kinds]: Kinds[I] extends Kind<infer V> ? V : never };
type LaneOf<Kinds extends readonly Kind[], Result> = (
  ...values: [...ValuesOf<Kinds>, mode: FloatMode]
) => Result;

/** Takes one value for each source, then the mode. */
export type LaneFunction<Result> = (...values: (Value | FloatMode)[]) => Result;

interface Extras {
  /**
   * The same operation on 32 lanes, when rounding to nearest. It gets the address of a `BIT`
   * source's mask. A call has room for only three sources, so if the mask is a fourth, the routine
   * is used only while the mask is zero.
   */
  readonly simd?: WarpRoutine;
  /** For a 64-bit result, whose words lie further apart in wave64. */
  readonly wave64Simd?: WarpRoutine;
  readonly flagSimd?: WarpRoutine;
  /** For a comparison: a bit for each outcome that is true, as simd/wasm/gfx/comparisons.ts has them. */
  readonly relation?: number;
  /** The routines take the first two sources in the other order. */
  readonly simdSwapsSources?: boolean;
  /** Where a last source comes from that the text leaves out. */
  readonly implicit?: 'destination' | 'vcc' | 'lane';
  /** What the instruction does with `clamp`, if that is not the usual clamp of a float. */
  readonly clamped?: Operation;
  /** The hardware's last bits are not published. */
  readonly approximate?: boolean;
  /** It runs on the transcendental unit. */
  readonly transcendental?: boolean;
  /** A result can round up to the least normal number, and then depends on the denormal mode. */
  readonly mayUnderflow?: boolean;
  /** The encoding's `op_sel` bits mean something else, which the operation has taken in. */
  readonly ownsOpSel?: boolean;
}

export interface Operation extends Extras {
  readonly sources: readonly Kind[];
  /** A comparison has none. An integer may exceed its kind: it wraps when it is stored. */
  readonly result?: { readonly kind: Kind; readonly lane: LaneFunction<Value> };
  /** The lane's bit of a comparison or a carry. For scalar instructions it is SCC. */
  readonly flag?: LaneFunction<boolean> | 'nonzero';
}

export type OperationTable = Readonly<Record<string, Operation>>;

export function op<Result extends Value, const Kinds extends readonly Kind[]>(
  kind: Kind<Result>,
  sources: Kinds,
  lane: LaneOf<Kinds, NoInfer<Result>>,
  extras: Extras & { readonly flag?: LaneOf<Kinds, boolean> | 'nonzero' } = {},
): Operation {
  const result = { kind, lane: lane as unknown as LaneFunction<Value> };
  return { ...extras, sources, result, flag: extras.flag as Operation['flag'] };
}

export function test<const Kinds extends readonly Kind[]>(
  sources: Kinds,
  flag: LaneOf<Kinds, boolean>,
  extras: Extras = {},
): Operation {
  return { ...extras, sources, flag: flag as unknown as Operation['flag'] };
}

/** For an integer operation whose lane gives the exact result: with `clamp` it saturates. */
export function saturating(operation: Operation): Operation {
  const { kind, lane } = resultOf(operation);
  const clamped: LaneFunction<Value> =
    kind.bits === 64
      ? (...values) => saturated64(kind, lane(...values) as bigint)
      : (...values) => saturated(kind, lane(...values) as number);
  return {
    ...operation,
    clamped: { ...operation, simd: undefined, result: { kind, lane: clamped } },
  };
}

function saturated64({ signed }: Kind, value: bigint): bigint {
  const least = signed ? -(2n ** 63n) : 0n;
  return clamp(value, least, least + 2n ** 64n - 1n);
}

/** `v_fmac` and its kin add to their destination. */
export function accumulating(operation: Operation): Operation {
  const clamped = operation.clamped && accumulating(operation.clamped);
  return { ...operation, implicit: 'destination', clamped };
}

/** A 16-bit operation on both halves of its registers. */
export function packed(operation: Operation, simd?: WarpRoutine): Operation {
  const { kind, lane } = resultOf(operation);
  const sources = operation.sources as readonly Kind<number>[];
  const [signedA, signedB, signedC] = sources.map(({ signed }) => signed);
  const half = (value: Value | FloatMode, shift: number, signed?: boolean): Value | FloatMode => {
    // Past the last source comes the mode, which is passed on as it is.
    if (typeof value !== 'number') return value;
    return signed ? signExtend(value >>> shift, 16) : (value >>> shift) & 0xffff;
  };
  const both: LaneFunction<Value> = (a, b, c, mode) => {
    const low = lane(half(a, 0, signedA), half(b, 0, signedB), half(c, 0, signedC), mode);
    const high = lane(half(a, 16, signedA), half(b, 16, signedB), half(c, 16, signedC), mode);
    return joinHalves(low as number, high as number);
  };
  return {
    sources: sources.map(pairOf),
    result: { kind: pairOf(kind as Kind<number>), lane: both },
    clamped: operation.clamped && packed(operation.clamped),
    simd,
    simdSwapsSources: operation.simdSwapsSources,
    mayUnderflow: operation.mayUnderflow,
  };
}

export function resultOf({ result }: Operation): NonNullable<Operation['result']> {
  if (!result) throw new Error('a comparison has no result');
  return result;
}
