/** Compiled into the machine and the SIMD routines, so that they agree on the records they share. */

/** The low bits of a shadow cell. The rest numbers its bytes' access history. */
export const WRITTEN = 1;
export const READ = 2;
export const SEVERAL_BLOCKS = 4;
/** By an access that is `UPDATING`. */
export const UPDATED = 8;
/**
 * If several blocks use the byte, their order shows: it is read and written other than by updates
 * alone, or one block's store changed what another had stored.
 */
export const ORDER_MATTERS = 16;
export const FLAG_BITS = 5;
export const FLAGS = WRITTEN | READ | SEVERAL_BLOCKS | UPDATED | ORDER_MATTERS;

/** An access's kind is `READ`, `WRITTEN` or both, and for an atomic access this bit too. */
export const ATOMIC = 4;
/** An atomic read whose word is set by stores that look plain. It races with nothing. */
export const POLLING = 8;
/** An atomic that combines the old value with a new one, or the load ahead of a compare-and-swap. */
export const UPDATING = 16;
export const KIND_BITS = 5;

/** In place of a rival store's entry, if that store was an earlier block's. */
export const EARLIER_BLOCK = 1;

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

/** What an access made of a cell. It starts like an entry, with the old cell for the length. */
export enum TransitionField {
  cell,
  site,
  actor,
  time,
  generation,
  generationHigh,
  nextCell,
  rivalStore,
  count,
}

/** What the hash of a transition multiplies its parts by. The time is shifted into the actor. */
export const CELL_HASH = 0x2545f491;
export const SITE_HASH = 0x61c88647;
export const ACTOR_HASH = 0x3d4d51cb;
export const TIME_HASH_SHIFT = 9;

/** The part of the race detector that a thread has only once. */
export enum HistoriesField {
  /** The record of the wave that is running. */
  wave,
  /** A hash table of `2 ** transitionBits` transitions. */
  transitions,
  transitionBits,
  transitionCount,
  /** Transitions of other generations count as absent. */
  generation,
  generationHigh,
  /**
   * A load or store remembers what it last made of a cell. That stays right only until another wave
   * runs or the transitions are dropped, and each of those raises this number. A barrier also
   * outdates it, which the access notices by the wave's own clock.
   */
  turn,
  turnHigh,
  count,
}

/** What holds for every four neighbouring lanes. */
export enum Quads {
  scattered,
  /** They have one address. */
  uniform,
  /** Each starts where the one before it ends. */
  adjacent,
}

/** How the lanes of an access lie. simd/wasm/memory/shapes.ts explains it. */
export enum ShapeField {
  /**
   * A serial number. A table entry is reused, so its users compare this to see if it still is
   * theirs.
   */
  number,
  lanes,
  bytes,
  cellBits,
  /** From the lowest byte to the end of the highest. */
  span,
  /** The OR of all distances, which shows how they are aligned. */
  bits,
  quads,
  halvesRepeat,
  /** 16, 4 or 1. */
  cellsPerPiece,
  /** 0 if the shape needs too many. */
  pieceCount,
  /** A bit for each of its cells, from the lowest on. 0 if they span more than 64. */
  cellMask,
  cellMaskHigh,
}

/** After the fields, each lane's distance from the lowest byte. */
export const DISTANCES = 64;
/** Then the pieces that cover the lanes' shadow cells, as offsets from the lowest cell. */
export const PIECES = DISTANCES + 4 * 32;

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
  isSigned,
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
  /** How often in this launch the fields above did not apply, so that each lane had to be checked. */
  firstRuns,
  /**
   * The instruction last turned `cell` into `nextCell`, at this `turn` (see `HistoriesField`) and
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
