/**
 * A load or store that runs for the first time, or with another region or shape than before, so
 * that each lane is checked. It takes the usual case, in which all lanes lie in one region, and
 * declines any other before it has moved any data.
 */
import {
  PRIVATE_APERTURE_HIGH,
  Quads,
  RegionField,
  ShapeField,
  SHARED_APERTURE_HIGH,
  SpaceCode,
  TransferField,
  WaveField,
  WRITTEN,
} from '../../../machine/records';
import { beginAccess, blockNumber, rivalStore, runningWave, sharedRegion } from './histories';
import { loadRows, storeRows } from './lane-moves';
import { filledUp, REGISTER_BYTES } from '../lanes';
import { field, pointerIn, registerIn, setField, setWideField } from '../records';
import { boundariesOf, joinedBits } from './boundaries';
import { quadsOf, recordLanes } from './shadow';
import { shapeOf } from './shapes';

const OFFSETS = memory.data(REGISTER_BYTES, 64);
const FILLED = memory.data(2 * REGISTER_BYTES, 64);
const LAST_WORD: i64 = 0xffffffff;
const DECLINED = -1;
/**
 * Finding a shape costs as much as several accesses. An instruction whose shape keeps changing
 * therefore looks for it on its first few runs of a launch, and after that only now and then.
 */
const EAGER_TRIES = 8;
const RUNS_PER_LATER_TRY = 32;

function baseOf(region: usize): i64 {
  return load<i64>(region + 4 * RegionField.baseLow);
}

/** 0 if it is in none of the regions that have been used so far. */
function regionAt(address: i64): usize {
  let region = load<usize>(pointerIn(runningWave(), WaveField.regions));
  while (region !== 0 && u64(address - baseOf(region)) >= u64(field(region, RegionField.size))) {
    region = pointerIn(region, RegionField.next);
  }
  return region;
}

function spaceOf(record: usize, address: i64): i32 {
  const space = field(record, TransferField.space);
  if (space !== SpaceCode.generic) return space;
  if (i32(address >> 32) === SHARED_APERTURE_HIGH) return SpaceCode.shared;
  return i32(address >> 32) === PRIVATE_APERTURE_HIGH ? SpaceCode.scratch : SpaceCode.global;
}

/**
 * Sets `OFFSETS`, given that the first lane lies `distance` into a range of `size` bytes at
 * `heapOffset`. Returns all their bits together, or declines if a lane lies outside.
 */
function place(
  record: usize,
  base: usize,
  lanes: i32,
  distance: i64,
  size: i32,
  heapOffset: i32,
): i32 {
  const last = i64(size - field(record, TransferField.bytes));
  if (distance < 0 || distance > last) return DECLINED;
  let lows = registerIn(record, TransferField.low, base);
  let highs = registerIn(record, TransferField.high, base);
  if (lanes !== -1) {
    lows = filledUp(FILLED, lows, lanes);
    highs = filledUp(FILLED + REGISTER_BYTES, highs, lanes);
  }
  const firstHigh = v128.load32_splat(highs);

  // The low words that are in range, as far as they go without a carry into the high word.
  const wrappingOffset = field(record, TransferField.wrappingOffset);
  const lowAtStart = i64(u32(field(lows, 0) + wrappingOffset)) - distance;
  const least = max<i64>(lowAtStart, 0);
  const width = i32x4.splat(i32(min<i64>(lowAtStart + last, LAST_WORD) - least));
  const toDistance = i32x4.splat(wrappingOffset - i32(least));
  const toOffset = i32x4.splat(heapOffset + i32(least - lowAtStart));

  let farthest = width;
  let otherHighs = i32x4.splat(0);
  let bits = i32x4.splat(0);
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const distances = i32x4.add(v128.load(lows + at), toDistance);
    const offsets = i32x4.add(distances, toOffset);
    farthest = i32x4.max_u(farthest, distances);
    otherHighs = v128.or(otherHighs, v128.xor(v128.load(highs + at), firstHigh));
    bits = v128.or(bits, offsets);
    v128.store(at, offsets, OFFSETS);
  }
  return v128.any_true(v128.or(otherHighs, v128.xor(farthest, width)))
    ? DECLINED
    : joinedBits(bits);
}

