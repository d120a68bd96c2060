import fs from 'node:fs';
import path from 'node:path';
import { applyPatch } from 'diff';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { writeLaunchFolder } from '../../../oracle/launch-folder/write.js';
import { enc5Launch } from '../../../recipes/swin-enc5/launch.js';
import { swinEnc5 } from '../../../recipes/swin-enc5/recipe.js';
import { findCudaTool } from '../../../scripts/cuda-tools.js';
import { runLlvm } from '../../../support/llvm.js';
import { spliceInProcess as splice } from '../../support/cli-in-process.js';
import { temporaryProject } from '../../support/cli.js';

const standIn = fs.readFileSync(swinEnc5.standIn!, 'utf8');
const [firstLine, lastLine] = swinEnc5.cuts[0].standInLines!;
const ptxas = findCudaTool('ptxas');

/** The bundled recipe with some fields of its cut replaced. */
function variant({ cut = '' }) {
  return `import { swinEnc5 } from 'ptx-splice';
    export default { ...swinEnc5, cuts: [{ ...swinEnc5.cuts[0], ${cut} }] };`;
}

function lineOf(text: string, from = firstLine) {
  return standIn.split('\n').findIndex((line, index) => index >= from && line.includes(text)) + 1;
}

describe('splice --recipe swin-enc5', () => {
  it('is bit-exact on all three targets, within its budgets', async () => {
    const out = temporaryProject();
    const { status, stdout } = await splice(['--recipe', 'swin-enc5', '--jobs', '2', '--out', out]);
    expect(status).toBe(0);
    expect(stdout).toContain('the open stand-in');
    expect(stdout).toContain('6 budgets met');
    expect(stdout).toContain('gentle data, seed 1: 3 launches');
    const launches = [
      { blocks: 4, tokens: 16 * 15 },
      { blocks: 9, tokens: 19 * 13 },
      { blocks: 2, tokens: 9 * 6 },
    ];

    for (const target of ['gfx1100', 'gfx1201', 'gfx1201-fp8']) {
      expect(stdout).toContain(
        `${target.padEnd(11)}  bit-exact: 61 of 61 phases and all output buffers (2) identical`,
      );
      const { build, check, costs } = JSON.parse(
        fs.readFileSync(path.join(out, target, 'report.json'), 'utf8'),
      );
      expect(build.inlined.scratchBytes).toBe(0);
      expect(build.inlined.wmmaInstructions).toBeGreaterThan(0);
      expect(costs.budgets.map(({ status }) => status)).toEqual(Array(6).fill('met'));
      // One WMMA for each of a phase's mma, in each of its warps, in 15 blocks.
      const mmas = [...Array(10).fill(8 * 24), 8 * 48, 8 * 48, ...Array(48).fill(4 * 20), 4 * 10];
      const wmmas = costs.kernels[0].executed.phases.map(({ wmma }) => wmma / 15);
      expect(wmmas).toEqual([...mmas, 0]);
      for (const [number, { blocks, tokens }] of launches.entries()) {
        const { stages, buffers } = check.runs[number];
        // The layer's shapes: eight warps in phases 1-12 and four after.
        const perBlock =
          8 * (10 * 96 * 32 + 64 * 96 + 64 * 32) + 4 * 16 * (28 * 160 + 20 * 32 + 16);
        expect(stages.reduce((sum, { equal }) => sum + equal, 0)).toBe(blocks * perBlock);
        const release = buffers.filter((buffer) => buffer.build === 'release');
        expect(release.map(({ equal }) => equal)).toEqual([0, 0, tokens * 160, 0, tokens * 8]);
      }

      const bitcode = path.join(out, target, build.bitcode);
      const ir = (await runLlvm('opt', ['-S', bitcode])).toString();
      expect(ir).toContain('define hidden [5 x i32] @d4r_swin_enc5([5 x i32]');
      expect(ir).not.toMatch(
        /target-cpu|target-features|module\.flags|hip_cuid|\.used|optnone|splice_tap|!dbg/,
      );
    }
  });

  it('checks a capture without texels through its last stage, and says so', async () => {
    const launch = enc5Launch({ seed: 1, data: 'gentle', width: 8, height: 8 });
    const images = launch.images.map(({ argumentOffset, kind }) => ({ argumentOffset, kind }));
    const folder = temporaryProject();
    writeLaunchFolder(folder, { ...launch, images });
    const { status, stdout } = await splice([
      '--recipe',
      'swin-enc5',
      '--target',
      'gfx1201-fp8',
      '--launch',
      folder,
      '--no-derive',
    ]);
    expect(status).toBe(4);
    expect(stdout).toMatch(/INCONCLUSIVE.*\n +the tail was not run/);
  });
});

