import { withWholeBuffers } from '../../emulator/machine/contents.js';
import { Findings } from '../../emulator/machine/findings.js';
import { volume, type Launch } from '../../emulator/machine/launch.js';
import { addExecutions, type Executions } from '../../emulator/rdna/costs/execution.js';
import type { Baseline } from '../costs/cost-report.js';
import type { Stage } from '../../splicer/taps/stages.js';
import type { ExecutedCode } from '../costs/report-costs.js';
import type { Derived } from '../derive/derive.js';
import type { Dump } from '../dumps/dump-folder.js';
import type { DerivedRun } from '../launch-folder/derived-launch.js';
import type { CheckReport, DerivedReport, RunReport } from '../report.js';
import { runsBlockByBlock } from '../run/launch-sides.js';
import { machineCodeOf } from '../run/program-spec.js';
import type { LaunchHistory, RunResult, SideResult } from '../run/request.js';
import { sampleBlocks } from '../run/sample-blocks.js';
import { runSideBySide } from '../run/side-by-side.js';
import { BlockShard } from '../shards/block-shard.js';
import type { IfUnreached } from '../shards/shard-report.js';
import { gapsOfAtomicOrder } from './atomic-uses.js';
import { deriveAhead, runDerived, type DerivedAhead, type UnjudgedRun } from './derived-ahead.js';
import { deriveFor, inputsOf, mostAtOnce } from './derived-inputs.js';
import { dumpOf } from './dump-of.js';
import {
  applyAcceptances,
  gapsOfBlockOrder,
  gapsOfCoverage,
  gapsOfModel,
  gapsOfRuns,
  gapsOfStages,
} from './gaps.js';
import { HarshData } from './harsh-data.js';
import type { Input, Sequence } from './inputs.js';
import { inputsWithoutPtx } from './inputs-without-ptx.js';
import { bytesToWatch, judgeRun } from './judge.js';
import { KernelRuns, type RunOptions } from './kernel-runs.js';
import { gapsOfModule, translatedWhole, type WholeSearch } from './module-check.js';
import { omissionsOf } from './omissions.js';
import { samplesOf, type StageSample } from './samples.js';
import { sidesThatCanRun, type KernelSides } from './sides.js';
import type { StageChoice } from './stage-choice.js';
import { runOnParts } from './touched-parts.js';
import { Exercise } from './vacuous.js';
import type { SpareVenue, Venue } from './venue.js';
import { WholeKernelCounts } from './whole-kernel-counts.js';
import { ZludaDistance } from './zluda-distance.js';
import { ZludaSide, type ZludaSideOptions } from './zluda-side.js';

export interface SideDumps {
  readonly reference: Dump;
  readonly native: Dump;
}

/** All that the check of one kernel saw. The verdict is made from it. */
export interface Observations {
  readonly check: Omit<CheckReport, 'verdict'>;
  /** Of the first launch that failed, else of the first. */
  readonly dumps: SideDumps | undefined;
  /** Of the first stages that differ. */
  readonly samples: readonly StageSample[];
  readonly executed: ExecutedCode | undefined;
  /** The original's machine code, if there is any. */
  readonly baseline: Baseline | undefined;
  readonly failedDerived: DerivedRun | undefined;
}

type DerivedOutcome =
  DerivedReport | { input: Input & DerivedRun; result: RunResult; report: RunReport };

/** Launches beyond this many are checked, but no others are derived from them. */
const MAX_GIVEN = 256;

/** The check of one kernel on one target. It ends at the first launch that fails. */
export class KernelCheck {
  private readonly reports: RunReport[] = [];
  private readonly histories: LaunchHistory[] = [];
  private readonly given: Input[] = [];
  private readonly harshData = new HarshData();
  private readonly findingsOfOriginal = new Findings();
  private readonly derivedReports: DerivedReport[] = [];
  private readonly zludaDistance: ZludaDistance;
  private readonly zludaSide: ZludaSide;
  private readonly wholeKernelCounts: WholeKernelCounts;
  private readonly shard: BlockShard | undefined;
  private readonly unreachedStages = new Set<Stage>();
  private readonly informativeStages = new Set<string>();
  private readonly dependsOnOrder = new Set<string>();
  private derived: Derived | undefined;
  /** By the last given launch, which is another one after more parts of a capture have been read. */
  private readonly derivedAhead = new WeakMap<Launch, DerivedAhead>();
  /** The first launch of which the user chose only some blocks. */
  private sampledLaunch: Input | undefined;
  private wholeSearch: WholeSearch | undefined;
  private lacksDerived = false;
  private failedDerived: DerivedRun | undefined;
  private dumps: SideDumps | undefined;
  private samples: StageSample[] = [];
  private executions: Executions = new Map();
  private runs: KernelRuns;
  private exercise: Exercise;

