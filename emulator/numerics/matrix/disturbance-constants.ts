/** What disturbed-sum.ts and its SIMD twin share. Compiled into both, so that they agree. */

/** The products of one WMMA. An `mma` of depth 32 is two WMMAs. */
export const WMMA_DEPTH = 16;

/** Odd numbers with no pattern in their bits. */
export const MIX_MULTIPLIER = 0x2f6b4d95;
export const EXPONENT_BASE = 0x4d3a91c5;
export const DRAW_INCREMENT = 0x61c88647;

/** The significand of any factor is a whole number of 2^-10. */
export const SIGNIFICAND_BITS = 10;

export const ROLL_BITS = 24;

/** An exponent moves by -24 to +15, which takes a value near 1 to either end of f16's range. */
export const LEAST_MOVE = -24;
export const MOVES = 40;

/** A sum may lie this many binades above what its products added, before it is brought back. */
export const MOST_LEAD = 5;

/**
 * The f32 bits of what replaces a NaN, and an infinity but for its sign. They are near 2^-13, which
 * is normal in f16, and near 8 once ZLUDA has undone its scaling of e4m3.
 */
export const IN_PLACE_OF_NAN = 0x39266000;
export const IN_PLACE_OF_INFINITY = 0x3959a000;
