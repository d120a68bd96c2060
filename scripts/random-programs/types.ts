/** The C types of random programs, and values that stress them. prelude.h has the same lists. */
import { f16, f32, f64 } from '../../emulator/numerics/formats.js';
import type { Random } from '../../support/random.js';

export interface Scalar {
  readonly name: string;
  readonly bits: 8 | 16 | 32 | 64;
  readonly kind: 'unsigned' | 'signed' | 'float';
}

export interface Vector {
  readonly name: string;
  readonly element: Scalar;
  readonly length: number;
}

export const SIZES = { THREADS: 80, INPUTS: 256, SLOTS: 64, CELLS: 2, COUNTERS: 4 } as const;

const KINDS = { u: 'unsigned', i: 'signed', f: 'float' } as const;

export function scalar(name: string): Scalar {
  const bits = Number(name.slice(1)) as Scalar['bits'];
  return { name, bits, kind: KINDS[name[0] as keyof typeof KINDS] };
}

/** In the order of the arrays in `Inputs`. */
export const SCALARS = 'u64 i64 f64 u32 i32 f32 u16 i16 f16 u8 i8'.split(' ').map(scalar);

export const FLOATS = SCALARS.filter(({ kind }) => kind === 'float');

export const VECTORS = 'u8x4 i8x4 u16x2 i16x2 u16x4 u32x4 u32x8 u64x2 f16x2 f16x4 f32x4 f64x2'
  .split(' ')
  .map((name): Vector => {
    const [element, length] = name.split('x');
    return { name, element: scalar(element), length: Number(length) };
  });

function randomBits(random: Random, bits: number): bigint {
  return BigInt.asUintN(bits, (BigInt(random.uint32()) << 32n) | BigInt(random.uint32()));
}

function integerBits(random: Random, bits: number): bigint {
  const power = 1n << BigInt(random.integer(0, bits - 1));
  const value = random.pick([
    randomBits(random, bits),
    randomBits(random, bits),
    randomBits(random, random.integer(1, bits)),
    -randomBits(random, random.integer(1, bits)),
    BigInt(random.integer(-17, 65)),
    power - BigInt(random.integer(0, 1)),
  ]);
  return BigInt.asUintN(bits, value);
}

/** Never NaN: a signalling one would mean different things to the two `fmin`s. */
function floatValue(random: Random, bits: number): number {
  const { minExponent, maxExponent, mantissaBits } = bits === 16 ? f16 : bits === 32 ? f32 : f64;
  const magnitude = random.pick([
    random.uniform(0, 4),
    random.uniform(0, 4) + random.uniform(0, 2 ** -30),
    random.uniform(0, 300),
    random.integer(0, 40) / 2,
    random.pick([0, 0.5, 1, 2, 4, Infinity]),
    random.uniform(1, 2) * 2 ** random.integer(minExponent - mantissaBits, maxExponent),
    random.uniform(1, 2) * 2 ** random.pick([minExponent - 2, minExponent, maxExponent]),
  ]);
  return random.chance(0.4) ? -magnitude : magnitude;
}

export function valueBits(random: Random, { kind, bits }: Scalar): bigint {
  if (kind !== 'float') return integerBits(random, bits);
  const value = floatValue(random, bits);
  return bits === 64 ? f64.encode(value) : BigInt((bits === 16 ? f16 : f32).encode(value));
}

export function literal(random: Random, type: Scalar): string {
  const bits = `0x${valueBits(random, type).toString(16)}ull`;
  if (type.kind !== 'float') return `(${type.name})${bits}`;
  return `__builtin_bit_cast(${type.name}, (u${type.bits})${bits})`;
}

/** The bytes of an `Inputs`. */
export function randomInputs(random: Random): Uint8Array {
  const values = SCALARS.flatMap((type) =>
    Array.from({ length: SIZES.INPUTS }, () => {
      const wide = BigUint64Array.of(valueBits(random, type));
      return new Uint8Array(wide.buffer, 0, type.bits / 8);
    }),
  );
  return Buffer.concat(values);
}
