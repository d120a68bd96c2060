/** Ways in which runs with no mismatch can still show nothing. */
import { WRITTEN } from '../../emulator/machine/region.js';
import { formatLines } from '../../splicer/kernel.js';
import type { Stage } from '../../splicer/taps/stages.js';
import type { Diagnostic } from '../../support/errors.js';
import { stageTitle } from '../compare/describe.js';
import type { RunReport } from '../report.js';
import type { SideResult } from '../run/request.js';
import { hasFlag, type TouchedMemory } from '../run/touched-pages.js';
import { stageSubject, type Unexercised } from '../shards/shard-report.js';
import type { KernelSides } from './sides.js';

/** What the launches of one sequence have exercised of a kernel. */
export class Exercise {
  private readonly stagesRun = new Set<string>();
  private readonly informativeStages = new Set<string>();
  private readonly calledFunctions = new Set<string>();
  private wroteBuffer = false;
  private wroteNonzero = false;
  private skippedTail = false;

  constructor(private readonly kernel: KernelSides) {}

  addStages({ stages }: RunReport): void {
    for (const { name, equal, different, informative } of stages) {
      if (equal + different > 0) this.stagesRun.add(name);
      if (informative) this.informativeStages.add(name);
    }
  }

  addOutputs({ tailRun }: RunReport, reference: SideResult, release: SideResult): void {
    for (const name of release.calledFunctions) this.calledFunctions.add(name);
    this.skippedTail ||= !tailRun;
    this.wroteNonzero ||= reference.memory.some(holdsNonzeroOutput);
    this.wroteBuffer ||= this.wroteNonzero || reference.memory.some(wasWritten);
  }

  /** If others show that the port works, these are code that was not reached, and no failure. */
  unreachedStages(): Stage[] {
    if (this.informativeStages.size === 0) return [];
    return this.kernel.stages.compared.filter(({ name }) => !this.stagesRun.has(name));
  }

  problems(): Diagnostic[] {
    const idle = this.idleStages(this.unreachedStages()).slice(0, 1);
    return (idle.length > 0 ? idle : this.idleCode()).map(({ problem }) => problem);
  }

  /** All of it, where `problems` names only the first stage. */
  unexercised(): Unexercised[] {
    return [...this.idleStages(), ...this.idleCode()];
  }

  private idleCode(): Unexercised[] {
    if (this.kernel.stages.stopsEarly) return [];
    // A capture without texels is still worth its stages, and its verdict says what is missing.
    const restsOnStages = this.skippedTail && this.kernel.stages.compared.length > 0;
    return [...this.uncalledCuts(), ...(restsOnStages ? [] : this.emptyOutputs())];
  }

  private idleStages(excused: readonly Stage[] = []): Unexercised[] {
    return this.kernel.stages.compared
      .filter((stage) => !this.informativeStages.has(stage.name) && !excused.includes(stage))
      .map((stage) => ({
        subject: stageSubject(stage.name),
        problem: this.idleStageProblem(stage),
        unreachedStage: this.stagesRun.has(stage.name) ? undefined : stage.name,
      }));
  }

  private idleStageProblem(stage: Stage): Diagnostic {
    const { plan } = this.kernel;
    const title = `${stageTitle(stage.name)} (lines ${formatLines(stage.lines)})`;
    const why = this.stagesRun.has(stage.name) ? 'holds only zeros or NaNs' : 'never ran';
    return {
      code: 'stage-proves-nothing',
      message: `${title} ${why}, so its match proves nothing`,
      location: { file: plan.source.file, line: stage.lines.firstLine },
      hint: 'Use inputs that exercise it, or leave it out with --phase.',
    };
  }

  private uncalledCuts(): Unexercised[] {
    const { plan, stages } = this.kernel;
    const uncalled = plan.cuts.filter(
      ({ signature }) => !this.calledFunctions.has(signature.callee),
    );
    // The verdict then says already that a part of the kernel was left out.
    const isPartial = this.skippedTail || stages.isNarrowed;
    if (isPartial && uncalled.length < plan.cuts.length) return [];
    return uncalled.map(({ signature, region: { lines } }) => ({
      subject: `callee ${signature.callee}`,
      problem: {
        code: 'cut-never-ran',
        message: `${signature.callee} (lines ${formatLines(lines)}) was never called, so nothing shows that it works`,
        location: { file: plan.source.file, line: lines.firstLine },
        hint: 'Use inputs that reach it.',
      },
    }));
  }

  /** The release build has no taps, so only what the launches store can show that it works. */
  private emptyOutputs(): Unexercised[] {
    if (this.wroteNonzero) return [];
    const what = this.wroteBuffer ? 'both sides wrote only zeros' : 'neither side wrote any buffer';
    const message = `${what}, so nothing shows that the release build works`;
    const hint = 'Use a launch that produces output.';
    return [{ subject: 'outputs', problem: { code: 'nothing-written', message, hint } }];
  }
}

function wasWritten(memory: TouchedMemory): boolean {
  return hasFlag(memory, WRITTEN);
}

function holdsNonzeroOutput({ pages }: TouchedMemory): boolean {
  return pages.some(({ bytes, flags }) =>
    bytes?.some((byte, at) => byte !== 0 && flags[at] & WRITTEN),
  );
}
