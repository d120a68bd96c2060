/** Random C expressions without side effects or undefined behaviour. */
import type { Random } from '../../support/random.js';
import {
  FLOATS,
  literal,
  scalar,
  SCALARS,
  SIZES,
  VECTORS,
  type Scalar,
  type Vector,
} from './types.js';

export interface Variable<Type = Scalar> {
  readonly name: string;
  readonly type: Type;
  /** Starts the same in every thread, which leads the compiler to scalar instructions. */
  readonly uniform?: boolean;
}

export interface Callable {
  readonly name: string;
  readonly result: Scalar;
  readonly parameters: readonly Scalar[];
}

export interface Scope {
  readonly scalars: readonly Variable[];
  readonly vectors: readonly Variable<Vector>[];
  /** Each has `ARRAY_LENGTH` elements. */
  readonly arrays: readonly Variable[];
  readonly functions: readonly Callable[];
  /** Whether other threads' cells and the counters in shared memory are ready to be read. */
  readonly readsShared: boolean;
}

export const ARRAY_LENGTH = 8;

const U32 = scalar('u32');
const I32 = scalar('i32');
const COMPARISONS = ['<', '<=', '==', '!=', '>', '>='];

type Form = () => string;

export class Expressions {
  constructor(
    private readonly random: Random,
    private readonly scope: Scope,
    private readonly uniform: boolean,
  ) {}

  /** The text has exactly this type. */
  of(type: Scalar, depth: number): string {
    const { random } = this;
    if (depth <= 0 || random.chance(0.1)) return `((${type.name})${this.leaf(type)})`;
    const own =
      type.kind === 'float' ? this.floatForms(type, depth - 1) : this.integerForms(type, depth - 1);
    const forms = random.chance(0.25) ? this.commonForms(type, depth - 1) : own;
    return `((${type.name})(${random.pick(forms)()}))`;
  }

  condition(depth: number): string {
    const { random } = this;
    const type = random.pick(SCALARS);
    const float = random.pick(FLOATS);
    const compare = (): string =>
      `${this.of(type, depth)} ${random.pick(COMPARISONS)} ${this.of(type, depth - 1)}`;
    const form = random.pick([
      compare,
      compare,
      compare,
      () => `!(${compare()})`,
      () => `(${compare()}) ${random.pick(['&&', '||', '^', '&', '|'])} (${compare()})`,
      () => `${this.of(U32, depth)} & ${2 ** random.integer(0, 31)}u`,
      () =>
        `__builtin_isfpclass(${this.of(float, depth)}, ${4 * random.integer(1, 255) + random.pick([0, 3])})`,
      () =>
        `__builtin_${random.pick(['isunordered', 'islessgreater'])}(${this.of(float, depth)}, ${this.of(float, 0)})`,
    ]);
    return `(${form()})`;
  }

  index(length: number, depth: number): string {
    return this.random.chance(0.3)
      ? `${this.random.integer(0, length - 1)}`
      : `${this.of(U32, depth)} % ${length}`;
  }

  vector(type: Vector, depth: number): string {
    const { random } = this;
    const { name, element, length } = type;
    const each = (make: Form): string => Array.from({ length }, make).join(', ');
    const variables = this.scope.vectors.filter((variable) => variable.type === type);
    const built: Form = () =>
      `(${name}){${each(() => `element_${element.name}(${this.of(element, 0)})`)}}`;
    if (depth <= 0)
      return variables.length > 0 && random.chance(0.8)
        ? random.pick(variables).name
        : `(${built()})`;

    const v: Form = () => this.vector(type, depth - 1);
    const elementwise =
      (...names: string[]): Form =>
      () =>
        `__builtin_elementwise_${random.pick(names)}(${v()}, ${v()})`;
    const operator =
      (...signs: string[]): Form =>
      () =>
        `${v()} ${random.pick(signs)} ${v()}`;
    const shift =
      (sign: string): Form =>
      () =>
        `${v()} ${sign} (${v()} & (${element.name})${element.bits - 1})`;
    const ownForms = {
      float: [
        operator('+', '-', '*'),
        operator('+', '*', '/'),
        () => `-${v()}`,
        () => `__builtin_elementwise_abs(${v()})`,
        () => `${elementwise('minnum', 'maxnum', 'minimum', 'maximum')()} + (${element.name})0`,
      ],
      unsigned: [
        operator('+', '-', '*'),
        operator('&', '|', '^'),
        shift('<<'),
        shift('>>'),
        elementwise('min', 'max', 'add_sat', 'sub_sat'),
      ],
      signed: [
        operator('&', '|', '^'),
        shift('>>'),
        elementwise('min', 'max'),
        elementwise('add_sat', 'sub_sat'),
      ],
    }[element.kind];
    const shuffled: Form = () =>
      `__builtin_shufflevector(${v()}, ${v()}, ${each(() => `${random.integer(0, 2 * length - 1)}`)})`;
    return `(${random.pick([...ownForms, shuffled, () => `(${name})${this.of(element, depth - 1)}`])()})`;
  }

