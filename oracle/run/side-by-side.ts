import { setImmediate } from 'node:timers/promises';

type Outcome<Result> = { readonly result: Result } | { readonly error: unknown };

/**
 * Deals `tasks` out to `workers`, each of which takes the next one when it is free. The outcome is
 * that of doing them in order: the results up to the first that `isLast`, or the first error.
 */
export async function runSideBySide<Task, Result>(
  tasks: Iterator<Task>,
  workers: readonly ((task: Task) => Promise<Result>)[],
  isLast: (result: Result) => boolean,
): Promise<Result[]> {
  const outcomes: Promise<Outcome<Result>>[] = [];
  let hasEnded = false;
  await Promise.all(
    workers.map(async (work) => {
      for (let next; !hasEnded && !(next = tasks.next()).done;) {
        const started = work(next.value).then(
          (result) => ({ result }),
          (error: unknown) => ({ error }),
        );
        outcomes.push(started);
        const outcome = await started;
        hasEnded ||= 'error' in outcome || isLast(outcome.result);
        // A worker on this thread would otherwise never let the others hand in their results.
        await setImmediate();
      }
    }),
  );

  const results: Result[] = [];
  for (const outcome of await Promise.all(outcomes)) {
    if ('error' in outcome) throw outcome.error;
    results.push(outcome.result);
    if (isLast(outcome.result)) break;
  }
  return results;
}
