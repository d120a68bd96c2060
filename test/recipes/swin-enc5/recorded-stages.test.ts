import fs from 'node:fs';
import { expect, it } from 'vitest';
import {
  STAGE_CASES,
  STAGE_RECORDING_FILE,
  stageDigests,
} from '../../../scripts/record-stages-cases.js';

const recording = JSON.parse(fs.readFileSync(STAGE_RECORDING_FILE, 'utf8'));

it.each(Object.entries(STAGE_CASES))(
  `under sm_90, all 61 stages equal those of an ${recording.card}: %s`,
  async (name, launch) => {
    const { digests } = await stageDigests(launch, { numerics: 'sm_90' });
    expect(digests).toHaveLength(61);
    expect(digests).toEqual(recording.digests[name].split(' '));
  },
);
