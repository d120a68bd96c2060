/** The little that is read from the bits of a vector ALU instruction. The rest comes from its text. */

export type Encoding = 'vop3' | 'vop3p' | 'dual' | 'interpolation' | 'short';

export function encodingOf(words: ArrayLike<number>): Encoding {
  const first = words[0];
  if (first >>> 26 === 0x35) return 'vop3';
  if (first >>> 24 === 0xcc) return 'vop3p';
  if (first >>> 24 === 0xcd) return 'interpolation';
  return first >>> 26 === 0x32 ? 'dual' : 'short';
}

const FIELD_BITS = 9;
const IS_VECTOR = 0x100;

/** The bits of a source field that number a vector register, if it names one. */
function numberBits(word: number, field: number): number {
  return (word >>> (FIELD_BITS * field)) & IS_VECTOR ? 0xff << (FIELD_BITS * field) : 0;
}

/** Clears the numbers of the vector registers, and perhaps the opcode. Not for a dual instruction. */
export function withoutVectorRegisters(words: readonly number[]): number[] {
  const [first, second] = words;
  if (encodingOf(words) === 'short')
    return [first & 0x1ff & ~numberBits(first, 0), ...words.slice(1)];
  const sources = numberBits(second, 0) | numberBits(second, 1) | numberBits(second, 2);
  return [first & ~0xff, second & ~sources, ...words.slice(2)];
}
