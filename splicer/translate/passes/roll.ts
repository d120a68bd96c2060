/**
 * Rolls up again what the PTX's compiler unrolled. A layer of twenty like branches is then one loop,
 * which fits the instruction cache, compiles in a fraction of the time, and can be tuned in one place.
 */
import { remembered } from '../../../support/lazy.js';
import type { Builder } from '../ir/builder.js';
import type { Block, Value } from '../ir/graph.js';
import { namedBy } from '../ir/naming.js';
import { input, phi } from '../ir/operations.js';
import { splitOffset } from '../ir/simplify.js';
import { U32 } from '../ir/types.js';
import { dependenciesFirst } from '../ir/walk.js';
import { findRepeats, type Repeat, type Source } from './repeats.js';
import type { Schedule } from './schedule.js';

export interface Carried {
  readonly variable: Value;
  readonly initial: Value;
  /** What it is given at the end of each round. */
  readonly next: Value;
}

export interface RolledLoop {
  readonly counter: Value;
  readonly rounds: number;
  readonly carried: readonly Carried[];
  readonly body: readonly Value[];
  /** The values of the last round that are used after it. */
  readonly escaping: readonly Value[];
  /** The numbers of the phases that it computes. */
  readonly phases: readonly number[];
}

export type Statement = Value | RolledLoop;

export function rollRepeats(
  build: Builder,
  { statements, users }: Schedule,
): Map<Block, Statement[]> {
  const rolled = new Map<Block, Statement[]>();
  for (const [block, values] of statements) {
    const parts: Statement[][] = [];
    let done = 0;
    for (const repeat of findRepeats(values, users)) {
      parts.push(values.slice(done, repeat.start), [
        build.within(block, 0, () => roll(build, values, repeat)),
      ]);
      done = repeat.start + repeat.period * repeat.rounds;
    }
    rolled.set(block, [...parts.flat(), ...values.slice(done)]);
  }
  return rolled;
}

/** The last round becomes the body, since later code names its values. */
function roll(build: Builder, values: readonly Value[], repeat: Repeat): RolledLoop {
  const { start, period, rounds, sources, escaping } = repeat;
  const all = values.slice(start, start + rounds * period);
  const last = all.slice(-period);
  const counter = Object.assign(build.make(input('', U32, 'agree'), []), { label: 'round' });
  const phases = all.flatMap((value) => (value.is('wmma') ? (value.phase?.number ?? []) : []));
  const carried = new Map<string, Carried>();

  const argumentFor = (source: Source, inLastRound: Value): Value => {
    if (source.kind === 'same') return inLastRound;
    if (source.kind === 'stepping') {
      const { first, step } = source;
      const { base } = splitOffset(inLastRound);
      const { bits } = inLastRound.type;
      const moved = build.add(build.integer('mul', build.resize(counter, bits), step), first);
      return base ? build.add(base, moved) : moved;
    }
    const { initial, offset, element } = source;
    return remembered(carried, `${initial.id} ${offset} ${element}`, () => {
      const next = element === undefined ? last[offset] : build.element(last[offset], element);
      return {
        variable: Object.assign(build.make(phi(next.type), []), {
          label: `carried_${next.label ?? 'part'}`,
        }),
        initial,
        next,
      };
    }).variable;
  };

  const body = new Set<Value>();
  last.forEach((value, index) => {
    const { line, label, phase } = all[index];
    const args = value.args.map((arg, at) => argumentFor(sources[index][at], arg));
    Object.assign(value, { args, line, label, phase });
    const isStep = (arg: Value): boolean =>
      arg.id > counter.id && arg.kind === 'pure' && !body.has(arg);
    for (const each of dependenciesFirst([value], (user) => namedBy(user).filter(isStep)))
      body.add(each);
  });
  return { counter, rounds, carried: [...carried.values()], body: [...body], escaping, phases };
}
