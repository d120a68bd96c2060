/**
 * Settles the marked outputs that a NaN or an infinity reaches. Their results depend only on the
 * kind of each term and the step that takes it, so no arithmetic is needed: each row and column is
 * reduced to a few masks, with one bit for each product in the order taken.
 */
import { ElementCode, LINE_BYTES, ProductField, StepCode } from '../../tile-codes';
import { isNan, magnitude, powerOfTwo } from '../floats';
import { FACTOR_RANGE, MARKS, STARTS } from './marks';
import { field, pointerIn } from '../records';
import { ACROSS, DOWN, SUMS } from './tiles';

const NVIDIA_NAN = 0x7fffffff;
const RADEON_INVALID_NAN = 0xffc00000;
const QUIET_BIT = 0x00400000;

/** Each kind has a line of masks. A huge factor is finite, but may make a sum overflow. */
enum Kind {
  nan,
  infinite,
  zero,
  negative,
  huge,
  count,
}

const ACROSS_KINDS = memory.data(Kind.count * LINE_BYTES, 64);
const DOWN_KINDS = memory.data(Kind.count * LINE_BYTES, 64);

function isInfinite(values: v128): v128 {
  return i32x4.eq(magnitude(values), f32x4.splat(Infinity));
}

function isAnySet(masks: v128): v128 {
  return i32x4.ne(masks, i32x4.splat(0));
}

/** `lanes` is all ones or zero, so taking it off sets the new lowest bit or leaves it clear. */
function shiftIn(masks: v128, lanes: v128): v128 {
  return i32x4.sub(i32x4.add(masks, masks), lanes);
}

/* out of line */ function findKinds(kinds: usize, tile: usize, record: usize, line: i32): void {
  const length = field(record, ProductField.length);
  const order = pointerIn(record, ProductField.orders) + 4 * line * length;
  const flushes = field(record, ProductField.step) === StepCode.gfx11;
  const leastNonzero = flushes ? powerOfTwo(-126) : i32x4.splat(1);
  for (let entry = 0; entry < LINE_BYTES; entry += 16) {
    let nans = i32x4.splat(0);
    let infinities = nans;
    let zeros = nans;
    let negatives = nans;
    let large = nans;
    for (let index = length - 1; index >= 0; index--) {
      const values = v128.load(tile + pointerIn(order, index) + entry);
      nans = shiftIn(nans, isNan(values));
      infinities = shiftIn(infinities, isInfinite(values));
      zeros = shiftIn(zeros, i32x4.lt_s(magnitude(values), leastNonzero));
      negatives = shiftIn(negatives, i32x4.shr_s(values, 31));
      large = shiftIn(large, i32x4.gt_s(magnitude(values), powerOfTwo(FACTOR_RANGE)));
    }
    v128.store(kinds + entry, nans, Kind.nan * LINE_BYTES);
    v128.store(kinds + entry, infinities, Kind.infinite * LINE_BYTES);
    v128.store(kinds + entry, zeros, Kind.zero * LINE_BYTES);
    v128.store(kinds + entry, negatives, Kind.negative * LINE_BYTES);
    v128.store(kinds + entry, v128.andnot(large, infinities), Kind.huge * LINE_BYTES);
  }
}

/** These give the masks of the factors of the four outputs at `at`. */
function across(kind: Kind, at: i32): v128 {
  return v128.load(ACROSS_KINDS + kind * LINE_BYTES + (at & (LINE_BYTES - 1)));
}

function down(kind: Kind, at: i32): v128 {
  return v128.load32_splat(DOWN_KINDS + kind * LINE_BYTES + 4 * (u32(at) / LINE_BYTES));
}

function either(kind: Kind, at: i32): v128 {
  return v128.or(across(kind, at), down(kind, at));
}

/** Sets the bit of a step's first product if that of any of its products is set. */
function gatherSteps(masks: v128, stepLength: i32): v128 {
  for (let shift = 1; shift < stepLength; shift *= 2) {
    masks = v128.or(masks, i32x4.shr_u(masks, shift));
  }
  return masks;
}

