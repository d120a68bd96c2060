/** The operations of translated/products.h, which move values between the two layouts. */
import type { Builder } from '../ir/builder.js';
import type { Operation, Value } from '../ir/graph.js';
import { exchange, input, placeholders } from '../ir/operations.js';
import { splitOffset } from '../ir/simplify.js';
import { BOOL, isUnsigned, U32, unsigned } from '../ir/types.js';

/** A lane's two words of a paired value: for the PTX lanes t = 2h and t = 2h + 1. */
export type Words = readonly [Value, Value];

/** Row g is the upper one, and row g + 8 the lower. */
export type Row = 0 | 1;

const HALF_LANE: Operation = { ...input('half_lane()', U32, 'differ'), name: 'half-lane' };

export function eachWord(make: (word: 0 | 1) => Value): Words {
  return [make(0), make(1)];
}

/** The PTX lanes that this lane stands for. */
export function pairedLanes(build: Builder): Words {
  const group = build.input(input('group_lane()', U32, 'differ'), 'group', 0b11100);
  const first = build.add(group, build.input(HALF_LANE, 'half', 0b10));
  return eachWord((word) => build.add(first, word));
}

/** `upper` in the lanes that hold an upper row, else `lower`. A constant that both have stays outside. */
export function byRow(build: Builder, upper: Value, lower: Value): Value {
  if (upper === lower) return upper;
  const isLower = build.input(input('is_lower_row()', BOOL, 'differ'), 'is_lower');
  const { bits } = upper.type;
  if (bits < 32 || !isUnsigned(upper.type)) return build.select(isLower, lower, upper);
  const [above, below] = [upper, lower].map(splitOffset);
  if (above.base !== below.base) {
    const [first, second] = [lower, upper].map((value) => build.add(value, -above.offset));
    return build.add(build.select(isLower, first, second), above.offset);
  }
  const distance = build.constant(bits, below.offset - above.offset);
  return build.add(upper, build.select(isLower, distance, build.constant(bits, 0)));
}

function moving(build: Builder, name: string, ...args: Value[]): Value {
  const type = unsigned(args[0].type.bits);
  const text = `${name}(${placeholders(args.length)})`;
  return build.apply(
    exchange(
      text,
      args.map(() => type),
      type,
      { name: 'move' },
    ),
    ...args,
  );
}

export function toPaired(build: Builder, upper: Value, lower: Value): Words {
  const moved = [upper, lower].map((value) => moving(build, 'to_row_lanes', value));
  return eachWord((word) => moving(build, `trade<${word}>`, ...moved));
}

export function toNatural(build: Builder, words: Words, row: Row): Value {
  return moving(build, 'to_ptx_lanes', moving(build, `trade<${row}>`, ...words));
}

export function otherRow(build: Builder, word: Value): Value {
  return moving(build, 'other_row', word);
}

/** A butterfly by 1 only swaps a lane's two words. */
export function pairedXor(build: Builder, words: Words, mask: number): Words {
  const own = mask & 1 ? words.toReversed() : words;
  return eachWord((word) =>
    mask > 1 ? moving(build, `paired_xor<${mask & ~1}>`, own[word]) : own[word],
  );
}
