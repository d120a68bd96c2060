/** Runs lists of calls in this CPU's own routines where it can, and otherwise in WebAssembly's. */
import { HostField, HostWork } from './host-codes.js';
import { heapI32 } from './heap.js';
import { hostRequest, hostWorker, simd } from './routines.js';

/** A constant, which the JIT can call directly. */
const runInWasm = simd.runCalls;

/** Changing from WebAssembly to the CPU's routines and back costs what so many calls gain there. */
const CALLS_WORTH_CHANGING = 8;

/** Returns the index of the first call from `first` on that declines, or `end`. */
export function runCalls(
  calls: number,
  first: number,
  end: number,
  base: number,
  lanes: number,
): number {
  if (!hostWorker) return runInWasm(calls, first, end, base, lanes);
  hostRequest[HostField.calls] = calls;
  hostRequest[HostField.end] = end;
  hostRequest[HostField.base] = base;
  hostRequest[HostField.lanes] = lanes;
  let next = first;
  let inWasm = 0;
  do {
    hostRequest[HostField.work] = HostWork.calls;
    hostRequest[HostField.first] = next;
    hostWorker();
    const reached = hostRequest[HostField.first];
    if (reached === end) break;
    // Where the CPU's routines keep declining, WebAssembly gets more and more calls at a time.
    inWasm = reached - next < CALLS_WORTH_CHANGING ? 2 * inWasm + 1 : 1;
    const stop = Math.min(reached + inWasm, end);
    next = runInWasm(calls, reached, stop, base, lanes);
    if (next < stop) return next;
  } while (next < end);
  return end;
}

/**
 * Runs `count` calls as a loop, at most `rounds` times. Before each round, the word at `guard` XOR
 * `flip` must have all `lanes` set. Returns the number of tests passed plus the number of calls
 * done.
 */
export function repeatCalls(
  calls: number,
  count: number,
  base: number,
  lanes: number,
  rounds: number,
  guard: number,
  flip: number,
): number {
  let done = 0;
  for (let round = 0; round < rounds; round++) {
    if (((heapI32[guard >> 2] ^ flip) & lanes) !== lanes) break;
    const reached = runCalls(calls, 0, count, base, lanes);
    done += 1 + reached;
    if (reached < count) break;
  }
  return done;
}
