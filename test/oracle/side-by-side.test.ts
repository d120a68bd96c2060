import { setTimeout } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { runSideBySide } from '../../oracle/run/side-by-side.js';

/** Task 1 ends only after task 2 has. */
function runWith(outcomeOf: (task: number) => number) {
  const started: number[] = [];
  const work = async (task: number) => {
    started.push(task);
    while (task === 1 && !started.includes(2)) await setTimeout(1);
    if (task === 1) await setTimeout(1);
    return outcomeOf(task);
  };
  const tasks = Array.from({ length: 100 }).keys();
  return { started, results: runSideBySide(tasks, [work, work], (result) => result < 0) };
}

it('gives all results in order', async () => {
  expect(await runWith((task) => task).results).toEqual([...Array(100).keys()]);
});

it('ends at the first failure in order, though a later one came sooner', async () => {
  const { started, results } = runWith((task) => -task);
  expect(await results).toEqual([-0, -1]);
  expect(started).toEqual([0, 1, 2]);
});

it('throws an error only if no failure comes before it', async () => {
  const throwsAtTwo = (resultOfOne: number) => (task: number) => {
    if (task === 2) throw new Error('two');
    return task * resultOfOne;
  };
  expect(await runWith(throwsAtTwo(-1)).results).toHaveLength(2);
  await expect(runWith(throwsAtTwo(1)).results).rejects.toThrow('two');
});
