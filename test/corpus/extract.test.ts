import fs from 'node:fs';
import path from 'node:path';
import { execaSync } from 'execa';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { extractLibrary } from '../../corpus/extract.js';
import { readFatbins } from '../../corpus/fatbin/containers.js';
import { fnv1a64, hashModule } from '../../corpus/hashes.js';
import { findCudaTool } from '../../scripts/cuda-tools.js';
import { cubin, elf, entry, fatbin, pe } from './fatbins.js';
import { ENC5, fileWith, folderWith, kernelText, refusal } from '../ptx/helpers.js';

const [a, b, c] = ['a', 'b', 'c'].map((name) => kernelText('ret;\n'.repeat(20), name));
const extract = (bytes: Buffer, out = folderWith()) => extractLibrary(fileWith('lib', bytes), out);
const contentsOf = (folder: string) =>
  Object.fromEntries(
    fs.readdirSync(folder).map((name) => [name, fs.readFileSync(path.join(folder, name), 'utf8')]),
  );

describe('extraction', () => {
  const containers = [
    fatbin(cubin(86), entry(a), entry(b, { compression: 'lz4', sm: 90 })),
    // The signature as a constant in host code.
    Buffer.from('50ed55ba010010004889e54889e54889e54889e5', 'hex'),
    fatbin(cubin(86)),
    fatbin(entry(c, { compression: 'zstd' })),
  ];

  it.each([
    ['ELF', elf(...containers)],
    ['PE', pe(...containers)],
    ['bare', Buffer.concat(containers)],
  ])('reads plain, LZ4 and zstd entries of a file that is %s', async (_, bytes) => {
    const out = folderWith();
    const index = await extract(bytes, out);
    const { 'index.json': written, ...modules } = contentsOf(out);
    expect(modules).toEqual({
      '0000-00.sm_89.ptx': a,
      '0000-01.sm_90.ptx': b,
      '0002-00.sm_89.ptx': c,
    });
    expect(JSON.parse(written)).toEqual(index);
    expect(index).toMatchObject({ version: 1, source: 'lib' });
    expect(index.modules[2]).toEqual({
      file: '0002-00.sm_89.ptx',
      bytes: c.length,
      ...hashModule(Buffer.from(c)),
      entries: ['c'],
    });
  });

  const nvcc = findCudaTool('nvcc');
  it.skipIf(!nvcc).each([
    ['none', 'none'],
    ['speed', 'lz4'],
    ['size', 'zstd'],
  ])("agrees with cuobjdump on NVIDIA's own fatbin, mode %s", async (mode, compression) => {
    const [theirs, ours] = [folderWith(), folderWith()];
    const library = fileWith('k.fatbin', '');
    const image = `--image3=kind=ptx,sm=90a,file=${ENC5}`;
    const tool = (name: string) => path.join(path.dirname(nvcc!), name);
    execaSync(tool('fatbinary'), [`--create=${library}`, `--compress-mode=${mode}`, image]);
    execaSync(tool('cuobjdump'), ['-xptx', 'all', library], { cwd: theirs });

    await extractLibrary(library, ours);
    expect(readFatbins(fs.readFileSync(library), library).images).toMatchObject([{ compression }]);
    expect([contentsOf(ours)['0000-00.sm_90a.ptx']]).toEqual(Object.values(contentsOf(theirs)));
  });
});

describe('the output folder', () => {
  it("loses an earlier extraction's modules, but no edit and no other file", async () => {
    const out = folderWith({ 'mine.ptx': 'mine' });
    await extract(fatbin(entry(a), entry(b), entry(c)), out);
    fs.writeFileSync(path.join(out, '0000-02.sm_89.ptx'), 'edited');
    await extract(fatbin(entry(b)), out);
    expect(contentsOf(out)).toEqual({
      '0000-00.sm_89.ptx': b,
      '0000-02.sm_89.ptx': 'edited',
      'index.json': expect.any(String),
      'mine.ptx': 'mine',
    });
  });

  it.each(['0000-00.sm_89.ptx', 'index.json'])("is refused if %s is the user's", async (name) => {
    const out = folderWith({ [name]: '{}' });
    expect((await refusal(() => extract(fatbin(entry(a)), out))).diagnostic.code).toBe(
      'output-in-use',
    );
    expect(contentsOf(out)).toEqual({ [name]: '{}' });
  });

  it('is untouched if a later module is corrupt', async () => {
    const out = folderWith();
    await extract(fatbin(entry(a)), out);
    const before = contentsOf(out);
    await refusal(() => extract(fatbin(entry(b), entry('no code')), out));
    expect(contentsOf(out)).toEqual(before);
  });
});

it.each([
  [Buffer.from(a), 'it is not an ELF or PE file and holds no CUDA fatbin'],
  [elf(), 'it holds no PTX: no CUDA fatbin was found in it'],
  [
    pe(fatbin(cubin(86), cubin(89))),
    'it holds no PTX: its fatbins have only machine code, for sm_86, sm_89',
  ],
  [
    elf(fatbin(entry(a))).subarray(0, -64),
    'this ELF file is cut short or corrupt: its headers describe 464 bytes, and it has 400',
  ],
  [
    pe(fatbin(entry(a)), fatbin(entry(b))).subarray(0, 464),
    'this PE file is cut short or corrupt: its headers describe 800 bytes, and it has 464',
  ],
  [
    fatbin(entry(a)).subarray(0, 100),
    'the fatbin at byte 0 is cut short: it states 320 bytes of entries, and the file has 84 left',
  ],
  [fatbin(Buffer.alloc(80)), 'the fatbin entry at byte 16 is corrupt: it has no valid header'],
  [
    fatbin(entry(a, { compression: 'zstd', statedSize: 50 })),
    'the fatbin entry at byte 16 is corrupt: its zstd data does not decode to the stated 50 bytes',
  ],
  [
    fatbin(entry(a, { compression: 'lz4', statedSize: 50 })),
    'the fatbin entry at byte 16 is corrupt: its lz4 data does not decode',
  ],
  [
    fatbin(entry(a, { compression: 'zstd', statedSize: 2 ** 40 })),
    'module 0000-00.sm_89.ptx would decompress to 1099511627776 bytes; the limit is 134217728',
  ],
  [
    fatbin(...Array(129).fill(entry(a, { compression: 'lz4', statedSize: 2 ** 27 }))),
    'its PTX would decompress to 17314086912 bytes; the limit is 17179869184',
  ],
])('bad library %# is refused with its cause', async (bytes, message) => {
  expect((await refusal(() => extract(bytes))).message).toContain(`lib: ${message}`);
});

it('FNV-1a 64 follows its definition', () => {
  expect(fnv1a64(Buffer.from('a'))).toBe('af63dc4c8601ec8c');
  const step = (hash: bigint, byte: number) =>
    BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  fc.assert(
    fc.property(fc.uint8Array({ size: 'large' }), (bytes) => {
      expect(BigInt(`0x${fnv1a64(bytes)}`)).toBe(bytes.reduce(step, 0xcbf29ce484222325n));
    }),
    { seed: 1 },
  );
  expect(hashModule(Buffer.from('a\0\0'))).toEqual(hashModule(Buffer.from('a')));
});
