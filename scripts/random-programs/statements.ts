import type { Random } from '../../support/random.js';
import { ARRAY_LENGTH, Expressions, type Scope } from './expressions.js';
import { scalar, SCALARS, SIZES, type Scalar } from './types.js';

/** `produce` writes shared memory and `consume` reads it, after a barrier. Helpers only return. */
export type Role = 'produce' | 'consume' | 'helper';

const MAX_NESTING = 2;
const COUNTER_TYPES = ['u32', 'i32', 'u64', 'i64'].map(scalar);
/** Each counter has one operation, and it commutes, so the order of threads does not matter. */
const COUNTER_OPERATIONS = [['add', 'sub'], ['xor'], ['max'], ['min']];

/** Random statements of one function. Nearly every value that they compute reaches an output slot. */
export class Statements {
  private loops = 0;

  constructor(
    private readonly random: Random,
    private readonly scope: Scope,
    private readonly role: Role,
    private readonly nextSlot: () => number,
  ) {}

  block(count: number, nesting = 0, inLoop = false): string {
    return Array.from({ length: count }, () => this.statement(nesting, inLoop)).join('\n');
  }

  output(type: Scalar, value: string): string {
    if (this.role === 'helper') return '';
    return `out->slots[thread][${this.nextSlot()}].${type.name}v = settled_${type.name}(${value});`;
  }

  private expressions(uniform = this.random.chance(0.2)): Expressions {
    return new Expressions(this.random, this.scope, uniform);
  }

  private statement(nesting: number, inLoop: boolean): string {
    const { random } = this;
    if (nesting < MAX_NESTING && random.chance(0.22)) return this.compound(nesting + 1, inLoop);
    if (inLoop && random.chance(0.2)) {
      return `if ${this.expressions().condition(1)} ${random.pick(['break', 'continue'])};`;
    }
    if (this.role === 'consume' && nesting > 0 && random.chance(0.05)) return 'return;';
    if (this.role === 'produce' && random.chance(0.2)) return this.sharedWrite();
    if (random.chance(0.15)) return this.arrayWrite();
    return random.chance(0.2) && this.scope.vectors.length > 0
      ? this.vectorWrite()
      : this.assignment();
  }

  private compound(nesting: number, inLoop: boolean): string {
    const { random } = this;
    const expressions = this.expressions(random.chance(0.3));
    const body = (looping = inLoop): string =>
      `{\n${this.block(random.integer(1, 3), nesting, looping)}\n}`;
    const counter = `i${this.loops++}_`;
    const limit = (): string => expressions.index(6, 1);
    return random.pick([
      () => `if ${expressions.condition(1)} ${body()}`,
      () => `if ${expressions.condition(1)} ${body()} else ${body()}`,
      () =>
        `for (u32 ${counter} = 0, end = ${limit()}; ${counter} < end; ${counter}++) ${body(true)}`,
      () =>
        `{ u32 ${counter} = 0; do ${body(true)} while (++${counter} < 4 && ${expressions.condition(0)}); }`,
      () =>
        `switch (${limit()}) {\ncase 0: ${body()} break;\ncase 2: ${body()}\ncase 3: ${body()} break;\n}`,
    ])();
  }

  private assignment(): string {
    const { name, type, uniform = false } = this.random.pick(this.scope.scalars);
    const value = this.expressions(uniform).of(type, this.random.integer(1, 3));
    return `${name} = ${value};\n${this.output(type, name)}`;
  }

  private arrayWrite(): string {
    const { name, type } = this.random.pick(this.scope.arrays);
    const expressions = this.expressions();
    return `${name}[${expressions.index(ARRAY_LENGTH, 1)}] = ${expressions.of(type, 2)};`;
  }

  private vectorWrite(): string {
    const { name, type } = this.random.pick(this.scope.vectors);
    const expressions = this.expressions();
    if (this.random.chance(0.75)) return `${name} = ${expressions.vector(type, 2)};`;
    return `${name}[${expressions.index(type.length, 0)}] = element_${type.element.name}(${expressions.of(type.element, 1)});`;
  }

  private sharedWrite(): string {
    const { random } = this;
    const expressions = this.expressions();
    if (random.chance(0.5)) {
      const type = random.pick(SCALARS);
      const cell = `thread * CELLS + ${expressions.index(SIZES.CELLS, 0)}`;
      return `shared->${type.name}s[${cell}] = ${expressions.of(type, 2)};`;
    }
    const type = random.pick(COUNTER_TYPES);
    const index = random.integer(0, SIZES.COUNTERS - 1);
    const counter = `${random.pick(['shared', 'out'])}->counters.${type.name}s[${index}]`;
    const operation = random.pick(COUNTER_OPERATIONS[index]);
    // An atomic that is known to change nothing becomes a plain load, which would look like a race.
    const value = `${expressions.of(type, 1)} ^ in->${type.name}s[0]`;
    return `__atomic_fetch_${operation}(&${counter}, ${value}, __ATOMIC_RELAXED);`;
  }

  counterOutputs(): string {
    const read = (type: Scalar): string => `shared->counters.${type.name}s[thread % COUNTERS]`;
    return COUNTER_TYPES.map((type) => this.output(type, read(type))).join('\n');
  }
}
