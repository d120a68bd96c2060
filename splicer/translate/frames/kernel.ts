/** A whole kernel, which becomes an override. */
import type { Variable } from '../../../ptx/syntax/ast.js';
import { wrapperName } from '../../native/words-wrapper.js';
import type { Frame, FrameExit, TranslationJob } from '../frame.js';
import type { Builder } from '../ir/builder.js';
import type { Value } from '../ir/graph.js';
import { input } from '../ir/operations.js';
import { U64 } from '../ir/types.js';
import { OwnVariables } from './variables.js';

export class KernelFrame implements Frame {
  readonly first = 0;
  readonly last: number;
  readonly startsWhole = true;
  readonly prelude = [];
  readonly liveIns = new Map<never, string>();
  readonly firstInstance = 'warp_index()';
  private readonly variables = new OwnVariables();

  /** @param callees The native functions of the cuts that the PTX calls. */
  constructor(
    private readonly job: TranslationJob,
    private readonly callees: readonly string[] = [],
  ) {
    this.last = job.kernel.entry.statements.length - 1;
  }

  exitTo(): FrameExit {
    return { statement: 'return;', endsThread: true, results: new Map() };
  }

  parameters(build: Builder): Value {
    return build.input(input('parameter_block()', U64, 'agree'), 'parameters');
  }

  addressOf(build: Builder, variable: Variable): Value | undefined {
    return this.variables.addressOf(build, variable);
  }

  externalFunction(name: string): string | undefined {
    return this.callees.includes(name) ? `cut${this.callees.indexOf(name)}` : undefined;
  }

  /** The kernel's own name is only a label, as it may be any PTX name, and so a keyword of C++. */
  wrap(body: readonly string[]): string[] {
    const { kernel, maxThreads } = this.job;
    const parameters = kernel.entry.parameters.map(
      ({ size, alignment }) => `Bytes<${size}, ${alignment}>`,
    );
    const head = `SPLICE_KERNEL(${maxThreads}) translated_kernel(${parameters.join(', ')})`;
    const cuts = this.callees.map(
      (callee, index) =>
        `__device__ void cut${index}(const uint32_t*, uint32_t*) __asm("${wrapperName(callee)}");`,
    );
    return [
      ...this.variables.outerDeclarations(),
      ...cuts,
      `${head} __asm(${JSON.stringify(kernel.entry.name)});`,
      '',
      `${head} {`,
      ...this.variables.innerDeclarations(),
      ...body,
      '}',
    ];
  }
}
