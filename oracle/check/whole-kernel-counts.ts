/** The counts of the original's machine code, beside those of the code object that takes its place. */
import { addExecutions, type Executions } from '../../emulator/rdna/costs/execution.js';
import { workloadOf } from '../costs/baselines.js';
import { kernelsOfObject } from '../costs/built-kernels.js';
import type { Baseline, Workload } from '../costs/cost-report.js';
import { describeKernel } from '../costs/describe-kernel.js';
import type { RunResult, Side } from '../run/request.js';
import type { BlockShard } from '../shards/block-shard.js';
import type { Input } from './inputs.js';
import type { KernelSides } from './sides.js';

/** What one side executed in one launch. */
export interface Counted {
  readonly side: Side;
  readonly executions: Executions | undefined;
}

export class WholeKernelCounts {
  private original: Counted | undefined;
  private port: Counted | undefined;
  private unavailable: string | undefined;

  constructor(
    private readonly kernel: KernelSides,
    private readonly shard: BlockShard | undefined,
  ) {}

  /**
   * @param whole With the blocks of all shards.
   * @param zluda As `ZludaSide.count` gives it. An original without PTX is its own baseline.
   */
  addLaunch(
    whole: Input,
    sides: readonly Side[],
    result: RunResult,
    zluda: Counted | string | undefined,
  ): void {
    const all = sides.map((side, index) => ({ side, executions: result.sides[index].executions }));
    const original = this.kernel.plan.source.builds ? all[0] : zluda;
    const port = all[all.length - 1];
    if (original === undefined) return;
    if (typeof original === 'string') this.unavailable ??= original;
    else if (port.side.program.kind !== 'gfx') {
      this.unavailable ??=
        'module.hsaco did not run, and the callees are only a part of the kernel';
    } else {
      this.original = this.sumOf(this.original, original, whole);
      this.port = this.sumOf(this.port, port, whole);
    }
  }

  baseline(): Baseline | undefined {
    const { unavailable } = this;
    const of = this.kernel.plan.source.builds ? 'original' : 'zluda';
    if (unavailable) return { of, unavailable };
    const [port, baseline] = [this.port, this.original].map(
      (each) => each && this.workloadOf(each),
    );
    return port && baseline && { of, port, baseline };
  }

  private workloadOf({ side: { program }, executions }: Counted): Workload | undefined {
    if (program.kind !== 'gfx') return undefined;
    const { object, entry } = program;
    const kernels = kernelsOfObject(object, [entry, ...(executions?.keys() ?? [])]).map((built) => {
      const execution = executions?.get(built.entry);
      return describeKernel(
        this.kernel.target.processor,
        built,
        execution && { object, execution },
      );
    });
    return workloadOf(kernels);
  }

  private sumOf(
    earlier: Counted | undefined,
    { side, executions }: Counted,
    whole: Input,
  ): Counted {
    const own = this.shard ? this.shard.countedPart(whole, executions) : executions;
    return { side, executions: addExecutions(earlier?.executions, own) };
  }
}
