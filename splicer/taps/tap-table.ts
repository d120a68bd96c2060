/** The table that tells taps where to write. `native-kernels/include/splice/tap.h` is its twin. */
import { volume, type Dim3 } from '../../emulator/machine/launch.js';
import type { Stage } from './stages.js';

/** A u64 module variable on both sides, which the host sets to the table's address. */
export const TAP_TABLE_VARIABLE = 'splice_tap_table';

export const TABLE_FIELDS = {
  values: 0,
  blockStrides: 8,
  rejected: 32,
  slotCount: 48,
  blockCount: 52,
} as const;
export const SLOT_FIELDS = {
  offset: 0,
  instances: 4,
  rows: 8,
  columns: 12,
  elementBytes: 16,
  instancesNeeded: 20,
  line: 24,
} as const;

const FIRST_SLOT = 56;
const SLOT_BYTES = 28;

/** `VisitCount` of `splice/tap-visits.h`. A counted stage's values are followed by one for each thread. */
export const VISIT_COUNT = {
  newCall: 0,
  shift: 4,
  visits: 8,
  bytes: 12,
  noCall: 0xffffffff,
} as const;
const MAX_BLOCK_THREADS = 1024;

export const STAGE_KINDS = ['D', 'A', 'B', 'C', 'named'] as const;
export type StageKind = (typeof STAGE_KINDS)[number];

export function slotOf(kind: StageKind, number: number): number {
  return number * STAGE_KINDS.length + STAGE_KINDS.indexOf(kind);
}

export function describeSlot(slot: number): string {
  const number = Math.floor((slot | 0) / STAGE_KINDS.length);
  const kind = STAGE_KINDS.at(slot % STAGE_KINDS.length);
  if (kind === 'named') return `named stage ${number}`;
  return kind === 'D' ? `phase ${number}` : `stage ${number}.${kind}`;
}

export function slotOffset(slot: number): number {
  return FIRST_SLOT + slot * SLOT_BYTES;
}

export function instanceBytes({ rows, columns, elementBytes }: Stage): number {
  return rows * columns * elementBytes;
}

export function isCounted({ countedIn }: Stage): boolean {
  return countedIn !== undefined;
}

/** Where one stage lies among a block's values. */
export interface StagePlace {
  readonly stage: Stage;
  readonly offset: number;
  readonly instances: number;
}

export interface TapLayout {
  /** Every stage that a tap may name. Those without a place are not compared. */
  readonly known: readonly Stage[];
  readonly places: readonly StagePlace[];
  readonly blockBytes: number;
}

export function layOutTaps(
  known: readonly Stage[],
  compared: readonly Stage[],
  instancesOf: (stage: Stage) => number,
): TapLayout {
  let blockBytes = 0;
  const places = compared.map((stage) => {
    const place = { stage, offset: blockBytes, instances: instancesOf(stage) };
    blockBytes += place.instances * instanceBytes(stage);
    if (isCounted(stage)) blockBytes += MAX_BLOCK_THREADS * VISIT_COUNT.bytes;
    return place;
  });
  return { known, places, blockBytes };
}

/** @param grid The original's, if the buffer holds all of its blocks and not only the running one. */
export function encodeTapTable(
  { known, places, blockBytes }: TapLayout,
  valuesAddress: bigint,
  grid?: Dim3,
): Uint8Array {
  const slotCount = known.reduce((count, { slot }) => Math.max(count, slot + 1), 1);
  const table = Buffer.alloc(slotOffset(slotCount));
  table.writeBigUInt64LE(valuesAddress, TABLE_FIELDS.values);
  if (grid) {
    const [width, height] = grid;
    [1, width, width * height].forEach((blocks, axis) => {
      table.writeBigUInt64LE(BigInt(blocks * blockBytes), TABLE_FIELDS.blockStrides + 8 * axis);
    });
    table.writeUInt32LE(volume(grid), TABLE_FIELDS.blockCount);
  }
  table.writeUInt32LE(slotCount, TABLE_FIELDS.slotCount);
  for (const stage of known) {
    for (const field of ['rows', 'columns', 'elementBytes'] as const) {
      table.writeUInt32LE(stage[field], slotOffset(stage.slot) + SLOT_FIELDS[field]);
    }
  }
  for (const { stage, offset, instances } of places) {
    table.writeUInt32LE(offset, slotOffset(stage.slot) + SLOT_FIELDS.offset);
    table.writeUInt32LE(instances, slotOffset(stage.slot) + SLOT_FIELDS.instances);
  }
  return table;
}

/** By stage name, how many instances the PTX needed where it had too few. */
export function readShortfalls(table: Uint8Array, layout: TapLayout): Map<string, number> {
  return nonzeroFields(table, layout, SLOT_FIELDS.instancesNeeded);
}

/** By stage name, the native source line that tapped it. */
export function readTapLines(table: Uint8Array, layout: TapLayout): Map<string, number> {
  return nonzeroFields(table, layout, SLOT_FIELDS.line);
}

function nonzeroFields(
  table: Uint8Array,
  { places }: TapLayout,
  field: number,
): Map<string, number> {
  const view = new DataView(table.buffer, table.byteOffset, table.length);
  const values = new Map<string, number>();
  for (const { stage } of places) {
    const value = view.getUint32(slotOffset(stage.slot) + field, true);
    if (value > 0) values.set(stage.name, value);
  }
  return values;
}

/** A native tap whose stage does not exist, or whose key or type does not fit it. */
export interface RejectedTap {
  readonly line: number;
  readonly slot: number;
  readonly instance: number;
  readonly row: number;
  readonly column: number;
}

export function readRejectedTap(table: Uint8Array): RejectedTap | undefined {
  const view = Buffer.from(table);
  const at = TABLE_FIELDS.rejected;
  const line = view.readUInt32LE(at);
  if (line === 0) return undefined;
  return {
    line,
    slot: view.readUInt32LE(at + 4),
    column: view.readInt16LE(at + 8),
    row: view.readInt16LE(at + 10),
    instance: view.readInt32LE(at + 12),
  };
}
