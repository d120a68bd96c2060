import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, it } from 'vitest';
import { parsePtx } from '../../ptx/syntax/parse.js';
import type { Program } from '../../emulator/machine/kernel.js';
import { runLaunch } from '../../emulator/machine/machine.js';
import { f32 } from '../../emulator/numerics/formats.js';
import { parseProfile } from '../../emulator/numerics/profile.js';
import { ptxProgram } from '../../emulator/ptx/program.js';
import { readCodeObject } from '../../emulator/rdna/code-object.js';
import { gfxProgram } from '../../emulator/rdna/program.js';
import { findZludaCompiler } from '../../splicer/zluda/find-compiler.js';
import { Random } from '../../support/random.js';
import { parseTarget } from '../../support/target.js';
import { withTemporaryFolder } from '../../support/temporary-folder.js';
import { launchOf, PROCESSORS } from '../emulator/rdna/toolchain.js';
import { buildKernels } from './harness.js';

const BARE = ['rcp', 'rsqrt', 'sqrt', 'ex2', 'lg2'].map((name) => `${name}.approx`);
const IN_KERNEL_MODE = 'sin.approx cos.approx rcp.rn sqrt.rn div.approx div.full div.rn'.split(' ');
const withFtz = (forms: string[]) => forms.map((form) => `${form}.ftz`);

/** The forms that a kernel can hold without asking ZLUDA for the other mode. */
const MODES = [
  { mode: 'preserve', flags: [], forms: [...BARE, ...withFtz(BARE), ...IN_KERNEL_MODE] },
  {
    mode: 'flush',
    flags: ['-fgpu-flush-denormals-to-zero'],
    forms: withFtz([...BARE, ...IN_KERNEL_MODE]),
  },
];

function kernelOf(form: string) {
  const plain = form.replace('.ftz', '');
  return (BARE.includes(plain) ? form : plain).replaceAll('.', '_');
}

function ptxModule(forms: string[]) {
  const entry = (form: string) => `
    .visible .entry ${kernelOf(form)}(.param .u64 first, .param .u64 second, .param .u64 results)
    {
      .reg .b32 block, index;
      .reg .b64 offset, address;
      .reg .f32 a, b, d;
      mov.u32 block, %ctaid.x; mov.u32 index, %tid.x; mad.lo.u32 index, block, 32, index;
      mul.wide.u32 offset, index, 4;
      ld.param.u64 address, [first]; add.u64 address, address, offset; ld.global.f32 a, [address];
      ld.param.u64 address, [second]; add.u64 address, address, offset; ld.global.f32 b, [address];
      ${form}.f32 d, ${form.startsWith('div') ? 'a, b' : 'a'};
      ld.param.u64 address, [results]; add.u64 address, address, offset; st.global.f32 [address], d;
      ret;
    }`;
  return `.version 8.4\n.target sm_89\n.address_size 64\n${forms.map(entry).join('\n')}\n`;
}

/** Each threshold of the lowerings with its neighbours, in both signs, and the specials. */
const EDGES = [2 ** -149, 2 ** -126, 2 ** -96, 1, 126, 150, 2 ** 126 * (1 + 2 ** -23), Infinity]
  .map((value) => f32.encode(value))
  .flatMap((bits) => [bits - 1, bits, bits + 1])
  .flatMap((bits) => [bits, bits + 2 ** 31]);

function operands() {
  const random = new Random(1);
  const draws = [
    () => random.uint32(),
    () => random.uint32() & 0x807fffff,
    () => random.uint32() | 0x7e000000,
    () => f32.encode(random.uniform(-160, 160)),
  ];
  const pairs = EDGES.flatMap((a) => EDGES.map((b) => [a, b]));
  while (pairs.length < 4096) pairs.push([random.pick(draws)(), random.pick(draws)()]);
  return [0, 1].map((side) => Uint32Array.from(pairs, (pair) => pair[side]));
}

const OPERANDS = operands();

function run(program: Program, inputs: (Uint32Array | Float32Array)[] = OPERANDS) {
  const { length } = inputs[0];
  const grid = [length / 32, 1, 1] as const;
  const launch = launchOf([...inputs, new Uint32Array(length)], [32, 1, 1], { grid });
  const { allocations, findings } = runLaunch(program, launch);
  expect(findings).toEqual([]);
  return new Uint32Array(allocations[2].buffer);
}

/** Which NaN results is up to the compiler's order of operands. */
function differences(actual: Uint32Array, expected: Uint32Array) {
  const show = (bits: number) => (f32.isNan(bits) ? 'NaN' : bits.toString(16));
  return [...actual.keys()]
    .filter((at) => actual[at] !== expected[at] && show(actual[at]) !== show(expected[at]))
    .slice(0, 5)
    .map((at) => {
      const given = OPERANDS.map((side) => show(side[at])).join(', ');
      return `${given}: ${show(actual[at])}, not ${show(expected[at])}`;
    });
}

