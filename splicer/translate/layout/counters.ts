/**
 * A pointer that a loop moves on by the same amount in all lanes is its start plus a counter. Paired in
 * that form, its two words stay a constant apart, and all such pointers share scalar counters.
 */
import { remembered } from '../../../support/lazy.js';
import type { Builder } from '../ir/builder.js';
import { isInLoop, type Value } from '../ir/graph.js';
import { phi } from '../ir/operations.js';
import { unsigned } from '../ir/types.js';
import { termsOf } from './sums.js';

export interface Stepping {
  readonly start: Value;
  readonly counter: Value;
}

export class Counters {
  private readonly known = new Map<string, Value>();

  constructor(private readonly build: Builder) {}

  /** Undefined unless the phi only steps. */
  steppingOf(value: Value): Stepping | undefined {
    const { build } = this;
    const { block, args, line, type } = value;
    const { loop, predecessors } = block;
    if (loop?.header !== block || type.bits < 32) return undefined;
    const starts = args.filter((_, edge) => !isInLoop(predecessors[edge], loop));
    const sums = args.map((arg, edge) =>
      build.within(predecessors[edge], line, () => termsOf(build, arg)),
    );
    const steps = sums.filter((_, edge) => isInLoop(predecessors[edge], loop));
    if (
      starts.length !== 1 ||
      !steps.every(({ varying }) => varying.length === 1 && varying[0] === value)
    )
      return undefined;

    const counter = remembered(
      this.known,
      [block.id, ...steps.map(({ uniform }) => uniform.id)].join(),
      () => {
        const made = build.within(block, line, () => build.make(phi(unsigned(type.bits)), []));
        Object.assign(made, { isUniform: true, label: 'counter' });
        made.args = predecessors.map((from, edge) =>
          isInLoop(from, loop)
            ? build.within(from, line, () => build.add(made, sums[edge].uniform))
            : build.constant(type.bits, 0),
        );
        return made;
      },
    );
    return { start: starts[0], counter };
  }
}
