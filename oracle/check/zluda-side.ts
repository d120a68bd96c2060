/**
 * ZLUDA's build of the original, as a side of a check. The `zluda` profile is only a model of that
 * build, so where the two differ it is the build that a port must equal.
 */
import { DEFAULT_INSTRUCTION_BUDGET } from '../../emulator/machine/machine.js';
import { readCodeObject } from '../../emulator/rdna/code-object.js';
import { layOutTaps } from '../../splicer/taps/tap-table.js';
import { buildOriginal, DEFAULT_ORIGINAL_SECONDS } from '../../splicer/zluda/build-original.js';
import { findZludaCompiler } from '../../splicer/zluda/find-compiler.js';
import { sha256 } from '../../support/cache.js';
import { lazy, remembered } from '../../support/lazy.js';
import type { RunReport, ZludaBuildReport } from '../report.js';
import { gfxSpec } from '../run/program-spec.js';
import type { RunResult, Side, SideResult } from '../run/request.js';
import type { Input } from './inputs.js';
import type { RunOptions } from './kernel-runs.js';
import type { KernelSides } from './sides.js';
import type { Venue } from './venue.js';
import type { Counted } from './whole-kernel-counts.js';

export interface ZludaSideOptions {
  /** A ZLUDA compiler, its folder, or `none`. The default is SPLICE_ZLUDA, then PATH. */
  readonly zluda?: string;
  /** How long that compiler may take for the original. */
  readonly zludaSeconds?: number;
}

const FILE = "ZLUDA's build of the original";

/** A lock that lanes of one warp contend for hangs ZLUDA's build. A helper's `mma` is a long loop. */
function budgetBeside({ instructions }: SideResult): number {
  return Math.min(2_000_000 + 2000 * instructions, DEFAULT_INSTRUCTION_BUDGET);
}

interface Run {
  readonly side: Side;
  readonly result: SideResult;
}

export class ZludaSide {
  /** By the result of the other sides. */
  private readonly runs = new WeakMap<RunResult, Promise<Run | string>>();
  /** Why some launch went without this side. */
  private skipped: string | undefined;
  private modelFault: RunReport['modelFault'];
  private excusedStages = false;

  constructor(
    private readonly kernel: KernelSides,
    private readonly venue: Venue,
    private readonly options: RunOptions & ZludaSideOptions,
  ) {}

  /** Undefined if the side cannot run this launch, which the other sides have just run. */
  async run(input: Input, others: RunResult): Promise<SideResult | undefined> {
    if (!this.applies) return undefined;
    const run = await this.runOnce(input, others);
    if (typeof run !== 'string') return run.result;
    this.skipped ??= run;
    return undefined;
  }

  /**
   * What it executes in this launch, even if its bits are not the reference. A string says why that
   * is unknown, and undefined that there is no such build to ask for.
   */
  async count(input: Input, others: RunResult): Promise<Counted | string | undefined> {
    if (!this.venue.isEmulated || this.kernel.plan.source.builds) return undefined;
    if (!findZludaCompiler(this.options.zluda)) return undefined;
    const run = await this.runOnce(input, others);
    return typeof run === 'string' ? run : { side: run.side, executions: run.result.executions };
  }

  note({ modelFault, stages }: RunReport): void {
    this.modelFault ??= modelFault;
    this.excusedStages ||= modelFault !== undefined && stages.some(({ first }) => first);
  }

  report(): ZludaBuildReport | undefined {
    const { skipped, modelFault } = this;
    if (!this.applies) return undefined;
    const { ignoreDenormal, f16Reference } = this.kernel.plan.recipe.zluda;
    const settings = { ignoreDenormal, f16Reference };
    return { compared: skipped === undefined, skipped, modelFault, settings };
  }

  /** Whether nothing rests on splice's model of ZLUDA: on a card, the reference is that build. */
  get replacesModel(): boolean {
    return !this.venue.isEmulated || this.report()?.compared === true;
  }

  get omissions(): string[] {
    return this.excusedStages ? ["by buffers only where splice's model of ZLUDA is wrong"] : [];
  }

  /** A variant is held to a tolerance, and another profile does not compute as ZLUDA does. */
  private get applies(): boolean {
    const { profile, plan } = this.kernel;
    if (plan.source.builds) return false;
    return profile.name === 'zluda' && !plan.recipe.variant && this.venue.isEmulated === true;
  }

  private runOnce(input: Input, others: RunResult): Promise<Run | string> {
    return remembered(this.runs, others, async () => {
      const obstacle = others.stop ? 'a fault ended the run' : this.obstacleIn(input, others);
      const side = obstacle ?? (await this.side());
      return typeof side === 'string' ? side : this.runAlone(side, input, others.sides[0]);
    });
  }

  private obstacleIn({ launch, variables }: Input, { sides }: RunResult): string | undefined {
    if (this.kernel.stages.stopsEarly) return "the check stops before the kernel's end";
    if (launch.images.some(({ image }) => !image)) return 'the launch has images without texels';
    // The tap table's variable is handed on too, but only the module's own are listed.
    if (!variables || sides[0].variables.length === 0) return undefined;
    return "a launch reads what an earlier one left in the module's variables";
  }

  /** A string says why there is none. */
  private readonly side = lazy(async (): Promise<Side | string> => {
    const { plan, target } = this.kernel;
    const { zluda, zludaSeconds = DEFAULT_ORIGINAL_SECONDS, onProgress } = this.options;
    const compiler = findZludaCompiler(zluda);
    if (!compiler) return 'there is no ZLUDA compiler';
    onProgress?.(`${target.name}: compiling the original with ZLUDA`);
    const build = await buildOriginal({ plan, target, compiler }, zludaSeconds);
    if ('skipped' in build) return build.skipped;
    const object = await readCodeObject(build.bytes, FILE);
    const program = gfxSpec(object, sha256(build.bytes), plan.source.entryName);
    const { statementCount } = plan;
    return { name: 'reference', program, tapped: false, isCached: true, statementCount };
  });

  /** What goes wrong in this side is not the port's doing, so it ends no check. */
  private async runAlone(side: Side, input: Input, model: SideResult): Promise<Run | string> {
    const request = {
      sides: [{ ...side, isCounted: !input.derived }],
      launch: input.launch,
      blocks: input.blocks,
      disturbance: input.derived?.disturbance,
      taps: layOutTaps([], [], () => 0),
      keepStages: false,
      instructionBudget: this.options.maxInstructions ?? budgetBeside(model),
    };
    const activity = `${this.kernel.target.name}: running ${FILE}`;
    const { sides, stop } = await this.venue.run(request, (done, total) => {
      if (!input.derived) this.options.onProgress?.(activity, { done, total, unit: 'blocks' });
    });
    return stop
      ? `it stops on the emulator: ${stop.diagnostic.message}`
      : { side, result: sides[0] };
  }
}
