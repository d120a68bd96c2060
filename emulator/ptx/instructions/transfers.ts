/** Moves data between registers and memory, once an access has been checked and located. */
import type { Operand } from '../../../ptx/syntax/ast.js';
import { signExtend } from '../../numerics/bits.js';
import { heapI32, readBits, writeBits } from '../../simd/heap.js';
import { simd } from '../../simd/routines.js';
import type { Decoder } from '../decode/decoder.js';
import { bitsOf, isSigned, LANES } from '../decode/slots.js';
import type { Warp } from '../run/warp.js';
import { extendToHighRow } from './lanewise.js';

/** `offsets` must lie in the heap. */
export type Transfer = (warp: Warp, lanes: number, offsets: Int32Array) => void;

function isRegisterOf64Bits(operand: Operand): boolean {
  return operand.kind === 'register' && bitsOf(operand.register.type) === 64;
}

/** Loads consecutive values of `type` into `elements`, extended to the width of each register. */
export function loader(op: Decoder, elements: readonly Operand[], type: string): Transfer {
  const load = lowRowLoader(op, elements, type);
  if (bitsOf(type) > 32 || !elements.some(isRegisterOf64Bits)) return load;
  const wider = elements.filter(isRegisterOf64Bits).map((each) => op.destination(each, type));
  return (warp, lanes, offsets) => {
    load(warp, lanes, offsets);
    for (const slot of wider) extendToHighRow(warp.at(slot), type, lanes);
  };
}

function lowRowLoader(op: Decoder, elements: readonly Operand[], type: string): Transfer {
  const rows = op.rows('destination', elements, type);
  const bytes = bitsOf(type) / 8;
  if (bytes >= 4) {
    return (warp, lanes, offsets) => {
      for (let row = 0; row < rows.length; row++) {
        simd.gatherWords(4 * warp.at(rows[row]), offsets.byteOffset, lanes, 4 * row);
      }
    };
  }
  const keptBits = isSigned(type) ? 8 * bytes : 32;
  return (warp, lanes, offsets) => {
    for (let row = 0; row < rows.length; row++) {
      const to = warp.at(rows[row]);
      for (let lane = 0; lane < LANES; lane++) {
        if (((lanes >>> lane) & 1) === 0) continue;
        heapI32[to + lane] = signExtend(readBits(offsets[lane] + row * bytes, bytes), keptBits);
      }
    }
  };
}

/** Stores `elements` as consecutive values of `type`. */
export function storer(op: Decoder, elements: readonly Operand[], type: string): Transfer {
  const rows = op.rows('source', elements, type);
  const bytes = bitsOf(type) / 8;
  if (bytes >= 4) {
    return (warp, lanes, offsets) => {
      for (let row = 0; row < rows.length; row++) {
        simd.scatterWords(4 * warp.at(rows[row]), offsets.byteOffset, lanes, 4 * row);
      }
    };
  }
  return (warp, lanes, offsets) => {
    for (let row = 0; row < rows.length; row++) {
      const from = warp.at(rows[row]);
      for (let lane = 0; lane < LANES; lane++) {
        if (((lanes >>> lane) & 1) === 0) continue;
        writeBits(offsets[lane] + row * bytes, bytes, heapI32[from + lane]);
      }
    }
  };
}
