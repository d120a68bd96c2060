/** Replays what `npm run conformance:zluda -- --record` saw of zoc's machine code. */
import { expect, it } from 'vitest';
import { fingerprintOf } from '../../../../scripts/conformance/case.js';
import { ZLUDA_FAMILIES, zludaCasesOf } from '../../../../scripts/conformance/zluda/cases.js';
import { pairs, withConstants } from '../../../../scripts/conformance/zluda/chains.js';
import { ParsedCase } from '../../../../scripts/conformance/zluda/outcome.js';
import { PROCESSORS, readZludaRecording } from '../../../../scripts/conformance/zluda/recording.js';

function allButEvery(step: number, forms: readonly { name: string }[]) {
  return forms.flatMap(({ name }, index) => (index % step === 0 ? [] : name));
}

/** These are most of the chains and much alike, so a sample stands for them. */
const LEFT_OUT = new Set([...allButEvery(11, pairs()), ...allButEvery(3, withConstants())]);

it.each(ZLUDA_FAMILIES)('the zluda profile equals zoc, or says that it may not: %s', (family) => {
  const recording = readZludaRecording(family);
  const cases = zludaCasesOf(family).filter(({ name }) => recording.has(name));
  expect(cases).toHaveLength(recording.size);
  const failures = cases.flatMap((testCase) => {
    const { fingerprint, digests } = recording.get(testCase.name)!;
    if (fingerprint !== fingerprintOf(testCase)) return `${testCase.name}: record it again`;
    if (LEFT_OUT.has(testCase.name)) return [];
    const parsed = new ParsedCase(testCase);
    // Where the processors agree, the last stands for both.
    return digests.flatMap((digest, index) => {
      if (!digest || digests.lastIndexOf(digest) !== index) return [];
      const isWrong = parsed.outcomeOn(PROCESSORS[index], digest) === 'wrong';
      return isWrong ? `${testCase.name} on ${PROCESSORS[index]}` : [];
    });
  });
  expect(failures).toEqual([]);
});

it('finds a case wrong whose results are not the recorded ones', () => {
  const [first, second] = zludaCasesOf('integer');
  const { digests } = readZludaRecording('integer').get(second.name)!;
  expect(new ParsedCase(first).outcomeOn(PROCESSORS[0], digests[0]!)).toBe('wrong');
});
