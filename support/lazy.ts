/** Calls `compute` when its result is first asked for. */
export function lazy<T extends object | string>(compute: () => T): () => T {
  let result: T | undefined;
  return () => (result ??= compute());
}
