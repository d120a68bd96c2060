/** Compiled into both the SIMD module and the machine, so that they agree on the records they share. */

/** The low bits of a shadow cell. The rest numbers its bytes' access history. */
export const WRITTEN = 1;
export const READ = 2;
export const SEVERAL_BLOCKS = 4;
/** By an atomic operation that reads and writes. */
export const UPDATED = 8;
export const FLAG_BITS = 4;
export const FLAGS = WRITTEN | READ | SEVERAL_BLOCKS | UPDATED;

/** An access's kind is `READ`, `WRITTEN` or both, and for an atomic access this bit too. */
export const ATOMIC = 4;
/** An atomic read whose word is set by stores that look plain. It races with nothing. */
export const POLLING = 8;
export const KIND_BITS = 4;

/** A generic (flat) address with one of these as its upper word is in shared or private memory. */
export const SHARED_APERTURE_HIGH = 0x1_0000;
export const PRIVATE_APERTURE_HIGH = 0x2_0000;

export enum SpaceCode {
  global,
  shared,
  scratch,
  generic,
}

export enum RegionField {
  baseLow,
  baseHigh,
  size,
  heapOffset,
  writable,
  /** 0 if the cells are not in the heap. */
  cells,
  cellBits,
  /** The next region that is known to be in use, or 0. */
  next,
  count,
}

export enum WaveField {
  index,
  /** The number of the wave's `Block`, which is unique within the thread. */
  block,
  clock,
  /** The second half of the clock. */
  landed,
  visible,
  detector,
  shared,
  /** Where the device keeps the first of its regions in use. */
  regions,
  privateOffset,
  privateStride,
  privateBytes,
  count,
}

export enum DetectorField {
  /** The histories, one after the other. */
  entries,
  used,
  capacity,
  /** The number of the history at the first entry. Lower numbers stand for the empty history. */
  firstNumber,
  /** A cell with a lower number was last touched by an earlier block, if at all. */
  firstOfBlock,
  /** For each wave, its clock at its latest access. */
  latest,
  /** The same for its latest store to global memory. */
  latestStores,
  count,
}

/** An access in a history. */
export enum EntryField {
  /** In a history's first entry. */
  length,
  site,
  /** The wave's index, shifted left by `KIND_BITS`, with the access's kind in the low bits. */
  actor,
  /** The wave's own clock at the time. */
  time,
  count,
}

/** A load or a store. Its address is `scalar` + (`high`, `low` + `wrappingOffset`) + `offset`. */
export enum TransferField {
  site,
  kind,
  space,
  bytes,
  alignment,
  low,
  high,
  scalar,
  wrappingOffset,
  offset,
  /** The lanes that take part are those of the word here XOR `maskFlip`. */
  mask,
  maskFlip,
  firstLane,
  signed,
  /** A value of one or two bytes has these bits of its register, from `shift` up. */
  registerMask,
  shift,
  /**
   * The fields from here to `firstRuns` are left by an earlier run of the instruction, to speed up
   * the next. They are valid only while the running wave's block has this number.
   */
  block,
  region,
  /** The address at which the instruction sees the start of the region. */
  origin,
  originHigh,
  shape,
  shapeNumber,
  /**
   * If a lane's distance from the origin has one of these bits, it is misaligned or splits a cell.
   */
  strayBits,
  /** How often the fields above did not apply, so that each lane had to be checked. */
  firstRuns,
  /**
   * The instruction last turned `cell` into `nextCell`, at this `turn` (see histories.ts) and
   * `time`.
   */
  turn,
  turnHigh,
  time,
  cell,
  nextCell,
  rowCount,
  firstRow,
}
