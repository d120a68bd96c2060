import { setImmediate } from 'node:timers/promises';
import { onExit } from 'signal-exit';

/** A turn of the event loop that took no longer than this did no work that a signal waited for. */
const QUIET_TURN_MS = 5;

/**
 * An interrupt during `work` ends the process at the next turn of the event loop, and so never in
 * the middle of synchronous code. Node drops a waiting signal when its last listener goes, as
 * execa's does when a program ends, so this one stays until such signals have been delivered.
 */
export async function keepingInterrupts<T>(work: () => T | Promise<T>): Promise<T> {
  const stopListening = onExit(() => undefined);
  try {
    return await work();
  } finally {
    await quietTurn();
    stopListening();
  }
}

async function quietTurn(): Promise<void> {
  let start: number;
  do {
    start = performance.now();
    // Signals are delivered between two of these.
    await setImmediate();
    await setImmediate();
  } while (performance.now() - start > QUIET_TURN_MS);
}
