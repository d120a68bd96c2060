import { describe, expect, it } from 'vitest';
import { findFeeds } from '../../ptx/analysis/feeds.js';
import { findPhases, phasesFromLines, type Phase } from '../../ptx/analysis/phases.js';
import { portVerdictOf } from '../../ptx/zluda/matrix-forms.js';
import type { PtxFunction } from '../../ptx/syntax/ast.js';
import { registersIn } from '../../ptx/syntax/operands.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { readPtxFile } from '../../ptx/syntax/read.js';
import { ENC5, kernel, kernelText, mma, names, refusal } from './helpers.js';

const phasesOf = (...lines: string[]) => findPhases(kernel(lines.join('\n')));
const shapeOf = ({ shape: { m, n, k }, mmas }: Phase) => `${m}x${n}x${k} of ${mmas.length}`;
const repeated = <T>(count: number, items: T[]) =>
  Array.from({ length: count }, () => items).flat();
const feedsOf = (fn: PtxFunction) =>
  findFeeds(fn, findPhases(fn)).map(
    ({ from, to, operand, through }) =>
      `${from}${through === 'memory' ? '~' : '>'}${to}.${operand}`,
  );

describe('the enc5 stand-in', () => {
  const [entry] = readPtxFile(ENC5).functions;
  const phases = findPhases(entry);

  it("has the layer's 61 phases", () => {
    expect(phases.map(shapeOf)).toEqual([
      ...repeated(10, ['96x32x32 of 24']),
      '64x96x32 of 48',
      '64x32x96 of 48',
      ...repeated(8, ['16x160x32 of 20']),
      ...repeated(20, ['16x32x160 of 20', '16x160x32 of 20']),
      '16x16x160 of 10',
    ]);
    expect(phases.every(({ isGrid }) => isGrid)).toBe(true);
  });

  it('has its tiles in row-major order', () => {
    for (const { chains, shape, form } of phases) {
      const tileColumns = shape.n / form.n;
      const places = chains.map(({ row, column }) => row * tileColumns + column);
      expect(places).toEqual(chains.map((_, index) => index));
    }
  });

  it('feeds attention and the MLP as the layer does', () => {
    const feeds = feedsOf(entry);
    const into = (phase: number) => feeds.filter((feed) => feed.includes(`${phase}.`, 2)).join(' ');
    expect([11, 12, 14, 24, 61].map(into)).toEqual([
      '9>11.A 9>11.B',
      '11>12.A 10>12.B',
      '12~14.A 13>14.C',
      '23>24.A 22>24.C',
      '60>61.A',
    ]);
  });
});

describe('a group of mma', () => {
  it.each([
    ['a load', 'ld.shared.u32 %r50, [%r0];', mma(12, 2, 50, 0), 1],
    ['a label that nothing jumps to', 'debug:', mma(12, 2, 5, 0), 1],
    ['its result as C', '', mma(12, 2, 5, 10), 1],
    ['a copy of its result as C', 'mov.b32 %r50, %r10;', mma(12, 2, 5, 50), 1],
    ['a result that was overwritten', 'mov.b32 %r10, 0;', mma(12, 2, 10, 0), 1],
    ['a barrier', 'bar.sync 0;', mma(12, 2, 5, 0), 2],
    ['a branch', '@%p1 ret;', mma(12, 2, 5, 0), 2],
    ['a branch target', 'top:', `${mma(12, 2, 5, 0)} bra top;`, 2],
    ['its result as A', '', mma(12, 10, 5, 0), 2],
    ['a function of its result as B', 'not.b32 %r50, %r10;', mma(12, 2, 50, 0), 2],
    ['a function of its result as C', 'not.b32 %r50, %r10;', mma(12, 2, 5, 50), 2],
  ])('meets %s', (_, between, next, count) => {
    expect(phasesOf(mma(10, 2, 4, 0), between, next)).toHaveLength(count);
  });

  it('is split into runs only if each has 8', () => {
    const run = (count: number) => repeated(count, [mma(10, 2, 4, 10), 'mov.b32 %r9, 0;']);
    const load = 'ld.shared.u32 %r4, [%r0];';
    expect(phasesOf(...run(8), load, ...run(9)).map(shapeOf)).toEqual([
      '16x8x64 of 8',
      '16x8x72 of 9',
    ]);
    expect(phasesOf(...run(8), load, ...run(7)).map(shapeOf)).toEqual(['16x8x120 of 15']);
  });
});

