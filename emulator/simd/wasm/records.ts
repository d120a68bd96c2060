/** A record is a run of words in the heap that TypeScript fills in. An enum numbers its fields. */

export function field(record: usize, index: i32): i32 {
  return load<i32>(record + 4 * index);
}

export function setField(record: usize, index: i32, value: i32): void {
  store<i32>(record + 4 * index, value);
}

/** A field that holds a heap offset. */
export function pointerIn(record: usize, index: i32): usize {
  return load<usize>(record + 4 * index);
}

/** A field that holds an offset from `base`, or a negated heap offset. */
export function registerIn(record: usize, index: i32, base: usize): usize {
  const offset = field(record, index);
  return select<usize>(-offset, base + offset, offset < 0);
}

/** A field of two words. */
export function wideField(record: usize, index: i32): i64 {
  return load<i64>(record + 4 * index);
}

export function setWideField(record: usize, index: i32, value: i64): void {
  store<i64>(record + 4 * index, value);
}
