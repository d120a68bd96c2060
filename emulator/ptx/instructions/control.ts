// https://docs.nvidia.com/cuda/parallel-thread-execution/#control-flow-instructions
import { controlFlowOf } from '../../../ptx/analysis/control-flow.js';
import { heapU32 } from '../../simd/heap.js';
import type { Decoder } from '../decode/decoder.js';
import { hasLane, LANES, lowestLane } from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import { NOTHING } from './memory.js';

/** Calls `visit` once for each distinct value, with the lanes that have it. */
export function forEachValue(
  lanes: number,
  valueOf: (lane: number) => number,
  visit: (value: number, lanes: number) => void,
): void {
  for (let rest = lanes; rest !== 0;) {
    const value = valueOf(lowestLane(rest));
    let group = 0;
    for (let lane = 0; lane < LANES; lane++) {
      if (hasLane(rest, lane) && valueOf(lane) === value) group |= 1 << lane;
    }
    rest &= ~group;
    visit(value, group);
  }
}

function targetsOf(op: Decoder): number[] {
  const operand = op.operand(op.operandCount - 1);
  if (operand.kind !== 'label') throw op.unmodelledOperand(operand);
  const { code, instruction } = op;
  const labels = controlFlowOf(code.definition).targetsOf(instruction);
  return labels.map((index) => code.pcOf(index));
}

function branch(op: Decoder): Operation {
  const [target] = targetsOf(op);
  op.target = target;
  return (warp, lanes) => warp.jump(lanes, target);
}

function indexedBranch(op: Decoder): Operation {
  const [indices, targets] = [op.source(0), targetsOf(op)];
  return (warp, lanes) => {
    const at = warp.at(indices);
    forEachValue(
      lanes,
      (lane) => heapU32[at + lane],
      (index, group) => {
        if (index < targets.length) return warp.jump(group, targets[index]);
        throw warp.fault('bad-branch', `branches to target ${index} of ${targets.length}`);
      },
    );
  };
}

function sleep(op: Decoder): Operation {
  op.source(0);
  return (warp) => warp.poll();
}

function signalEvent(op: Decoder): Operation {
  op.integer(0);
  return NOTHING;
}

const trap: Operation = (warp) => {
  throw warp.fault('trap', 'executes a trap');
};

/** `.uni` is a promise that the lanes agree. They are followed one by one in any case. */
export const CONTROL_EXECUTIONS = {
  bra: define(branch),
  brx: define(indexedBranch),
  ret: define(() => (warp, lanes) => warp.leave(lanes)),
  exit: define(() => (warp, lanes) => warp.exit(lanes)),
  trap: define(() => trap),
  brkpt: define(() => trap),
  nanosleep: define(sleep),
  pmevent: define(signalEvent),
  // A launch runs alone here, so it has no other grid to wait for or to release.
  griddepcontrol: define(() => NOTHING),
} satisfies Executions;
