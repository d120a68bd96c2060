import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { readLaunchFolder } from '../../../oracle/launch-folder/read.js';
import { runLlvm } from '../../../support/llvm.js';
import { packagePath } from '../../../support/package-root.js';
import { cubin, elf, entry, fatbin } from '../../corpus/fatbins.js';
import { spliceInProcess } from '../../support/cli-in-process.js';
import { splice, temporaryProject } from '../../support/cli.js';

const PTX = fs.readFileSync(path.join(import.meta.dirname, 'kernels.ptx'), 'utf8');

/** Calls a function of program.c with the bytes of the file `image`. */
const LAUNCHER = `
const [koffi, library, name] = process.argv.slice(1);
const image = Buffer.concat([fs.readFileSync('image'), Buffer.alloc(1)]);
process.exit(require(koffi).load(library).func(name, 'int', ['void *'])(image));`;

describe.skipIf(process.platform !== 'linux')('splice capture, on a fake driver', () => {
  const built = fs.mkdtempSync(path.join(os.tmpdir(), 'splice-capture-'));
  const driverIn = (folder: string) => path.join(built, folder, 'libcuda.so.1');
  const program = path.join(built, 'program.so');

  async function build(source: string, file: string, flags: string[], linked: string[]) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const compile = ['-c', '-fPIC', '-ffreestanding', path.join(import.meta.dirname, source)];
    await runLlvm('clang', [...compile, ...flags, '-o', `${file}.o`]);
    await runLlvm('ld.lld', ['-shared', `${file}.o`, ...linked, '-o', file]);
  }

  beforeAll(async () => {
    const named = ['-soname', 'libcuda.so.1'];
    await build('fake-driver.c', driverIn('nvidia'), [], named);
    await build('fake-driver.c', driverIn('zluda'), ['-DLIKE_ZLUDA'], named);
    await build('program.c', program, [], [driverIn('nvidia')]);
  });
  afterAll(() => fs.rmSync(built, { recursive: true }));

  async function capture(
    name: string,
    { files = {}, options = [] as string[], driver = 'nvidia', env = {} } = {},
  ) {
    const cwd = temporaryProject({ image: PTX, ...files });
    const koffi = packagePath('node_modules', 'koffi');
    const command = [process.execPath, '-e', LAUNCHER, koffi, program, name];
    const result = await splice(['capture', '--out', 'out', ...options, '--', ...command], {
      cwd,
      env: { LD_LIBRARY_PATH: path.dirname(driverIn(driver)), ...env },
    });
    const inOut = (...names: string[]) => path.join(cwd, 'out', ...names);
    const folders = fs.readdirSync(inOut()).filter((each) => each !== 'capture.json');
    return { ...result, cwd, inOut, folders };
  }

  const replay = (folder: string, ...options: string[]) =>
    spliceInProcess(['run', path.join(folder, 'kernel.ptx'), '--launch', folder, ...options]);

  async function expectReplays(folder: string) {
    const identical = /identical to expected\/: .* changed [1-9]/;
    expect(await replay(folder)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(identical),
    });
  }

  it.each(['nvidia', 'zluda'])('records every kind of input, under %s', async (driver) => {
    const { status, stdout, stderr, folders, inOut } = await capture('every_input', { driver });
    expect({ status, stdout }).toEqual({ status: 42, stdout: '1036 231' });
    expect(stderr.split('\n')).toEqual([
      'launches  recorded  kernel',
      '       1         1  add',
      '       1         1  gather',
      '       1         1  fetch',
      'Recorded 3 of 3 launches in out (0.1 MiB).',
    ]);
    expect(folders).toEqual(['0001-add', '0002-gather', '0003-fetch']);
    for (const folder of folders) await expectReplays(inOut(folder));

    const [add, gather, fetch] = folders.map((folder) => readLaunchFolder(inOut(folder)));
    expect(add.pointers).toEqual([{ argumentOffset: 8, allocation: 0, offset: 128 }]);
    expect(add.variables?.map(({ name }) => name)).toEqual(['bias', 'threads_run']);
    expect(gather.allocations.map(({ bytes }) => bytes.length)).toEqual([8, 128, 256]);
    // Its first parameter is a scalar that equals the handle.
    expect(fetch.images).toEqual([
      {
        kind: 'texture',
        argumentOffset: 8,
        image: { allocation: 1, width: 32, height: 2, channels: 1, format: 'u32' },
        sampler: {
          filter: 'point',
          addressModes: ['border', 'clamp'],
          normalizedCoordinates: false,
        },
      },
    ]);
    const inode = (...names: string[]) => fs.statSync(inOut(...names)).ino;
    expect(inode('0002-gather/alloc-2.bin')).toBe(inode('0001-add/expected/alloc-0.bin'));
  });

  it("follows the runtime's way to the driver, and takes the PTX that the card would", async () => {
    const forCard = (sm: number) => entry(`// for ${sm}\n${PTX}`, { sm, compression: 'zstd' });
    const image = fatbin(cubin(86), forCard(75), forCard(80), forCard(90));
    const { folders, inOut, stderr } = await capture('like_the_runtime', { files: { image } });
    expect(folders).toEqual(['0001-add']);
    expect(stderr).toContain('warning: add: it is launched in clusters');
    expect(fs.readFileSync(inOut('0001-add/kernel.ptx'), 'utf8')).toBe(`// for 80\n${PTX}`);
    expect(readLaunchFolder(inOut('0001-add')).dynamicSharedBytes).toBe(48);
    await expectReplays(inOut('0001-add'));
  });

  it('lists a kernel without PTX, and takes it from --corpus', async () => {
    const files = { image: fatbin(cubin(86)), 'ptx/k.ptx': PTX };
    expect(await capture('one_launch', { files })).toMatchObject({
      status: 0,
      folders: [],
      stderr: expect.stringContaining('warning: add: it has no PTX (--corpus can supply it)'),
    });
    const { inOut } = await capture('one_launch', { files, options: ['--corpus', 'ptx'] });
    await expectReplays(inOut('0001-add'));
  });

  it("finds a cubin's PTX with NVRTC, in Triton's cache and beside its file", async () => {
    await expectReplays((await capture('compiling')).inOut('0001-add'));

    const [other, image] = ['other', 'loaded'].map((code) => elf(Buffer.from(code)));
    const cache = {
      'A/add.cubin': other,
      'A/add.ptx': 'wrong',
      'B/add.cubin': image,
      'B/add.ptx': PTX,
    };
    const env = { TRITON_CACHE_DIR: temporaryProject(cache) };
    await expectReplays((await capture('one_launch', { files: { image }, env })).inOut('0001-add'));

    const files = { ...cache, image: 'B/add.cubin' };
    await expectReplays((await capture('from_file', { files })).inOut('0001-add'));
  });

  it('leaves only whole folders of a program that has threads, forks and crashes', async () => {
    const options = ['--limit', '100'];
    const { status, stdout, stderr, folders, inOut } = await capture('unruly', { options });
    expect({ status, stdout }).toEqual({
      status: 128 + os.constants.signals.SIGABRT,
      stdout: '15',
    });
    expect(stderr).toContain('warning: crash: the program ended during the launch');
    expect(folders).toHaveLength(16);
    for (const folder of folders) await expectReplays(inOut(folder));
  });

  it('passes over a graph, a refused launch and a kernel that does not end', async () => {
    const { stdout, stderr, folders } = await capture('awkward', { options: ['--wait', '1'] });
    expect({ stdout, folders }).toEqual({ stdout: '0 1 2', folders: ['0001-add'] });
    expect(stderr.split('\n').filter((line) => line.startsWith('warning'))).toEqual([
      'warning: add: a stream was being captured into a CUDA graph',
      'warning: gather: the program passed the driver an address that cannot be read',
      'warning: spin: the card was still busy after 1 s (--wait)',
    ]);
  });

  it.each([
    [[], 8],
    [['--limit', '9', '--match', 'add'], 9],
    [['--match', 'gather'], 0],
    [['--max-size', '1'], 2],
  ])('with %j, records %i of 10 launches and runs them all', async (options, count) => {
    const { status, folders } = await capture('large_buffers', { options });
    expect([status, folders.length]).toEqual([10, count]);
  });

  it('refuses a folder that is in use and a program that is missing', async () => {
    const cwd = temporaryProject({ 'used/notes.txt': 'mine' });
    const run = (out: string, ...command: string[]) =>
      spliceInProcess(['capture', '--out', out, '--', ...command], { cwd });
    expect(await run('used', 'touch', 'ran')).toMatchObject({ status: 2 });
    expect(fs.readdirSync(cwd)).toEqual(['used']);
    expect(await run('new', 'no-such-program')).toMatchObject({
      status: 2,
      stderr: 'error: cannot start no-such-program: there is no such program',
    });
  });

  it('keeps a captured variable in a module with a cut, but not in an override', async () => {
    const { cwd } = await capture('every_input');
    const inputs = ['--corpus', 'out', '--entry', 'add', '--launch', 'out', '--no-derive'];
    const port = (...args: string[]) =>
      spliceInProcess(['port', ...args, ...inputs, '--target', 'gfx1201'], { cwd });
    expect(await port('range', '--lines', '21-22')).toMatchObject({ status: 0 });
    expect(await port('whole')).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('threads_run'),
    });
  });

  it('makes `splice run` fail where a buffer or a variable is not as expected', async () => {
    const folder = (await capture('one_launch')).inOut('0001-add');
    fs.writeFileSync(path.join(folder, 'expected/variable-1.bin'), Uint32Array.of(133));
    fs.writeFileSync(path.join(folder, 'expected/alloc-0.bin'), new Uint8Array(128));
    const { status, stdout } = await replay(folder);
    expect([status, ...stdout.split('\n').slice(1)]).toEqual([
      1,
      'allocation 0 differs from expected/ in 32 of 128 bytes, first at byte 0: 0x01, not 0x00',
      'variable threads_run differs from expected/ in 1 of 4 bytes, first at byte 0: 0x84, not 0x85',
    ]);
    expect((await replay(folder, '--no-expected')).status).toBe(0);
    expect((await replay(folder, '--out', path.join(folder, 'expected'))).status).toBe(2);
  });
});
