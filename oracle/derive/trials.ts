/** Runs the original alone, watched, to learn what a launch would add to a check. */
import { findingKey } from '../../emulator/machine/findings.js';
import type { Program } from '../../emulator/machine/kernel.js';
import { bytesOf, type Launch } from '../../emulator/machine/launch.js';
import { Machine } from '../../emulator/machine/machine.js';
import { READ, SEVERAL_BLOCKS, WRITTEN } from '../../emulator/machine/region.js';
import { OutOfBounds } from '../../emulator/machine/wave-memory.js';
import { withDisturbance, type Disturbance } from '../../emulator/numerics/matrix/disturbance.js';
import type { Profile } from '../../emulator/numerics/profile.js';
import { ptxProgram } from '../../emulator/ptx/program.js';
import type { Watch } from '../../emulator/ptx/run/watch.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { sha256 } from '../../support/cache.js';
import { SpliceError, type Diagnostic, type SourceLocation } from '../../support/errors.js';
import { Coverage, type Gains } from '../coverage/coverage.js';
import type { Clues } from '../coverage/probes.js';
import { restoreRegions, type RegionContents } from '../run/sequence.js';
import { countTouched, touchedIn } from '../run/touched-pages.js';
import { spansWithFlags, type Span } from './spans.js';
import { Traffic, type Accesses } from './traffic.js';
import { divisionWatcher } from './zero-divisions.js';

export interface TrialRequest {
  readonly launch: Launch;
  readonly blocks: readonly number[];
  readonly instructionBudget: number | undefined;
  /** No further block is started after this many instructions. */
  readonly enough?: number;
  readonly variables?: RegionContents;
  readonly disturbance?: Disturbance;
  readonly poison?: number;
  /** Also notes what each load reads. */
  readonly isSurvey?: boolean;
  /** Asks for `touchedBytes`. */
  readonly countsBytes?: boolean;
}

type Flaw = Diagnostic & { readonly location: SourceLocation };

/** A run that came to its end. */
export interface Trial {
  readonly gains: Gains;
  readonly closest: Clues['closest'];
  readonly accesses: Accesses;
  /** For each block that ran. */
  readonly instructions: readonly number[];
  /** Findings and divisions by zero. */
  readonly flaws: readonly Flaw[];
  /** A key for each flaw, and for allocations that are both read and written, or fought over. */
  readonly hazards: ReadonlySet<string>;
  /** What it wrote without reading. */
  readonly outputs: readonly Span[];
  readonly outputDigest: string;
  /** For each allocation, how many of its bytes were read or written. Empty unless asked for. */
  readonly touchedBytes: readonly number[];
}

export interface Fault {
  readonly error: SpliceError;
  /** Up to the fault. */
  readonly gains: Gains;
  /** Set if the run went past the end of an allocation. */
  readonly needed?: { readonly allocation: number; readonly size: number };
}

/** This many bytes of buffers count as one instruction, so that a search spends less on large ones. */
const BYTES_PER_INSTRUCTION = 1024;

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

export class Trials {
  readonly coverage: Coverage;
  readonly traffic = new Traffic();
  /** The cost of all runs so far. */
  spent = 0;
  private readonly program: Program;
  private readonly zeroDivisions = new Set<number>();
  private readonly file: string;

  constructor(plan: Pick<SplicePlan, 'kernel' | 'nativeRanges'>, profile: Profile) {
    const { module, entry } = plan.kernel();
    this.file = module.file;
    this.coverage = new Coverage(entry, plan.nativeRanges);
    const watch: Watch = (code, instruction) => {
      const covers = this.coverage.watcherFor(code, instruction);
      const listens = this.traffic.watcherFor(code, instruction);
      const divides = divisionWatcher(code, instruction, this.zeroDivisions);
      return [divides, covers, listens].filter((watcher) => watcher !== undefined);
    };
    // As in a check, a warp ends at an image whose texels were not captured.
    const onImageWithoutTexels = (): void => undefined;
    this.program = ptxProgram(module, entry.name, { profile, watch, onImageWithoutTexels });
  }

  run(request: TrialRequest): Trial | Fault {
    const { launch, instructionBudget, poison, variables, disturbance } = request;
    const accesses = this.traffic.startRun(request.isSurvey ?? false);
    this.zeroDivisions.clear();
    let machine: Machine | undefined;
    try {
      const started = (machine = new Machine(this.program, launch, { instructionBudget, poison }));
      restoreRegions(machine.device, variables);
      const instructions = withDisturbance(disturbance, () => runBlocks(started, request));
      const flaws = this.flawsOf(machine);
      const effects = effectsOf(machine, flaws, request);
      return { ...this.coverage.endRun(), accesses, instructions, flaws, ...effects };
    } catch (error) {
      const { gains } = this.coverage.endRun();
      if (!(error instanceof SpliceError)) throw error;
      return { error, gains, needed: machine && neededRoom(machine, error) };
    } finally {
      this.spent += (machine?.instructions ?? 0) + bytesOf(launch) / BYTES_PER_INSTRUCTION;
      machine?.release();
    }
  }

  private flawsOf(machine: Machine): Flaw[] {
    const divisions = [...this.zeroDivisions].map((line) => ({
      code: 'division-by-zero',
      message: 'an integer is divided by zero',
      location: { file: this.file, line },
    }));
    return [...divisions, ...machine.findings()];
  }
}

function runBlocks(machine: Machine, { blocks, enough = Infinity }: TrialRequest): number[] {
  const instructions: number[] = [];
  for (const block of blocks) {
    const before = machine.instructions;
    if (before > enough) break;
    machine.runBlock(block);
    instructions.push(machine.instructions - before);
  }
  return instructions;
}

function neededRoom({ device }: Machine, error: SpliceError): Fault['needed'] {
  if (!(error instanceof OutOfBounds) || error.end <= error.region.size) return;
  const allocation = device.allocations.indexOf(error.region);
  return allocation < 0 ? undefined : { allocation, size: error.end };
}

function effectsOf(
  machine: Machine,
  flaws: readonly Flaw[],
  { countsBytes }: TrialRequest,
): Pick<Trial, 'hazards' | 'outputs' | 'outputDigest' | 'touchedBytes'> {
  const hazards = new Set(flaws.map(findingKey));
  const outputs: Span[][] = [];
  const digests: string[] = [];
  const touchedBytes: number[] = [];
  for (const [allocation, region] of machine.device.allocations.entries()) {
    const touched = touchedIn(region);
    if (countsBytes) touchedBytes.push(countTouched(touched));
    const spansWith = (mask: number, value: number): Span[] =>
      spansWithFlags(allocation, touched, mask, value);
    const isAny = (flag: number): boolean => spansWith(WRITTEN | flag, WRITTEN | flag).length > 0;
    const written = spansWith(WRITTEN, WRITTEN);
    const isUpdated = isAny(READ);
    if (isUpdated) hazards.add(`${allocation} is updated`);
    if (isAny(SEVERAL_BLOCKS)) hazards.add(`${allocation} is contested`);
    outputs.push(isUpdated ? spansWith(READ | WRITTEN, WRITTEN) : written);
    digests.push(sha256(Buffer.concat(written.map((s) => region.bytes.subarray(s.start, s.end)))));
  }
  return { hazards, outputs: outputs.flat(), outputDigest: digests.join(), touchedBytes };
}
