import { execaNode } from 'execa';
import { beforeAll, describe, expect, it } from 'vitest';
import { findPhases } from '../../../ptx/analysis/phases.js';
import { findEntry } from '../../../ptx/syntax/functions.js';
import { readPtxFile } from '../../../ptx/syntax/read.js';
import { runLaunch, type LaunchResult } from '../../../emulator/machine/machine.js';
import { ptxProgram } from '../../../emulator/ptx/program.js';
import { dumpSide } from '../../../oracle/dump-side.js';
import { findRecipe } from '../../../recipes/bundled.js';
import { ENC5_BUFFERS, ENC5_ENTRY, enc5Launch } from '../../../recipes/swin-enc5/launch.js';
import { findCudaTool } from '../../../scripts/cuda-tools.js';
import { packagePath } from '../../../support/package-root.js';
import { firstDifference } from '../shared/first-difference.js';
import { range } from '../shared/model-grids.js';
import { halfBits } from '../shared/model-numbers.js';
import { runModel, type ModelResult } from './model.js';

const module = readPtxFile(packagePath('corpus', 'modules', 'swin-enc5.ptx'));

/** In a dump's order: block, warp, row, column. */
function stageBits({ products }: ModelResult, phase: number) {
  const rows = products.flatMap((block) => block[phase - 1].flatMap(({ d }) => d));
  const bits = new Uint16Array(rows.length * rows[0].length);
  rows.forEach((row, index) => bits.set(row.map(halfBits), index * row.length));
  return bits;
}

describe('the stand-in', () => {
  it("has the layer's 61 phases", () => {
    const times = (count: number, ...shapes: string[]) => range(count).flatMap(() => shapes);
    const phases = findPhases(findEntry(module, ENC5_ENTRY));
    expect(phases.map(({ shape: { m, n, k }, mmas }) => `${m}x${n}x${k} ${mmas.length}`)).toEqual([
      ...times(10, '96x32x32 24'),
      '64x96x32 48',
      '64x32x96 48',
      ...times(8, '16x160x32 20'),
      ...times(20, '16x32x160 20', '16x160x32 20'),
      '16x16x160 10',
    ]);
  });

  it.skipIf(!findCudaTool('nvcc'))('is what nvcc makes of its source', async (context) => {
    const script = packagePath('scripts', 'regenerate-stand-ins.ts');
    const { exitCode, stdout, stderr } = await execaNode(script, ['--check'], {
      nodeOptions: ['--import', 'tsx'],
      reject: false,
    });
    context.skip(exitCode === 3, stderr);
    expect(stdout, stderr).toContain('swin-enc5.ptx is up to date');
    expect(exitCode, stderr).toBe(0);
  });
});

describe.each([
  { data: 'gentle', width: 11, height: 7, shift: 0 },
  { data: 'gentle', width: 12, height: 4, shift: 4 },
  { data: 'harsh', width: 8, height: 8, shift: 0 },
  { data: 'harsh', width: 9, height: 12, shift: 4 },
] as const)('the stand-in under exact, with $data data and shift $shift', (options) => {
  const launch = enc5Launch({ seed: 7, ...options });
  let model: ModelResult;
  let emulated: LaunchResult;
  beforeAll(() => {
    model = runModel(launch);
    emulated = runLaunch(ptxProgram(module, ENC5_ENTRY, { profile: { name: 'exact' } }), launch);
  });

  it("gives the model's 61 stages in every warp of every block", async () => {
    const { dump } = await dumpSide(
      { ...(await findRecipe('swin-enc5')), launch: () => launch },
      { side: 'reference', numerics: 'exact', jobs: 1 },
    );
    expect(dump.stages.map(({ stage }) => stage.phase)).toEqual(range(61).map((i) => i + 1));
    dump.stages.forEach(({ stage, bytes }, index) => {
      const expected = stageBits(model, index + 1);
      const actual = new Uint16Array(bytes.slice().buffer);
      expect(firstDifference(actual, expected), `phase ${stage.name}`).toBeUndefined();
    });
  });

  it('leaves every buffer as the model does', () => {
    const expected = launch.allocations
      .map(({ bytes }) => bytes)
      .with(ENC5_BUFFERS.outputTokens, model.outputTokens)
      .with(ENC5_BUFFERS.filteredImage, model.filteredImage);
    launch.allocations.forEach(({ name }, index) => {
      expect(firstDifference(emulated.allocations[index], expected[index]), name).toBeUndefined();
    });
  });

  it('has no race and reads nothing unwritten', () => {
    expect(emulated.findings).toEqual([]);
  });
});
