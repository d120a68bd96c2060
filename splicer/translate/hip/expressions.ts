/** Values as C++ expressions, and their names. */
import { remembered } from '../../../support/lazy.js';
import type { Value } from '../ir/graph.js';
import { isInlined } from '../ir/naming.js';
import { splitOffset } from '../ir/simplify.js';
import { BOOL, isUnsigned, unsigned, type ValueType } from '../ir/types.js';

/** Such names cannot be a keyword, or hide a function of the headers. */
const REGISTER_LIKE = /^([a-z]{1,3}\d+|(phase\d+|product)_[a-z]\w*)(_[xy])?$/;
/** The headers use these for types, and a kernel for the functions of its cuts. */
const TAKEN = /^(b?f(16|32|64)|cut\d+|tld4)$/;

function literal(bits: bigint, type: ValueType): string {
  if (type === BOOL) return bits ? 'true' : 'false';
  const digits = bits < 4096n ? bits.toString() : `0x${bits.toString(16)}`;
  return type.bits === 32 ? `${digits}u` : `${type.name}{${digits}}`;
}

export class Expressions {
  private readonly names = new Map<Value, string>();
  private readonly taken = new Map<string, number>();

  nameOf(value: Value): string {
    return remembered(this.names, value, () => {
      const { label = 'part', kind } = value;
      const plain = label.replace(/[\W_]+/g, '_').replace(/^_|_$/g, '');
      const isSafe = REGISTER_LIKE.test(plain) && !TAKEN.test(plain);
      const stem = isSafe ? plain : `${kind === 'input' ? 'my' : 'v'}_${plain}`;
      const count = this.taken.get(stem) ?? 0;
      this.taken.set(stem, count + 1);
      // No stem has two underscores in a row, so these are all different.
      return count === 0 ? stem : `${stem}__${count}`;
    });
  }

  /** A value that is used, as the type that its user takes. */
  use(value: Value, type = value.type): string {
    const { bits } = value;
    if (bits !== undefined) {
      return isUnsigned(type)
        ? literal(bits, type)
        : `as<${type.name}>(${literal(bits, unsigned(type.bits))})`;
    }
    const own = isInlined(value) ? this.definition(value) : this.nameOf(value);
    return value.type.name === type.name ? own : `as<${type.name}>(${own})`;
  }

  definition({ operation: { text, takes }, args }: Value): string {
    return text.replace(/([$@])(\d+)/g, (_, sigil: string, digits: string) => {
      const index = Number(digits);
      return sigil === '$'
        ? this.use(args[index], takes[index])
        : this.address(args[index], takes[index]);
    });
  }

  private address(value: Value, type: ValueType): string {
    const { base, offset } = splitOffset(value);
    return base
      ? `${this.use(base, type)}, ${BigInt.asIntN(type.bits, offset)}`
      : `${this.use(value, type)}, 0`;
  }
}