describe('chains', () => {
  const places = ({ chains }: Phase) => chains.map(({ row, column }) => `${row},${column}`);

  it('pass through copies, packing and unpacking', () => {
    const [{ chains }] = phasesOf(
      mma(10, 2, 4, 0),
      'mov.b64 %rd1, {%r10, %r11}; mov.b64 %rd2, %rd1; mov.b64 {%r20, %r21}, %rd2;',
      mma(12, 6, 5, 20),
    );
    const registers = [chains[0].seed, chains[0].result].map((operands) =>
      names(operands.flatMap(registersIn).map(({ register }) => register)),
    );
    expect([chains.length, ...registers]).toEqual([1, '%r0 %r1', '%r12 %r13']);
  });

  it.each([
    ['swapped halves', 'mov.b32 %r20, %r11; mov.b32 %r21, %r10;'],
    ['a predicated copy', 'mov.b32 %r20, %r10; @%p1 mov.b32 %r21, %r11;'],
  ])('do not pass through %s', (_, copies) => {
    expect(phasesOf(mma(10, 2, 4, 0), copies, mma(12, 6, 5, 20))[0].chains).toHaveLength(2);
  });

  it('are placed as their operands first appear, not by register', () => {
    const [phase] = phasesOf(
      mma(10, 6, 5, 0),
      mma(12, 2, 5, 0),
      'mov.b32 %r8, %r5; ld.shared.u32 %r5, [%r0];',
      mma(14, 2, 5, 0),
      mma(16, 6, 5, 0),
    );
    expect([shapeOf(phase), ...places(phase)]).toEqual([
      '32x16x8 of 4',
      '0,0',
      '1,0',
      '1,1',
      '0,1',
    ]);
  });

  it.each([
    ['a tile is missing', [mma(10, 2, 4, 0), mma(12, 2, 5, 0), mma(14, 6, 4, 0)]],
    ['a tile is repeated', [mma(10, 2, 4, 0), mma(12, 2, 4, 0), mma(14, 6, 4, 0)]],
    ['a result is used twice', [mma(10, 2, 4, 0), ...[12, 14, 16].map((d) => mma(d, 2, 4, 10))]],
  ])('are stacked if %s', (_, lines) => {
    const [phase] = phasesOf(...lines);
    expect([phase.isGrid, ...places(phase)]).toEqual([false, '0,0', '1,0', '2,0']);
  });
});

it('a phase in a loop feeds itself and what follows', () => {
  const body = `top: ${mma(10, 2, 4, 10)} @%p1 bra top; ${mma(12, 10, 4, 0)}`;
  expect(feedsOf(kernel(body))).toEqual(['1>1.C', '1>2.A']);
});

it.each([
  ['wmma.mma.sync.aligned.row.col.m16n16k16.f16.f16', 'f16 f16 f16 f16', 'can-match'],
  ['wmma.mma.sync.aligned.row.row.m16n16k16.f16.f16', 'f16 f16 f16 f16', 'structure-only'],
  ['wmma.mma.sync.aligned.row.col.m32n8k16.f32.f16', 'f32 f16 f16 f16', 'structure-only'],
  ['mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32', 's32 s8 s8 s32', 'can-match'],
  ['mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32', 'f32 f16 f16 f32', 'structure-only'],
  ['mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32', 'f32 tf32 tf32 f32', 'none'],
  ['mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16', 'f16 f16 f16 f16', 'none'],
])('%s has its types and its prospects', (mnemonic, types, portability) => {
  const [{ form }] = phasesOf(`${mnemonic} {%r1}, {%r2}, {%r3}, {%r4};`);
  expect(Object.values(form.types).join(' ')).toBe(types);
  expect(portVerdictOf(form).portability).toBe(portability);
});

describe('phases given by lines', () => {
  const body = [mma(10, 2, 4, 0), 'next: bar.sync 0;', mma(12, 6, 5, 10), '@%p1 bra next;'];
  const module = parsePtx(kernelText(body.join('\n')), 'k.ptx');
  const from = (...ranges: [number, number][]) =>
    phasesFromLines(
      module,
      module.functions[0],
      ranges.map(([firstLine, lastLine]) => ({ firstLine, lastLine })),
    );

  it('may span what would end a group', () => {
    expect(from([2, 4]).map(shapeOf)).toEqual(['16x8x16 of 2']);
  });

  it('must hold an mma and be in order', async () => {
    expect((await refusal(() => from([3, 3]))).message).toBe(
      'k.ptx:3: phase 1 (lines 3-3) holds no mma of k',
    );
    expect((await refusal(() => from([2, 4], [4, 5]))).message).toBe(
      'k.ptx:4: phase 2 (lines 4-5) must start after phase 1, which ends on 4',
    );
  });
});
