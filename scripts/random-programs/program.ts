import { Random } from '../../support/random.js';
import {
  ARRAY_LENGTH,
  Expressions,
  type Callable,
  type Scope,
  type Variable,
} from './expressions.js';
import { Statements, type Role } from './statements.js';
import { literal, SCALARS, SIZES, VECTORS, type Scalar } from './types.js';

const CONTEXT = 'const GLOBAL Inputs *restrict in, u32 thread';
const STAGE_PARAMETERS =
  'const GLOBAL Inputs *restrict in, GLOBAL Outputs *restrict out, Shared *shared, u32 thread';
const EMPTY_SCOPE: Scope = {
  scalars: [],
  vectors: [],
  arrays: [],
  functions: [],
  readsShared: false,
};

export function programName(seed: number): string {
  return `program${seed}`;
}

/** The C source of one program, for use after prelude.h. The seed alone decides it. */
export function randomProgram(seed: number): string {
  return new ProgramWriter(new Random(seed), programName(seed)).write();
}

class ProgramWriter {
  private slots = 0;
  private readonly functions: Callable[] = [];

  constructor(
    private readonly random: Random,
    private readonly name: string,
  ) {}

  write(): string {
    const helpers = this.several(0, 2, (index) => this.helper(`${this.name}_helper${index}`));
    const stages = [this.stage('produce'), this.stage('consume')];
    return [...helpers, ...stages, `PROGRAM(${this.name})`].join('\n\n');
  }

  private several<T>(least: number, most: number, make: (index: number) => T): T[] {
    return Array.from({ length: this.random.integer(least, most) }, (_, index) => make(index));
  }

  /** Declares and fills the local variables. */
  private locals(role: Role, parameters: readonly Variable[]): { scope: Scope; text: string } {
    const { random } = this;
    const fresh = (uniform = false): Expressions => new Expressions(random, EMPTY_SCOPE, uniform);
    const scalars = this.several(3, 6, (index) => ({
      name: `s${index}`,
      type: random.pick(SCALARS),
      uniform: random.chance(0.3),
    }));
    const vectors = this.several(0, role === 'helper' ? 0 : 2, (index) => ({
      name: `v${index}`,
      type: random.pick(VECTORS),
    }));
    const array = { name: 'array', type: random.pick([...parameters, ...scalars]).type };
    const elements = (make: () => string): string =>
      Array.from({ length: ARRAY_LENGTH }, make).join(', ');
    const text = [
      ...scalars.map(
        ({ name, type, uniform }) => `${type.name} ${name} = ${fresh(uniform).of(type, 0)};`,
      ),
      ...vectors.map(({ name, type }) => `${type.name} ${name} = ${fresh().vector(type, 0)};`),
      `static const ${array.type.name} table[] = {${elements(() => literal(random, array.type))}};`,
      `${array.type.name} array[${ARRAY_LENGTH}];`,
      `for (u32 i = 0; i < ${ARRAY_LENGTH}; i++) array[i] = table[(i + thread) % ${ARRAY_LENGTH}];`,
    ].join('\n');
    const functions = [...this.functions];
    const scope = {
      scalars: [...parameters, ...scalars],
      vectors,
      arrays: [array],
      functions,
      readsShared: role === 'consume',
    };
    return { scope, text };
  }

  private statements(scope: Scope, role: Role): Statements {
    return new Statements(this.random, scope, role, () => this.slots++ % SIZES.SLOTS);
  }

  private stage(role: 'produce' | 'consume'): string {
    const { scope, text } = this.locals(role, []);
    const statements = this.statements(scope, role);
    const fillCells = ({ name }: Scalar): string =>
      `for (u32 i = 0; i < CELLS; i++) shared->${name}s[thread * CELLS + i] = in->${name}s[2 * thread + i];`;
    const [array] = scope.arrays;
    return [
      `INLINE void ${this.name}_${role}(${STAGE_PARAMETERS}) {`,
      text,
      role === 'produce' ? SCALARS.map(fillCells).join('\n') : statements.counterOutputs(),
      statements.block(this.random.integer(4, 8)),
      statements.output(array.type, `array[thread % ${ARRAY_LENGTH}]`),
      ...scope.vectors.map(({ name, type }) =>
        statements.output(type.element, `${name}[thread % ${type.length}]`),
      ),
      '}',
    ].join('\n');
  }

  /** A function that is called directly, through a pointer, recursively, or with a pointer to fill. */
  private helper(name: string): string {
    const { random } = this;
    const result = random.pick(SCALARS);
    const count = random.chance(0.1) ? 30 : 4;
    const parameters = this.several(1, count, (index) => ({
      name: `p${index}`,
      type: random.pick(SCALARS),
    }));
    const declared = `${CONTEXT}${parameters.map((each) => `, ${each.type.name} ${each.name}`).join('')}`;
    const passed = `in, thread${parameters.map((each) => `, ${each.name}`).join('')}`;
    const { scope, text } = this.locals('helper', parameters);
    const value = (): string => new Expressions(random, scope, false).of(result, 2);
    const body = (): string => `${text}\n${this.statements(scope, 'helper').block(2, 1)}`;
    const define = (suffix: string): string =>
      `OUT_OF_LINE ${result.name} ${name}${suffix}(${declared}) {\n${body()}\nreturn ${value()};\n}`;
    const wrapper = (code: string): string =>
      `INLINE ${result.name} ${name}(${declared}) { ${code} }`;

    const source = random.pick([
      () => define(''),
      () =>
        [
          define('_a'),
          define('_b'),
          `static __typeof__(${name}_a) *const ${name}_table[] = {${name}_a, ${name}_b, ${name}_a};`,
          wrapper(`return ${name}_table[in->u8s[thread] % 3](${passed});`),
        ].join('\n'),
      () =>
        [
          `OUT_OF_LINE void ${name}_into(${result.name} *result, u32 depth, ${declared}) {\n${body()}`,
          `if (depth > 0) ${name}_into(result, depth - 1, ${passed});`,
          `result[depth] = ${value()};\n}`,
          wrapper(
            `${result.name} results[3]; ${name}_into(results, thread % 3, ${passed}); return results[thread % 3 / 2];`,
          ),
        ].join('\n'),
    ])();
    this.functions.push({ name, result, parameters: parameters.map(({ type }) => type) });
    return source;
  }
}