  private leaf(type: Scalar): string {
    const { random, scope, uniform } = this;
    const variables = scope.scalars.filter(
      (each) => each.type.name === type.name && (each.uniform || !uniform),
    );
    if (random.chance(0.2)) return literal(random, type);
    if (variables.length > 0 && random.chance(0.8)) return random.pick(variables).name;
    const offset = random.integer(0, SIZES.INPUTS - SIZES.THREADS);
    return `in->${type.name}s[${offset}${uniform || random.chance(0.2) ? '' : ' + thread'}]`;
  }

  private commonForms(type: Scalar, depth: number): Form[] {
    const { random, scope } = this;
    const sameType = <T extends { readonly name: string }>(
      all: readonly T[],
      typeOf: (each: T) => Scalar,
    ): T[] => all.filter((each) => typeOf(each).name === type.name);
    const converted: Form = () => this.converted(type, depth);
    const forms: Form[] = [
      converted,
      converted,
      converted,
      () => `${this.condition(depth)} ? ${this.of(type, depth)} : ${this.of(type, depth)}`,
      () => `in->${type.name}s[${this.index(SIZES.INPUTS, depth)}]`,
      ...sameType(scope.arrays, (array) => array.type).map(
        ({ name }) =>
          () =>
            `${name}[${this.index(ARRAY_LENGTH, depth)}]`,
      ),
    ];
    if (this.uniform) return forms;

    const vectors = sameType(VECTORS, (vector) => vector.element);
    if (vectors.length > 0) {
      const vector = random.pick(vectors);
      forms.push(
        () => `${this.vector(vector, Math.min(depth, 1))}[${this.index(vector.length, 0)}]`,
      );
    }
    for (const { name, parameters } of sameType(scope.functions, ({ result }) => result)) {
      const call: Form = () =>
        `${name}(in, thread${parameters.map((each) => `, ${this.of(each, 0)}`).join('')})`;
      forms.push(call, call);
    }
    if (scope.readsShared) {
      forms.push(() => `shared->${type.name}s[${this.index(SIZES.THREADS * SIZES.CELLS, depth)}]`);
    }
    return forms;
  }

  private converted(to: Scalar, depth: number): string {
    const from = this.random.pick(SCALARS);
    const value = this.of(from, depth);
    if (from.kind !== 'float') return value;
    // LLVM 22 folds a product into its conversion to f16 in a way that loses the sign of a zero.
    if (to.kind === 'float') return to.bits === 16 ? `(f16)${value} + (f16)0` : value;
    if (from.bits === to.bits && this.random.chance(0.3)) return `bits_${from.name}(${value})`;
    const limit = Math.min(
      2 ** (to.bits - Number(to.kind === 'signed')),
      from.bits === 16 ? 65504 : Infinity,
    );
    return `within_${from.name}(${value}, ${to.kind === 'signed' ? -limit : -1}.0, ${limit}.0)`;
  }

