import type { PtxFunction } from '../../../corpus/syntax/ast.js';
import { alignUp } from '../../machine/block.js';
import { LANES, rowCount } from '../decode/slots.js';

export interface RegisterLayout {
  /** The slot of each register, by its id. */
  readonly slots: Int32Array;
  readonly words: number;
}

/** A frame holds a word for each predicate, then the rows of the other registers. */
export function layOutRegisters({ registers }: PtxFunction): RegisterLayout {
  const slots = new Int32Array(registers.length);
  let words = 0;
  for (const { id, type } of registers) if (type === 'pred') slots[id] = words++;
  words = alignUp(words, LANES);
  for (const { id, type, vectorSize } of registers) {
    if (type === 'pred') continue;
    slots[id] = words;
    words += rowCount(type) * vectorSize * LANES;
  }
  return { slots, words };
}
