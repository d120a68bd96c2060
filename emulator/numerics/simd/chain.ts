import { LINE_BYTES, StepCode } from '../matrix/tile-codes';
import { settleNans } from './nans';
import { exactStep, h100Step, integerStep } from './nvidia-steps';
import { gfx11Step, gfx12Fp8Step, gfx12PairStep, gfx12TwoPairStep } from './radeon-steps';
import { gatherMarks, MARKS, STARTS, SUMS } from './tiles';

function stepFour(step: StepCode, order: usize, end: usize, line: i32, across: usize): void {
  const down = 4 * line;
  const at = across + line * LINE_BYTES;
  let sum = v128.load(at, SUMS);
  switch (step) {
    case StepCode.gfx11:
      sum = gfx11Step(sum, load<u32>(order), load<u32>(order, 4), across, down);
      break;
    case StepCode.gfx12Pair:
      sum = gfx12PairStep(sum, order, across, down);
      break;
    case StepCode.gfx12TwoPairs:
      sum = gfx12TwoPairStep(sum, order, across, down);
      break;
    case StepCode.gfx12Fp8:
      sum = gfx12Fp8Step(sum, order, across, down);
      break;
    case StepCode.h100:
    case StepCode.h100ToF16:
      sum = h100Step(sum, step === StepCode.h100ToF16, order, end, across, down, MARKS + at);
      break;
    case StepCode.exact:
      sum = exactStep(sum, order, end, across, down, MARKS + at);
      break;
    default:
      sum = integerStep(sum, order, end, across, down);
  }
  v128.store(at, sum, SUMS);
}

/** Steps are outermost, so that the CPU always has independent sums to work on. */
function chain(step: StepCode, stepLength: i32, orders: usize, length: i32, lines: i32): void {
  for (let first = 0; first < length; first += stepLength) {
    for (let line = 0; line < lines; line++) {
      const order = orders + 4 * (line * length + first);
      const end = order + 4 * stepLength;
      stepFour(step, order, end, line, 0);
      stepFour(step, order, end, line, 16);
      stepFour(step, order, end, line, 32);
      stepFour(step, order, end, line, 48);
    }
  }
}

function clearSums(lines: i32): void {
  for (let at = 0; at < lines * LINE_BYTES; at += 16) v128.store(at, f32x4.splat(0), SUMS);
}

function addStarts(lines: i32): void {
  for (let at = 0; at < lines * LINE_BYTES; at += 16) {
    v128.store(at, f32x4.add(v128.load(at, SUMS), v128.load(at, STARTS)), SUMS);
  }
}

/**
 * Adds the products to the sums. `orders` lists `length` slot offsets for each line. Returns true
 * if any output is left marked.
 */
export function addProducts(
  step: StepCode,
  stepLength: i32,
  orders: usize,
  length: i32,
  lines: i32,
  addsCLast: bool,
): bool {
  if (addsCLast) clearSums(lines);
  // The Radeon steps are short, so each gets a copy of the loops with the switch folded away.
  if (step === StepCode.gfx11) chain(StepCode.gfx11, 2, orders, length, lines);
  else if (step === StepCode.gfx12TwoPairs) chain(StepCode.gfx12TwoPairs, 4, orders, length, lines);
  else if (step === StepCode.gfx12Fp8) chain(StepCode.gfx12Fp8, 8, orders, length, lines);
  else chain(step, stepLength, orders, length, lines);
  if (addsCLast) addStarts(lines);

  if (!gatherMarks(lines)) return false;
  return step === StepCode.integer || settleNans(step, orders, length, lines);
}
