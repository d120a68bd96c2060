import { describe, expect, it } from 'vitest';
import type { Case } from '../../../../scripts/conformance/case.js';
import { distanceBetween } from '../../../../scripts/conformance/distance.js';
import { casesOf, FAMILIES } from '../../../../scripts/conformance/families.js';
import { readRecording, RECORDINGS_FOLDER } from '../../../../scripts/conformance/recording.js';
import {
  describeDifference,
  compareWithRecording,
} from '../../../../scripts/conformance/compare.js';
import { messageOf } from '../../../../support/errors.js';

/** The largest distances that docs/evidence.md gives, in units in the last place. */
const DISTANCES: [RegExp, number][] = [
  [/\.ftz\.f64$/, 2 ** 32],
  [/^tanh\.approx\.f32$/, 124],
  [/^(sin|cos)\./, 3.4],
  [/^(ex2|lg2|div)\..*f32$/, 2],
  [/./, 1],
];

function allowedDistance({ name, approximation }: Case): number {
  return approximation ? DISTANCES.find(([pattern]) => pattern.test(name))![1] : 0;
}

it.each(FAMILIES)('under sm_90 the emulator agrees with an H100: %s', (family) => {
  const recording = readRecording(RECORDINGS_FOLDER, family);
  expect(recording.card.architecture).toBe('sm_90');
  const names: string[] = [];
  const failures: string[] = [];
  for (const testCase of casesOf(family)) {
    names.push(testCase.name);
    try {
      const [farthest] = compareWithRecording(testCase, recording).differences;
      if (farthest?.distance > allowedDistance(testCase)) {
        failures.push(`${testCase.name}: ${describeDifference(farthest)}`);
      }
    } catch (error) {
      failures.push(`${testCase.name}: ${messageOf(error)}`);
    }
  }
  expect(failures).toEqual([]);
  expect(names).toEqual(Object.keys(recording.cases));
});

describe('a comparison with a recording', () => {
  const recording = readRecording(RECORDINGS_FOLDER, 'integer');
  const [first] = casesOf('integer');

  it('finds one wrong bit and names its operands', () => {
    const recorded = recording.cases[first.name];
    const column = Uint8Array.from(recorded.columns[0]);
    column[2] ^= 1;
    const cases = { [first.name]: { ...recorded, columns: [column] } };
    const { differences } = compareWithRecording(first, { ...recording, cases });
    expect(first.name).toBe('add.u16');
    expect(differences.map(describeDifference)).toEqual([
      '%d0[1] of (0, ffff): the card gives fffe, the emulator ffff',
    ]);
  });

  it('refuses the recording of other code', () => {
    const changed = { ...first, ptx: first.ptx.replace('add.u16', 'sub.u16') };
    expect(() => compareWithRecording(changed, recording)).toThrow('record its family again');
  });
});

it.each([
  ['neighbours', 0x3f800003n, 0x3f800000n, { type: 'f32' }, 3],
  ['subnormals', 5n, 3n, { type: 'f32' }, 2],
  ['the farther halves of pairs', 0x3c02_3c01n, 0x3c00_3c00n, { type: 'f16' }, 2],
  ['small results of an absolute error', 0x34000000n, 0n, { type: 'f32', unitAtLeastOf: 1 }, 1],
  ['two NaNs', 0x7fffn, 0x7e00n, { type: 'f16' }, Infinity],
])('measures the distance between %s', (_, card, emulator, approximation, distance) => {
  expect(distanceBetween(card, emulator, approximation)).toBe(distance);
});
