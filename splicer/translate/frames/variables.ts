/** The PTX's variables, declared in C++. Each is bytes, under a name of our own making. */
import { initialize } from '../../../emulator/ptx/layout/initializers.js';
import { isDynamicShared } from '../../../emulator/ptx/layout/memory.js';
import type { Variable } from '../../../ptx/syntax/ast.js';
import { remembered } from '../../../support/lazy.js';
import type { Builder } from '../ir/builder.js';
import type { Value } from '../ir/graph.js';
import { input } from '../ir/operations.js';
import { U32, U64 } from '../ir/types.js';

const BYTES_PER_LINE = 24;
/** No Radeon gives a block more LDS. */
const SHARED_LIMIT = 2 ** 16;

export function sharedAddress(build: Builder, text: string, { alignment }: Variable): Value {
  return build.input(input(text, U32, 'agree'), 'shared', (SHARED_LIMIT - 1) & -alignment);
}

function initialBytes(variable: Variable): string[] {
  const bytes = new Uint8Array(variable.size);
  initialize(variable, bytes, () => 0);
  return Array.from({ length: Math.ceil(bytes.length / BYTES_PER_LINE) }, (_, line) => {
    const part = bytes.subarray(line * BYTES_PER_LINE, (line + 1) * BYTES_PER_LINE);
    return `    ${part.join(', ')},`;
  });
}

export class OwnVariables {
  private readonly names = new Map<Variable, string>();

  /** Undefined for one that cannot be declared anew. */
  addressOf(build: Builder, variable: Variable): Value | undefined {
    const { space, initializer = [], size } = variable;
    const holdsAddresses = initializer.some(({ kind }) => kind === 'symbol');
    const isKnown = ['shared', 'local', 'global', 'const'].includes(space);
    if (!isKnown || holdsAddresses || (size === 0 && !isDynamicShared(variable))) return undefined;
    const name = remembered(this.names, variable, () => `${space}_variable${this.names.size}`);
    if (space === 'shared') return sharedAddress(build, `shared_address(&${name})`, variable);
    if (space === 'local')
      return build.input(input(`local_address(&${name})`, U32, 'agree'), 'local');
    return build.input(input(`reinterpret_cast<uint64_t>(&${name})`, U64, 'agree'), space);
  }

  /** Those that stand ahead of the function. */
  outerDeclarations(): string[] {
    return [...this.names].flatMap(([variable, name]) => {
      const { space, size, alignment, initializer } = variable;
      const type = `Bytes<${Math.max(size, 1)}, ${alignment}>`;
      const comment = ` // line ${variable.line}`;
      if (space === 'local') return [];
      if (isDynamicShared(variable)) return `extern __shared__ ${type} ${name}[];${comment}`;
      if (space === 'shared') return `static __shared__ ${type} ${name};${comment}`;
      if (!initializer) return `static __device__ ${type} ${name};${comment}`;
      return [`static __device__ ${type} ${name} = {{${comment}`, ...initialBytes(variable), '}};'];
    });
  }

  innerDeclarations(): string[] {
    const locals = [...this.names].filter(([{ space }]) => space === 'local');
    return locals.map(([{ size, alignment }, name]) => `  Bytes<${size}, ${alignment}> ${name};`);
  }
}
