import { bf16, e4m3, e5m2, f16, f32, f64 } from '../../emulator/numerics/formats.js';
import type { DataSet } from '../../splicer/recipe/recipe.js';
import type { Random } from '../../support/random.js';

interface FloatKind {
  readonly bytes: number;
  readonly encode: (value: number) => number | bigint;
  /** Exponents of the smallest subnormal and of the smallest normal number. */
  readonly tiniest: number;
  readonly leastNormal: number;
  readonly mantissaBits: number;
}

interface IntegerKind {
  readonly bytes: number;
  readonly signed: boolean;
}

function float(
  bytes: number,
  leastNormal: number,
  mantissaBits: number,
  encode: FloatKind['encode'],
): FloatKind {
  return { bytes, encode, leastNormal, mantissaBits, tiniest: leastNormal - mantissaBits };
}

const KINDS = {
  e4m3: float(1, -6, 3, (value) => e4m3.encodeFinite(value)),
  e5m2: float(1, -14, 2, (value) => e5m2.encode(value)),
  f16: float(2, -14, 10, (value) => f16.encode(value)),
  bf16: float(2, -126, 7, (value) => bf16.encode(value)),
  f32: float(4, -126, 23, (value) => f32.encode(value)),
  f64: float(8, -1022, 52, (value) => f64.encode(value)),
  u8: { bytes: 1, signed: false },
  s8: { bytes: 1, signed: true },
  u16: { bytes: 2, signed: false },
  s16: { bytes: 2, signed: true },
  u32: { bytes: 4, signed: false },
  s32: { bytes: 4, signed: true },
  u64: { bytes: 8, signed: false },
  s64: { bytes: 8, signed: true },
} satisfies Record<string, FloatKind | IntegerKind>;

export type ElementType = keyof typeof KINDS;

export function isElementType(name: string): name is ElementType {
  return Object.hasOwn(KINDS, name);
}

export function bytesOf(type: ElementType): number {
  return KINDS[type].bytes;
}

/** Little-endian. Floats round to nearest even, and integers wrap. */
export function encodeElements(
  type: ElementType,
  count: number,
  valueAt: (index: number) => number | bigint,
): Uint8Array {
  const kind = KINDS[type];
  const bytes = Buffer.alloc(count * kind.bytes);
  for (let index = 0; index < count; index++) {
    const value = valueAt(index);
    const bits = 'encode' in kind ? kind.encode(Number(value)) : value;
    if (kind.bytes === 8) bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(bits)), 8 * index);
    else
      bytes.writeUIntLE((Number(bits) >>> 0) % 256 ** kind.bytes, kind.bytes * index, kind.bytes);
  }
  return bytes;
}

/** Squared, it leaves f16 accumulators room for long sums. */
const LARGE = 32;

/**
 * Products of two large values are all of one size, so they often cancel exactly, and what is left
 * then depends on when each small product was added.
 */
function harshFloat(kind: FloatKind, random: Random): number {
  const sign = random.pick([1, -1]);
  if (random.chance(0.3)) return sign * LARGE;
  const lowest = Math.max(kind.tiniest, -20);
  return sign * random.uniform(1, 2) * 2 ** random.integer(lowest, lowest + 6);
}

/** No infinity, NaN or largest number: after one product, nothing but NaNs would be left to compare. */
function edgeFloat({ tiniest, leastNormal, mantissaBits }: FloatKind, random: Random): number {
  const step = 2 ** -mantissaBits;
  const subnormals = [2 ** tiniest, 2 ** leastNormal - 2 ** tiniest];
  const edges = [0, 0, ...subnormals, 2 ** leastNormal, 1 - step / 2, 1, 1 + step, 1.5, 2 - step];
  return random.pick([1, -1]) * random.pick(edges);
}

function integerValue({ bytes, signed }: IntegerKind, data: DataSet, random: Random): bigint {
  if (data === 'gentle') return BigInt(random.integer(signed ? -8 : 0, 8));
  if (data === 'harsh') return (BigInt(random.uint32()) << 32n) | BigInt(random.uint32());
  const topBit = 1n << BigInt(8 * bytes - 1);
  return random.pick([0n, 1n, -1n, topBit, topBit - 1n]);
}

/** `count` seeded elements of the kind that the data set asks for. */
export function fill(type: ElementType, count: number, data: DataSet, random: Random): Uint8Array {
  const kind = KINDS[type];
  return encodeElements(type, count, () => {
    if (!('encode' in kind)) return integerValue(kind, data, random);
    if (data === 'gentle') return random.normal(0.5);
    return data === 'harsh' ? harshFloat(kind, random) : edgeFloat(kind, random);
  });
}
