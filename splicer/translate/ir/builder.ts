/** Makes values. It never makes the same pure one twice, and simplifies integers as it goes. */
import { remembered } from '../../../support/lazy.js';
import { commonDominator, Value, type Block, type Operation } from './graph.js';
import { mayBeSetOf } from './known-bits.js';
import * as operations from './operations.js';
import { simplify } from './simplify.js';
import { allOnes, unsigned, vectorOf, type ValueType } from './types.js';

export class Builder {
  /** Where new values go, and the PTX line that they stand for. */
  block: Block;
  line = 0;
  private count = 0;
  private readonly known = new Map<string, Value>();

  constructor(private readonly entry: Block) {
    this.block = entry;
  }

  constant(width: number, value: bigint | number): Value {
    const bits = BigInt(value) & allOnes(width);
    return remembered(this.known, `${width} ${bits}`, () => {
      const operation: Operation = {
        kind: 'constant',
        text: '',
        takes: [],
        gives: unsigned(width),
      };
      const made = new Value(this.count++, operation, [], this.entry, 0);
      return Object.assign(made, { bits, mayBeSet: bits, isUniform: true });
    });
  }

  input(operation: Operation, label: string, mayBeSet?: number): Value {
    return remembered(this.known, operation.text, () => {
      const made = Object.assign(this.make(operation, []), { block: this.entry, label });
      if (mayBeSet !== undefined) made.mayBeSet = BigInt(mayBeSet);
      return made;
    });
  }

  lane(): Value {
    return this.input(operations.LANE, 'lane', 31);
  }

  /** A pure operation or an exchange. */
  apply(operation: Operation, ...args: Value[]): Value {
    return simplify(this, operation, args) ?? this.unsimplified(operation, ...args);
  }

  unsimplified(operation: Operation, ...args: Value[]): Value {
    const ids = args.map(({ id }) => id);
    if (operation.commutes) ids.sort((first, second) => first - second);
    // Which lanes an exchange sees depends on its block.
    const scope = operation.kind === 'pure' ? '' : this.block.id;
    const key = `${operations.keyOf(operation)} ${ids.join()} ${scope}`;
    const value = remembered(this.known, key, () => this.make(operation, args));
    if (value.block !== this.block) value.block = commonDominator(value.block, this.block);
    return value;
  }

  /** A load, an effect or a tap, after those that its block has so far. */
  append(operation: Operation, ...args: Value[]): Value {
    const value = this.make(operation, args);
    this.block.sequence.push(value);
    return value;
  }

  /** A value of its own, even if an equal one exists. */
  make(operation: Operation, args: Value[]): Value {
    const value = new Value(this.count++, operation, args, this.block, this.line);
    value.mayBeSet &= mayBeSetOf(operation, args);
    const { kind, lanes } = operation;
    value.isUniform = lanes === 'agree' || (kind === 'pure' && args.every((arg) => arg.isUniform));
    return value;
  }

  /** Builds in another block for a while. */
  within<T>(block: Block, line: number, build: () => T): T {
    const outer = { block: this.block, line: this.line };
    Object.assign(this, { block, line });
    const built = build();
    Object.assign(this, outer);
    return built;
  }

  /** A number stands for a constant of the width that the operation takes. */
  integer(name: operations.IntegerName, first: Value, second: Value | bigint | number): Value {
    const operation = operations.integer(name, first.type.bits);
    const isValue = second instanceof Value;
    return this.apply(
      operation,
      first,
      isValue ? second : this.constant(operation.takes[1].bits, second),
    );
  }

  add(first: Value, second: Value | bigint | number): Value {
    return this.integer('add', first, second);
  }

  not(value: Value): Value {
    return this.integer('xor', value, -1);
  }

  /** Truncates or extends. */
  resize(value: Value, bits: number, isSigned = false): Value {
    const from = value.type.bits;
    return from === bits ? value : this.apply(operations.resize(from, bits, isSigned), value);
  }

  /** Part number `index` of a value, counted from its low bits. */
  part(value: Value, index: number, bits: number): Value {
    return this.resize(this.integer('shr', value, index * bits), bits);
  }

  /** The inverse of `part`, for 1, 2, 4 or 8 parts. */
  join(parts: readonly Value[]): Value {
    if (parts.length === 1) return parts[0];
    const low = this.join(parts.slice(0, parts.length / 2));
    const high = this.join(parts.slice(parts.length / 2));
    return this.apply(operations.join(low.type.bits), low, high);
  }

  select(condition: Value, ifSet: Value, ifClear: Value, type = unsigned(ifSet.type.bits)): Value {
    return this.apply(operations.select(type), condition, ifSet, ifClear);
  }

  vector(
    values: readonly Value[],
    type = vectorOf(unsigned(values[0].type.bits), values.length),
  ): Value {
    return this.apply(operations.vector(type), ...values);
  }

  element(vector: Value, index: number): Value {
    return this.apply(operations.element(vector.type, index), vector);
  }

  elements(vector: Value): Value[] {
    const { bits, element = vector.type }: ValueType = vector.type;
    if (element === vector.type) return [vector];
    return Array.from({ length: bits / element.bits }, (_, index) => this.element(vector, index));
  }
}
