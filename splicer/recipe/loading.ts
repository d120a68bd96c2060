/** A recipe is a program, which may never finish loading, or fail where no `catch` can see it. */
import { setImmediate } from 'node:timers/promises';

const MAX_LOAD_SECONDS = 30;

const loading = new Set<(error: unknown) => void>();

export function isLoadingRecipe(): boolean {
  return loading.size > 0;
}

/** For the owner of the process: blames an uncaught error on the recipes that are loading. */
export function failLoadingRecipes(error: unknown): void {
  for (const fail of loading) fail(error);
}

/** Always settles, unless `load` loops without ever waiting. */
export async function superviseLoading<T>(load: () => Promise<T>): Promise<T> {
  let fail: (error: unknown) => void = () => undefined;
  const failure = new Promise<never>((_, reject) => (fail = reject));
  const onIdle = (): void => fail(new Error('it waits for something that can never happen'));
  const onTimeout = (): void => fail(new Error(`it is still waiting after ${MAX_LOAD_SECONDS} s`));
  const timer = setTimeout(onTimeout, 1000 * MAX_LOAD_SECONDS).unref();
  const { exitCode } = process;
  process.once('beforeExit', onIdle);
  loading.add(fail);
  try {
    // Node reports an unhandled rejection only once the current turn is over.
    return await Promise.race([failure, load().finally(() => setImmediate())]);
  } finally {
    loading.delete(fail);
    process.off('beforeExit', onIdle);
    clearTimeout(timer);
    process.exitCode = exitCode;
  }
}
