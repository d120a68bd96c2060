/** Moves of words, halves and lanes. */
import { STORE_LOG_ENTRIES, StoreEntryField, StoreLogField } from '../../call-codes';
import { REGISTER_BYTES } from '../lanes';
import { field, setField, setWideField } from '../records';

/** Always declines, so that the call's fallback runs in TypeScript. */
export function decline(_d: usize, _a: usize): bool {
  return false;
}

export function isZeroWord(_d: usize, a: usize): bool {
  return load<i32>(a) === 0;
}

/** Whether all lanes of `addresses` lie the same whole number of words from those of `earlier`. */
export function isMovedByWords(earlier: usize, addresses: usize): bool {
  const distance = i32x4.splat((load<i32>(addresses) - load<i32>(earlier)) & ~3);
  let strays = i32x4.splat(0);
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const moved = i32x4.add(v128.load(earlier + at), distance);
    strays = v128.or(strays, v128.xor(moved, v128.load(addresses + at)));
  }
  return !v128.any_true(strays);
}

export function andWords(d: usize, a: usize, b: usize): bool {
  store<i32>(d, load<i32>(a) & load<i32>(b));
  return true;
}

export function incrementWord(d: usize, _a: usize): bool {
  store<i32>(d, load<i32>(d) + 1);
  return true;
}

/**
 * Notes the first lane of a store to `base` + `offsets` + `immediate`, if there are WMMAs to place.
 * Declines if the log is full.
 */
export function logStore(log: usize, offsets: usize, base: usize, immediate: usize): bool {
  const unplaced = field(log, StoreLogField.unplaced);
  const length = field(log, StoreLogField.length);
  if (unplaced === 0) return true;
  if (length === STORE_LOG_ENTRIES) return false;
  const address = load<i64>(base) + i64(load<u32>(offsets)) + i64(load<i32>(immediate));
  const entry = log + 4 * (StoreLogField.firstEntry + StoreEntryField.count * length);
  setWideField(entry, StoreEntryField.address, address);
  setField(entry, StoreEntryField.unplaced, unplaced);
  setField(log, StoreLogField.length, length + 1);
  return true;
}

/** `v_mbcnt_lo`: adds the number of bits of `masks` that lie below each of the `lanes`. */
export function countBelowLanes(d: usize, masks: usize, addends: usize, lanes: usize): bool {
  for (let at = 0; at < REGISTER_BYTES; at += 4) {
    const lane = load<i32>(lanes + at);
    const below = lane < 32 ? (1 << lane) - 1 : -1;
    store<i32>(d + at, popcnt(load<i32>(masks + at) & below) + load<i32>(addends + at));
  }
  return true;
}

export function widenWord(d: usize, a: usize): bool {
  store<u64>(d, u64(load<u32>(a)));
  return true;
}

/** `old` with its low halves replaced by those of `source`. */
export function withLowHalves(d: usize, old: usize, source: usize): bool {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const words = i16x8.shuffle(
      v128.load(source + at),
      v128.load(old + at),
      0,
      9,
      2,
      11,
      4,
      13,
      6,
      15,
    );
    v128.store(d + at, words);
  }
  return true;
}

/** `old` with its high halves replaced by the low ones of `source`. */
export function withHighHalves(d: usize, old: usize, source: usize): bool {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const moved = i32x4.shl(v128.load(source + at), 16);
    v128.store(d + at, i16x8.shuffle(v128.load(old + at), moved, 0, 9, 2, 11, 4, 13, 6, 15));
  }
  return true;
}

/** Each lane reads the word at its own byte offset from `register`, which `d` must not overlap. */
export function gatherLanes(d: usize, register: usize, offsets: usize): bool {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    let words = v128.load32_splat(register + load<u32>(offsets + at));
    words = v128.load32_lane(register + load<u32>(offsets + at, 4), words, 1);
    words = v128.load32_lane(register + load<u32>(offsets + at, 8), words, 2);
    words = v128.load32_lane(register + load<u32>(offsets + at, 12), words, 3);
    v128.store(d + at, words);
  }
  return true;
}
