/** Helpers for instructions at which the lanes of a warp wait for each other. */
import { countOnes } from '../../numerics/bits.js';
import type { Decoder } from '../decode/decoder.js';
import { ALL_LANES, constantSlot, hasLane, LANES, type Slot } from '../decode/slots.js';
import type { Operation } from '../decode/execution.js';
import type { Collective, Party } from '../run/collective.js';

/** A member mask of the whole warp. */
export const EVERY_LANE = constantSlot(-1n);

/** `kind` is by default the mnemonic: lanes meet at instructions with the same qualifiers. */
export function collective<Operands>(
  op: Decoder,
  members: Slot,
  operands: Operands,
  perform: Collective<Operands>['perform'],
  kind: unknown = op.form.mnemonic,
): Operation {
  // A computed operand lies in shared rows, which other instructions reuse while these lanes wait.
  if (op.hasComputedOperands) {
    throw op.notModelled(`${op.form.mnemonic} on a special register or an address`);
  }
  const decoded = { kind, members, operands, perform, location: op.location };
  return (warp, lanes) => warp.meet(decoded, lanes);
}

export function forEachLane<Operands>(
  parties: readonly Party<Operands>[],
  visit: (party: Party<Operands>, lane: number) => void,
): void {
  for (const party of parties) {
    for (let lane = 0; lane < LANES; lane++) if (hasLane(party.lanes, lane)) visit(party, lane);
  }
}

/** For `.sync.aligned` instructions, which all 32 lanes must execute together. */
export function wholeWarp(op: Decoder, operation: Operation): Operation {
  let afterWaiting: Collective<undefined> | undefined;
  return (warp, lanes) => {
    if (lanes === ALL_LANES) operation(warp, lanes);
    else warp.meet((afterWaiting ??= gathering(op, operation)), lanes);
  };
}

function gathering(
  { location, instruction }: Decoder,
  operation: Operation,
): Collective<undefined> {
  return {
    kind: instruction,
    members: EVERY_LANE,
    operands: undefined,
    location,
    perform(warp, [{ base, lanes }]) {
      if (lanes !== ALL_LANES) {
        const what = `runs ${instruction.opcode} on ${countOnes(lanes)} lanes, but it needs all 32`;
        throw warp.fault('partial-warp', what, location);
      }
      warp.base = base;
      operation(warp, lanes);
    },
  };
}
