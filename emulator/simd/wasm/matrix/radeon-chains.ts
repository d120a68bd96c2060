/** Runs the Radeon steps of a product's record, on its first `lines` lines of sums. */
import { ElementCode, LINE_BYTES, ProductField, StepCode } from '../../tile-codes';
import { gfx11Step } from './gfx11-step';
import { gfx12Fp8Step, gfx12Step } from './gfx12-steps';
import { hasHostSteps, hostChain } from './host-steps';
import { field, pointerIn } from '../records';
import { ACROSS, DOWN, SUMS } from './tiles';

function chain(step: StepCode, running: ElementCode, record: usize, lines: i32): void {
  const length = field(record, ProductField.length);
  const stepLength = field(record, ProductField.stepLength);
  const linesPerOrder = field(record, ProductField.linesPerOrder);
  for (let index = 0; index < length; index += stepLength) {
    for (let line = 0; line < lines; line += linesPerOrder) {
      const order = pointerIn(record, ProductField.orders) + 4 * (line * length + index);
      const slot = pointerIn(order, 0);
      const next = pointerIn(order, stepLength >> 1) - slot;
      const first = SUMS + line * LINE_BYTES;
      const end = first + linesPerOrder * LINE_BYTES;
      const across = ACROSS + slot;
      const down = DOWN + slot + 4 * line;
      if (step === StepCode.gfx11) gfx11Step(running, first, end, across, down);
      else if (step === StepCode.gfx12Fp8) gfx12Fp8Step(first, end, across, down, next);
      else gfx12Step(running, step === StepCode.gfx12Pair ? 1 : 2, first, end, across, down, next);
    }
  }
}

/* out of line */ function gfx11Chain(record: usize, lines: i32): void {
  chain(StepCode.gfx11, ElementCode.f32, record, lines);
}

/* out of line */ function gfx12PairChain(record: usize, lines: i32): void {
  chain(StepCode.gfx12Pair, ElementCode.f32, record, lines);
}

/* out of line */ function gfx12TwoPairChain(record: usize, lines: i32): void {
  chain(StepCode.gfx12TwoPairs, ElementCode.f32, record, lines);
}

/* out of line */ function gfx12Fp8Chain(record: usize, lines: i32): void {
  chain(StepCode.gfx12Fp8, ElementCode.f32, record, lines);
}

/** For sums in f32. */
export function radeonChain(record: usize, lines: i32): void {
  const step = field(record, ProductField.step);
  if (hasHostSteps) hostChain(record, lines);
  else if (step === StepCode.gfx11) gfx11Chain(record, lines);
  else if (step === StepCode.gfx12Pair) gfx12PairChain(record, lines);
  else if (step === StepCode.gfx12TwoPairs) gfx12TwoPairChain(record, lines);
  else gfx12Fp8Chain(record, lines);
}

/** For WMMAs with sums of 16 bits. */
export function chainOnHalves(record: usize, lines: i32): void {
  const running = field(record, ProductField.sumElement);
  const isGfx11 = field(record, ProductField.step) === StepCode.gfx11;
  if (isGfx11) chain(StepCode.gfx11, running, record, lines);
  else chain(StepCode.gfx12TwoPairs, running, record, lines);
}
