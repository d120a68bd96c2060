import { expect, it } from 'vitest';
import { joinSpans, withoutSpans, type Span } from '../../../oracle/derive/spans.js';
import { Random } from '../../../support/random.js';

const bytesOf = (spans: readonly Span[]) =>
  spans.flatMap(({ allocation, start, end }) =>
    Array.from({ length: end - start }, (_, index) => `${allocation}:${start + index}`),
  );

it('removes exactly the bytes of other spans', () => {
  const random = new Random(1);
  const span = () => {
    const start = random.integer(0, 40);
    return { allocation: random.integer(0, 2), start, end: start + random.integer(1, 15) };
  };
  for (let round = 0; round < 200; round++) {
    const [spans, holes] = [0, 1].map(() => joinSpans(Array.from({ length: 8 }, span)));
    const removed = new Set(bytesOf(holes));
    expect(bytesOf(withoutSpans(spans, holes))).toEqual(
      bytesOf(spans).filter((byte) => !removed.has(byte)),
    );
  }
});
