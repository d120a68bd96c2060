/** From unpacked tiles to sums. Both functions return false if an output is left marked. */
import { ElementCode, LINE_BYTES, ProductField, StepCode } from '../../tile-codes';
import { addDisturbed, isDisturbed } from './disturbed-chain';
import {
  areAllMarked,
  isAnyMarked,
  markFactors,
  markStarts,
  STARTS,
  sumsAreInRange,
} from './marks';
import { longChain } from './nvidia-steps';
import { addPlainly } from './plain-sums';
import { chainOnHalves, radeonChain } from './radeon-chains';
import { field, pointerIn } from '../records';
import { settleSpecials } from './specials';
import { SUMS } from './tiles';

function markOperands(record: usize, lines: i32, factorsInRange: bool): void {
  markStarts(field(record, ProductField.step) === StepCode.integer, lines);
  if (factorsInRange) return;
  markFactors(pointerIn(record, ProductField.orders), field(record, ProductField.length), lines);
}

/** For WMMAs with sums of 16 bits. */
export function addProductsToHalves(record: usize, lines: i32, factorsInRange: bool): bool {
  if (isDisturbed(record)) return addDisturbed(record, lines, factorsInRange, true);
  markOperands(record, lines, factorsInRange);
  chainOnHalves(record, lines);
  if (!isAnyMarked(lines)) return true;
  return settleSpecials(record, lines, field(record, ProductField.sumElement));
}

function clearSums(lines: i32): void {
  for (let at = 0; at < lines * LINE_BYTES; at += 16) v128.store(at, f32x4.splat(0), SUMS);
}

function addStarts(lines: i32): void {
  for (let at = 0; at < lines * LINE_BYTES; at += 16) {
    v128.store(at, f32x4.add(v128.load(at, SUMS), v128.load(at, STARTS)), SUMS);
  }
}

function runChain(record: usize, lines: i32): void {
  if (field(record, ProductField.step) <= StepCode.gfx12Fp8) radeonChain(record, lines);
  else longChain(record, lines);
}

/* out of line */ function addWithMarks(record: usize, lines: i32, factorsInRange: bool): bool {
  const step = field(record, ProductField.step);
  const addsCLast = field(record, ProductField.addsCLast) !== 0;
  markOperands(record, lines, factorsInRange);
  if (addsCLast) clearSums(lines);
  if (!areAllMarked(lines)) runChain(record, lines);
  if (addsCLast) addStarts(lines);

  if (!isAnyMarked(lines)) return true;
  if (step === StepCode.integer) return false;
  const running = step === StepCode.h100ToF16 ? ElementCode.f16 : ElementCode.f32;
  return settleSpecials(record, lines, running);
}

/** Adds the products to the sums, as a product's record says. */
export function addProducts(record: usize, lines: i32, factorsInRange: bool): bool {
  if (isDisturbed(record)) return addDisturbed(record, lines, factorsInRange, false);
  // The Radeon steps mark nothing themselves, so on ordinary values they need no marks at all.
  const step = field(record, ProductField.step);
  const isRadeon = step <= StepCode.gfx12Fp8;
  if (!(isRadeon && factorsInRange && sumsAreInRange(lines))) {
    return addWithMarks(record, lines, factorsInRange);
  }
  // gfx11 takes a unit off each term of the other sign, so it is never exact for long.
  if (step === StepCode.gfx11 || !addPlainly(record, lines)) runChain(record, lines);
  return true;
}
