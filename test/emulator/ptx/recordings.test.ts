import fs from 'node:fs';
import { expect, it } from 'vitest';
import { readPtxFile } from '../../../ptx/syntax/read.js';
import { runLaunch } from '../../../emulator/machine/machine.js';
import { ptxProgram } from '../../../emulator/ptx/program.js';
import { readLaunchFolder } from '../../../oracle/launch-folder/read.js';
import { packagePath } from '../../../support/package-root.js';

const fixture = (...parts) => packagePath('test', 'fixtures', 'launches', ...parts);

it.each(['mma-f16', 'mma-e4m3'])('reproduces the H100 recording %s under sm_90', (name) => {
  const launch = readLaunchFolder(fixture(name));
  const module = readPtxFile(fixture('mma.ptx'));
  const program = ptxProgram(module, launch.kernel, { profile: { name: 'sm_90' } });
  const { allocations, findings } = runLaunch(program, launch);
  const recorded = fs.readFileSync(fixture(name, 'expected', 'alloc-3.bin'));
  expect(recorded.equals(allocations[3])).toBe(true);
  expect(findings).toEqual([]);
});