  constructor(
    readonly kernel: KernelSides,
    private readonly venue: Venue,
    private readonly options: RunOptions & ZludaSideOptions,
  ) {
    this.zludaSide = new ZludaSide(kernel, venue, options);
    this.shard = options.blockShard && new BlockShard(options.blockShard, kernel);
    this.wholeKernelCounts = new WholeKernelCounts(kernel, this.shard);
    this.runs = new KernelRuns(kernel, venue, options);
    this.exercise = new Exercise(kernel);
    this.zludaDistance = new ZludaDistance(kernel, venue, options);
  }

  get hasFailed(): boolean {
    return (this.reports.at(-1)?.problems.length ?? 0) > 0;
  }

  startSequence(): void {
    this.runs = new KernelRuns(this.kernel, this.venue, this.options);
    this.exercise = new Exercise(this.kernel);
  }

  /** The launch with the blocks whose memory this check needs. Any block may be derived from. */
  withBlocksToHold(input: Input): Input {
    return this.shard && !this.shard.isFirst ? this.shard.narrow(input) : input;
  }

  /**
   * Returns the reference's result, unless it was cut short or is only of a shard's blocks.
   *
   * @param derivesNext Whether this is the last given launch, and others will be derived.
   */
  async checkLaunch(requested: Input, derivesNext: boolean): Promise<SideResult | undefined> {
    const { kernel, shard } = this;
    const { stages } = kernel;
    const sides = sidesThatCanRun(kernel, requested);
    const { blocks } = this.withBlocksToRun(requested);
    const own = shard?.narrow({ ...requested, blocks }) ?? { ...requested, blocks };
    const { input, result } = await runOnParts(own, (each) => {
      if (derivesNext)
        this.venue.meanwhile?.((spare) => this.workAhead({ ...each, blocks }, spare));
      return this.runs.run(each, sides).finally(() => this.venue.meanwhile?.(undefined));
    });
    const whole = { ...input, blocks };
    if (blocks.length < volume(input.launch.grid)) this.sampledLaunch ??= whole;
    const report = await this.judge({ ...kernel, sides }, input, result, this.runs);
    this.record(kernel, input, result, report);
    if (!result.stop && !stages.stopsEarly) this.harshData.add(input, result.sides[0], this.given);
    if (this.given.length < MAX_GIVEN) this.given.push(whole);
    if (result.stop) return undefined;
    shard?.addLaunch(whole, sides, result.sides);
    this.exercise.addStages(report);
    if (stages.stopsEarly) return undefined;
    const release = result.sides[sides.findIndex(({ name }) => name === 'release')];
    this.exercise.addOutputs(report, result.sides[0], release);
    if (release.history) this.histories.push(release.history);
    const counted = shard ? shard.countedPart(whole, release.executions) : release.executions;
    this.executions = addExecutions(this.executions, counted);
    this.wholeKernelCounts.addLaunch(
      whole,
      sides,
      result,
      await this.zludaSide.count(input, result),
    );
    if (!this.hasFailed) await this.zludaDistance.measure(input, result.sides[0]);
    return shard?.splits(whole) ? undefined : result.sides[0];
  }

  /** One launch may leave a stage idle, but not all launches of a sequence. */
  endSequence(): void {
    const last = this.reports.at(-1);
    if (!last || this.hasFailed || last.derived) return;
    if (this.shard) this.shard.endSequence(this.exercise.unexercised());
    else this.reports.splice(-1, 1, { ...last, problems: this.exercise.problems() });
    if (!this.shard)
      for (const stage of this.exercise.unreachedStages()) this.unreachedStages.add(stage);
  }

  /** Runs the launches that are derived from the given ones, if those have all passed. */
  async checkDerived(): Promise<void> {
    const { kernel, options, given } = this;
    if (!this.derivesFrom(given)) return;
    options.onProgress?.(`${kernel.target.name}: deriving launches`);
    if (kernel.plan.source.builds) return this.checkDerivedWithoutPtx();
    const ahead = this.derivedAhead.get(given[given.length - 1].launch);
    this.derived = ahead?.derived ?? deriveFor(kernel, given, options);
    this.lacksDerived = !this.derived;
    if (!this.derived) return;
    const ranAhead = ahead?.runs.splice(0) ?? [];
    for (const run of ranAhead) {
      this.noteDerived(kernel, await this.judgeDerived(kernel, run));
      if (this.hasFailed) return;
    }
    await this.runAllDerived(kernel, this.derived, ranAhead.length);
    await this.checkAroundCuts();
  }

