/** What splice does differently on Windows, as far as any system can show it. */
import fs from 'node:fs';
import path from 'node:path';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { refuseCaseTwins, writeOutput } from '../../support/files.js';
import { isOnPath, programFoldersOf } from '../../support/find-programs.js';
import { formatCommand } from '../../support/install.js';
import { pathUnder } from '../../support/paths.js';
import { throwIfMachineFailed } from '../../support/programs.js';
import { temporaryProject } from './cli.js';

beforeEach(() => void vi.spyOn(process, 'platform', 'get').mockReturnValue('win32'));
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

it('refuses outputs whose names differ only in case', () => {
  expect(() => refuseCaseTwins(['k.hsaco', 'l.hsaco', 'k.hsaco'])).not.toThrow();
  expect(() => refuseCaseTwins(['k.hsaco', 'K.hsaco'])).toThrow('Windows takes it for k.hsaco');
});

describe('a file that another program has open', () => {
  const refuse = () => {
    throw Object.assign(new Error('operation not permitted'), { code: 'EPERM' });
  };

  it('is replaced once that program lets go', () => {
    const file = path.join(temporaryProject({ out: 'old' }), 'out');
    vi.spyOn(fs, 'renameSync').mockImplementationOnce(refuse).mockImplementationOnce(refuse);
    writeOutput(file, 'new');
    expect(fs.readFileSync(file, 'utf8')).toBe('new');
  });

  it('otherwise stays whole, and the error names the cause', () => {
    const folder = temporaryProject({ out: 'old' });
    vi.spyOn(fs, 'renameSync').mockImplementation(refuse);
    vi.spyOn(Atomics, 'wait').mockReturnValue('timed-out');
    expect(() => writeOutput(path.join(folder, 'out'), 'new')).toThrow(
      'another program has it open',
    );
    expect(fs.readdirSync(folder)).toEqual(['out']);
    expect(fs.readFileSync(path.join(folder, 'out'), 'utf8')).toBe('old');
  });
});

it("finds conda's batch file, and the programs that it installs", () => {
  vi.stubEnv('PATH', temporaryProject({ 'conda.bat': '', 'micromamba.exe': '', mamba: '' }));
  expect(['conda', 'micromamba', 'mamba'].filter(isOnPath)).toEqual(['conda', 'micromamba']);
  expect(programFoldersOf('llvm')).toContain(path.join('llvm', 'Library', 'bin'));
});

it('quotes a command as cmd takes it', () => {
  const command = ['conda', String.raw`C:\a`, String.raw`C:\Ann O'Neil`] as const;
  expect(formatCommand(command)).toBe(String.raw`conda C:\a "C:\Ann O'Neil"`);
});

it("blames a missing DLL on the machine, and a crash on the tool's input", () => {
  const ending = (exitCode: number) => () =>
    throwIfMachineFailed('llc', { failed: true, exitCode }, '');
  expect(ending(0xc0000135)).toThrow('llc could not be started: a DLL');
  expect(ending(0xc0000005)).not.toThrow();
});

it.each([
  [String.raw`c:\PORTS\inner\k.h`, String.raw`inner\k.h`],
  [String.raw`C:\ports\..k.h`, '..k.h'],
  [String.raw`C:\elsewhere\k.h`, undefined],
  [String.raw`D:\ports\k.h`, undefined],
])('tells whether %s lies under C:\\ports', (file, expected) => {
  vi.spyOn(path, 'relative').mockImplementation(path.win32.relative);
  vi.spyOn(path, 'isAbsolute').mockImplementation(path.win32.isAbsolute);
  vi.spyOn(path, 'sep', 'get').mockReturnValue(path.win32.sep);
  expect(pathUnder(String.raw`C:\ports`, file)).toBe(expected);
});
