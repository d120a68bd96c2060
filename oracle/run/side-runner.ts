import { withPatches } from '../../emulator/machine/contents.js';
import { volume } from '../../emulator/machine/launch.js';
import type { Wave } from '../../emulator/machine/kernel.js';
import { DEFAULT_POISON, Machine } from '../../emulator/machine/machine.js';
import { WRITTEN, type Region } from '../../emulator/machine/region.js';
import { Meter } from '../../emulator/rdna/costs/meter.js';
import { markPhases, type PhaseMarks } from '../../emulator/rdna/costs/phase-marks.js';
import {
  encodeTapTable,
  readRejectedTap,
  readShortfalls,
  readTapLines,
  TAP_TABLE_VARIABLE,
  type TapLayout,
} from '../../splicer/taps/tap-table.js';
import type { Values } from '../compare/tally.js';
import { phaseFinder } from '../costs/phase-finder.js';
import { splitStages, trimBlocks, type TapPart } from './grid-taps.js';
import type { PageCopies } from './page-copies.js';
import { openProgram, type OpenProgram } from './program-spec.js';
import type { RunRequest, Side, SideResult } from './request.js';
import { restoreRegions } from './sequence.js';
import { allOf, touchedIn } from './touched-pages.js';

/** Differs from the reference's, so that two sides that read what nothing wrote do not agree on it. */
const NATIVE_POISON = 0x5ca1ab1e;

interface TapRegions {
  readonly table: Region;
  readonly values: Region;
}

type StopRule = (waves: readonly Wave[]) => boolean;

/** One side of a run. */
export interface BlockRunner {
  /** Of all blocks so far. */
  readonly instructions: number;
  /**
   * @param until Ends the block as soon as it has tapped all that these taps hold.
   * @param budget In place of the request's `instructionBudget`.
   */
  runBlock(index: number, until?: Values, budget?: number): void;
  /**
   * The tap buffer, if it holds just the block that ran last. The result stays valid until more is
   * asked for, or another block runs.
   */
  blockTaps(part?: TapPart): Values | undefined;
  shortfalls(): Map<string, number>;
  /** @param isComplete Whether the run came to its end with no fault on any side. */
  result(isComplete: boolean, copies?: PageCopies): SideResult;
  release(): void;
}

function contentsOf(region: Region): Values {
  return { bytes: region.bytes.slice(), flags: region.accessFlags() };
}

/** A side on its own machine. Its tap buffer holds one block, or the whole grid. */
export class SideRunner implements BlockRunner {
  private readonly opened: OpenProgram;
  private readonly machine: Machine;
  private readonly writable: readonly Region[];
  private readonly taps: TapRegions | undefined;
  private readonly meter: Meter | undefined;
  private readonly kept: Values[][] = [];

  constructor(
    private readonly side: Side,
    private readonly request: RunRequest,
    private readonly phaseMarks: PhaseMarks,
  ) {
    const { launch, instructionBudget, taps: layout } = request;
    this.opened = openProgram(side.program);
    this.opened.tailSkippedAt = undefined;
    const poison = side.name === 'reference' ? DEFAULT_POISON : NATIVE_POISON;
    const options = { instructionBudget, poison };
    // The host fills the module's variables, and an override is not part of the module.
    const variables = side.launching ? undefined : launch.variables;
    const allocations = launch.allocations.map((each, at) => withPatches(each, side.patches?.[at]));
    const own = { ...launch, ...side.shape, allocations, variables };
    this.machine = new Machine(this.opened.program, own, options);
    this.writable = this.machine.device.regions.filter(({ writable }) => writable);
    restoreRegions(this.machine.device, side.memory);
    for (const [allocation, byte] of request.watchedBytes ?? []) {
      this.machine.device.allocations[allocation].watch = { byte };
    }
    if (!request.skipsCosts) this.meter = this.attachMeter();
    try {
      this.taps = side.tapped ? this.attachTaps(layout) : undefined;
    } catch (error) {
      this.release();
      throw error;
    }
  }