  private integerForms(type: Scalar, depth: number): Form[] {
    const { random } = this;
    const { name, bits } = type;
    const x: Form = () => this.of(type, depth);
    const y: Form = () => this.of(type, depth - 1);
    /** Arithmetic is unsigned and at least as wide as int, so it wraps. */
    const wrapping = bits === 64 ? '(u64)' : '(u32)';
    const unsigned: Form = () => `(u${bits})${x()}`;
    const count: Form = () =>
      random.chance(0.5)
        ? `${random.integer(0, bits - 1)}`
        : `(${this.of(U32, depth - 1)} & ${bits - 1})`;
    const operator =
      (...signs: string[]): Form =>
      () =>
        `${wrapping}${x()} ${random.pick(signs)} ${wrapping}${x()}`;
    const elementwise =
      (...names: string[]): Form =>
      () =>
        `__builtin_elementwise_${random.pick(names)}(${x()}, ${y()})`;
    const doubled = `(${type.kind === 'signed' ? 'signed' : 'unsigned'} _BitInt(${2 * bits}))`;
    // For a 64-bit product of 24-bit factors, LLVM 22 drops masks that it still needs.
    const factorDepth = bits === 64 ? 0 : depth;
    const narrowed: Form = () =>
      `${wrapping}(${this.of(random.pick([U32, I32]), factorDepth)} >> 8)`;
    return [
      operator('+', '-'),
      operator('+', '-'),
      operator('*'),
      operator('&', '|', '^'),
      operator('&', '|', '^'),
      () => `${random.pick(['-', '~'])}${wrapping}${x()}`,
      () => `${wrapping}${x()} << ${count()}`,
      () => `${x()} >> ${count()}`,
      () => `(${x()} >> ${count()}) & ${(1n << BigInt(random.integer(1, bits - 1))) - 1n}`,
      () => `${wrapping}${x()} * ${wrapping}${y()} + ${wrapping}${y()}`,
      () => `${narrowed()} * ${narrowed()} + ${wrapping}${y()}`,
      () => `(${doubled}${x()} * ${doubled}${y()}) >> ${bits}`,
      () => `${random.pick(['div', 'rem'])}_${name}(${x()}, ${y()})`,
      () => `overflows_${name}(${x()}, ${y()}, ${random.integer(0, 2)})`,
      elementwise('min', 'max'),
      elementwise('add_sat', 'sub_sat'),
      () =>
        `__builtin_elementwise_${random.pick(['min', 'max'])}(${elementwise('min', 'max')()}, ${y()})`,
      () =>
        type.kind === 'signed'
          ? `__builtin_elementwise_abs((${name})(${x()} | 1))`
          : this.condition(depth),
      // LLVM 22 miscounts 8- and 16-bit values if zero is to give -1.
      () =>
        `__builtin_${random.pick(['clzg', 'ctzg'])}(${unsigned()}, ${bits < 32 ? bits : random.pick([bits, -1])})`,
      () => `__builtin_popcountg(${unsigned()})`,
      () =>
        `${random.pick(bits === 8 ? ['__builtin_bitreverse'] : ['__builtin_bitreverse', 'byte_swap'])}${bits}(${x()})`,
      () =>
        `__builtin_rotate${random.pick(['left', 'right'])}${bits}(${unsigned()}, (u${bits})${count()})`,
    ];
  }

  private floatForms(type: Scalar, depth: number): Form[] {
    const { random } = this;
    const { name, bits } = type;
    const x: Form = () => this.of(type, depth);
    const y: Form = () => this.of(type, depth - 1);
    const operator =
      (...signs: string[]): Form =>
      () =>
        `${x()} ${random.pick(signs)} ${x()}`;
    const unary =
      (...names: string[]): Form =>
      () =>
        `__builtin_elementwise_${random.pick(names)}(${x()})`;
    const ordering = (): string =>
      `__builtin_elementwise_${random.pick(['minnum', 'maxnum', 'minnum', 'maxnum', 'minimum', 'maximum'])}`;
    const widened: Form = () => `(${name})${this.of(scalar('f16'), depth - 1)}`;
    return [
      operator('+', '-'),
      operator('+', '-'),
      operator('*'),
      operator('*'),
      operator('/'),
      () => `-${x()}`,
      () => `fma_${name}(${x()}, ${y()}, ${y()})`,
      () => `fma_${name}(${widened()}, ${y()}, ${widened()})`,
      unary('abs'),
      unary('sqrt'),
      unary('floor', 'ceil', 'trunc', 'roundeven', 'round'),
      () => `${ordering()}(${x()}, ${y()}) + (${name})0`,
      () => `${ordering()}(${ordering()}(${x()}, ${y()}), ${y()}) + (${name})0`,
      () =>
        `__builtin_elementwise_minnum(__builtin_elementwise_maxnum(${x()}, (${name})0), (${name})1) + (${name})0`,
      () => `__builtin_elementwise_copysign(${x()}, settled_${name}(${y()}))`,
      () =>
        `ldexp_${name}(${x()}, ${this.of(I32, depth - 1)} % ${random.pick([8, 40, 300, 2500])})`,
      () => `frexp_${name}(${x()})`,
      () => `from_bits_${name}(${this.of(scalar(`u${bits}`), depth)})`,
    ];
  }
}
