/** Compiled into both the SIMD module and the machine, so that they agree on the records they share. */

/** The low bits of a shadow cell. The rest numbers its bytes' access history. */
export const WRITTEN = 1;
export const READ = 2;
export const SEVERAL_BLOCKS = 4;
export const FLAG_BITS = 3;
export const FLAGS = WRITTEN | READ | SEVERAL_BLOCKS;

/** A kind of access is the flags that it leaves in a cell, and perhaps this. */
export const ATOMIC = 4;
export const KIND_BITS = 3;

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
  /** Tells the wave's `Block`, and so its regions, from all others that the thread has had. */
  block,
  clock,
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
  count,
}

/** An access in a history. */
export enum EntryField {
  /** In a history's first entry. */
  length,
  site,
  /** The wave, above the kind. */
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
  /** From here to `firstRuns` is what an earlier run has left. It holds within this `block`. */
  block,
  region,
  /** The address at which the instruction sees the start of the region. */
  origin,
  originHigh,
  shape,
  shapeNumber,
  /** With any of these in its distance from the origin, a lane is misaligned or splits a cell. */
  strayBits,
  /** How often all that was of no use. */
  firstRuns,
  /** In this turn and at this time, the instruction made `nextCell` of `cell`. */
  turn,
  turnHigh,
  time,
  cell,
  nextCell,
  rowCount,
  firstRow,
}
