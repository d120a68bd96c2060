/**
 * How far the results under `wmma` lie from ZLUDA's. The port equals the reference by then, so the
 * original runs once more, under `zluda`, without taps. That run is cached like any reference.
 */
import { reachableInstructions } from '../../splicer/kernel.js';
import {
  firstReason,
  whyNoPortMatchesZluda,
  whyZludaHasNoResult,
} from '../../splicer/needed-numerics.js';
import { lazy } from '../../support/lazy.js';
import { compareBuffer, measureBuffer } from '../compare/buffer-comparison.js';
import type { BufferDistance, ZludaDistanceReport } from '../report.js';
import type { SideResult } from '../run/request.js';
import { wholeValues } from '../run/touched-pages.js';
import type { Input } from './inputs.js';
import { KernelRuns, type RunOptions } from './kernel-runs.js';
import { referenceAlone, type KernelSides } from './sides.js';
import { NO_STAGES } from './stage-choice.js';
import type { Venue } from './venue.js';

export class ZludaDistance {
  private readonly instructions = lazy(() => reachableInstructions(this.kernel.plan.kernel()));
  private readonly buffers: BufferDistance[] = [];
  private unknown: string | undefined;

  constructor(
    private readonly kernel: KernelSides,
    private readonly venue: Venue,
    private readonly options: RunOptions,
  ) {}

  /** @param reference Of a launch that passed, and ran to its end. */
  async measure(input: Input, reference: SideResult): Promise<void> {
    if (!this.applies() || input.derived) return;
    this.unknown ??= firstReason(this.instructions(), whyZludaHasNoResult);
    if (this.unknown) return;

    const alone = referenceAlone(this.kernel.plan, this.kernel.target, NO_STAGES, 'zluda');
    const runs = new KernelRuns(alone, this.venue, { ...this.options, dumps: false });
    const { sides, stop } = await runs.run(input);
    if (stop) this.unknown = `under zluda, ${stop.diagnostic.message}`;
    else this.buffers.push(...distancesOf(input, sides[0], reference));
  }

  report(): ZludaDistanceReport | undefined {
    const { buffers, unknown } = this;
    return unknown || buffers.length > 0 ? { buffers, unknown } : undefined;
  }

  /** A variant is measured against the reference instead, and a card has its own arithmetic. */
  private applies(): boolean {
    const { profile, plan } = this.kernel;
    if (profile.name !== 'wmma' || plan.recipe.variant || !this.venue.isEmulated) return false;
    return this.instructions().some(whyNoPortMatchesZluda);
  }
}

function distancesOf(input: Input, zluda: SideResult, wmma: SideResult): BufferDistance[] {
  const { data, seed, launchNumber, launch } = input;
  return launch.allocations.flatMap((before, allocation) => {
    const { name, elementType } = before;
    const [expected, actual] = [zluda, wmma].map(({ memory }) =>
      wholeValues(memory[allocation], before),
    );
    const measured = measureBuffer(expected, actual, compareBuffer(expected, actual), elementType);
    return measured ? { data, seed, launchNumber, allocation, name, measured } : [];
  });
}
