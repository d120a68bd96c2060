/** Calls `compute` when its result is first asked for. */
export function lazy<T extends object>(compute: () => T): () => T {
  let result: T | undefined;
  return () => (result ??= compute());
}