  private derivesFrom([first]: readonly Input[]): boolean {
    return !this.hasFailed && !first.derived && this.shard?.isFirst !== false;
  }

  private async workAhead(last: Input, spare: SpareVenue): Promise<void> {
    const { kernel, options } = this;
    const given = [...this.given, last];
    if (!this.derivesFrom(given) || kernel.plan.source.builds || given.length > MAX_GIVEN) return;
    this.derivedAhead.set(last.launch, await deriveAhead(kernel, given, spare, options));
  }

  /** The launches for the cuts need not reach the translated code around them. */
  private async checkAroundCuts(): Promise<void> {
    const { options, given } = this;
    if (this.hasFailed || !this.ranModule()) return;
    const kernel = translatedWhole(this.kernel, options.numerics);
    const derived = kernel && deriveFor(kernel, given, options);
    if (!derived) return;
    this.wholeSearch = { kernel, derived };
    await this.runAllDerived(kernel, derived);
  }

  /** @param first The launches before this one have been judged. */
  private async runAllDerived(kernel: KernelSides, derived: Derived, first = 0): Promise<void> {
    const { venue, options, given } = this;
    const allVenues = (await venue.sideBySide?.(derived.instructions)) ?? [venue];
    const venues = allVenues.slice(0, mostAtOnce(given));
    const total = derived.launches.length;
    let started = first;
    const outcomes = await runSideBySide(
      inputsOf({ launches: derived.launches.slice(first) }, given),
      venues.map((each) => async (input) => {
        const steps = { done: started++, total, unit: 'launches' };
        options.onProgress?.(`${kernel.target.name}: running derived launches`, steps);
        return this.judgeDerived(kernel, await runDerived(kernel, input, each, options));
      }),
      (outcome) => 'result' in outcome,
    );
    for (const outcome of outcomes) this.noteDerived(kernel, outcome);
  }

  /** @param hasModule Whether a module.hsaco was built. */
  observations(sequences: readonly Sequence[], hasModule: boolean): Observations {
    const { venue, reports, derived, dumps, samples, failedDerived } = this;
    const { partial, gaps } = this.leftOut(sequences);
    const ofModule = gapsOfModule(this.kernel, this.wholeSearch);
    const moduleGaps = ofModule.gaps.length > 0 ? ofModule.gaps : undefined;
    const { initialisedTables } = this.kernel.plan;
    const check = {
      numerics: venue.numerics(),
      partial: [...new Set([...partial, ...ofModule.partial])],
      gaps,
      coverage: this.hasFailed ? undefined : derived?.coverage,
      derived: (derived ?? failedDerived ?? this.derivedReports.at(0)) && this.derivedReports,
      zludaDistance: this.hasFailed ? undefined : this.zludaDistance.report(),
      runs: reports,
      moduleChecked: hasModule ? this.ranModule() : undefined,
      moduleGaps,
      zludaBuild: this.zludaSide.report(),
      initialisedTables: initialisedTables.length > 0 ? initialisedTables : undefined,
      shard: this.shard?.report(sequences, this.options, this.ifUnreached()),
    };
    const baseline = this.wholeKernelCounts.baseline();
    return { check, dumps, samples, executed: this.executedCode(), baseline, failedDerived };
  }

  private noteDerived(kernel: KernelSides, outcome: DerivedOutcome): void {
    if ('result' in outcome) {
      this.failedDerived = { ...outcome.input, launch: withWholeBuffers(outcome.input.launch) };
      this.record(kernel, outcome.input, outcome.result, outcome.report);
    } else this.derivedReports.push(outcome);
  }

  /** With no coverage to reach, nothing is searched for. */
  private async checkDerivedWithoutPtx(): Promise<void> {
    const { kernel, venue, options, given } = this;
    for await (const input of inputsWithoutPtx(kernel, venue, given[0], options)) {
      const run = await runDerived(kernel, input, venue, options);
      this.noteDerived(kernel, await this.judgeDerived(kernel, run));
      if (this.hasFailed) return;
    }
    this.lacksDerived = this.derivedReports.length === 0;
  }

  /** Of a launch that passes, only a few words are kept. */
  private async judgeDerived(
    kernel: KernelSides,
    { input, runs, result }: UnjudgedRun,
  ): Promise<DerivedOutcome> {
    const sides = sidesThatCanRun(kernel, input);
    const report = await this.judge({ ...kernel, sides }, input, result, runs);
    const { problems, grid, block, blocksRun } = report;
    if (problems.length > 0) return { input, result, report };
    return { title: input.derived.title, grid, block, blocksRun };
  }

