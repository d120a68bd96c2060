/** Lets work go on side by side, to be awaited later: a failure waits for its turn to be seen. */
export function inBackground<T>(started: readonly Promise<T>[]): readonly Promise<T>[] {
  for (const promise of started) promise.catch(() => undefined);
  return started;
}

/** As `Promise.all`, but of several failures it is always the first in the list that is thrown. */
export async function inOrder<const T extends readonly Promise<unknown>[]>(
  started: T,
): Promise<{ -readonly [Index in keyof T]: Awaited<T[Index]> }> {
  for (const promise of inBackground(started)) await promise;
  return Promise.all(started);
}
