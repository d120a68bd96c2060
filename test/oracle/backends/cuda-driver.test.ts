import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parsePtx } from '../../../ptx/syntax/parse.js';
import type { ImageArgument, Launch } from '../../../emulator/machine/launch.js';
import { Card, runOnCard, withCard } from '../../../oracle/backends/cuda-driver.js';
import type { PtxModule } from '../../../ptx/syntax/ast.js';
import { runLlvm } from '../../../support/llvm.js';

function runLaunchOnCard(module: PtxModule, launch: Launch, { library }: { library: string }) {
  return withCard(
    (card) => ({
      allocations: runOnCard(card, card.loadModule(module), launch),
      card: card.description,
    }),
    library,
  );
}

const PTX = `.version 8.0
.target sm_80
.address_size 64
.visible .entry echo(.param .u16 value, .param .u64 out) { ret; }
.visible .entry inspect(.param .u64 texture, .param .u64 out) { ret; }
.visible .entry crash() { ret; }
`;
const module = parsePtx(PTX, 'k.ptx');

const echo: Launch = {
  kernel: 'echo',
  grid: [2, 3, 4],
  block: [5, 6, 7],
  dynamicSharedBytes: 60_000,
  args: Uint8Array.from({ length: 16 }, (_, index) => (index === 0 ? 42 : 0)),
  allocations: [{ base: 0x1000, bytes: new Uint8Array(44) }],
  pointers: [{ argumentOffset: 8, allocation: 0, offset: 4 }],
  images: [],
};

const texels = Uint8Array.from({ length: 12 }, (_, index) => index + 1);
const image = { allocation: 1, width: 3, height: 2, channels: 2, format: 'u8' } as const;
const inspect = (argument: Partial<ImageArgument>): Launch => ({
  ...echo,
  kernel: 'inspect',
  allocations: [...echo.allocations, { base: 0x2000, bytes: texels }],
  images: [{ argumentOffset: 0, kind: 'texture', image, ...argument }],
});

const wordsOf = (bytes: Uint8Array) => [...new Uint32Array(bytes.buffer)];

it('says that there is no driver, with exit status 3', async () => {
  const library = path.join(os.tmpdir(), 'no-such-folder', 'libcuda.so.1');
  await expect(runLaunchOnCard(module, echo, { library })).rejects.toMatchObject({
    status: 3,
    diagnostic: { code: 'no-driver', message: expect.stringContaining(library) },
  });
});

describe.skipIf(process.platform !== 'linux')('on a fake driver', () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'splice-driver-'));
  const library = path.join(folder, 'driver.so');
  const run = (launch: Launch) => runLaunchOnCard(module, launch, { library });

  async function buildDriver(file: string, ...flags: string[]) {
    const source = path.join(import.meta.dirname, 'fake-driver.c');
    await runLlvm('clang', ['-c', '-fPIC', '-ffreestanding', ...flags, source, '-o', `${file}.o`]);
    await runLlvm('ld.lld', ['-shared', `${file}.o`, '-o', file]);
  }
  beforeAll(() => buildDriver(library));
  afterAll(() => fs.rmSync(folder, { recursive: true }));

  it('passes the shape, each parameter and the patched pointer, and names the card', async () => {
    const { allocations, card } = await run(echo);
    expect(wordsOf(allocations[0])).toEqual([0, 42, 2, 3, 4, 5, 6, 7, 60_000, 60_000, 1]);
    expect(card).toEqual({ name: 'Fake', architecture: 'sm_89', cudaVersion: '12.4' });
    expect(echo.args.subarray(8)).toEqual(new Uint8Array(8));
  });

  it('describes a texture to the driver and brings its texels back', async () => {
    const sampler = {
      filter: 'linear',
      addressModes: ['mirror', 'border'],
      normalizedCoordinates: true,
    } as const;
    const { allocations } = await run(inspect({ image: { ...image, format: 'snorm8' }, sampler }));
    expect(wordsOf(allocations[0]).slice(1, 10)).toEqual([3, 2, 0xc7, 2, 2, 3, 0, 1, 2]);
    expect(allocations[1]).toEqual(texels);
  });

  it('makes an array with the 2D call under ZLUDA', async () => {
    const asZluda = path.join(folder, 'zluda.so');
    await buildDriver(asZluda, '-DAS_ZLUDA');
    const launch = inspect({ image: { ...image, format: 'snorm8' } });
    const { allocations } = await runLaunchOnCard(module, launch, { library: asZluda });
    expect(wordsOf(allocations[0]).slice(1, 5)).toEqual([3, 2, 0xc7, 2]);
  });

  it('reads integer texels as integers, clamped, by default', async () => {
    const { allocations } = await run(inspect({}));
    expect(wordsOf(allocations[0]).slice(3, 10)).toEqual([1, 2, 1, 1, 0, 0, 1]);
  });

  it('sets a module variable, and frees what each launch made', async () => {
    const card = await Card.open(library);
    const loaded = card.loadModule(module);
    loaded.setVariable('bias', Uint8Array.of(100, 0, 0, 0));
    runOnCard(card, loaded, inspect({}));
    const words = wordsOf(runOnCard(card, loaded, echo)[0]);
    expect({ value: words[1], liveObjects: words[10] }).toEqual({ value: 142, liveObjects: 1 });
    expect(() => loaded.setVariable('bias', new Uint8Array(8))).toThrow('that holds 8 bytes');
    expect(() => loaded.setVariable('other', new Uint8Array(4))).toThrow('no variable other');
    card.close();
  });

  it("reports the compiler's log at the line that it names", async () => {
    const refused = parsePtx(`// refuse\n${PTX}`, 'k.ptx');
    await expect(runLaunchOnCard(refused, echo, { library })).rejects.toMatchObject({
      status: 2,
      message:
        'k.ptx:3: the driver cannot compile the module: fake cause (CUDA error 218)\n' +
        'ptxas application ptx input, line 3; error : refused',
    });
  });

  const pointerToImage = [{ argumentOffset: 8, allocation: 1, offset: 0 }];
  it.each<[string, number, Launch]>([
    ['card-fault', 1, { ...echo, kernel: 'crash' }],
    ['entry-not-found', 2, { ...echo, kernel: 'other' }],
    ['arguments-too-short', 2, { ...echo, args: new Uint8Array(8), pointers: [] }],
    ['no-texels', 3, inspect({ image: undefined })],
    ['aliased-image', 3, { ...inspect({}), pointers: pointerToImage }],
    ['driver-failed', 3, inspect({ kind: 'surface' })],
  ])('fails with %s and status %i', async (code, status, launch) => {
    await expect(run(launch)).rejects.toMatchObject({ status, diagnostic: { code } });
  });

  it('says that a driver has no card', async () => {
    const withoutCard = path.join(folder, 'no-card.so');
    await buildDriver(withoutCard, '-DWITHOUT_CARD');
    await expect(Card.open(withoutCard)).rejects.toMatchObject({
      status: 3,
      diagnostic: { code: 'no-card' },
    });
  });
});
