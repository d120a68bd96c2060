/** Hands the Radeon steps to machine code for this CPU, once ../../host/load.ts has some. */
import { ChainField, ProductField } from '../../tile-codes';
import { field, setField } from '../records';
import { ACROSS, DOWN, SUMS } from './tiles';

/** Works on the fields at `CHAIN`. */
declare function runHostChain(): void;

const CHAIN = memory.data(4 * ChainField.count, 64);

export let hasHostSteps = false;

/** Returns the place of the fields. */
export function useHostSteps(): usize {
  hasHostSteps = true;
  setField(CHAIN, ChainField.ownPlace, i32(CHAIN));
  setField(CHAIN, ChainField.across, i32(ACROSS));
  setField(CHAIN, ChainField.down, i32(DOWN));
  setField(CHAIN, ChainField.sums, i32(SUMS));
  return CHAIN;
}

export function hostChain(record: usize, lines: i32): void {
  setField(CHAIN, ChainField.orders, field(record, ProductField.orders));
  setField(CHAIN, ChainField.step, field(record, ProductField.step));
  setField(CHAIN, ChainField.stepLength, field(record, ProductField.stepLength));
  setField(CHAIN, ChainField.length, field(record, ProductField.length));
  setField(CHAIN, ChainField.lines, lines);
  setField(CHAIN, ChainField.linesPerOrder, field(record, ProductField.linesPerOrder));
  runHostChain();
}
