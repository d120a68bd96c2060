/** Makes the operand of a WMMA from the paired words of a tile. */
import { remembered } from '../../../support/lazy.js';
import type { Builder } from '../ir/builder.js';
import type { Value } from '../ir/graph.js';
import { exchange, keyOf, loading } from '../ir/operations.js';
import { splitOffset } from '../ir/simplify.js';
import { namedType, type ValueType } from '../ir/types.js';

/** How far `inHalf` looks into an address. */
const MOST_DEPTH = 24;
const WIDEST_STEP = 64n;

export function isFp8(factor: string): boolean {
  return factor === 'e4m3' || factor === 'e5m2';
}

/** Its size is that on gfx11, where an operand takes the most registers. */
function operandType(factor: string, words: number): ValueType {
  const isShort = words === 2;
  const registers = isFp8(factor) ? 4 * words : isShort && factor.endsWith('8') ? 4 : 8;
  return namedType(`${isShort ? 'Short' : ''}Operand<Factor::${factor}>`, 32 * registers);
}

export class Operands {
  private readonly loaded = new Map<string, Value>();

  constructor(private readonly build: Builder) {}

  of(factor: string, words: readonly Value[]): Value {
    const { build } = this;
    const type = operandType(factor, words.length);
    const straight =
      words.length === 4 && !isFp8(factor) ? this.load(factor, words, type) : undefined;
    if (straight) return straight;
    const tile = build.vector(words);
    return build.apply(
      exchange(`operand<Factor::${factor}>($0)`, [tile.type], type, { name: 'operand', factor }),
      tile,
    );
  }

  /** If the words are loads, evenly spaced from each PTX lane to the next, one function reads them all. */
  private load(factor: string, words: readonly Value[], type: ValueType): Value | undefined {
    const { build } = this;
    const [first] = words;
    const isAlike = (word: Value): boolean =>
      word.is('load') &&
      keyOf(word.operation) === keyOf(first.operation) &&
      (['block', 'follows', 'precedes'] as const).every((field) => word[field] === first[field]);
    if (!words.every(isAlike)) return undefined;

    return build.within(first.block, first.line, () => {
      const [low, high] = [0, 2].map((at) => this.rowOf(words[at].args[0], words[at + 1].args[0]));
      if (!low || !high || low.step !== high.step) return undefined;
      const { space, isReadOnly } = first.operation;
      const alignment = Math.min(...words.map(({ operation }) => operation.immediate ?? 4));
      const pointers = ['@0', '@1'].map((address) => `${space}_at<uint32_t>(${address})`);
      const text = `load_operand<Factor::${factor}, ${low.step}, ${alignment}>(${pointers.join(', ')})`;
      const operation = loading(text, [low.start.type, high.start.type], type, {
        space,
        isReadOnly,
      });
      const { follows, precedes } = first;
      return remembered(this.loaded, `${text} ${words.map(({ id }) => id).join()}`, () =>
        Object.assign(build.make(operation, [low.start, high.start]), { follows, precedes }),
      );
    });
  }

  /** From the addresses of a lane's two words: where the word of t = 0 lies, and the step to the next. */
  private rowOf(first: Value, second: Value): { start: Value; step: bigint } | undefined {
    const step = distance(first, second);
    if (!step || step < 0n || step > WIDEST_STEP || step % 4n !== 0n) return undefined;
    const [start, third] = [0, 2].map((half) => this.inHalf(first, half));
    return start && third && distance(start, third) === 2n * step ? { start, step } : undefined;
  }

  /** The value that a row's first or second lane has, if the lane's number is all that it depends on. */
  private inHalf(
    value: Value,
    half: number,
    depth = 0,
    known = new Map<Value, Value | undefined>(),
  ): Value | undefined {
    if (value.is('half-lane')) return this.build.constant(32, half);
    if (value.isUniform || value.kind === 'input') return value;
    if (depth > MOST_DEPTH || known.has(value)) return known.get(value);
    const inner = (arg: Value): Value | undefined => this.inHalf(arg, half, depth + 1, known);
    let result: Value | undefined;
    if (value.is('from-lane') && inner(value.args[1]) === value.args[1]) result = value;
    if (value.kind === 'pure') {
      const args = value.args.map(inner);
      if (args.every((arg) => arg !== undefined))
        result = this.build.apply(value.operation, ...args);
    }
    known.set(value, result);
    return result;
  }
}

function distance(from: Value, to: Value): bigint | undefined {
  const [first, second] = [from, to].map(splitOffset);
  return first.base === second.base
    ? BigInt.asIntN(from.type.bits, second.offset - first.offset)
    : undefined;
}
