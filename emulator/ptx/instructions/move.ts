// https://docs.nvidia.com/cuda/parallel-thread-execution/#data-movement-and-conversion-instructions
import { heapI32 } from '../../simd/heap.js';
import { simd } from '../../simd/routines.js';
import { spaceOf } from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import { define, inTurn, type Executions, type Operation } from '../decode/execution.js';
import {
  callOn,
  MOST_RESULT_ROWS,
  writing,
  writingEach,
  type Shortcut,
} from '../decode/shortcut.js';
import {
  bitsOf,
  constantSlot,
  copyRow,
  fillRow,
  hasLane,
  LANES,
  readAddress,
  rowOf,
  rowsOf,
  sharedRows,
  writePredicate,
  type Slot,
} from '../decode/slots.js';
import { genericBase } from '../layout/spaces.js';
import { predicateShortcut } from './bits.js';

const STAGING = sharedRows(8);

function overwritesSource(to: readonly Slot[], from: readonly Slot[]): boolean {
  return from.some((slot, index) => index > 0 && to.lastIndexOf(slot, index - 1) >= 0);
}

/** All rows are read before any is written, since the two lists may share registers. */
export function copyRows(to: readonly Slot[], from: readonly Slot[]): Operation {
  if (overwritesSource(to, from)) {
    const staged = from.map((_, index) => rowOf(STAGING, index));
    return inTurn([copyRows(staged, from), copyRows(to, staged)]);
  }
  return (warp, lanes) => {
    for (let row = 0; row < to.length; row++) copyRow(warp.at(to[row]), warp.at(from[row]), lanes);
  };
}

/** As `copyRows`, and also offers the copies as the shortcut of the whole instruction. */
function moveRows(op: Decoder, to: readonly Slot[], from: readonly Slot[]): Operation {
  if (to.length <= MOST_RESULT_ROWS && !overwritesSource(to, from)) {
    op.shortcut = writingEach(to, (row, index) => callOn(simd.copy32, row, from[index]));
  }
  return copyRows(to, from);
}

/** Between one word and its two halves. */
function halvesShortcut(to: readonly Slot[], from: readonly Slot[]): Shortcut | undefined {
  if (to.length === 1)
    return writing(to[0], 1, (row) => [callOn(simd.joinLowHalves, row, from[0], from[1])]);
  if (to.includes(from[0])) return undefined;
  return writingEach(to, (row, index) =>
    index === 0
      ? callOn(simd.and32, row, from[0], constantSlot(0xffffn))
      : callOn(simd.shiftRightU32, row, from[0], constantSlot(16n)),
  );
}

/** Joins fields of 8 or 16 bits into the words of `rows`, the first field lowest. */
function packFields(rows: readonly Slot[], fields: readonly Slot[], bits: number): Operation {
  const perRow = fields.length / rows.length;
  const mask = (1 << bits) - 1;
  return (warp, lanes) => {
    rows.forEach((row, index) => {
      const to = warp.at(row);
      for (let lane = 0; lane < LANES; lane++) {
        if (!hasLane(lanes, lane)) continue;
        let word = 0;
        for (let field = 0; field < perRow; field++) {
          word |=
            (heapI32[warp.at(fields[index * perRow + field]) + lane] & mask) << (field * bits);
        }
        heapI32[to + lane] = word;
      }
    });
  };
}

function unpackFields(fields: readonly Slot[], rows: readonly Slot[], bits: number): Operation {
  const mask = (1 << bits) - 1;
  return (warp, lanes) => {
    fields.forEach((field, index) => {
      const [to, from] = [warp.at(field), warp.at(rows[(index * bits) >>> 5])];
      for (let lane = 0; lane < LANES; lane++) {
        if (hasLane(lanes, lane))
          heapI32[to + lane] = (heapI32[from + lane] >>> (index * bits)) & mask;
      }
    });
  };
}

function move(op: Decoder): Operation {
  const { type } = op;
  const { vectorSize } = op.form;
  const targets = op.elements(0);
  const sources = op.elements(1);
  if (targets.length === vectorSize && sources.length === vectorSize) {
    return moveRows(op, op.rows('destination', targets, type), op.rows('source', sources, type));
  }

  const count = targets.length * sources.length;
  const bits = bitsOf(type) / count;
  if (
    vectorSize > 1 ||
    Math.min(targets.length, sources.length) > 1 ||
    ![8, 16, 32, 64].includes(bits)
  ) {
    throw op.malformed('has operands of different sizes');
  }
  const packs = sources.length > 1;
  const to = op.rows('destination', targets, packs ? type : `b${bits}`);
  const from = op.rows('source', sources, packs ? `b${bits}` : type);
  if (bits >= 32) return moveRows(op, to, from);
  if (bits === 16 && count === 2) op.shortcut = halvesShortcut(to, from);
  return packs ? packFields(to, from, bits) : unpackFields(to, from, bits);
}

function movePredicate(op: Decoder): Operation {
  const [to, from] = [op.destination(0), op.predicate(1)];
  op.shortcut = predicateShortcut(to, from, from, (a) => a);
  return (warp, lanes) => writePredicate(warp.at(to), warp.test(from), lanes);
}

/** A generic address is a global one, unless its upper word selects the shared or local window. */
function convertAddress(op: Decoder): Operation {
  const to = rowsOf(op.destination(0), 'u64');
  const window = genericBase(spaceOf(op));
  const [low, high] = rowsOf(op.source(1), 'u64');
  if (window === 0) return moveRows(op, to, [low, high]);
  return moveRows(op, to, [low, rowOf(constantSlot(op.has('to') ? 0n : BigInt(window)), 1)]);
}

/** The parameters' window lies inside the global one. */
function testSpace(op: Decoder): Operation {
  const [to, addresses] = [op.destination(0), op.source(1)];
  const [wanted] = op.form.spaces;
  return (warp, lanes) => {
    const at = warp.at(addresses);
    let bits = 0;
    for (let lane = 0; lane < LANES; lane++) {
      const space = warp.kernel.spaceAt(readAddress(at + lane));
      if (space === wanted || (space === 'param' && wanted === 'global')) bits |= 1 << lane;
    }
    writePredicate(warp.at(to), bits, lanes);
  };
}

function activeMask(op: Decoder): Operation {
  const to = op.destination(0);
  return (warp, lanes) => fillRow(warp.at(to), lanes, lanes);
}

export const MOVE_EXECUTIONS = {
  movePredicate: define(movePredicate),
  mov: define(move),
  cvta: define(convertAddress),
  isspacep: define(testSpace),
  activemask: define(activeMask),
} satisfies Executions;