  private async judge(
    kernel: KernelSides,
    input: Input,
    result: RunResult,
    runs: KernelRuns,
  ): Promise<RunReport> {
    const zluda = await this.zludaSide.run(input, result);
    const plain = judgeRun(kernel, input, result, zluda);
    const watched = await runs.withStores(result, bytesToWatch(plain, input));
    const report = watched ? judgeRun(kernel, input, watched, zluda) : plain;
    this.zludaSide.note(report);
    for (const { name, informative } of report.stages)
      if (informative) this.informativeStages.add(name);
    for (const memory of report.dependsOnOrder ?? []) this.dependsOnOrder.add(memory);
    for (const finding of report.findingsOfOriginal ?? []) this.findingsOfOriginal.add(finding);
    return report;
  }

  private record(
    { stages }: KernelSides,
    input: Input,
    result: RunResult,
    report: RunReport,
  ): void {
    this.reports.push(report);
    if (this.options.dumps && (this.hasFailed || !this.dumps)) {
      this.dumps = this.bothDumps(stages, input, result);
    }
    this.samples = samplesOf(stages.compared, result.comparisons, input.launch, report);
  }

  private leftOut(sequences: readonly Sequence[]): Pick<CheckReport, 'partial' | 'gaps'> {
    const { kernel, derived, venue, options } = this;
    const given = this.failedDerived ? this.reports.slice(0, -1) : this.reports;
    const ofCoverage = derived && gapsOfCoverage(kernel, derived);
    const idle = [...this.unreachedStages].filter(({ name }) => !this.informativeStages.has(name));
    const { partial, gaps } = applyAcceptances(kernel.plan, [
      ...gapsOfRuns(kernel, given, this.histories),
      ...(this.zludaSide.replacesModel ? [] : gapsOfModel(kernel, given)),
      ...gapsOfBlockOrder([...this.dependsOnOrder].sort()),
      ...gapsOfAtomicOrder(kernel),
      ...this.harshData.gaps(),
      ...(ofCoverage?.gaps ?? []),
      ...gapsOfStages(kernel, idle, derived),
    ]);
    return {
      partial: [
        ...omissionsOf(kernel, sequences, this.sampledLaunch),
        ...venue.omissions,
        ...this.zludaSide.omissions,
        ...(options.derive === false || this.lacksDerived ? ['no derived launches'] : []),
        ...(ofCoverage?.partial ?? []),
        ...partial,
      ],
      gaps: this.hasFailed
        ? []
        : [...this.findingsOfOriginal.list(), ...gaps, ...(this.shard?.gaps ?? [])],
    };
  }

  private ifUnreached(): IfUnreached[] {
    const { kernel, derived } = this;
    const idle = kernel.stages.compared.filter(({ name }) => !this.informativeStages.has(name));
    return idle.map((stage) => ({
      stage: stage.name,
      ...applyAcceptances(kernel.plan, gapsOfStages(kernel, [stage], derived)),
    }));
  }

  /** Whether the code object that ships had its buffers compared in every run. */
  private ranModule(): boolean {
    const module = this.kernel.sides.findLast(({ program }) => program.kind === 'gfx');
    return this.reports.every(({ buffers }) => buffers.some(({ build }) => build === module?.name));
  }

  private executedCode(): ExecutedCode | undefined {
    const { kernel, executions, reports } = this;
    const release = kernel.sides.find(({ name }) => name === 'release');
    const object = release && machineCodeOf(release.program);
    const sampled = reports.some(
      ({ derived, blocksRun, grid }) => !derived && blocksRun < volume(grid),
    );
    return object && { object, executions, sampled, isShard: this.shard !== undefined };
  }

  /** Where native blocks share out the work anew, none of them stands for a sampled block. */
  private withBlocksToRun(input: Input): Input {
    if (runsBlockByBlock(this.kernel.sides)) return input;
    return { ...input, blocks: sampleBlocks(input.launch.grid) };
  }

  private bothDumps(
    stages: StageChoice,
    input: Input,
    { sides }: RunResult,
  ): SideDumps | undefined {
    if (sides.length === 0) return undefined;
    const numerics = this.venue.numerics();
    return {
      reference: dumpOf(stages, input, { side: 'reference', numerics }, sides[0].stages),
      native: dumpOf(stages, input, { side: 'native', numerics }, sides[1].stages),
    };
  }
}
