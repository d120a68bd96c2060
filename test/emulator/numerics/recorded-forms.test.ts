import fs from 'node:fs';
import { expect, it } from 'vitest';
import {
  describeProductForm,
  PRODUCT_FORMS,
} from '../../../emulator/numerics/matrix/product-form.js';
import { mmaFor } from '../../../emulator/numerics/matrix/mma.js';
import {
  caseInputs,
  digestOf,
  emulatedResults,
  RECORDED_WARPS,
  RECORDING_FILE,
  type MatrixRecording,
} from '../../../scripts/record-matrix-cases.js';
import { FLAVOURS } from '../../../scripts/record-matrix-operands.js';
import { packagePath } from '../../../support/package-root.js';

const recording: MatrixRecording = JSON.parse(fs.readFileSync(packagePath(RECORDING_FILE), 'utf8'));

it.each(PRODUCT_FORMS.map((form) => [describeProductForm(form), form] as const))(
  `%s under sm_90 gives the bits recorded on an ${recording.card}`,
  (name, form) => {
    const digests = recording.digests[name].split(' ');
    const differing = FLAVOURS.filter((flavour, index) => {
      const inputs = caseInputs(form, flavour, RECORDED_WARPS);
      const results = emulatedResults(mmaFor({ name: 'sm_90' }, form), form, inputs);
      return digestOf(form, results) !== digests[index];
    });
    expect(differing).toEqual([]);
  },
);
