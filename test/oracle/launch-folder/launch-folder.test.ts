import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, it } from 'vitest';
import type { Launch } from '../../../emulator/machine/launch.js';
import { readLaunchFolder } from '../../../oracle/launch-folder/read.js';
import { writeLaunchFolder } from '../../../oracle/launch-folder/write.js';
import { SpliceError } from '../../../support/errors.js';
import { packagePath } from '../../../support/package-root.js';

const root = fs.mkdtempSync(path.join(os.tmpdir(), 'splice-launch-'));
afterAll(() => fs.rmSync(root, { recursive: true }));

const MANIFEST = `kernel k
launch 2 1 1 32 1 1 0
args 32
alloc 0 0x1000 16
pointer 0 0 4
alloc 1 0x2000 24
texture 8
surface 16
`;

type Files = Record<string, string | Buffer | undefined>;

function folderWith(files: Files, name = 'launch'): string {
  const folder = path.join(fs.mkdtempSync(path.join(root, 'case-')), name);
  fs.mkdirSync(folder);
  const defaults: Files = {
    'manifest.txt': MANIFEST,
    'args.bin': Buffer.alloc(32),
    'alloc-0.bin': Buffer.alloc(16, 1),
    'alloc-1.bin': Buffer.alloc(24, 2),
  };
  for (const [file, content] of Object.entries({ ...defaults, ...files })) {
    if (content !== undefined) fs.writeFileSync(path.join(folder, file), content);
  }
  return folder;
}

function refusal(files: Files): string {
  const folder = folderWith(files);
  try {
    readLaunchFolder(folder);
  } catch (error) {
    expect(error).toMatchObject({ status: 2 });
    return (error as Error).message.replace(folder + path.sep, '');
  }
  throw new Error('the folder loaded');
}

describe('reading', () => {
  it('loads a recorded launch', () => {
    const launch = readLaunchFolder(packagePath('test/fixtures/launches/mma-f16'));
    expect(launch).toMatchObject({ kernel: 'f16', grid: [64, 1, 1], block: [32, 1, 1] });
    expect(launch.allocations.map(({ bytes }) => bytes.length)).toEqual([
      32768, 16384, 16384, 16384,
    ]);
    expect(launch.allocations[3].base).toBe(0x7f0003000000);
    expect(launch.pointers[2]).toEqual({ argumentOffset: 16, allocation: 2, offset: 0 });
  });

  it('leaves a handle without texels without an image', () => {
    expect(readLaunchFolder(folderWith({})).images).toEqual([
      { argumentOffset: 8, kind: 'texture' },
      { argumentOffset: 16, kind: 'surface' },
    ]);
  });

  it.each<[string, string | Buffer]>([
    ['CRLF', MANIFEST.replaceAll('\n', '\r\n')],
    ['a byte order mark', `\ufeff${MANIFEST}`],
    ['UTF-16', Buffer.from(`\ufeff${MANIFEST}`, 'utf16le')],
    ['blank lines, tabs and padding', MANIFEST.replaceAll('\n', ' \n\n  ').replaceAll(' ', '\t')],
    [
      'unknown tags and comments',
      `# a capture\nframe 7\n${MANIFEST.replace('32\n', '32 # all\n')}`,
    ],
    ['no args line and no last newline', MANIFEST.replace('args 32\n', '').trim()],
    ['another order', `alloc 1 8192 24\n${MANIFEST.replace('alloc 1 0x2000 24\n', '')}`],
  ])('is not troubled by %s', (_, manifest) => {
    const launch = readLaunchFolder(folderWith({ 'manifest.txt': manifest }));
    expect(launch).toEqual(readLaunchFolder(folderWith({})));
  });
});

