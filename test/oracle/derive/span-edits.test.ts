import { expect, it } from 'vitest';
import { elementByElement, inRuns, nowAndThen } from '../../../oracle/derive/span-edits.js';
import { Random } from '../../../support/random.js';

const SPANS = [
  [3, 101],
  [120, 999],
];

/** Sets each element of two bytes to what `next` gives. */
function setting(next: () => number) {
  return elementByElement((view, at) => view.setUint16(at, next()), 2);
}

function edited(edit) {
  const bytes = new Uint8Array(999);
  for (const [start, end] of SPANS) edit(bytes, start, end);
  return bytes;
}

it.each([0.002, 0.3, 1])('edits a share of %s, as a draw for each element would', (share) => {
  const [random, plain] = [new Random(1), new Random(1)];
  const actual = edited(
    nowAndThen(
      setting(() => random.int32()),
      2,
      share,
      random,
    ),
  );
  expect(actual).toEqual(edited(setting(() => (plain.chance(share) ? plain.int32() : 0))));
  expect(random.int32()).toBe(plain.int32());
});

it('carries a run from one span into the next', () => {
  let [runs, elements] = [0, 0];
  const nextEdit = () => {
    const run = ++runs;
    return setting(() => run);
  };
  const expected = edited(setting(() => 1 + Math.floor(elements++ / 64)));
  expect(edited(inRuns(nextEdit, 2, 64))).toEqual(expected);
});

it('draws bytes in bulk as it does one by one', () => {
  const [random, plain] = [new Random(1), new Random(1)];
  expect(random.bytes(9)).toEqual(Uint8Array.from({ length: 9 }, () => plain.int32()));
  expect(random.int32()).toBe(plain.int32());
});
