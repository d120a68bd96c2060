/** Hands the steps of Radeon products to ../../host/, once that is loaded. */
import { HostField, HostWork } from '../../host-codes';
import { ProductField } from '../../tile-codes';
import { leastExponent } from './factors';
import { HISTORIES } from '../memory/histories';
import { field, setField } from '../records';
import { ACROSS, DOWN, MOST_LINES, SUMS } from './tiles';

/** Does what the fields at `REQUEST` ask for. */
declare function workOnHost(): void;

export const REQUEST = memory.data(4 * HostField.count, 64);

export let hasHostSteps = false;

/** Fills in the fields that never change, and returns their place. */
export function hostRequest(): usize {
  setField(REQUEST, HostField.ownPlace, i32(REQUEST));
  setField(REQUEST, HostField.histories, i32(HISTORIES));
  setField(REQUEST, HostField.across, i32(ACROSS));
  setField(REQUEST, HostField.down, i32(DOWN));
  setField(REQUEST, HostField.sums, i32(SUMS));
  return REQUEST;
}

export function useHostSteps(wanted: bool): void {
  hasHostSteps = wanted;
}

export function hostChain(record: usize, lines: i32): void {
  // An `mma` has A across, and a WMMA has B.
  const ofA = leastExponent(field(record, ProductField.aElement));
  const ofB = leastExponent(field(record, ProductField.bElement));
  setField(REQUEST, HostField.leastAcross, lines === MOST_LINES ? ofB : ofA);
  setField(REQUEST, HostField.leastDown, lines === MOST_LINES ? ofA : ofB);
  setField(REQUEST, HostField.lines, lines);
  setField(REQUEST, HostField.product, i32(record));
  setField(REQUEST, HostField.work, HostWork.steps);
  workOnHost();
}
