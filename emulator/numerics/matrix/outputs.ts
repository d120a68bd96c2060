/** Runs a matrix form in plain TypeScript, one output at a time. */
import { heapU32 } from '../../simd/heap.js';
import { widthOf } from './elements.js';
import type { Fragment } from './product-form.js';
import { innerProductOf, type Summation } from './summation.js';

/** Where an element lies among an operand's registers. */
export interface Place {
  readonly register: number;
  readonly lane: number;
  readonly shift: number;
}

/** One element of D, and all that it is made from. `a` and `b` are indexed by k. */
export interface Output {
  readonly row: number;
  readonly column: number;
  readonly a: readonly Place[];
  readonly b: readonly Place[];
  readonly c: Place;
  readonly d: Place;
}

/** The place of a lane's `index`th element, when elements are packed from the low bits up. */
export function packedPlace(lane: number, index: number, width: number): Place {
  return { register: (index * width) >>> 5, lane, shift: (index * width) & 31 };
}

export function wordIndex(fragment: Fragment, { register, lane }: Place): number {
  return (fragment[register] >>> 2) + lane;
}

/** Reading and writing are apart, since D may share registers with the other operands. */
export interface PlainProduct {
  compute(outputs: readonly Output[], a: Fragment, b: Fragment, c: Fragment): number[];
  write(outputs: readonly Output[], results: readonly number[], d: Fragment): void;
}

export function plainProduct(summation: Summation): PlainProduct {
  const innerProduct = innerProductOf(summation);
  const resultMask = -1 >>> (32 - widthOf(summation.d));
  const read = (fragment: Fragment, place: Place): number =>
    heapU32[wordIndex(fragment, place)] >>> place.shift;

  return {
    compute: (outputs, a, b, c) =>
      outputs.map((output) =>
        innerProduct(
          output.a.map((place) => read(a, place)),
          output.b.map((place) => read(b, place)),
          read(c, output.c),
          output.column,
        ),
      ),
    write(outputs, results, d) {
      outputs.forEach(({ d: place }, index) => {
        const word = wordIndex(d, place);
        const kept = heapU32[word] & ~(resultMask << place.shift);
        heapU32[word] = kept | (results[index] << place.shift);
      });
    },
  };
}
