import { describe, expect, it } from 'vitest';
import { readPtxFile } from '../../../ptx/syntax/read.js';
import type { Launch } from '../../../emulator/machine/launch.js';
import { runLaunches } from '../../support/run-sequence.js';
import { unetLaunches } from '../../../recipes/pwin/unet.js';
import { packagePath } from '../../../support/package-root.js';
import { halfValue } from '../shared/model-numbers.js';

const [INPUT, SKIP, OUTPUT, FULL_OUTPUT] = [8, 16, 24, 32];

const launches = unetLaunches(1, true);

function tensorAt({ allocations, pointers }: Launch, offset: number) {
  return allocations[pointers.find(({ argumentOffset }) => argumentOffset === offset)!.allocation];
}

function rootMeanSquare(bytes: Uint8Array) {
  const halves = new Uint16Array(bytes.slice().buffer);
  return Math.sqrt(halves.reduce((sum, bits) => sum + halfValue(bits) ** 2, 0) / halves.length);
}

describe('the U-Net', () => {
  it('halves the frame five times, and shifts each level by the rule', () => {
    const fields = launches.map(({ args }) =>
      [0, 56].map((at) => Buffer.from(args).readInt32LE(at)),
    );
    expect(fields.map(([width]) => width)).toEqual([96, 48, 24, 12, 6, 3, 6, 12, 24, 48, 96]);
    expect(fields.map(([, shift]) => shift)).toEqual([4, 4, 4, 0, 2, 3, 2, 0, 4, 4, 4]);
  });

  it("gives each layer the output of the one before, and each decoder its encoder's", () => {
    for (let index = 1; index < launches.length; index++) {
      expect(tensorAt(launches[index], INPUT)).toBe(tensorAt(launches[index - 1], OUTPUT));
      if (index <= 5) continue;
      expect(tensorAt(launches[index], SKIP)).toBe(tensorAt(launches[10 - index], FULL_OUTPUT));
    }
  });

  // A layer that read a tensor as it was before its writer ran would pass the NaNs on.
  it('turns every tensor from junk with NaNs into values near 1', async () => {
    const module = readPtxFile(packagePath('corpus', 'modules', 'pwin.ptx'));
    const finalBytes = await runLaunches(module, launches, { name: 'sm_90' });
    const outputs = launches.map((launch) => tensorAt(launch, OUTPUT));
    const skips = launches.slice(6).map((launch) => tensorAt(launch, SKIP));
    for (const tensor of [...outputs, ...skips]) {
      expect(rootMeanSquare(tensor.bytes), tensor.name).toBeNaN();
      expect(Math.abs(Math.log2(rootMeanSquare(finalBytes(tensor)))), tensor.name).toBeLessThan(2);
    }
  });
});
