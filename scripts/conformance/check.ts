/** Runs the recorded cases on the emulator, and prints each mismatch and each approximation's distance. */
import { parseArgs } from 'node:util';
import { messageOf } from '../../support/errors.js';
import type { Case } from './case.js';
import { casesOf, FAMILIES } from './families.js';
import { readRecording, RECORDINGS_FOLDER, type Recording } from './recording.js';
import { describeDifference, compareWithRecording } from './compare.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    folder: { type: 'string', default: RECORDINGS_FOLDER },
    only: { type: 'string', default: '' },
    show: { type: 'string', default: '2' },
  },
});

/** Returns how many results it compared, or undefined for a case that fails. */
function check(testCase: Case, recording: Recording): number | undefined {
  const { name, approximation } = testCase;
  try {
    const { compared, differences } = compareWithRecording(testCase, recording);
    const farthest = differences[0]?.distance ?? 0;
    const tally = `${name}: ${differences.length} of ${compared} differ`;
    if (farthest < Infinity) {
      if (approximation) console.log(`${tally}, by at most ${Number(farthest.toPrecision(3))}`);
      return compared;
    }
    const shown = differences.slice(0, Number(values.show)).map(describeDifference);
    console.log([tally, ...shown].join('\n    '));
  } catch (error) {
    console.log(`${name}: ${messageOf(error)}`);
  }
  return undefined;
}

for (const family of positionals.length > 0 ? positionals : FAMILIES) {
  const recording = readRecording(values.folder, family);
  const counts = { cases: 0, passed: 0, results: 0 };
  for (const testCase of casesOf(family, recording.depth)) {
    if (!new RegExp(values.only).test(testCase.name)) continue;
    const compared = check(testCase, recording);
    counts.cases++;
    counts.passed += Number(compared !== undefined);
    counts.results += compared ?? 0;
  }
  console.log(
    `== ${family}: ${counts.passed} of ${counts.cases} pass, with ${counts.results} results`,
  );
  if (counts.passed < counts.cases) process.exitCode = 1;
}
