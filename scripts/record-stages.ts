/**
 * Dumps all 61 stages of the enc5 stand-in on an sm_90 card, and writes the digests that the tests
 * hold the emulator against. Run it again when the stand-in or its inputs change.
 *
 *   npx tsx scripts/record-stages.ts [FILE]
 */
import { writeOutput } from '../support/files.js';
import {
  STAGE_CASES,
  STAGE_RECORDING_FILE,
  stageDigests,
  type StageRecording,
} from './record-stages-cases.js';

const digests: Record<string, string> = {};
let card = '';
for (const [name, launch] of Object.entries(STAGE_CASES)) {
  const measured = await stageDigests(launch, { backend: 'cuda' });
  card = measured.numerics;
  digests[name] = measured.digests.join(' ');
  console.log(`${name}: ${measured.digests.length} stages on ${card}`);
}
const recording: StageRecording = { version: 1, card, digests };
writeOutput(
  process.argv[2] ?? STAGE_RECORDING_FILE,
  `${JSON.stringify(recording, undefined, 2)}\n`,
);
