/** Runs a list of routine calls without returning to JavaScript. ../routine-calls.ts writes them. */
import { CALL_WORDS, CallForm, FORM_BITS } from '../call-codes';
import { field, registerIn } from './records';
import { arrangeHalves } from './warp/shifts';

const CALL_BYTES = 4 * CALL_WORDS;

function runCall(call: usize, base: usize, lanes: i32): bool {
  const form = field(call, 0) & ((1 << FORM_BITS) - 1);
  const detail = field(call, 0) >>> FORM_BITS;
  if (form === CallForm.record) return call_indirect<bool>(detail, field(call, 1), base, lanes);
  const d = registerIn(call, 1, base);
  const a = registerIn(call, 2, base);
  if (form === CallForm.oneSource) return call_indirect<bool>(detail, d, a);
  const b = registerIn(call, 3, base);
  if (form === CallForm.twoSources) return call_indirect<bool>(detail, d, a, b);
  if (form === CallForm.threeSources) {
    return call_indirect<bool>(detail, d, a, b, registerIn(call, 4, base));
  }
  arrangeHalves(d, a, detail & 31, detail >>> 5, field(call, 3), field(call, 4));
  return true;
}

/** Returns the index of the first call from `first` on that declines, or `end`. */
export function runCalls(calls: usize, first: i32, end: i32, base: usize, lanes: i32): i32 {
  const last = calls + CALL_BYTES * end;
  for (let call = calls + CALL_BYTES * first; call < last; call += CALL_BYTES) {
    if (!runCall(call, base, lanes)) return i32((call - calls) / CALL_BYTES);
  }
  return end;
}
