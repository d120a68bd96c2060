import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { cubin, elf, entry, fatbin } from '../corpus/fatbins.js';
import { kernelText, mma } from '../ptx/helpers.js';
import { splice, temporaryProject } from '../support/cli.js';

const copy = kernelText('ret;', 'copy');
const gemm = kernelText(
  `${mma(10, 2, 4, 0)}\ntop: ${mma(10, 2, 4, 10)}\n@%p1 bra top;`,
  '_Z4gemmILi32EEvPf',
);
const library = elf(
  fatbin(entry(copy, { compression: 'zstd' })),
  fatbin(entry(gemm, { compression: 'lz4' })),
);

it('extracts a library, and lists it and its folder alike', async () => {
  const cwd = temporaryProject({ 'lib.so': library });
  expect(await splice(['corpus', 'extract', 'lib.so', '--out', 'ptx'], { cwd })).toEqual({
    status: 0,
    stdout: `Wrote 2 modules with 2 entries to ptx; ${path.join('ptx', 'index.json')} lists them.`,
    stderr: '',
  });
  for (const corpus of ['lib.so', 'ptx']) {
    const { stdout } = await splice(['corpus', 'list', corpus, '--rank'], { cwd });
    expect(stdout.split('\n')).toEqual([
      'module             lines  mma  in loops  multiply-adds  instruction                  port       entry',
      '0001-00.sm_89.ptx  1-5      2         1          2,048  mma.m16n8k8.f16.f16.f16.f16  can-match  gemm<32>',
      '0000-00.sm_89.ptx  1-3      0                                                                   copy',
      '',
      '2 modules, 2 entries, 2 mma',
    ]);
  }
});

it('lists what it can read, and fails for the rest', async () => {
  const cwd = temporaryProject({ 'a.ptx': copy, 'b.ptx': gemm, 'c.ptx': copy.slice(0, -3) });
  const { status, stdout } = await splice(['corpus', 'list', '.', '--match', 'GEMM<', '--json'], {
    cwd,
  });
  expect(status).toBe(2);
  expect(JSON.parse(stdout)).toMatchObject({
    version: 1,
    modules: [{ name: 'a.ptx' }, { name: 'b.ptx' }],
    entries: [{ module: 'b.ptx', demangled: 'void gemm<32>(float*)', mma: 2, multiplyAdds: 2048 }],
    problems: [{ code: 'ptx-truncated', location: { file: 'c.ptx', line: 2 } }],
  });
});

it('explains a library with no PTX, and writes nothing', async () => {
  const cwd = temporaryProject({ 'lib.so': elf(fatbin(cubin(89))) });
  const { status, stderr } = await splice(['corpus', 'extract', 'lib.so', '--out', 'ptx'], { cwd });
  expect([status, ...stderr.split('\n')]).toEqual([
    2,
    'error: lib.so: it holds no PTX: its fatbins have only machine code, for sm_89',
    '  ZLUDA needs PTX too. Look for a build that embeds it (code=compute_XX).',
  ]);
  expect(fs.readdirSync(cwd)).toEqual(['lib.so']);
});

it("ranks by a capture's executed work, and groups a template's instances", async () => {
  const product =
    'mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%a, %b}, {%a, %b}, {%a}, {%a, %b};';
  const kernel = (name: string, products: number, trips: number) => `.entry ${name}() {
    .reg .b32 %a, %b, %trip; .reg .pred %again;
    mov.b32 %a, 0; mov.b32 %b, 0; mov.b32 %trip, 0;
    top: ${product.repeat(products)}
    add.u32 %trip, %trip, 1; setp.lt.u32 %again, %trip, ${trips}; @%again bra top;
    ret; }`;
  const [looped, unrolled] = ['_Z4gemmILi1EEvv', '_Z4gemmILi2EEvv'];
  const kernels = [kernel('idle', 5, 1), kernel(unrolled, 3, 1), kernel(looped, 1, 10)];
  const counted = (name: string, launches: number, threads: number) => {
    return { name, launches, threads, folders: [], notes: [] };
  };
  const cwd = temporaryProject({
    'k.ptx': ['.version 8.0', '.target sm_80', '.address_size 64', ...kernels].join('\n'),
    'run/1/manifest.txt': `kernel ${looped}\nlaunch 100 1 1 64 1 1 0`,
    'run/2/manifest.txt': `kernel ${unrolled}\nlaunch 1 1 1 32 1 1 0`,
    'run/1/args.bin': '',
    'run/2/args.bin': '',
    'run/capture.json': JSON.stringify({
      format: 'splice-capture',
      version: 1,
      kernels: [counted(looped, 1, 6400), counted(unrolled, 7, 7 * 32)],
      graphLaunches: 0,
    }),
  });
  const list = (...options: string[]) =>
    splice(['corpus', 'list', 'k.ptx', '--launch', 'run', ...options], { cwd });
  expect(JSON.parse((await list('--json')).stdout).entries).toMatchObject([
    { name: looped, executed: { launches: 1, multiplyAdds: 100 * 2 * 10 * 1024 } },
    { name: unrolled, executed: { launches: 7, multiplyAdds: 7 * 3 * 1024 } },
    { name: 'idle' },
  ]);
  expect((await list('--group')).stdout.split('\n')).toEqual([
    'instances  multiply-adds  launches   executed  instruction                  kernel',
    '        2          3,072         8  2,069,504  mma.m16n8k8.f16.f16.f16.f16  gemm',
    '        1          5,120                       mma.m16n8k8.f16.f16.f16.f16  idle',
    '',
    '1 module, 3 entries, 9 mma; 2 groups shown',
  ]);
});