describe('the spliced PTX', () => {
  it('holds no mma, and is what the diff makes of the stand-in', async () => {
    const out = temporaryProject();
    const { stdout } = await splice(['cut', '--recipe', 'swin-enc5', '--diff', '--out', out]);
    const spliced = fs.readFileSync(path.join(out, 'gfx1100', 'spliced.ptx'), 'utf8');
    expect(standIn.match(/\bmma\./g)).toHaveLength(1306);
    expect(spliced).not.toMatch(/\bmma\./);
    expect(applyPatch(standIn, `${stdout}\n`) === spliced).toBe(true);
  });

  it('is the same for a stand-in saved as UTF-16 with CRLF, apart from its line breaks', async () => {
    const saved = Buffer.from(`\ufeff${standIn.replaceAll('\n', '\r\n')}`, 'utf16le');
    const cwd = temporaryProject({ 'saved.ptx': saved });
    const cut = async (...args: string[]) => {
      await splice(['cut', '--recipe', 'swin-enc5', '--out', '.', ...args], { cwd });
      return fs.readFileSync(path.join(cwd, 'gfx1100', 'spliced.ptx'), 'utf8');
    };
    const expected = (await cut()).replaceAll('\n', '\r\n');
    expect((await cut('--corpus', 'saved.ptx')) === expected).toBe(true);
  });

  it.skipIf(!ptxas)('is accepted by ptxas', async () => {
    const cwd = temporaryProject();
    await splice(['cut', '--recipe', 'swin-enc5', '--out', '.'], { cwd });
    const { exitCode, stderr } = await execa(ptxas!, ['-arch=sm_89', '-c', 'gfx1100/spliced.ptx'], {
      cwd,
    });
    expect([exitCode, stderr]).toEqual([0, '']);
  });
});

describe('a range that cannot be cut', () => {
  const scopeLine = lineOf('{ .reg');
  const branchLine = lineOf(' bra ', lineOf(' bra ') + 1);
  const unguarded = variant({ cut: 'guards: {}' });
  const cases = [
    [
      'splits a statement',
      unguarded,
      `${firstLine}-${lastLine - 1}`,
      `:${lastLine - 3}:`,
      'split a statement',
    ],
    ['splits a scope', unguarded, `${firstLine}-${scopeLine}`, `:${scopeLine}:`, 'split a scope'],
    ['is jumped into', unguarded, `${branchLine + 1}-${lastLine}`, `:${branchLine}:`, 'jumps into'],
    [
      'fails a guard',
      variant({}),
      `${firstLine - 1}-${lastLine}`,
      `:${firstLine - 1}:`,
      'must start with',
    ],
    [
      'lacks a phase',
      variant({}),
      `${firstLine}-${firstLine + 3}`,
      `:${firstLine}:`,
      'must hold 61 phases',
    ],
    [
      'leaves a live-out',
      variant({ cut: 'results: {}' }),
      `${firstLine}-${lastLine}`,
      ':21',
      'no result of',
    ],
  ];

  it.each(cases)('because it %s', async (_, recipe, lines, place, cause) => {
    const earlier = { 'out/gfx1100/spliced.ptx': 'earlier', 'out/gfx1100/report.json': 'earlier' };
    const cwd = temporaryProject({ 'recipe.ts': recipe, ...earlier });
    const { status, stderr } = await splice(
      ['--recipe', 'recipe.ts', '--lines', lines, '--out', 'out'],
      { cwd },
    );
    expect(status).toBe(2);
    expect(stderr).toContain(`swin-enc5.ptx${place}`);
    expect(stderr).toContain(cause);
    expect(fs.readdirSync(path.join(cwd, 'out'), { recursive: true })).toHaveLength(3);
    for (const file of Object.keys(earlier))
      expect(fs.readFileSync(path.join(cwd, file), 'utf8')).toBe('earlier');
  });

  it("is held to the original's lines in any module but the stand-in", async () => {
    const cwd = temporaryProject({ 'other.ptx': `// another build\n${standIn}` });
    const { status, stderr } = await splice(
      ['cut', '--recipe', 'swin-enc5', '--corpus', 'other.ptx'],
      { cwd },
    );
    expect([status, stderr]).toEqual([2, expect.stringContaining('other.ptx:11883: ')]);
  });
});
