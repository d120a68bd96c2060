/** Hands Radeon products to machine code for this CPU, once ../../host/load.ts has some. */
import { ElementCode, HostField, HostWork, ProductField, StepCode } from '../../tile-codes';
import { leastExponent } from './factors';
import { field, setField } from '../records';
import { ACROSS, DOWN, MOST_LINES, SUMS } from './tiles';

/** Works on the fields at `REQUEST`. */
declare function multiplyOnHost(): void;

const REQUEST = memory.data(4 * HostField.count, 64);

export let hasHostSteps = false;

/** Returns the place of the fields. */
export function useHostSteps(): usize {
  hasHostSteps = true;
  setField(REQUEST, HostField.ownPlace, i32(REQUEST));
  setField(REQUEST, HostField.across, i32(ACROSS));
  setField(REQUEST, HostField.down, i32(DOWN));
  setField(REQUEST, HostField.sums, i32(SUMS));
  return REQUEST;
}

function ask(work: HostWork, record: usize): void {
  setField(REQUEST, HostField.work, work);
  setField(REQUEST, HostField.record, i32(record));
  multiplyOnHost();
}

export function hostChain(record: usize, lines: i32): void {
  // An `mma` has A across, and a WMMA has B.
  const ofA = leastExponent(field(record, ProductField.aElement));
  const ofB = leastExponent(field(record, ProductField.bElement));
  setField(REQUEST, HostField.leastAcross, lines === MOST_LINES ? ofB : ofA);
  setField(REQUEST, HostField.leastDown, lines === MOST_LINES ? ofA : ofB);
  setField(REQUEST, HostField.lines, lines);
  ask(HostWork.steps, record);
}

function isCommonForm(record: usize): bool {
  const element = field(record, ProductField.aElement);
  return (
    field(record, ProductField.step) <= StepCode.gfx12Fp8 &&
    (element === ElementCode.f16 || element === ElementCode.e4m3) &&
    field(record, ProductField.bElement) === element &&
    field(record, ProductField.flushesResult) === 0
  );
}

/** A whole product that is not disturbed. Returns whether it was done. */
export function hostProduct(work: HostWork, record: usize, base: usize): bool {
  if (!hasHostSteps || !isCommonForm(record)) return false;
  setField(REQUEST, HostField.base, i32(base));
  ask(work, record);
  return field(REQUEST, HostField.isDone) !== 0;
}
