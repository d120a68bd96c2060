import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { runLaunch } from '../../emulator/machine/machine.js';
import { parseProfile } from '../../emulator/numerics/profile.js';
import { ptxProgram } from '../../emulator/ptx/program.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { findRegion } from '../../splicer/cut/region.js';
import { analyseKernel } from '../../splicer/kernel.js';
import { neededNumerics } from '../../splicer/needed-numerics.js';
import { parseTarget } from '../../support/target.js';
import { launchOf } from '../emulator/rdna/toolchain.js';
import { spliceInProcess } from '../support/cli-in-process.js';
import { temporaryProject } from '../support/cli.js';

/** Each of `lines` has a line of its own, from line 2 on. */
function kernelText(lines: string[]) {
  const head = `.version 8.4 .target sm_90 .address_size 64 .visible .entry k(.param .u64 in, .param .u64 out) {
    .reg .b16 h; .reg .b32 r<9>; .reg .f32 f<8>; .reg .b64 from, to, wide;
    ld.param.u64 from, [in]; ld.param.u64 to, [out]; mov.u32 r8, %tid.x;`;
  return [head.replaceAll('\n', ' '), ...lines, 'ret; }', ''].join('\n');
}

function product(types: string, tile = 0) {
  const sums = types.startsWith('f32')
    ? `{${[0, 1, 2, 3].map((index) => `f${4 * tile + index}`).join()}}`
    : '{r6, r7}';
  const b = `{r${4 + 2 * tile}, r${5 + 2 * tile}}`;
  return `mma.sync.aligned.m16n8k16.row.col.${types} ${sums}, {r0, r1, r2, r3}, ${b}, ${sums};`;
}

const HALF = product('f16.f16.f16.f16');
const FLOAT = product('f32.f16.f16.f32');
const BRAIN = product('f32.bf16.bf16.f32');
const BOTH_MODES = 'add.f16 h, h, h; add.ftz.f16 h, h, h;';

describe('the numerics that a port needs', () => {
  it.each([
    { lines: [HALF], whole: 'zluda', first: 'zluda' },
    { lines: [FLOAT], whole: 'line 2: ZLUDA sums it with scalar code', first: 'line 2' },
    { lines: [HALF, FLOAT], whole: 'line 3', first: 'zluda' },
    { lines: [HALF, BRAIN], whole: 'line 3', first: 'line 3' },
    { lines: [HALF, 'tanh.approx.f32 f0, f0;'], whole: 'zluda', first: 'zluda' },
    { lines: [HALF, 'rsqrt.approx.f64 wide, wide;'], whole: 'no model', first: 'no model' },
    { lines: [HALF, BOTH_MODES], whole: 'switches', first: 'zluda' },
  ])('of the kernel $lines, and of its first line', ({ lines, whole, first }) => {
    const module = parsePtx(kernelText(lines), 'k.ptx');
    const kernel = analyseKernel(module, module.functions[0]);
    const answers = [undefined, findRegion(kernel, { firstLine: 2, lastLine: 2 })]
      .map((region) => neededNumerics(kernel, region))
      .map(({ name, reason }) => (name === 'wmma' ? reason : name));
    expect(answers).toEqual([whole, first].map((text) => expect.stringContaining(text)));
  });
});

it.each([
  ['tanh.approx.f16x2', 0xbc003800, 0xba183765],
  ['tanh.approx.bf16x2', 0xbf803f00, 0xbf433eed],
  ['ex2.approx.ftz.bf16x2', 0xc3003f00, 0x00003fb5],
])('defines %s, which ZLUDA lacks', (mnemonic, operand, expected) => {
  const text = kernelText([
    `ld.global.b32 r0, [from]; ${mnemonic} r0, r0; st.global.b32 [to], r0;`,
  ]);
  const profile = parseProfile('wmma', { target: parseTarget('gfx1201') });
  const program = ptxProgram(parsePtx(text, 'k.ptx'), 'k', { profile });
  const launch = launchOf([Uint32Array.of(operand), new Uint32Array(1)], [1, 1, 1]);
  const { allocations } = runLaunch(program, launch);
  expect(new Uint32Array(allocations[1].buffer)[0]).toBe(expected);
});

