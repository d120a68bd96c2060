import { WRITTEN } from '../../emulator/machine/region.js';

/** Bytes, and for each flags whose `WRITTEN` bit says that the kernel stored it. */
export interface Values {
  readonly bytes: Uint8Array;
  readonly flags: Uint8Array;
}

export interface FirstDifference {
  /** In elements. */
  readonly index: number;
  /** The element's bits, or undefined if that side never wrote it. */
  readonly reference: bigint | undefined;
  readonly native: bigint | undefined;
}

/** Counts of elements. One that neither side wrote is in none of them. */
export interface Tally {
  readonly equal: number;
  readonly different: number;
  readonly referenceOnly: number;
  readonly nativeOnly: number;
}

export const EMPTY_TALLY: Tally = { equal: 0, different: 0, referenceOnly: 0, nativeOnly: 0 };

export function addTallies(first: Tally, second: Tally): Tally {
  return {
    equal: first.equal + second.equal,
    different: first.different + second.different,
    referenceOnly: first.referenceOnly + second.referenceOnly,
    nativeOnly: first.nativeOnly + second.nativeOnly,
  };
}

/** A value that only one side wrote is a mismatch, even if the other's memory happens to hold it. */
export function mismatchesIn({ different, referenceOnly, nativeOnly }: Tally): number {
  return different + referenceOnly + nativeOnly;
}

export function bitsAt({ bytes, flags }: Values, index: number, size: number): bigint | undefined {
  const offset = index * size;
  if ((flags[offset] & WRITTEN) === 0) return undefined;
  let bits = 0n;
  for (let byte = size - 1; byte >= 0; byte--) bits = (bits << 8n) | BigInt(bytes[offset + byte]);
  return bits;
}

export function haveSameBytes(first: Uint8Array, second: Uint8Array): boolean {
  return Buffer.compare(first, second) === 0;
}

/** Both sides have the same length, a multiple of `size`. */
export function compareValues(
  reference: Values,
  native: Values,
  size: number,
): { readonly tally: Tally; readonly first: FirstDifference | undefined } {
  const { length } = reference.bytes;
  // Past the end of its flags, a value would count as unwritten and escape the comparison.
  if ([native.bytes, reference.flags, native.flags].some((each) => each.length !== length)) {
    throw new Error('the values to compare differ in length');
  }
  const comparison = new Comparison(reference, native, size);
  comparison.add(0, length);
  const { tally, firstIndex: index } = comparison;
  if (index === undefined) return { tally, first: undefined };
  const first = {
    index,
    reference: bitsAt(reference, index, size),
    native: bitsAt(native, index, size),
  };
  return { tally, first };
}

/** Below this, halving a range costs more than looking at each of its elements. */
const FEWEST_ELEMENTS_TO_HALVE = 256;

/** Settles ranges in bulk where it can, and halves those where it cannot. */
class Comparison {
  readonly tally = { ...EMPTY_TALLY };
  firstIndex: number | undefined;

  constructor(
    private readonly reference: Values,
    private readonly native: Values,
    private readonly size: number,
  ) {}

  /** Takes byte offsets. Ranges must come in ascending order. */
  add(start: number, end: number): void {
    const count = (end - start) / this.size;
    if (count < FEWEST_ELEMENTS_TO_HALVE) return this.addEach(start, end);
    const byReference = sharedWrittenBit(this.reference, start, end);
    if (byReference !== undefined && byReference === sharedWrittenBit(this.native, start, end)) {
      if (byReference === 0) return;
      const expected = this.reference.bytes.subarray(start, end);
      if (!haveSameBytes(expected, this.native.bytes.subarray(start, end))) {
        return this.addEach(start, end);
      }
      this.tally.equal += count;
      return;
    }
    const middle = start + this.size * Math.floor(count / 2);
    this.add(start, middle);
    this.add(middle, end);
  }

  private addEach(start: number, end: number): void {
    const { tally, size } = this;
    const { bytes: referenceBytes, flags: referenceFlags } = this.reference;
    const { bytes: nativeBytes, flags: nativeFlags } = this.native;
    for (let offset = start; offset < end; offset += size) {
      const byReference = referenceFlags[offset] & WRITTEN;
      const byNative = nativeFlags[offset] & WRITTEN;
      if (byReference && byNative) {
        let changedBits = 0;
        for (let byte = offset; byte < offset + size; byte++) {
          changedBits |= referenceBytes[byte] ^ nativeBytes[byte];
        }
        if (changedBits === 0) {
          tally.equal++;
          continue;
        }
        tally.different++;
      } else if (byReference) tally.referenceOnly++;
      else if (byNative) tally.nativeOnly++;
      else continue;
      this.firstIndex ??= offset / size;
    }
  }
}

/** Undefined unless all flags of the range are the same, and so equal themselves one place on. */
function sharedWrittenBit({ flags }: Values, start: number, end: number): number | undefined {
  const areSame = haveSameBytes(flags.subarray(start, end - 1), flags.subarray(start + 1, end));
  return areSame ? flags[start] & WRITTEN : undefined;
}

export function sliceValues({ bytes, flags }: Values, start: number, end: number): Values {
  return { bytes: bytes.subarray(start, end), flags: flags.subarray(start, end) };
}
