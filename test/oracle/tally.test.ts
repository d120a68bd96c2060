import { expect, it } from 'vitest';
import { READ, WRITTEN } from '../../emulator/machine/region.js';
import { bitsAt, compareValues, EMPTY_TALLY, type Values } from '../../oracle/compare/tally.js';
import { Random } from '../../support/random.js';

function elementByElement(reference: Values, native: Values, size: number) {
  const tally = { ...EMPTY_TALLY };
  let first;
  for (let index = 0; index < reference.bytes.length / size; index++) {
    const [expected, actual] = [reference, native].map((side) => bitsAt(side, index, size));
    if (expected === actual) {
      if (expected !== undefined) tally.equal++;
      continue;
    }
    if (actual === undefined) tally.referenceOnly++;
    else if (expected === undefined) tally.nativeOnly++;
    else tally.different++;
    first ??= { index, reference: expected, native: actual };
  }
  return { tally, first };
}

it('counts long runs in bulk as it would one element at a time', () => {
  const random = new Random(1);
  const seen = new Set<string>();
  for (let round = 0; round < 150; round++) {
    const size = 2 ** random.integer(0, 3);
    const count = random.integer(1, 2500);
    const paintRun = (flags: Uint8Array) => {
      const start = random.chance(0.3) ? 0 : random.integer(0, count - 1);
      const length = random.chance(0.3) ? 1 : random.integer(1, count);
      const flag = [0, READ, WRITTEN, WRITTEN | READ][random.integer(0, 3)];
      flags.fill(flag, size * start, size * (start + length));
    };
    const bytes = Uint8Array.from({ length: size * count }, () => random.integer(0, 255));
    const reference = { bytes, flags: new Uint8Array(bytes.length).fill(WRITTEN) };
    while (random.chance(0.6)) paintRun(reference.flags);
    const native = structuredClone(reference);
    while (random.chance(0.4)) paintRun(native.flags);
    while (random.chance(0.4)) native.bytes[random.integer(0, bytes.length - 1)] ^= 1;
    if (random.chance(0.1)) native.bytes[bytes.length - 1] ^= 0x80;

    const result = compareValues(reference, native, size);
    expect(result).toEqual(elementByElement(reference, native, size));
    for (const [kind, number] of Object.entries(result.tally)) if (number > 0) seen.add(kind);
  }
  expect(seen.size).toBe(4);
});
