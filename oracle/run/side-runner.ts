import { Machine } from '../../emulator/machine/machine.js';
import type { Region } from '../../emulator/machine/region.js';
import {
  encodeTapTable,
  instanceBytes,
  readRejectedTap,
  readShortfalls,
  TAP_TABLE_VARIABLE,
  type TapLayout,
} from '../../splicer/taps/tap-table.js';
import { sliceValues, type Values } from '../compare/tally.js';
import { trimToWritten } from '../dumps/stage-dump.js';
import { openProgram, type OpenProgram } from './program-spec.js';
import type { RunRequest, Side, SideResult } from './request.js';

interface TapRegions {
  readonly table: Region;
  readonly values: Region;
}

/** One side of a run on its own machine. Its tap buffer holds one block at a time. */
export class SideRunner {
  /** The stages of the block that ran last, one for each place of the layout. */
  readonly stages: readonly Values[];
  private readonly opened: OpenProgram;
  private readonly machine: Machine;
  private readonly writable: readonly Region[];
  private readonly taps: TapRegions | undefined;
  private readonly kept: Values[][] = [];

  constructor(
    side: Side,
    private readonly request: RunRequest,
  ) {
    const { launch, instructionBudget, taps: layout } = request;
    this.opened = openProgram(side.program);
    this.opened.tailSkippedAt = undefined;
    const options = { instructionBudget, poison: side.poison };
    this.machine = new Machine(this.opened.program, launch, options);
    this.writable = this.machine.device.regions.filter(({ writable }) => writable);
    try {
      this.taps = side.tapped ? this.attachTaps(layout) : undefined;
    } catch (error) {
      this.release();
      throw error;
    }
    this.stages = this.taps ? stageViews(this.taps.values, layout) : [];
  }

  runBlock(index: number): void {
    this.taps?.values.forgetAccesses();
    this.machine.runBlock(index);
    if (!this.request.keepStages) return;
    const { places } = this.request.taps;
    this.kept.push(this.stages.map((values, place) => trimToWritten(values, places[place].stage)));
  }

  shortfalls(): Map<string, number> {
    return this.taps ? readShortfalls(this.taps.table.bytes, this.request.taps) : new Map();
  }

  result(): SideResult {
    const { machine, taps } = this;
    return {
      memory: this.writable.map((region) => ({
        bytes: region.bytes.slice(),
        flags: region.accessFlags(),
      })),
      variables: machine.device.variables
        .map(({ name, region, offset }) => ({
          name,
          region: this.writable.indexOf(region),
          offset,
        }))
        .filter(({ name, region }) => region >= 0 && name !== TAP_TABLE_VARIABLE),
      findings: machine.findings(),
      approximations: machine.approximations(),
      instructions: machine.instructions,
      rejectedTap: taps && readRejectedTap(taps.table.bytes),
      tailSkippedAt: this.opened.tailSkippedAt,
      stages: this.kept,
    };
  }

  release(): void {
    this.machine.release();
  }

  private attachTaps(layout: TapLayout): TapRegions {
    const { device } = this.machine;
    const values = device.addRegion('the tap buffer', layout.blockBytes, true);
    const encoded = encodeTapTable(layout, BigInt(values.base), [0, 0, 0]);
    const table = device.addRegion('the tap table', encoded.length, true);
    table.bytes.set(encoded);
    const address = BigUint64Array.of(BigInt(table.base));
    device.setVariable(TAP_TABLE_VARIABLE, new Uint8Array(address.buffer));
    return { table, values };
  }
}

function stageViews({ bytes, shadow }: Region, { places }: TapLayout): Values[] {
  return places.map(({ stage, offset, instances }) =>
    sliceValues({ bytes, flags: shadow }, offset, offset + instances * instanceBytes(stage)),
  );
}