const zluda = findZludaCompiler();

function compileWithZoc(ptx: string, processor: string) {
  return withTemporaryFolder(async (cwd) => {
    fs.writeFileSync(path.join(cwd, 'math.ptx'), ptx);
    await execa(zluda!.program, ['--arch', processor, '--output-dir', cwd, 'math.ptx'], { cwd });
    return readCodeObject(fs.readFileSync(path.join(cwd, 'math.elf')), 'math.elf');
  });
}

describe.each(PROCESSORS.flatMap((name) => MODES.map((mode) => ({ name, ...mode }))))(
  'ptx-math.h on $name in $mode mode',
  ({ name, flags, forms }) => {
    const target = parseTarget(name);
    let kernel: Awaited<ReturnType<typeof buildKernels>>;
    beforeAll(async () => {
      kernel = await buildKernels('ptx-math.hip', target, flags);
    });

    it.each(forms)('has the bits of %s.f32', (form) => {
      const module = parsePtx(ptxModule([form]), 'math.ptx');
      const profile = parseProfile('zluda', { target });
      const expected = run(ptxProgram(module, kernelOf(form), { profile }));
      expect(differences(run(kernel(kernelOf(form))), expected)).toEqual([]);
    });

    it('has the bits of tanh.approx.f32 under wmma, within 2e-6 of the truth', () => {
      const random = new Random(2);
      const spread = Float32Array.from({ length: 4096 }, () => 2 ** random.uniform(-14, 4));
      const module = parsePtx(ptxModule(['tanh.approx']), 'math.ptx');
      const reference = ptxProgram(module, 'tanh_approx', {
        profile: parseProfile('wmma', { target }),
      });
      for (const inputs of [OPERANDS, [spread, spread]]) {
        expect(run(kernel('tanh_approx'), inputs)).toEqual(run(reference, inputs));
      }
      const results = new Float32Array(run(reference, [spread, spread]).buffer);
      const errors = results.map((result, at) => Math.abs(result / Math.tanh(spread[at]) - 1));
      expect(Math.max(...errors)).toBeLessThan(2e-6);
    });

    it.runIf(zluda?.route === 'stock')("has the bits of ZLUDA's own machine code", async () => {
      // A rounded .ftz division makes its whole module strict, and ZLUDA then cannot build the rest.
      const rounded = forms.filter((form) => form.includes('.rn'));
      for (const group of [rounded, forms.filter((form) => !rounded.includes(form))]) {
        const object = await compileWithZoc(ptxModule(group), name);
        for (const entry of group.map(kernelOf)) {
          const expected = run(gfxProgram(object, entry));
          expect.soft(differences(run(kernel(entry)), expected), entry).toEqual([]);
        }
      }
    });
  },
);

describe('approximate.h', () => {
  let kernel: Awaited<ReturnType<typeof buildKernels>>;
  beforeAll(async () => {
    kernel = await buildKernels('ptx-math.hip', parseTarget('gfx1100'));
  });

  it.each([
    { name: 'exp', exact: Math.exp, low: -20, high: 20, relative: 2e-6 },
    { name: 'sigmoid', exact: (x) => 1 / (1 + Math.exp(-x)), low: -20, high: 20, relative: 2e-6 },
    { name: 'pow', exact: Math.pow, low: 1, high: 1e6, relative: 2.5e-6 },
    { name: 'tanh', exact: Math.tanh, low: -100, high: 100, absolute: 4e-7 },
    { name: 'tanh', exact: Math.tanh, low: -2, high: 2, absolute: 4e-7 },
    { name: 'sin', exact: Math.sin, low: -131072, high: 131072, absolute: 6e-7 },
    { name: 'cos', exact: Math.cos, low: -131072, high: 131072, absolute: 6e-7 },
  ])('has $name close from $low to $high', ({ name, exact, low, high, relative, absolute }) => {
    const random = new Random(2);
    const a = Float32Array.from({ length: 1024 }, () => random.uniform(low, high));
    const b = a.map(() => random.uniform(-1, 1));
    const results = new Float32Array(run(kernel(`approximate_${name}`), [a, b]).buffer);
    const errors = Array.from(results, (result, at) => {
      const wanted = exact(a[at], b[at]);
      return Math.abs(result - wanted) / (relative ? relative * wanted : absolute!);
    });
    expect(Math.max(...errors)).toBeLessThan(1);
  });
});
