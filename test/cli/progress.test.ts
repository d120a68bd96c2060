import { describe, expect, it } from 'vitest';
import { Progress } from '../../cli/terminal/progress.js';

/** What a pipe gets from work that does one block every `seconds`. */
function piped(total: number, seconds: number) {
  const lines: string[] = [];
  let now = 0;
  const progress = new Progress({ write: (text) => lines.push(text) }, () => now);
  for (let done = 1; done <= total; done++) {
    now += 1000 * seconds;
    progress.show('running', { done, total, unit: 'blocks' });
  }
  progress.clear();
  return lines;
}

describe('progress in a pipe', () => {
  it('is silent in a short run', () => {
    expect(piped(100, 0.25)).toEqual([]);
  });

  it('is a plain line now and then, with the time left', () => {
    expect(piped(280, 0.5)).toEqual([
      'running (60 of 280 blocks, about 2 min left)\n',
      'running (120 of 280 blocks, about 80 s left)\n',
      'running (180 of 280 blocks, about 50 s left)\n',
      'running (240 of 280 blocks, about 20 s left)\n',
    ]);
  });
});
