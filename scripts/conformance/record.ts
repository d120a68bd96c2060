/** Runs the conformance cases on an NVIDIA card of compute capability 9.0 and saves its results. */
import { execFileSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { Card, runOnCard } from '../../oracle/backends/cuda-driver.js';
import { messageOf } from '../../support/errors.js';
import { columnBytes, fingerprintOf, type Case } from './case.js';
import { casesOf, FAMILIES } from './families.js';
import { RECORDINGS_FOLDER, writeRecording, type RecordedCase } from './recording.js';

function recordCase(card: Card, testCase: Case): RecordedCase {
  const module = card.loadModule(parsePtx(testCase.ptx, testCase.name));
  const allocations = runOnCard(card, module, testCase.launch);
  module.unload();
  return {
    fingerprint: fingerprintOf(testCase),
    columns: testCase.columns.map((column) => columnBytes(allocations, column)),
  };
}

/** A case that fails is named and left out, so that one run shows all that is wrong. */
function recordFamily(card: Card, family: string, depth: number): Record<string, RecordedCase> {
  const cases: Record<string, RecordedCase> = {};
  for (const testCase of casesOf(family, depth)) {
    try {
      cases[testCase.name] = recordCase(card, testCase);
    } catch (error) {
      console.error(`${testCase.name}: ${messageOf(error)}`);
      process.exitCode = 1;
    }
  }
  return cases;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    folder: { type: 'string', default: RECORDINGS_FOLDER },
    depth: { type: 'string', default: '1' },
  },
});
const depth = Number(values.depth);
const card = await Card.open();
const query = ['--query-gpu=driver_version', '--format=csv,noheader', '--id=0'];
const driver = execFileSync('nvidia-smi', query, { encoding: 'utf8' }).trim();
for (const family of positionals.length > 0 ? positionals : FAMILIES) {
  const cases = recordFamily(card, family, depth);
  writeRecording(values.folder, family, { card: card.description, driver, depth, cases });
  console.log(`${family}: ${Object.keys(cases).length} cases on ${card.description.name}`);
}
card.close();
