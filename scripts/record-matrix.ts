/**
 * Runs every `mma` form on an sm_90 card, counts the result words in which the `sm_90` profile
 * differs, and writes the recording that the tests compare with. Exits with 1 if any differs.
 *
 *   npx tsx scripts/record-matrix.ts [--warps N] [--out FILE]
 */
import { parseArgs } from 'node:util';
import {
  describeProductForm,
  PRODUCT_FORMS,
  type ProductForm,
} from '../emulator/numerics/matrix/product-form.js';
import { mmaFor } from '../emulator/numerics/matrix/mma.js';
import { Card } from '../oracle/backends/cuda-driver.js';
import { badInput, cannotRun, ExitStatus, SpliceError } from '../support/errors.js';
import { writeOutput } from '../support/files.js';
import { packagePath } from '../support/package-root.js';
import {
  caseInputs,
  digestOf,
  emulatedResults,
  RECORDED_WARPS,
  RECORDING_FILE,
  type MatrixRecording,
} from './record-matrix-cases.js';
import { loadOnCard } from './record-matrix-kernel.js';
import { FLAVOURS } from './record-matrix-operands.js';

const MAX_WARPS = 65536;

interface FormOutcome {
  readonly name: string;
  readonly digests: string;
  readonly words: number;
  readonly differing: number;
}

function recordForm(card: Card, form: ProductForm, warps: number): FormOutcome {
  const runOnCard = loadOnCard(card, form);
  const digests: string[] = [];
  let words = 0;
  let differing = 0;
  for (const flavour of FLAVOURS) {
    const inputs = caseInputs(form, flavour, warps);
    const measured = runOnCard(inputs);
    const emulated = emulatedResults(mmaFor({ name: 'sm_90' }, form), form, inputs);
    digests.push(digestOf(form, measured));
    words += measured.length;
    differing += measured.filter((word, index) => word !== emulated[index]).length;
  }
  const name = describeProductForm(form);
  console.log(`${name}: ${differing} of ${words} words differ`);
  return { name, digests: digests.join(' '), words, differing };
}

async function main(): Promise<ExitStatus> {
  const { values } = parseArgs({ options: { warps: { type: 'string' }, out: { type: 'string' } } });
  const warps = Number(values.warps ?? 256);
  if (!Number.isInteger(warps) || warps < RECORDED_WARPS || warps > MAX_WARPS) {
    throw badInput('usage', `--warps takes a whole number from ${RECORDED_WARPS} to ${MAX_WARPS}`);
  }
  const card = await Card.open();
  const { name, architecture, cudaVersion } = card.description;
  if (architecture !== 'sm_90') throw cannotRun('no-card', `${name} is no sm_90 card`);
  const outcomes = PRODUCT_FORMS.map((form) => recordForm(card, form, warps));
  card.close();

  const recording: MatrixRecording = {
    version: 1,
    card: `${name}, CUDA ${cudaVersion}`,
    digests: Object.fromEntries(outcomes.map((outcome) => [outcome.name, outcome.digests])),
  };
  writeOutput(values.out ?? packagePath(RECORDING_FILE), `${JSON.stringify(recording, null, 2)}\n`);
  const words = outcomes.reduce((sum, outcome) => sum + outcome.words, 0);
  const differing = outcomes.reduce((sum, outcome) => sum + outcome.differing, 0);
  console.log(
    `${outcomes.length} forms on ${recording.card}: ${differing} of ${words} words differ`,
  );
  return differing === 0 ? ExitStatus.done : ExitStatus.failed;
}

try {
  process.exitCode = await main();
} catch (error) {
  if (!(error instanceof SpliceError)) throw error;
  console.error(error.message);
  process.exitCode = error.status;
}
