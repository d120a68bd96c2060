/**
 * Triton carries f16 sums round a loop as single values, and packs them again for each product. Such
 * two phis become one, so that the packing and the unpacking cancel.
 */
import { remembered } from '../../../support/lazy.js';
import type { Value } from '../ir/graph.js';
import { phi } from '../ir/operations.js';
import { U32 } from '../ir/types.js';
import { liveValues } from '../ir/walk.js';
import type { Graph } from '../ssa/to-ssa.js';

function joinsPhis(value: Value): boolean {
  const [low, high] = value.args;
  return (
    value.is('join') &&
    value.type === U32 &&
    low.kind === 'phi' &&
    high.kind === 'phi' &&
    low.block === high.block
  );
}

export function joinHalves({ blocks, build }: Graph): void {
  const users = liveValues(blocks);
  const joined = new Map<Value, Value>();
  const phiFor = ({ args: [low, high], label }: Value): Value => {
    const { block } = low;
    const args = block.predecessors.map((from, edge) =>
      build.within(from, low.line, () => build.join([low.args[edge], high.args[edge]])),
    );
    const made = build.within(block, low.line, () =>
      Object.assign(build.make(phi(U32), args), { label }),
    );
    // Its own arguments may be such joins too.
    users.push(made);
    return made;
  };
  for (const user of users) {
    user.args = user.args.map((arg) =>
      joinsPhis(arg) ? remembered(joined, arg, () => phiFor(arg)) : arg,
    );
  }
}