describe('refusing', () => {
  it.each([
    ['version 2', '9: this splice reads version 1 of the format, not 2'],
    ['kernel other', '9: there is already a kernel line'],
    ['alloc 1 0x3000 24', '9: allocation 1 is declared twice'],
    ['alloc 3 0x3000 8', '9: allocations are numbered from 0 without gaps, and 2 is missing'],
    ['alloc 2 0x100f 8', '9: allocation 2 overlaps allocation 0'],
    ['alloc 2 0x3000 1e3', '9: the size must be a whole number from 0 to 1610612736, not "1e3"'],
    ['alloc 2 0x3000 1610612736', '9: the allocations so far hold 1610612776 bytes; the limit'],
    ['alloc 2 0x7ffffffffff8 16', '9: allocation 2 ends above the highest address, 2^47'],
    ['pointer 28 0 0', '9: a pointer at byte 28 does not fit in the 32 bytes of args.bin'],
    ['pointer 4 0 0', '9: byte 4 of the arguments is already a pointer'],
    ['pointer 24 2 0', '9: no alloc line declares allocation 2'],
    ['pointer 24 0 17', '9: the offset in allocation 0 must be a whole number from 0 to 16'],
    ['pointer 24 0', '9: the pointer line lacks the offset in allocation 0'],
    ['pointer 24 0 0 0', '9: the pointer line has a field too many: "0"'],
    ['image 0 1 3 2 4 u8', '9: no texture or surface line has the argument offset 0'],
    ['image 8 1 3 2 4 f16', '9: this image takes 48 bytes, but allocation 1 has 24'],
    ['image 8 1 4 2 3 u8', '9: the number of channels must be one of 1, 2, 4, not "3"'],
    ['image 8 1 3 2 4 u8\nimage 8 1 3 2 4 s8', '10: the texture at 8 already has its image'],
    ['sampler 16 point clamp clamp texels', '9: a surface has no sampler'],
    ['sampler 8 cubic', '9: the filter must be one of point, linear, not "cubic"'],
  ])('the line "%s"', (line, message) => {
    expect(refusal({ 'manifest.txt': MANIFEST + line })).toContain(`manifest.txt:${message}`);
  });

  it.each([
    ['launch 0 1 1 32 1 1 0', ":2: the grid's x must be a whole number from 1 to 2147483647"],
    ['launch 1 1 1 32 32 2 0', ':2: the block has 2048 threads; the limit is 1024'],
    ['', ': there is no launch line'],
  ])('the shape "%s"', (line, message) => {
    const manifest = MANIFEST.replace(/launch.*/, line);
    expect(refusal({ 'manifest.txt': manifest })).toContain(`manifest.txt${message}`);
  });

  it.each([
    ['alloc-1.bin', Buffer.alloc(23), 'the file has 23 bytes, but the manifest says 24'],
    ['alloc-1.bin', undefined, 'cannot read: no such file or folder'],
    ['args.bin', Buffer.alloc(40), 'the file has 40 bytes, but the manifest says 32'],
    ['manifest.txt', undefined, 'cannot read: no such file or folder'],
  ])('a wrong or missing %s', (file, content, message) => {
    expect(refusal({ [file]: content })).toBe(`${file}: ${message}`);
  });

  it('any damaged manifest with an explanation, or else loads it', () => {
    const folder = folderWith({});
    const fields = `${MANIFEST}image 8 1 3 2 4 u8`.split(/(\s)/);
    const field = fc.constantFrom('', '\n', '-1', '7', '0x', '9'.repeat(30), 'alloc', '\0');
    const property = fc.property(fc.nat(fields.length - 1), field, (index, replacement) => {
      fs.writeFileSync(path.join(folder, 'manifest.txt'), fields.with(index, replacement).join(''));
      try {
        expect(readLaunchFolder(folder).allocations).toHaveLength(2);
      } catch (error) {
        expect(error).toBeInstanceOf(SpliceError);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("d4r's image dumps", () => {
  const texels = Buffer.from([1, 2, 3, 4, 5, 6, 7, 8]);

  it('give a texture its texels and a surface only its shape', () => {
    const launch = readLaunchFolder(
      folderWith({
        'launch-007-k-arg008-texture-2x1x4-fmt194.bin': texels,
        'launch-007-k-arg016-surface-1x2x2-fmt16.bin': texels,
        'launch-008-other-arg008-texture-1x1x1-fmt1.bin': texels,
      }),
    );
    expect(launch.images.map(({ image }) => image)).toEqual([
      { allocation: 2, width: 2, height: 1, channels: 4, format: 'unorm8' },
      { allocation: 3, width: 1, height: 2, channels: 2, format: 'f16' },
    ]);
    expect(launch.allocations.slice(2).map(({ bytes }) => bytes)).toEqual([
      texels,
      Buffer.alloc(8),
    ]);
    expect(new Set(launch.allocations.map(({ base }) => base)).size).toBe(4);
  });

  it('of several launches are told apart by the name of the replay folder', () => {
    const dumps = {
      'launch-007-k-arg008-texture-8x1x1-fmt1.bin': texels,
      'launch-031-k-arg008-texture-1x8x1-fmt1.bin': texels,
    };
    expect(readLaunchFolder(folderWith(dumps, 'replay-000031-k')).images[0].image?.height).toBe(8);
    expect(refusal(dumps)).toContain('2 dumps fit the texture at argument 8');
  });

  it.each([
    ['3x1x4-fmt1', 'the file has 8 bytes, but its name says 12'],
    ['2x1x4-fmt145', 'array format 145 is none of'],
    ['2x1x3-fmt1', 'an image has 1, 2 or 4 channels, not 3'],
    ['0x1x1-fmt1', "an image's width and height are from 1 to 32768"],
  ])('named %s are refused', (shape, message) => {
    const file = `launch-007-k-arg008-texture-${shape}.bin`;
    expect(refusal({ [file]: texels })).toContain(`${file}: ${message}`);
  });
});

it('reads back what it wrote, and leaves other files alone', () => {
  const launch: Launch = {
    kernel: 'blur',
    grid: [5, 3, 2],
    block: [32, 1, 8],
    dynamicSharedBytes: 512,
    args: Buffer.alloc(24, 9),
    allocations: [
      { name: 'the weights', base: 0x7f00_0000_0000, bytes: Buffer.alloc(5, 1) },
      { base: 0x7f02_0000_0000, bytes: Buffer.alloc(24, 2) },
    ],
    pointers: [{ argumentOffset: 16, allocation: 0, offset: 5 }],
    images: [
      {
        argumentOffset: 0,
        kind: 'texture',
        image: { allocation: 1, width: 3, height: 2, channels: 2, format: 'f16' },
        sampler: {
          filter: 'linear',
          addressModes: ['wrap', 'border'],
          normalizedCoordinates: true,
        },
      },
      { argumentOffset: 8, kind: 'surface' },
    ],
  };
  const folder = folderWith({ 'notes.txt': 'mine' });
  writeLaunchFolder(folder, launch);
  expect(readLaunchFolder(folder)).toEqual(launch);
  expect(fs.readFileSync(path.join(folder, 'notes.txt'), 'utf8')).toBe('mine');
});
