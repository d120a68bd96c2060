/**
 * Runs a list of kernel calls without returning to JavaScript between them. A call is five words,
 * and its registers are offsets from `base`. ../kernel-calls.ts writes them.
 */
import { broadcast } from './lanes';
import { arrangeHalves, insertHalf } from './warp-shifts';

const CALL_BYTES = 20;

/** 1 to 3 call the table's entry with that many sources. */
enum Form {
  broadcast = 4,
  arrangeHalves,
  insertHalf,
}

function word(call: usize, index: i32): i32 {
  return load<i32>(call + 4 * index);
}

/** Returns the index of the first call from `first` on that declines, or `count`. */
export function runCalls(calls: usize, first: i32, count: i32, base: usize): i32 {
  for (let index = first; index < count; index++) {
    const call = calls + index * CALL_BYTES;
    const form = word(call, 0) & 7;
    const detail = word(call, 0) >>> 3;
    const d = base + word(call, 1);
    const a = base + word(call, 2);
    let done = true;
    if (form === 2) done = call_indirect<bool>(detail, d, a, base + word(call, 3));
    else if (form === Form.broadcast) broadcast(d, word(call, 2));
    else if (form === 3) {
      done = call_indirect<bool>(detail, d, a, base + word(call, 3), base + word(call, 4));
    } else if (form === 1) done = call_indirect<bool>(detail, d, a);
    else if (form === Form.insertHalf) insertHalf(d, a, detail);
    else arrangeHalves(d, a, detail & 31, detail >>> 5, word(call, 3), word(call, 4));
    if (!done) return index;
  }
  return count;
}