/** What a Radeon makes of a NaN factor, widened to an f32. */
function radeonFactorNan(running: ElementCode): i32 {
  if (running === ElementCode.f32) return 0xffc00a3d;
  return running === ElementCode.f16 ? 0xffc7a000 : 0xfffd0000;
}

/** `running` is what the sum is rounded to after each step. Returns whether no mark is left. */
/* out of line */ export function settleSpecials(
  record: usize,
  lines: i32,
  running: ElementCode,
): bool {
  const step = field(record, ProductField.step);
  const stepLength = field(record, ProductField.stepLength);
  const firstOfSteps = i32x4.splat(u32.MAX_VALUE / (u32.MAX_VALUE >>> (32 - stepLength)));
  const factorNan = i32x4.splat(radeonFactorNan(running));
  const invalidNan = step === StepCode.gfx12Fp8 ? factorNan : i32x4.splat(RADEON_INVALID_NAN);
  const runsInF16 = i32x4.splat(running === ElementCode.f16 ? -1 : 0);
  const startsFromC = i32x4.splat(field(record, ProductField.addsCLast) ? 0 : -1);
  let left = i32x4.splat(0);
  for (let line = 0; line < lines; line++) {
    if (line % field(record, ProductField.linesPerOrder) === 0) {
      findKinds(ACROSS_KINDS, ACROSS, record, line);
      findKinds(DOWN_KINDS, DOWN, record, line);
    }
    for (let at = line * LINE_BYTES; at < (line + 1) * LINE_BYTES; at += 16) {
      if (!v128.any_true(v128.load(at, MARKS))) continue;
      const negatives = v128.xor(across(Kind.negative, at), down(Kind.negative, at));
      const upward = v128.andnot(either(Kind.infinite, at), negatives);
      const downward = v128.and(either(Kind.infinite, at), negatives);
      const opposed = v128.and(gatherSteps(upward, stepLength), gatherSteps(downward, stepLength));
      const timesZero = v128.and(either(Kind.infinite, at), either(Kind.zero, at));
      const invalids = v128.or(opposed, gatherSteps(timesZero, stepLength));
      const invalidSteps = v128.and(invalids, firstOfSteps);
      const nanSteps = v128.and(gatherSteps(either(Kind.nan, at), stepLength), firstOfSteps);

      // Each of these results takes priority over those before it.
      const start = v128.load(at, STARTS);
      const rises = v128.or(isAnySet(upward), f32x4.eq(start, f32x4.splat(Infinity)));
      const falls = v128.or(isAnySet(downward), f32x4.eq(start, f32x4.splat(-Infinity)));
      let result = v128.bitselect(f32x4.splat(Infinity), f32x4.splat(-Infinity), rises);
      result = v128.bitselect(invalidNan, result, v128.and(rises, falls));
      result = v128.bitselect(v128.or(start, i32x4.splat(QUIET_BIT)), result, isNan(start));
      // The last step whose products make a NaN decides, and within it a NaN factor comes first.
      const endsInvalid = i32x4.gt_u(v128.andnot(invalidSteps, nanSteps), nanSteps);
      result = v128.bitselect(factorNan, result, isAnySet(nanSteps));
      result = v128.bitselect(invalidNan, result, endsInvalid);
      const isNanResult = isNan(result);
      if (step > StepCode.gfx12Fp8) {
        result = v128.bitselect(i32x4.splat(NVIDIA_NAN), result, isNanResult);
      }

      // An infinity is in doubt if the sum may have overflowed the other way before it came.
      const mayOverflow = v128.or(runsInF16, isAnySet(either(Kind.huge, at)));
      const inDoubt = v128.andnot(mayOverflow, v128.and(isInfinite(start), startsFromC));
      const settled = v128.or(isNanResult, v128.andnot(v128.or(rises, falls), inDoubt));
      v128.store(at, v128.bitselect(result, v128.load(at, SUMS), settled), SUMS);
      v128.store(at, v128.andnot(v128.load(at, MARKS), settled), MARKS);
      left = v128.or(left, v128.load(at, MARKS));
    }
  }
  return !v128.any_true(left);
}
