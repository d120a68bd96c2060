// https://docs.nvidia.com/cuda/parallel-thread-execution/#stack-manipulation-instructions
import { alignUp } from '../../machine/block.js';
import { heapU32 } from '../../simd/heap.js';
import type { Decoder } from '../decode/decoder.js';
import { fillRow, hasLane, LANES, rowsOf } from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import type { Warp } from '../run/warp.js';

const DEFAULT_ALIGNMENT = 8;

function largest(row: number, lanes: number): number {
  return Math.max(
    0,
    ...heapU32.subarray(row, row + LANES).filter((_, lane) => hasLane(lanes, lane)),
  );
}

function pointerWriter(op: Decoder): (warp: Warp, pointer: number, lanes: number) => void {
  const rows = rowsOf(op.destination(0), op.type);
  return (warp, pointer, lanes) =>
    rows.forEach((row, index) => fillRow(warp.at(row), index === 0 ? pointer : 0, lanes));
}

/** The lanes of a frame share one stack pointer, so each gets the room that the neediest asks for. */
function allocate(op: Decoder): Operation {
  const write = pointerWriter(op);
  const sizes = op.source(1);
  const alignment = op.operandCount > 2 ? op.integer(2) : DEFAULT_ALIGNMENT;
  return (warp, lanes) => {
    const start = alignUp(warp.frame.stackEnd, alignment);
    const end = start + largest(warp.at(sizes), lanes);
    warp.checkStack(end);
    warp.frame.stackEnd = end;
    write(warp, start, lanes);
  };
}

function save(op: Decoder): Operation {
  const write = pointerWriter(op);
  return (warp, lanes) => write(warp, warp.frame.stackEnd, lanes);
}

/** Room is only taken back if no other lane of the frame can still be using it. */
function restore(op: Decoder): Operation {
  const pointers = op.source(0);
  return (warp, lanes) => {
    if (lanes === warp.frame.lanes) warp.frame.stackEnd = largest(warp.at(pointers), lanes);
  };
}

export const STACK_EXECUTIONS = {
  alloca: define(allocate),
  stacksave: define(save),
  stackrestore: define(restore),
} satisfies Executions;