/** Each lane has its own private memory. */
function spreadOverLanes(firstLane: i32): void {
  const stride = i32x4.splat(field(runningWave(), WaveField.privateStride));
  let starts = i32x4.mul(i32x4.add(i32x4.splat(firstLane), i32x4(0, 1, 2, 3)), stride);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    v128.store(at, i32x4.add(v128.load(at, OFFSETS), starts), OFFSETS);
    starts = i32x4.add(starts, i32x4.shl(stride, 2));
  }
}

/** `low` has the wrapping offset in it already. */
export function addressOf(record: usize, base: usize, low: u32, high: i32): i64 {
  const scalar = load<i64>(registerIn(record, TransferField.scalar, base));
  return scalar + ((i64(high) << 32) | i64(low)) + i64(field(record, TransferField.offset));
}

/** Notes what transfer.ts needs of an access that has passed every check. */
function remember(record: usize, lanes: i32, region: usize, origin: i64): void {
  const isNewLaunch = field(record, TransferField.block) !== blockNumber;
  const runs = isNewLaunch ? 1 : field(record, TransferField.firstRuns) + 1;
  setField(record, TransferField.firstRuns, runs);
  if (runs > EAGER_TRIES && runs % RUNS_PER_LATER_TRY !== 0) return;
  const cellBits = field(region, RegionField.cellBits);
  const alignment = max(field(record, TransferField.alignment), 1 << cellBits);
  const likely = pointerIn(record, TransferField.shape);
  const shape = shapeOf(OFFSETS, lanes, field(record, TransferField.bytes), cellBits, likely);
  setField(record, TransferField.block, blockNumber);
  setField(record, TransferField.region, i32(region));
  setField(record, TransferField.shape, i32(shape));
  setField(record, TransferField.shapeNumber, field(shape, ShapeField.number));
  setField(record, TransferField.strayBits, alignment - 1);
  setWideField(record, TransferField.origin, origin);
  setWideField(record, TransferField.turn, 0);
}

/* out of line */ export function firstTransfer(record: usize, base: usize, lanes: i32): bool {
  const low = field(registerIn(record, TransferField.low, base), ctz(lanes));
  const high = field(registerIn(record, TransferField.high, base), ctz(lanes));
  const address = addressOf(record, base, low + field(record, TransferField.wrappingOffset), high);
  let distance = address;
  const space = spaceOf(record, distance);
  const isGeneric = field(record, TransferField.space) === SpaceCode.generic;
  if (isGeneric && space !== SpaceCode.global) distance &= LAST_WORD;
  let region: usize = 0;
  let size = field(runningWave(), WaveField.privateBytes);
  let heapOffset = field(runningWave(), WaveField.privateOffset);
  let baseBits = 0;
  if (space !== SpaceCode.scratch) {
    region = space === SpaceCode.shared ? sharedRegion : regionAt(distance);
    if (region === 0) return false;
    distance -= baseOf(region);
    size = field(region, RegionField.size);
    heapOffset = field(region, RegionField.heapOffset);
    baseBits = field(region, RegionField.baseLow);
  }
  const offsetBits = place(record, base, lanes, distance, size, heapOffset);
  const strayBits = (offsetBits | baseBits) & (field(record, TransferField.alignment) - 1);
  if (offsetBits === DECLINED || strayBits !== 0) return false;

  const bytes = field(record, TransferField.bytes);
  const kind = field(record, TransferField.kind);
  const firstLane = field(record, TransferField.firstLane);
  let quads = Quads.scattered;
  if (region === 0) spreadOverLanes(firstLane);
  else quads = quadsOf(OFFSETS, lanes, bytes);
  const isRecorded = region !== 0 && field(region, RegionField.writable) !== 0;
  if (isRecorded) {
    const cellBits = field(region, RegionField.cellBits);
    const splitsCells = ctz(boundariesOf(OFFSETS, -1, bytes, cellBits)) < cellBits;
    if (splitsCells || field(region, RegionField.cells) === 0) return false;
  } else if (region !== 0 && (kind & WRITTEN) !== 0) return false;

  // A load's data go first, so that their cache misses overlap with those of the cells.
  if ((kind & WRITTEN) === 0) loadRows(record, base, 0, OFFSETS, lanes, quads, false);
  if (isRecorded) {
    beginAccess(field(record, TransferField.site), kind);
    recordLanes(region, OFFSETS, lanes, firstLane, bytes, quads);
    if (rivalStore !== 0) return false;
  }
  if ((kind & WRITTEN) !== 0) storeRows(record, base, 0, OFFSETS, lanes, quads, offsetBits);
  if (region !== 0) remember(record, lanes, region, address - distance);
  return true;
}
