import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import {
  buildHostRoutines,
  hasWideVectors,
  startHostRoutines,
} from '../../../../emulator/simd/host/load.js';
import { hostWorker } from '../../../../emulator/simd/routines.js';

describe.runIf(hasWideVectors())("the library of this CPU's routines", () => {
  let folder;
  beforeEach(() => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), 'host-'));
    onTestFinished(() => fs.rmSync(folder, { recursive: true }));
    onTestFinished(() => void vi.unstubAllEnvs());
  });

  it("is compiled once, into a folder that is only the user's", async () => {
    vi.stubEnv('XDG_DATA_HOME', folder);
    const library = await buildHostRoutines();
    expect(path.dirname(library)).toBe(path.join(folder, 'ptx-splice'));
    expect(fs.statSync(path.dirname(library)).mode & 0o777).toBe(0o700);
    const { ino } = fs.statSync(library);
    expect(await buildHostRoutines()).toBe(library);
    expect(fs.statSync(library).ino).toBe(ino);
  });

  it('takes the place of old ones, once they fill the folder', async () => {
    vi.stubEnv('XDG_DATA_HOME', folder);
    const old = path.join(folder, 'ptx-splice', '0'.repeat(64));
    fs.mkdirSync(path.dirname(old));
    fs.writeFileSync(old, new Uint8Array(2 ** 23));
    fs.utimesSync(old, 1, 1);
    const library = await buildHostRoutines();
    expect(fs.readdirSync(path.dirname(old))).toEqual([path.basename(library)]);
  });

  it('is done without if it cannot be kept', async () => {
    fs.writeFileSync(path.join(folder, 'file'), '');
    vi.stubEnv('XDG_DATA_HOME', path.join(folder, 'file'));
    expect(await startHostRoutines()).toBeUndefined();
    expect(hostWorker).toBeUndefined();
  });
});
