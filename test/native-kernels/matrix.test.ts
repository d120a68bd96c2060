import { beforeAll, describe, expect, it } from 'vitest';
import { DISTURBANCES, withDisturbance } from '../../emulator/numerics/matrix/disturbance.js';
import { isFp8, type Element } from '../../emulator/numerics/matrix/elements.js';
import { pinOf } from '../../ptx/zluda/denormal-modes.js';
import { fillOperand, FLAVOURS } from '../../scripts/record-matrix-operands.js';
import { Random } from '../../support/random.js';
import { DEFAULT_TARGETS, parseTarget } from '../../support/target.js';
import { buildKernels, differences, FRAGMENT_BYTES, ptxReference, run } from './harness.js';

const FRAGMENT_WORDS = FRAGMENT_BYTES / 4;

type Sum = 'f16' | 'f32' | 's32' | 'satfinite';

const mixed = (sum: Sum, types: Element[]) =>
  types.flatMap((a) => types.map((b) => ({ sum, a, b })));

const FORMS = [
  ...mixed('f16', ['f16']),
  ...mixed('f32', ['f16']),
  ...mixed('f32', ['bf16']),
  ...mixed('f16', ['e4m3', 'e5m2']),
  ...mixed('f32', ['e4m3', 'e5m2']),
  ...mixed('s32', ['s8', 'u8']),
  ...mixed('satfinite', ['s8', 'u8']),
].flatMap((form) => ['full', 'short'].map((depth) => ({ ...form, depth })));

type Form = (typeof FORMS)[number];

const ON_WMMA_IN_ZLUDA = ['full_f16_f16_f16', 'short_f16_f16_f16', 'full_f16_e4m3_e4m3'];

const sumElement = ({ sum }: Form) => (sum === 'satfinite' ? 's32' : sum);

function twoMmas(form: Form) {
  const { sum, a, b, depth } = form;
  const k = (a.endsWith('16') ? 16 : 32) / (depth === 'full' ? 1 : 2);
  const saturation = sum === 'satfinite' ? '.satfinite' : '';
  const types = [sumElement(form), a, b, sumElement(form)].join('.');
  const mma = `mma.sync.aligned.m16n8k${k}.row.col${saturation}.${types}`;
  const sums = sum === 'f16' ? ['c0, c1', 'c2, c3'] : ['c0, c1, c2, c3', 'd0, d1, d2, d3'];
  const left = depth === 'full' ? 'a0, a1, a2, a3' : 'a0, a1';
  const rights = depth === 'full' ? ['b0, b1', 'b2, b3'] : ['b1', 'b3'];
  return sums.map((d, half) => `${mma} {${d}}, {${left}}, {${rights[half]}}, {${d}};`).join('\n');
}

/** One fragment of each flavour. */
function operandsOf(form: Form) {
  const random = new Random(FORMS.indexOf(form));
  return [form.a, form.b, sumElement(form), sumElement(form)].map((element, buffer) => {
    const words = new Uint32Array(FLAVOURS.length * FRAGMENT_WORDS);
    FLAVOURS.forEach((flavour, index) => {
      const fragment = words.subarray(index * FRAGMENT_WORDS, (index + 1) * FRAGMENT_WORDS);
      fillOperand(fragment, random, element, flavour, buffer >= 2);
    });
    return words;
  });
}

/** The PTX of `with_lds` in matrix.hip. */
function withShared(statements: string) {
  return `
    .shared .align 16 .b8 staged[512];
    .reg .b32 start, own, address;
    mov.u32 start, staged;
    mad.lo.u32 own, lane, 16, start;
    mad.lo.u32 address, b0, 16, start;
    st.shared.v4.b32 [own], {a0, a1, a2, a3};
    bar.warp.sync -1;
    ${statements}
    bar.warp.sync -1;
    ld.shared.v4.b32 {d0, d1, d2, d3}, [own];`;
}

function ldmatrix(registers: string[], trans: boolean) {
  const shape = `m8n8.x${registers.length}${trans ? '.trans' : ''}`;
  return `
    mov.b32 c1, 0; mov.b32 c2, 0; mov.b32 c3, 0;
    ldmatrix.sync.aligned.${shape}.shared.b16 {${registers.join()}}, [address];`;
}

function stmatrix(registers: string[], trans: boolean) {
  const shape = `m8n8.x${registers.length}${trans ? '.trans' : ''}`;
  return `stmatrix.sync.aligned.${shape}.shared.b16 [address], {${registers.join()}};`;
}

/** Distinct values in A and C, and in B the 16 bytes that each lane addresses. */
function moveOperands(placeOf: (lane: number) => number) {
  const counting = (first: number) => Uint16Array.from({ length: 256 }, (_, at) => first + at);
  const places = Uint32Array.from({ length: FRAGMENT_WORDS }, (_, word) => placeOf(word >> 2));
  return [counting(0x100), places, counting(0x200)];
}

