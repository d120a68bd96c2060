/** Calls `compute` when its result is first asked for. */
export function lazy<T extends object | string>(compute: () => T): () => T {
  let result: T | undefined;
  return () => (result ??= compute());
}

/** The map's value for a key. If it has none yet, `make` gives one, which is kept. */
export function remembered<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => Value,
): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}
