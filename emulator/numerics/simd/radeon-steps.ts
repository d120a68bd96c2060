/**
 * matrix/radeon-steps.ts on four outputs at once. SIMD128 has no per-lane shift, but the products
 * are exact in f32, so a multiplication by a power of two counts them in the adder's units.
 * `order` points at the offsets of a step's slots.
 */
import { additionError, binade, larger, magnitude, reciprocal, signBit } from './floats';
import { productAt, unitAt } from './tiles';

/** 2^-26 of the running sum's binade, or 0. */
function unitOfSum(sum: v128): v128 {
  return i16x8.sub_sat_u(binade(sum), i32x4.splat(26 << 23));
}

/** Truncates; a set sign bit, a zero's too, takes off one more. */
function onesComplement(units: v128): v128 {
  return i32x4.add(i32x4.trunc_sat_f32x4_s(units), i32x4.shr_s(units, 31));
}

export function gfx11Step(
  sum: v128,
  first: usize,
  second: usize,
  across: usize,
  down: usize,
): v128 {
  const productUnit = larger(unitAt(first, across, down), unitAt(second, across, down));
  const unit = v128.or(larger(productUnit, unitOfSum(sum)), signBit(sum));
  const scale = reciprocal(unit);
  const products = i32x4.add(
    onesComplement(f32x4.mul(productAt(first, across, down), scale)),
    onesComplement(f32x4.mul(productAt(second, across, down), scale)),
  );
  const units = i32x4.add(products, i32x4.trunc_sat_f32x4_s(f32x4.mul(sum, scale)));
  // Adding +0 turns -0 into +0.
  return f32x4.add(f32x4.mul(f32x4.convert_i32x4_s(units), unit), f32x4.splat(0));
}

/** Of whole numbers below 2^22, which an addition moves into the low bits. */
function smallToInteger(values: v128): v128 {
  const bias = f32x4.splat(f32(3 << 22));
  return i32x4.sub(f32x4.add(values, bias), bias);
}

/** floor((x + y) x scale), though x + y may not fit an f32. */
function flooredSum(x: v128, y: v128, scale: v128): v128 {
  const sum = f32x4.add(x, y);
  const units = f32x4.mul(sum, scale);
  const whole = f32x4.floor(units);
  // Rounding cannot carry a sum past a whole number, so the error counts only on landing at one.
  const error = v128.and(f32x4.mul(additionError(x, y, sum), scale), f32x4.eq(whole, units));
  return i32x4.add(i32x4.trunc_sat_f32x4_s(whole), smallToInteger(f32x4.floor(error)));
}

function gfx12Total(sum: v128, productUnits: v128, unit: v128): v128 {
  const kept = v128.andnot(sum, i32x4.gt_s(unit, magnitude(sum)));
  const sumUnits = i32x4.trunc_sat_f32x4_s(f32x4.floor(f32x4.mul(kept, reciprocal(unit))));
  return f32x4.mul(f32x4.convert_i32x4_s(i32x4.add(sumUnits, productUnits)), unit);
}

function pairUnit(order: usize, across: usize, down: usize): v128 {
  return larger(unitAt(load<u32>(order), across, down), unitAt(load<u32>(order, 4), across, down));
}

/** The larger product is whole in the pair's own unit, so flooring to that first changes nothing. */
function pairUnits(order: usize, across: usize, down: usize, unit: v128): v128 {
  const first = productAt(load<u32>(order), across, down);
  return flooredSum(first, productAt(load<u32>(order, 4), across, down), reciprocal(unit));
}

export function gfx12PairStep(sum: v128, order: usize, across: usize, down: usize): v128 {
  const unit = larger(pairUnit(order, across, down), unitOfSum(sum));
  return gfx12Total(sum, pairUnits(order, across, down, unit), unit);
}

export function gfx12TwoPairStep(sum: v128, order: usize, across: usize, down: usize): v128 {
  const productUnit = larger(pairUnit(order, across, down), pairUnit(order + 8, across, down));
  const unit = larger(productUnit, unitOfSum(sum));
  const first = pairUnits(order, across, down, unit);
  return gfx12Total(sum, i32x4.add(first, pairUnits(order + 8, across, down, unit)), unit);
}

function quadUnit(order: usize, across: usize, down: usize): v128 {
  return larger(pairUnit(order, across, down), pairUnit(order + 8, across, down));
}

/** Four products floored to their own unit, whose sum is then floored to the step's. */
function quadUnits(order: usize, across: usize, down: usize, ownUnit: v128, unit: v128): v128 {
  const scale = reciprocal(ownUnit);
  // 28 bits do not fit an f32: `coarse` rides on a bias and keeps multiples of 256, `fine` the rest.
  const bias = f32x4.splat(3 * f32(1 << 30));
  let coarse = bias;
  let fine = f32x4.splat(0);
  for (let index = 0; index < 16; index += 4) {
    const units = f32x4.floor(f32x4.mul(productAt(load<u32>(order + index), across, down), scale));
    const next = f32x4.add(coarse, units);
    fine = f32x4.add(fine, f32x4.sub(units, f32x4.sub(next, coarse)));
    coarse = next;
  }
  return flooredSum(f32x4.sub(coarse, bias), fine, f32x4.mul(ownUnit, reciprocal(unit)));
}

export function gfx12Fp8Step(sum: v128, order: usize, across: usize, down: usize): v128 {
  const firstUnit = quadUnit(order, across, down);
  const secondUnit = quadUnit(order + 16, across, down);
  const unit = larger(larger(firstUnit, secondUnit), unitOfSum(sum));
  const first = quadUnits(order, across, down, firstUnit, unit);
  const second = quadUnits(order + 16, across, down, secondUnit, unit);
  return gfx12Total(sum, i32x4.add(first, second), unit);
}
