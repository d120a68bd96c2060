/**
 * A faulty port soon fills every matrix with NaNs, and the plain definitions would take minutes
 * over it. So the marked outputs whose NaN is easy to tell are settled here.
 */
import { LINE_BYTES, StepCode } from '../matrix/tile-codes';
import { isNan, magnitude } from './floats';
import { MARKS, STARTS } from './marks';
import { ACROSS, DOWN, SUMS } from './tiles';

const NVIDIA_NAN = 0x7fffffff;
const RADEON_FACTOR_NAN = 0xffc00a3d;
const QUIET_BIT = 0x00400000;

/** For each entry of an operand, whether some slot holds a NaN; then the same for infinities. */
const ACROSS_SPECIALS = memory.data(2 * LINE_BYTES, 64);
const DOWN_SPECIALS = memory.data(2 * LINE_BYTES, 64);

function findSpecials(specials: usize, tile: usize, slots: usize, length: i32): void {
  for (let entry = 0; entry < LINE_BYTES; entry += 16) {
    let nans = i32x4.splat(0);
    let infinities = i32x4.splat(0);
    for (let index = 0; index < length; index++) {
      const values = v128.load(tile + load<u32>(slots + 4 * index) + entry);
      nans = v128.or(nans, isNan(values));
      infinities = v128.or(infinities, i32x4.eq(magnitude(values), f32x4.splat(Infinity)));
    }
    v128.store(specials + entry, nans);
    v128.store(specials + entry, infinities, LINE_BYTES);
  }
}

function eitherOperand(kind: usize, line: i32, entry: i32): v128 {
  const down = v128.load_splat<i32>(DOWN_SPECIALS + kind + 4 * line);
  return v128.or(v128.load(ACROSS_SPECIALS + kind + entry), down);
}

/** Returns true if any output is still marked. */
export function settleNans(step: StepCode, slots: usize, length: i32, lines: i32): bool {
  const nvidia = step === StepCode.h100 || step === StepCode.h100ToF16 || step === StepCode.exact;
  findSpecials(ACROSS_SPECIALS, ACROSS, slots, length);
  findSpecials(DOWN_SPECIALS, DOWN, slots, length);
  let left = i32x4.splat(0);
  for (let line = 0; line < lines; line++) {
    for (let entry = 0; entry < LINE_BYTES; entry += 16) {
      const at = line * LINE_BYTES + entry;
      const start = v128.load(at, STARTS);
      const nanFactor = eitherOperand(0, line, entry);
      let settled = v128.or(nanFactor, isNan(start));
      let nan = i32x4.splat(NVIDIA_NAN);
      if (!nvidia) {
        // An invalid product in a later step would replace the NaN.
        settled = v128.andnot(settled, eitherOperand(LINE_BYTES, line, entry));
        const quietStart = v128.or(start, i32x4.splat(QUIET_BIT));
        nan = v128.bitselect(i32x4.splat(RADEON_FACTOR_NAN), quietStart, nanFactor);
      }
      v128.store(at, v128.bitselect(nan, v128.load(at, SUMS), settled), SUMS);
      v128.store(at, v128.andnot(v128.load(at, MARKS), settled), MARKS);
      left = v128.or(left, v128.load(at, MARKS));
    }
  }
  return v128.any_true(left);
}
