/** The arguments and results of a call. Each is in registers or in a `.param` on a frame's stack. */
import type { Operand, Variable } from '../../../ptx/syntax/ast.js';
import type { SourceLocation } from '../../../support/errors.js';
import { heapI32, heapU8, heapView } from '../../simd/heap.js';
import type { Decoder } from '../decode/decoder.js';
import {
  hasLane,
  LANES,
  locate,
  lowestLane,
  rowCount,
  writePredicate,
  type Slot,
} from '../decode/slots.js';
import type { Frame } from '../run/frames.js';
import type { FunctionCode } from '../run/function-code.js';
import type { Warp } from '../run/warp.js';

/** Values travel as `WarpWords`: word `w` of lane `l` is at `32 * w + l`. */
export interface CallValue {
  readonly words: number;
  read(warp: Warp, frame: Frame, lanes: number, into: Int32Array): void;
  write(warp: Warp, frame: Frame, lanes: number, from: Int32Array): void;
}

function inRegisters(slot: Slot, words: number): CallValue {
  return {
    words,
    read(_, { base }, __, into) {
      const at = locate(base, slot);
      into.set(heapI32.subarray(at, at + words * LANES));
    },
    write(_, { base }, lanes, from) {
      const at = locate(base, slot);
      for (let index = 0; index < words * LANES; index++) {
        if (hasLane(lanes, index % LANES)) heapI32[at + index] = from[index];
      }
    },
  };
}

function inPredicate(slot: Slot): CallValue {
  return {
    words: 1,
    read(_, { base }, __, into) {
      for (let lane = 0; lane < LANES; lane++)
        into[lane] = (heapI32[locate(base, slot)] >>> lane) & 1;
    },
    write(_, { base }, lanes, from) {
      let bits = 0;
      for (let lane = 0; lane < LANES; lane++) bits |= (from[lane] & 1) << lane;
      writePredicate(locate(base, slot), bits, lanes);
    },
  };
}

function onStack(offset: number, bytes: number, location: SourceLocation): CallValue {
  const resolve = (warp: Warp, frame: Frame, lanes: number, kind: 'read' | 'write'): Int32Array => {
    const { memory } = warp.context;
    memory.addresses.fill(frame.stackOffset + offset);
    return memory.resolve({ space: 'private', kind, bytes, alignment: 1, location }, lanes);
  };
  const words = Math.ceil(bytes / 4);
  const wholeWords = Math.floor(bytes / 4);
  return {
    words,
    read(warp, frame, lanes, into) {
      const offsets = resolve(warp, frame, lanes, 'read');
      into.fill(0, 0, words * LANES);
      for (let rest = lanes; rest !== 0; rest &= rest - 1) {
        const lane = lowestLane(rest);
        for (let word = 0; word < wholeWords; word++) {
          into[word * LANES + lane] = heapView.getInt32(offsets[lane] + 4 * word, true);
        }
        for (let byte = 4 * wholeWords; byte < bytes; byte++) {
          into[(byte >> 2) * LANES + lane] |= heapU8[offsets[lane] + byte] << (8 * (byte & 3));
        }
      }
    },
    write(warp, frame, lanes, from) {
      const offsets = resolve(warp, frame, lanes, 'write');
      for (let rest = lanes; rest !== 0; rest &= rest - 1) {
        const lane = lowestLane(rest);
        for (let word = 0; word < wholeWords; word++) {
          heapView.setInt32(offsets[lane] + 4 * word, from[word * LANES + lane], true);
        }
        for (let byte = 4 * wholeWords; byte < bytes; byte++) {
          heapU8[offsets[lane] + byte] = from[(byte >> 2) * LANES + lane] >>> (8 * (byte & 3));
        }
      }
    },
  };
}

export function wordsOf({ register, size }: Variable): number {
  return register ? rowCount(register.type) * register.vectorSize : Math.ceil(size / 4);
}

/** A parameter or result as the function `code` sees it. */
export function formalValue(op: Decoder, code: FunctionCode, formal: Variable): CallValue {
  const { register } = formal;
  if (register) {
    const slot = code.registers.slots[register.id];
    return register.type === 'pred' ? inPredicate(slot) : inRegisters(slot, wordsOf(formal));
  }
  const offset = code.stack.offsets.get(formal);
  if (offset === undefined) throw op.malformed(`cannot pass ${formal.name}`);
  return onStack(offset, formal.size, op.location);
}

/** What a call gives for the parameter or result `formal`. */
export function actualValue(op: Decoder, operand: Operand, formal: Variable): CallValue {
  const value = operandValue(op, operand, formal);
  if (value.words === wordsOf(formal)) return value;
  throw op.malformed(`passes ${value.words} words where ${formal.name} has ${wordsOf(formal)}`);
}

function operandValue(op: Decoder, operand: Operand, formal: Variable): CallValue {
  if (operand.kind === 'symbol' && operand.symbol.kind === 'variable') {
    if (operand.symbol.space === 'param') return formalValue(op, op.code, operand.symbol);
  }
  if (formal.type === 'pred') return inPredicate(op.source(operand, 'pred'));
  if (operand.kind !== 'register') {
    return inRegisters(op.source(operand, formal.type), rowCount(formal.type));
  }
  const { type, vectorSize } = operand.register;
  const elements = op.elements(operand);
  return inRegisters(
    op.source(elements[0], type),
    rowCount(type) * Math.min(vectorSize, elements.length),
  );
}