describe.each(DEFAULT_TARGETS)('the matrix headers on %s', (name) => {
  const target = parseTarget(name);
  let kernel: Awaited<ReturnType<typeof buildKernels>>;

  beforeAll(async () => {
    kernel = await buildKernels('matrix.hip', target);
  }, 120_000);

  function expectSame(actual: ReturnType<typeof run>, expected: ReturnType<typeof run>) {
    expect(differences(actual.c, expected.c)).toEqual([]);
    expect(differences(actual.d, expected.d)).toEqual([]);
  }

  const forms = FORMS.filter(({ a }) => isFp8(a) || !target.nativeFp8);
  it.each(forms)("gives the bits of PTX's $depth mma of $a and $b into $sum", (form) => {
    const kernelName = [form.depth, form.sum, form.a, form.b].join('_');
    const profiles = ON_WMMA_IN_ZLUDA.includes(kernelName) ? ['wmma', 'zluda'] : ['wmma'];
    const references = profiles.map((profile) =>
      ptxReference(target, pinOf('f32', 'preserve') + twoMmas(form), profile),
    );
    const native = kernel(kernelName);
    const operands = operandsOf(form);
    const disturbances = sumElement(form) === 's32' ? [] : [DISTURBANCES[2]];
    for (const disturbance of [undefined, ...disturbances]) {
      withDisturbance(disturbance, () => {
        const actual = run(native, operands);
        for (const reference of references) expectSame(actual, run(reference, operands));
      });
    }
  });

  if (target.nativeFp8) return;

  function expectSameMove(kernelName: string, statements: string) {
    const operands = moveOperands((lane) => (13 * lane + 7) % 32);
    const expected = run(ptxReference(target, withShared(statements), 'wmma'), operands);
    expectSame(run(kernel(kernelName), operands), expected);
  }

  it.each(['4a', '4b', '2a', '2b', '1a'])('loads and stores matrices as x%s', (variant) => {
    const registers = ['c0', 'c1', 'c2', 'c3'].slice(0, Number(variant[0]));
    expectSameMove(`ldmatrix_x${variant}`, ldmatrix(registers, false));
    expectSameMove(`ldmatrix_trans_x${variant}`, ldmatrix(registers, true));
    expectSameMove(`stmatrix_x${variant}`, stmatrix(registers, false));
    expectSameMove(`stmatrix_trans_x${variant}`, stmatrix(registers, true));
  });

  it('transposes as movmatrix does', () => {
    const moves = [0, 1, 2, 3]
      .map((index) => `movmatrix.sync.aligned.m8n8.trans.b16 c${index}, c${index};`)
      .join('\n');
    expectSameMove('move_each_matrix', moves);
    expectSameMove('transpose_tile', `${moves} mov.b32 a0, c1; mov.b32 c1, c2; mov.b32 c2, a0;`);
  });

  it('moves the rows and columns of a row-major tile as ldmatrix and stmatrix do', () => {
    const rowStarts = moveOperands((lane) => 2 * (lane & 15) + (lane >> 4));
    const tileStart = moveOperands(() => 0);
    const cases = {
      load_rows: ldmatrix(['c0', 'c1', 'c2', 'c3'], false),
      store_rows: stmatrix(['c0', 'c1', 'c2', 'c3'], false),
      load_columns: ldmatrix(['c0', 'c2', 'c1', 'c3'], true),
      store_columns: stmatrix(['c0', 'c2', 'c1', 'c3'], true),
    };
    for (const [kernelName, statements] of Object.entries(cases)) {
      const expected = run(ptxReference(target, withShared(statements), 'wmma'), rowStarts);
      expectSame(run(kernel(kernelName), tileStart), expected);
    }
  });
});

it('flushes scaled f32 sums as the reference does, in a kernel that asks for no subnormals', async () => {
  const target = parseTarget('gfx1201');
  const flags = ['-fgpu-flush-denormals-to-zero', '-DFLUSHING'];
  const kernel = await buildKernels('matrix.hip', target, flags);
  for (const form of FORMS.filter(
    ({ sum, a, depth }) => sum === 'f32' && isFp8(a) && depth === 'full',
  )) {
    const random = new Random(1);
    const [a, b] = operandsOf(form);
    // Products of zero let the smallest sums through.
    const tiny = () => a.map(() => random.uint32() & 0x8fffffff);
    const operands = [a.fill(0, a.length / 2), b, tiny(), tiny()];
    const actual = run(kernel(`full_f32_${form.a}_${form.b}`), operands);
    const expected = run(ptxReference(target, twoMmas(form), 'wmma'), operands);
    expect(differences(actual.d, expected.d)).toEqual([]);
  }
});
