/**
 * From unpacked tiles to disturbed sums: for each WMMA of a product the true steps, and then what
 * matrix/disturbed-sum.ts does. Where ZLUDA scales a product, the tiles and sums here are unscaled.
 */
import { WMMA_DEPTH } from '../../../numerics/matrix/disturbance-constants';
import { HostField } from '../../host-codes';
import { ElementCode, LINE_BYTES, ProductField, StepCode } from '../../tile-codes';
import {
  fillPowers,
  keyFactors,
  mix,
  nextDraw,
  productSign,
  roughSum,
  stepKey,
} from './disturbance-hash';
import { inPlaceOf, NAN, scrambled } from './disturbed-results';
import { isNan, magnitude, powerOfTwo } from '../floats';
import { REQUEST } from './host-steps';
import { isAnyMarked, mark, markFactors, MARKS, markStarts, STARTS } from './marks';
import { chainOnHalves, radeonChain } from './radeon-chains';
import { field, pointerIn, setField } from '../records';
import { MOST_LINES, SUMS } from './tiles';

/** The record of one WMMA out of a product's. */
const PART = memory.data(4 * ProductField.count, 64);
/** Each output's hash, and a mask of those for which no step counted. */
const HASHES = memory.data(MOST_LINES * LINE_BYTES, 64);
const IDLE = memory.data(MOST_LINES * LINE_BYTES, 64);
/** The outputs that any WMMA so far has left to the plain definition. */
const UNSETTLED = memory.data(MOST_LINES * LINE_BYTES, 64);

export function startDisturbance(seed: i32, specialBelow: i32, rescaledBelow: i32): void {
  fillPowers();
  setField(REQUEST, HostField.disturbs, 1);
  setField(REQUEST, HostField.seed, seed);
  setField(REQUEST, HostField.specialBelow, specialBelow);
  setField(REQUEST, HostField.rescaledBelow, rescaledBelow);
}

export function stopDisturbance(): void {
  setField(REQUEST, HostField.disturbs, 0);
}

export function isDisturbed(record: usize): bool {
  return field(REQUEST, HostField.disturbs) !== 0 && field(record, ProductField.onWmma) !== 0;
}

function isZero(words: v128): v128 {
  return i32x4.eq(words, i32x4.splat(0));
}

function isSpecial(values: v128): v128 {
  return i32x4.ge_s(magnitude(values), powerOfTwo(128));
}

/** The bits of C as the WMMA gets it. */
function startKeys(step: StepCode, starts: v128): v128 {
  const scaled = i32x4.add(starts, i32x4.splat(field(PART, ProductField.scale) << 23));
  const zeros = step === StepCode.gfx11 ? starts : i32x4.splat(0);
  return v128.bitselect(zeros, scaled, isZero(magnitude(starts)));
}

function hashStep(step: StepCode, order: usize, lines: i32): void {
  for (let line = 0; line < lines; line++) {
    /* unroll 4 */ for (let entry = 0; entry < LINE_BYTES; entry += 16) {
      const at = line * LINE_BYTES + entry;
      const keys = stepKey(step, order, line, entry);
      const hashes = v128.load(at, HASHES);
      let added = i32x4.add(hashes, keys);
      if (step === StepCode.gfx11) {
        added = i32x4.add(added, productSign(pointerIn(order, 0), line, entry));
        added = i32x4.add(added, productSign(pointerIn(order, 1), line, entry));
      }
      v128.store(at, i32x4.relaxed_laneselect(hashes, mix(added), isZero(keys)), HASHES);
      v128.store(at, v128.and(v128.load(at, IDLE), isZero(keys)), IDLE);
    }
  }
}

function hashAs(step: StepCode, lines: i32, runningWidth: i32): void {
  const salt = i32x4.add(
    nextDraw(i32x4.splat(field(REQUEST, HostField.seed))),
    i32x4.splat(runningWidth),
  );
  for (let at = 0; at < lines * LINE_BYTES; at += 16) {
    v128.store(at, mix(i32x4.add(salt, startKeys(step, v128.load(at, STARTS)))), HASHES);
    v128.store(at, i32x4.splat(-1), IDLE);
  }
  for (let first = 0; first < WMMA_DEPTH; first += field(PART, ProductField.stepLength)) {
    hashStep(step, pointerIn(PART, ProductField.orders) + 4 * first, lines);
  }
}