  get instructions(): number {
    return this.machine.instructions;
  }

  runBlock(index: number, until?: Values, budget?: number): void {
    const { tapGrid, keepStages, taps: layout } = this.request;
    if (!tapGrid) this.taps?.values.forgetAccesses();
    this.machine.runBlock(index, until ? this.hasTapped(until) : this.isPastStages(), budget);
    const taps = keepStages ? this.blockTaps() : undefined;
    if (taps) this.kept.push(...trimBlocks([splitStages(taps, layout)], layout));
  }

  blockTaps(part?: TapPart): Values | undefined {
    if (!this.taps || this.request.tapGrid) return undefined;
    const { values } = this.taps;
    const [start, end] = part ?? [0, values.size];
    return { bytes: values.bytes.subarray(start, end), flags: values.flagsIn(start, end) };
  }

  shortfalls(): Map<string, number> {
    return this.taps ? readShortfalls(this.taps.table.bytes, this.request.taps) : new Map();
  }

  result(_isComplete: boolean, copies?: PageCopies): SideResult {
    const { machine, taps } = this;
    return {
      memory: this.writable.map((region, number) =>
        number < machine.device.allocations.length ? touchedIn(region, copies) : allOf(region),
      ),
      variables: machine.device.variables
        .map((variable) => ({ ...variable, region: this.writable.indexOf(variable.region) }))
        .filter(({ name, region }) => region >= 0 && name !== TAP_TABLE_VARIABLE),
      findings: machine.findings(),
      approximations: machine.approximations(),
      calledFunctions: machine.calledFunctions(),
      instructions: machine.instructions,
      rejectedTap: taps && readRejectedTap(taps.table.bytes),
      tapLines: taps && readTapLines(taps.table.bytes, this.request.taps),
      watchedStores: new Map(
        machine.device.allocations.flatMap(({ watch }, at) =>
          watch?.store ? [[at, watch.store]] : [],
        ),
      ),
      tailSkippedAt: this.opened.tailSkippedAt,
      stages: this.kept,
      gridTaps: taps && this.request.tapGrid && contentsOf(taps.values),
      phaseMarks: taps && this.request.tapGrid && this.phaseMarks,
      executions: this.meter?.finish(),
    };
  }

  release(): void {
    this.machine.release();
  }

  private isPastStages(): StopRule | undefined {
    const { linesPastStages } = this.side;
    if (!linesPastStages) return undefined;
    return (waves) => waves.every((wave) => linesPastStages[wave.location().line ?? 0] === 1);
  }

  private hasTapped({ flags: wanted }: Values): StopRule {
    let next = 0;
    return () => {
      const flags = this.blockTaps()?.flags;
      if (!flags) return false;
      while (next < wanted.length && (wanted[next] & ~flags[next] & WRITTEN) === 0) next++;
      return next === wanted.length;
    };
  }

  private attachMeter(): Meter | undefined {
    if (this.side.name === 'release') return new Meter(this.machine.device, this.phaseMarks);
    return this.side.isCounted ? new Meter(this.machine.device) : undefined;
  }

  private attachTaps(layout: TapLayout): TapRegions {
    const { device } = this.machine;
    const { tapGrid } = this.request;
    const size = layout.blockBytes * (tapGrid ? volume(tapGrid) : 1);
    const values = device.addRegion('the tap buffer', size, true);
    const encoded = encodeTapTable(layout, BigInt(values.base), tapGrid);
    const table = device.addRegion('the tap table', encoded.length, true);
    table.bytes.set(encoded);
    const address = BigUint64Array.of(BigInt(table.base));
    device.setVariable(TAP_TABLE_VARIABLE, new Uint8Array(address.buffer));
    const phaseAt = !this.request.skipsCosts && phaseFinder(layout, values);
    if (phaseAt) markPhases(device, this.phaseMarks, phaseAt);
    return { table, values };
  }
}
