/**
 * The buffer descriptor and its range check. Section numbers are those of AMD's RDNA3 and RDNA4 ISA
 * manuals. rocjitsu is AMD's simulator, whose rules its authors checked on gfx1100 and gfx1201.
 *
 * OOB_SELECT 0 checks the index, and the end of the access against the stride. 1 checks only the
 * index, 2 only that the buffer is not empty, and 3 the end of the access against the size. Each
 * word of a wide access is checked by itself, and an atomic as a whole. Both sources agree on that.
 * Only rocjitsu has the lane's and the instruction's offsets wrap together at 32 bits, and leaves
 * nothing in range if the scalar offset lies beyond the size. Only the manuals check a scalar
 * load's offset against records times stride. The usual last word, 0x31004000, is mode 3 with
 * format 4.
 *
 * These stop the run: swizzling, compression, a type other than buffer, a selector of the constant
 * 1, ADD_TID with an index or without a format, and a scalar load with a scaled stride or of a word
 * that is partly in range.
 */
import { bitField } from '../../numerics/bits.js';
import type { Instruction } from '../instruction.js';
import type { GfxWave } from '../wave.js';

/** The descriptor's OOB_SELECT. */
const RangeCheck = { indexAndOffset: 0, index: 1, empty: 2, bytes: 3 } as const;

/** By a field that only gfx12 has. */
const STRIDE_SCALES = [1, 4, 8, 32];

export interface BufferDescriptor {
  readonly base: number;
  /** In bytes, with its scale applied. */
  readonly stride: number;
  readonly records: number;
  readonly addsLane: boolean;
  /** A descriptor with no format is unbound: all of it is out of range. */
  readonly hasFormat: boolean;
  readonly rangeCheck: number;
}

function strideScale({ site }: Instruction, lastWord: number): number {
  return site.family === 'gfx12' ? STRIDE_SCALES[bitField(lastWord, 18, 2)] : 1;
}

/** Section 9.6. */
function decode(instruction: Instruction, { sgprs }: GfxWave, first: number): BufferDescriptor {
  const lastWord = sgprs[first + 3];
  return {
    base: bitField(sgprs[first + 1], 0, 16) * 2 ** 32 + (sgprs[first] >>> 0),
    stride: bitField(sgprs[first + 1], 16, 14) * strideScale(instruction, lastWord),
    records: sgprs[first + 2] >>> 0,
    hasFormat: bitField(lastWord, 12, 6) !== 0,
    addsLane: bitField(lastWord, 23, 1) === 1,
    rangeCheck: bitField(lastWord, 28, 2),
  };
}

const SELECTOR_BITS = [0, 3, 6, 9];

function unmodelledField({ sgprs }: GfxWave, first: number): string | undefined {
  const lastWord = sgprs[first + 3];
  if (bitField(sgprs[first + 1], 30, 2) !== 0) return 'a swizzled descriptor';
  if (bitField(lastWord, 30, 2) !== 0) return 'a descriptor of another type';
  // Bit 24 allows compressed writes on gfx12, but compression is bypassed while bit 25 is clear.
  if (bitField(lastWord, 25, 3) !== 0) return 'a descriptor with compression or reserved bits';
  // Section 9.4.1 has such a component read 1 out of range, and does not say for which loads.
  if (SELECTOR_BITS.some((bit) => bitField(lastWord, bit, 3) === 1)) {
    return 'a descriptor that selects the constant 1';
  }
  return undefined;
}

/** The descriptor of a vector access, in the scalar registers from `first`. */
export function vectorDescriptor(
  instruction: Instruction,
  wave: GfxWave,
  first: number,
  hasIndex: boolean,
): BufferDescriptor {
  const field = unmodelledField(wave, first);
  if (field) throw instruction.unsupported(field);
  const descriptor = decode(instruction, wave, first);
  if (descriptor.addsLane) {
    // The manuals add the lane to the index, and count such a descriptor as bound. rocjitsu does neither.
    if (hasIndex) throw instruction.unsupported('ADD_TID together with an index');
    if (!descriptor.hasFormat) throw instruction.unsupported('ADD_TID without a format');
  }
  return descriptor;
}

/** Section 9.4.1.4: a scalar load ignores the format and OOB_SELECT. */
export function scalarRange(
  instruction: Instruction,
  wave: GfxWave,
  first: number,
): { base: number; size: number } {
  if (strideScale(instruction, wave.sgprs[first + 3]) !== 1) {
    throw instruction.unsupported('a scaled stride');
  }
  const { base, stride, records } = decode(instruction, wave, first);
  return { base, size: records * Math.max(stride, 1) };
}

/** Section 9.4.1: how many bytes are in range, from `offset` in record `index`. */
export function roomIn(
  descriptor: BufferDescriptor,
  index: number,
  offset: number,
  scalarOffset: number,
): number {
  const { stride, records, hasFormat, rangeCheck } = descriptor;
  if (!hasFormat) return 0;
  // LLVM's intrinsics say that the scalar offset is not checked. In this mode, by both sources, it is.
  if (rangeCheck === RangeCheck.bytes) return records - scalarOffset - offset;
  if (rangeCheck === RangeCheck.empty) return records === 0 ? 0 : Infinity;
  if (index >= records) return 0;
  return rangeCheck === RangeCheck.index ? Infinity : stride - offset;
}