/** Each kind of step has its own copy of the loops, with the branches folded away. */
/* out of line */ function hashOutputs(lines: i32, runningWidth: i32): void {
  const step = field(PART, ProductField.step);
  if (step === StepCode.gfx11) hashAs(StepCode.gfx11, lines, runningWidth);
  else if (step === StepCode.gfx12Fp8) hashAs(StepCode.gfx12Fp8, lines, runningWidth);
  else hashAs(StepCode.gfx12TwoPairs, lines, runningWidth);
}

/** The four results at `at`, for finite terms in range. */
function ordinaryResults(at: i32): v128 {
  const sums = v128.load(at, SUMS);
  const hashes = v128.load(at, HASHES);
  const specialBelow = field(REQUEST, HostField.specialBelow);
  const rescaledBelow = field(REQUEST, HostField.rescaledBelow);
  const results = scrambled(specialBelow, rescaledBelow, hashes, v128.load(at, STARTS), sums);
  return v128.bitselect(sums, results, v128.or(v128.load(at, IDLE), isZero(sums)));
}

/** Settles those of the four marked outputs at `at` whose terms are not all finite. */
function settleSpecials(at: i32, factorsInRange: bool): void {
  const starts = v128.load(at, STARTS);
  const products = factorsInRange
    ? f32x4.splat(0)
    : roughSum(PART, at / LINE_BYTES, at & (LINE_BYTES - 1));
  const totals = f32x4.add(products, starts);
  const unscale = i32x4.splat(-field(PART, ProductField.scale) << 23);
  const replaced = i32x4.add(inPlaceOf(totals), unscale);
  const kept = v128.bitselect(i32x4.splat(NAN), starts, isNan(starts));
  const keepsStart = v128.andnot(v128.load(at, IDLE), isSpecial(products));
  const results = v128.bitselect(kept, replaced, keepsStart);
  v128.store(at, v128.bitselect(results, v128.load(at, SUMS), isSpecial(totals)), SUMS);
  v128.store(at, v128.andnot(v128.load(at, MARKS), isSpecial(totals)), MARKS);
}

function disturbPart(lines: i32, factorsInRange: bool, onHalves: bool): void {
  markStarts(false, lines);
  if (!factorsInRange) markFactors(pointerIn(PART, ProductField.orders), WMMA_DEPTH, lines);
  if (onHalves) chainOnHalves(PART, lines);
  else radeonChain(PART, lines);
  hashOutputs(lines, onHalves ? 16 : 32);
  for (let at = 0; at < lines * LINE_BYTES; at += 16) v128.store(at, ordinaryResults(at), SUMS);
  for (let at = 0; at < lines * LINE_BYTES; at += 16) {
    if (!v128.any_true(v128.load(at, MARKS))) continue;
    settleSpecials(at, factorsInRange);
    mark(UNSETTLED + at, v128.load(at, MARKS));
  }
}

/** Returns false if an output is left marked. `onHalves` says that the running sum has 16 bits. */
/* out of line */ export function addDisturbed(
  record: usize,
  lines: i32,
  factorsInRange: bool,
  onHalves: bool,
): bool {
  // An `mma` has A across and 8 lines, and a WMMA has B across and 16.
  const a: ElementCode = field(record, ProductField.aElement);
  const b: ElementCode = field(record, ProductField.bElement);
  if (lines === MOST_LINES) keyFactors(record, lines, b, a);
  else keyFactors(record, lines, a, b);

  memory.fill(UNSETTLED, 0, lines * LINE_BYTES);
  memory.copy(PART, record, 4 * ProductField.count);
  setField(PART, ProductField.length, WMMA_DEPTH);
  for (let first = 0; first < field(record, ProductField.length); first += WMMA_DEPTH) {
    setField(PART, ProductField.orders, field(record, ProductField.orders) + 4 * first);
    disturbPart(lines, factorsInRange, onHalves);
  }
  memory.copy(MARKS, UNSETTLED, lines * LINE_BYTES);
  return !isAnyMarked(lines);
}
