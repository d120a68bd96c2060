/**
 * Compiles the conformance cases and the chains with a stock zoc, runs its machine code on the gfx
 * emulator, and compares the `zluda` profile with that.
 *
 *   npm run conformance:zluda -- float chains    prints each case that is not equal
 *   npm run conformance:zluda -- --record        also writes what the tests replay
 *
 * zoc comes from SPLICE_ZLUDA or PATH. Its code objects stay in splice's cache.
 */
import { parseArgs } from 'node:util';
import { findZludaCompiler } from '../../../splicer/zluda/find-compiler.js';
import { fingerprintOf } from '../case.js';
import { ZLUDA_FAMILIES, zludaCasesOf } from './cases.js';
import { digestOf } from './digest.js';
import { OUTCOMES, ParsedCase, type Outcome } from './outcome.js';
import { PROCESSORS, writeZludaRecording, type RecordedCase } from './recording.js';
import { zocResults, type ZocResult } from './results.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { record: { type: 'boolean', default: false } },
});
const compiler = findZludaCompiler();
if (compiler?.route !== 'stock') throw new Error('SPLICE_ZLUDA or PATH must lead to zoc');

for (const family of positionals.length > 0 ? positionals : ZLUDA_FAMILIES) {
  const cases = zludaCasesOf(family);
  const results: ZocResult[][] = [];
  for (const processor of PROCESSORS) {
    results.push(await zocResults({ program: compiler.program, processor }, cases));
  }

  const recording = new Map<string, RecordedCase>();
  const outcomes = PROCESSORS.map((): Outcome[] => []);
  for (const [index, testCase] of cases.entries()) {
    const parsed = new ParsedCase(testCase);
    const digests = PROCESSORS.map((processor, column) => {
      const result = results[column][index];
      if (typeof result === 'string') console.log(`${processor} stops ${testCase.name}: ${result}`);
      if (typeof result !== 'object') return undefined;
      const digest = digestOf(parsed.entry, result);
      const outcome = parsed.outcomeOn(processor, digest);
      outcomes[column].push(outcome);
      if (outcome !== 'equal') console.log(`${processor} ${outcome} ${testCase.name}`);
      if (outcome === 'wrong') process.exitCode = 1;
      return digest;
    });
    const fingerprint = fingerprintOf(testCase);
    if (digests.some(Boolean)) recording.set(testCase.name, { fingerprint, digests });
  }

  PROCESSORS.forEach((processor, column) => {
    const seen = outcomes[column];
    const counts = OUTCOMES.map((each) => `${seen.filter((it) => it === each).length} ${each}`);
    console.log(
      `== ${family} on ${processor}: ${seen.length} of ${cases.length} ran; ${counts.join(', ')}`,
    );
  });
  if (values.record) writeZludaRecording(family, recording);
}
