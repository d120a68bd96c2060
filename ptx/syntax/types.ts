const TYPES_BY_BITS: Readonly<Record<number, string>> = {
  1: 'pred b1',
  2: 's2 u2',
  4: 's4 u4 e2m1',
  6: 'e2m3 e3m2',
  8: 'b8 s8 u8 e4m3 e5m2 ue8m0 ue4m3 e2m1x2',
  16: 'b16 s16 u16 f16 bf16 e4m3x2 e5m2x2 e2m3x2 e3m2x2 ue8m0x2 e2m1x4',
  32: 'b32 s32 u32 f32 tf32 f16x2 bf16x2 s16x2 u16x2 s8x4 u8x4 e4m3x4 e5m2x4 e2m3x4 e3m2x4',
  64: 'b64 s64 u64 f64 f32x2 texref samplerref surfref',
  128: 'b128',
};

const BITS_BY_TYPE = new Map(
  Object.entries(TYPES_BY_BITS).flatMap(([bits, types]) =>
    types.split(' ').map((type) => [type, Number(bits)] as const),
  ),
);

/** The width of a type such as `f16x2`, or undefined for a modifier that is not a type. */
export function typeBits(modifier: string): number | undefined {
  return BITS_BY_TYPE.get(modifier);
}

export function isType(modifier: string): boolean {
  return BITS_BY_TYPE.has(modifier);
}