const PORT = `
  struct Words { uint32_t a[4], b[4]; };
  const Words in = static_cast<Words*>(at_0)[thread_index().x];
  const FloatTile sums = mma(operand(from_fragment<FACTORS>(Fragment::a, in.a)),
                             operand(from_fragment<FACTORS>(Fragment::b, in.b)), FloatTile{});
  to_float_fragment(sums, static_cast<uint32_t(*)[8]>(at_8)[thread_index().x]);`;

async function checkWholePort(type: string, tile: string) {
  const cwd = temporaryProject({
    'k.ptx': kernelText([
      'mad.wide.u32 from, r8, 32, from; mad.wide.u32 to, r8, 32, to;',
      'ld.global.v4.b32 {r0, r1, r2, r3}, [from]; ld.global.v4.b32 {r4, r5, r6, r7}, [from+16];',
      [0, 1, 2, 3, 4, 5, 6, 7].map((index) => `mov.f32 f${index}, 0f00000000;`).join(' '),
      ...[0, 1].map((half) => product(`f32.${type}.${type}.f32`, half)),
      BOTH_MODES,
      'st.global.v4.f32 [to], {f0, f1, f2, f3}; st.global.v4.f32 [to+16], {f4, f5, f6, f7};',
    ]),
  });
  const splice = (...args: string[]) => spliceInProcess(args, { cwd });
  const edit = (file: string, before: string | RegExp, after: string) => {
    const at = path.join(cwd, 'port', file);
    fs.writeFileSync(at, fs.readFileSync(at, 'utf8').replace(before, after));
  };
  await splice('init', 'port', '--corpus', 'k.ptx', '--whole');
  edit('native.hip', / {2}\/\/ TODO: store.*/, PORT.replaceAll('FACTORS', tile));
  edit('native.hip', /.*\{\}; \/\/ TODO: compute it.\n.*\n/, '');
  edit('native.hip', 'to_float', 'tap_tile(phase(1), instance, 0, 0, sums); to_float');
  edit('recipe.ts', /'at 8', '\w+'/, "'at 8', 'f32'");
  const checked = await splice('--recipe', 'port/recipe.ts', '--target', 'gfx1201', '--out', 'out');
  return { ...checked, splice };
}

describe('a verdict under wmma', () => {
  it('is full, says how far ZLUDA lies, and can be packaged', async () => {
    const { stdout, splice } = await checkWholePort('f16', 'Tile');
    expect(stdout).toMatch(
      /bit-exact: 1 of 1 phase .* \(numerics: wmma on gfx1201; launch inferred\)/,
    );
    expect(stdout).toMatch(
      /against ZLUDA on gentle data: [\d.]+% of the values differ, .* PSNR 1\d\d/,
    );
    const packaged = await splice('package', 'out', '--out', 'game');
    expect(packaged).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('(numerics: wmma; launch inferred)'),
    });
  });

  it('says why it has no distance', async () => {
    const { stdout, status } = await checkWholePort('bf16', 'Bf16Tile');
    expect(stdout).toMatch(/not measured against ZLUDA: mma\S+bf16\S+ on line 5/);
    expect(status).toBe(0);
  });
});

it("keeps a product's f16 subnormals in a kernel that asks for both modes", () => {
  const zeros = [0, 1, 2, 3, 4, 5, 7].map((index) => `mov.b32 r${index}, 0;`).join(' ');
  const text = kernelText([zeros, 'mov.b32 r6, 1;', HALF, BOTH_MODES, 'st.global.b32 [to], r6;']);
  const profile = parseProfile('wmma', { target: parseTarget('gfx1201') });
  const program = ptxProgram(parsePtx(text, 'k.ptx'), 'k', { profile });
  const launch = launchOf([new Uint32Array(1), new Uint32Array(1)], [32, 1, 1]);
  expect(new Uint32Array(runLaunch(program, launch).allocations[1].buffer)[0]).toBe(1);
});
