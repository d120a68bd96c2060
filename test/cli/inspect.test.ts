import { describe, expect, it } from 'vitest';
import { reportRange } from '../../cli/inspect/range-report.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { analyseKernel, formatLines } from '../../splicer/kernel.js';
import { ENC5, kernelText, mma } from '../ptx/helpers.js';
import { splice, temporaryProject } from '../support/cli.js';

const looped = kernelText(
  [
    '.shared .b32 tile[64]; ld.param.u64 %rd1, [out];',
    'ld.shared.v4.u32 {%r2, %r3, %r10, %r11}, [tile];',
    'top:',
    'ld.global.u32 %r4, [%rd1];',
    mma(10, 2, 4, 10),
    'mov.u32 %r5, %tid.x;',
    'bar.sync 0;',
    'setp.eq.u32 %p1, %r5, %r10;',
    '@%p1 bra top;',
    mma(12, 10, 4, 2),
    'st.global.u32 [%rd1], %r12;',
  ].join('\n'),
);
const inspect = (...args: string[]) =>
  splice(['inspect', 'k.ptx', ...args], { cwd: temporaryProject({ 'k.ptx': looped }) });

it("shows an entry's phases", async () => {
  const { status, stdout } = await inspect();
  expect(status).toBe(0);
  expect(stdout.slice(stdout.indexOf('Parameters'))).toMatchInlineSnapshot(`
    "Parameters    8 bytes
      read        u64@0
    Shared        tile (256 bytes)

    2 phases, 2 mma
      2 x mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16
        WMMA port: can-match (ZLUDA with d4r's patches lowers it to WMMA; a port must keep its order of k)

    phase  lines  mma  M x N x K  port       fed by  in loop  before it
        1  6        1  16x8x8     can-match  C:1     4-10     1 param load, 1 shared load, 1 global load
        2  11       1  16x8x8     can-match  A:1              1 barrier, 1 arithmetic, 1 branch

    After them    1 global store"
  `);
});

it('shows what crosses a range inside a loop', async () => {
  const { status, stdout } = await inspect('--lines', '5-8');
  expect(status).toBe(0);
  expect(stdout.slice(stdout.indexOf('Lines'))).toMatchInlineSnapshot(`
    "Lines 5-8 can be cut: 4 instructions
    Phases        1
    In loop       4-10
    Barriers      x1 (line 8)
    Memory        global load x1 (line 5)

    Live in: 5 registers
      1.A         %r2, %r3
      1.C         %r10, %r11
      other       %rd1

    Exit by falling through (line 8), live out: 4 registers
      1.D         %r10, %r11
      returned    %r4
      recomputed  %r5"
  `);
});

it('says why a range cannot be cut, as text and as JSON', async () => {
  const [text, json] = [await inspect('--lines', '3-9'), await inspect('--lines', '3-9', '--json')];
  expect([text.status, json.status]).toEqual([2, 2]);
  expect(text.stderr).toContain('k.ptx:10:1: this branch jumps into lines 3-9');
  expect(text.stderr).toContain('The nearest range that can be cut is --lines 3-10.');
  expect(JSON.parse(json.stdout).range).toMatchObject({
    cuttable: false,
    problem: { code: 'jump-into-range' },
    nearest: { firstLine: 3, lastLine: 10 },
  });
});

it("reports the enc5 stand-in's parameter fields, shared memory and phases", async () => {
  const { parameters, shared, phases } = JSON.parse(
    (await splice(['inspect', ENC5, '--json'])).stdout,
  );
  const offsets = parameters.fields.map(({ offset }: { offset: number }) => offset);
  expect([parameters.blockSize, offsets]).toEqual([144, [0, 4, 8, 40, 48, 80, 82, 88, 112]]);
  expect(shared).toMatchObject([{ bytes: 16384 }]);
  expect(phases).toHaveLength(61);
  expect(phases[12]).toMatchObject({ m: 16, n: 160, k: 32, before: { barrier: 2, branch: 1 } });
});

describe('the nearest range that can be cut', () => {
  const filler = 'add.s32 %r1, %r1, 1;\n'.repeat(40);
  it.each([
    ['takes in a split statement', 'ret;\nadd.s32 %r1,\n%r1,\n1;', 4, 5, '3-5'],
    ['takes in a carry', 'add.cc.u32 %r1, %r1, 1;\naddc.u32 %r2, %r2, 0;', 3, 3, '2-3'],
    ['drops a stray brace', `${filler}{\n${filler}}`, 2, 42, '2-41'],
    ['reaches far for a branch', `@%p1 bra L;\n${filler}${filler}L:\n${filler}`, 40, 123, '2-123'],
    ['does not exist outside the entry', 'ret;', 50, 60, undefined],
  ])('%s', (_, body, firstLine, lastLine, expected) => {
    const module = parsePtx(kernelText(body), 'k.ptx');
    const report = reportRange(analyseKernel(module, module.functions[0]), { firstLine, lastLine });
    if (report.cuttable) throw new Error('the range was accepted');
    expect(report.nearest ? formatLines(report.nearest) : undefined).toBe(expected);
  });
});
