/** A scalar parameter, and the values worth giving it. */
import { floatTypeOf } from '../../ptx/analysis/data-flow.js';
import type { Origins } from '../../ptx/analysis/origins.js';
import type { ValueLimits } from '../../splicer/recipe/input-limits.js';
import { numberOf } from '../compare/elements.js';
import { bytesOf, encodeElements, type ElementType } from '../inputs/fills.js';

export interface Scalar {
  readonly offset: number;
  readonly type: ElementType;
  readonly origin: Origins;
  readonly limits: ValueLimits | undefined;
  /** The axes along which it is compared with a block's position, as a frame's width is. */
  readonly bounds: readonly number[];
  /** Whether it is only computed with, so that any value of its type makes sense. */
  readonly isOperand: boolean;
}

export function valueOf({ offset, type }: Scalar, args: Uint8Array): number {
  const elementBytes = bytesOf(type);
  const bytes = Buffer.alloc(BigUint64Array.BYTES_PER_ELEMENT);
  bytes.set(args.subarray(offset, offset + elementBytes));
  return numberOf(bytes.readBigUInt64LE(), { elementType: type, elementBytes });
}

/** Undefined if the recipe rules the value out, or if it is no change or does not fit the type. */
export function withValue(scalar: Scalar, args: Uint8Array, value: number): Uint8Array | undefined {
  const { offset, type, limits } = scalar;
  const isFloat = floatTypeOf(type) !== undefined;
  if (!isAllowed(limits, value) || !(isFloat || Number.isSafeInteger(value))) return undefined;
  const changed = Uint8Array.from(args);
  changed.set(
    encodeElements(type, 1, () => value),
    offset,
  );
  const fits = isFloat || valueOf(scalar, changed) === value;
  const [before, after] = [valueOf(scalar, args), valueOf(scalar, changed)];
  return fits && after !== before && !Object.is(after, before) ? changed : undefined;
}

function isAllowed(limits: ValueLimits | undefined, value: number): boolean {
  if (limits === undefined || limits === 'fixed') return limits === undefined;
  if (Array.isArray(limits)) return limits.includes(value);
  const { min = -Infinity, max = Infinity, multipleOf } = limits;
  return value >= min && value <= max && (!multipleOf || value % multipleOf === 0);
}

export type Direction = 'up' | 'down' | 'far-up' | 'far-down';

/** Small odd steps first, since they break the most patterns. Alignment may call for the others. */
const STEPS = [3, 1, 5, 2, 4, 8, 16, 32, 64, 128, 256];

/**
 * Values to try in order, until the original takes one. `turn` varies the order, so that two
 * parameters do not move alike. A count is never made negative.
 */
export function otherValues(
  { type, limits, isOperand }: Scalar,
  value: number,
  direction: Direction,
  turn: number,
): number[] {
  const isUp = direction.endsWith('up');
  if (Array.isArray(limits)) {
    const side = limits.filter((each) => (isUp ? each > value : each < value));
    return direction.startsWith('far') ? side.toReversed() : side;
  }
  if (floatTypeOf(type)) {
    const factor = { up: 1.37 + turn / 8, down: -0.61, 'far-up': 5000, 'far-down': 0.003 };
    return [(value || 1) * factor[direction]];
  }
  const start = { up: value, down: value, 'far-up': 2 * value, 'far-down': Math.ceil(value / 2) };
  const steps = [STEPS[turn % 3], ...STEPS].map((step) => (isUp ? step : -step));
  const moved = [...steps, 0].map((step) => start[direction] + step);
  // These fill the type, as far as a number can, so that a lost sign or upper half shows.
  const wide = Math.floor(2 ** Math.min(8 * bytesOf(type) - 1, 52) / (1.3 + turn / 8));
  const extremes = { up: [], down: [-value - 3, -wide], 'far-up': [wide], 'far-down': [-wide] };
  const near = [...new Set(moved)].filter((each) => each >= 0 || value < 0);
  return isOperand ? [...extremes[direction], ...near] : near;
}
