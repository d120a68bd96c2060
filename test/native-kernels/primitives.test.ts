import { beforeAll, describe, expect, it } from 'vitest';
import { e4m3, f16 } from '../../emulator/numerics/formats.js';
import { fillOperand, FLAVOURS, type Flavour } from '../../scripts/record-matrix-operands.js';
import { Random } from '../../support/random.js';
import { DEFAULT_TARGETS, parseTarget } from '../../support/target.js';
import { buildPrimitives, differences, FRAGMENT_BYTES, ptxReference, run } from './harness.js';

const TILES_PER_FLAVOUR = 8;

const SHAPES = { f16: 'm16n8k16', e4m3: 'm16n8k32' };

const EVERY_HALF = Uint16Array.from({ length: 2 ** 16 }, (_, bits) => bits);

function forEachRegister(statements: (index: number) => string) {
  return [0, 1, 2, 3].map(statements).join('\n');
}

function twoMmas(element: 'f16' | 'e4m3') {
  const mma = `mma.sync.aligned.${SHAPES[element]}.row.col.f16.${element}.${element}.f16`;
  return `
    ${mma} {d0, d1}, {a0, a1, a2, a3}, {b0, b1}, {c0, c1};
    ${mma} {d2, d3}, {a0, a1, a2, a3}, {b2, b3}, {c2, c3};`;
}

function stepOperands(element: 'f16' | 'e4m3', flavour: Flavour) {
  const random = new Random(FLAVOURS.indexOf(flavour));
  return [false, false, true].map((isSum) => {
    const words = new Uint32Array((TILES_PER_FLAVOUR * FRAGMENT_BYTES) / 4);
    fillOperand(words, random, isSum ? 'f16' : element, flavour, isSum);
    return words;
  });
}

function treeSum(valueAt: (column: number) => number, blocks: number) {
  const add = (a: number, b: number) => f16.decode(f16.encode(a + b));
  const overBlocks = (column: number) => {
    const block = (index: number) =>
      index < blocks ? add(valueAt(32 * index + column), valueAt(32 * index + 16 + column)) : 0;
    return add(add(add(block(0), block(1)), add(block(2), block(3))), block(4));
  };
  const inLane = (column: number) => add(overBlocks(column), overBlocks(column + 8));
  const overLanes = (half: number) =>
    add(add(inLane(half), inLane(2 + half)), add(inLane(4 + half), inLane(6 + half)));
  return add(overLanes(0), overLanes(1));
}

describe.each(DEFAULT_TARGETS)('the native headers on %s', (name) => {
  const target = parseTarget(name);
  let kernel: Awaited<ReturnType<typeof buildPrimitives>>;

  beforeAll(async () => {
    kernel = await buildPrimitives(target);
  }, 60_000);

  function expectSameAsPtx(kernelName: string, statements: string, inputs: ArrayBufferView[]) {
    const expected = run(ptxReference(target, statements), inputs);
    const actual = run(kernel(kernelName), inputs);
    expect(differences(actual.c, expected.c)).toEqual([]);
    expect(differences(actual.d, expected.d)).toEqual([]);
    return actual;
  }

  describe.each(['f16', 'e4m3'] as const)('the %s step', (element) => {
    it.each(FLAVOURS)("gives the bits of ZLUDA's mma on %s operands", (flavour) => {
      const operands = stepOperands(element, flavour);
      expectSameAsPtx(`${element}_step_in_registers`, twoMmas(element), operands);
      expectSameAsPtx(`${element}_step_in_memory`, twoMmas(element), operands);
    });
  });

  it('encodes every f16 as cvt.rn.satfinite does', () => {
    const statements = forEachRegister(
      (index) => `
        cvt.rn.satfinite.e4m3x2.f16x2 low, a${index};
        cvt.rn.satfinite.e4m3x2.f16x2 high, b${index};
        mov.b32 d${index}, {low, high};`,
    );
    // This order moves every value to the other half of its pair.
    const shifted = EVERY_HALF.map((bits) => bits * 40503 + 1);
    expectSameAsPtx('encode', statements, [shifted, shifted]);
    const { d } = expectSameAsPtx('encode', statements, [EVERY_HALF, EVERY_HALF]);

    const codes = new Uint8Array(d.buffer);
    const codeOf = (value: number) => {
      const bits = f16.encode(value);
      return codes[4 * (bits >> 1) + (bits & 1)];
    };
    expect([1, -0, 17, 19, 2 ** -10, 3 * 2 ** -10, 480, -Infinity].map(codeOf)).toEqual([
      0x38, 0x80, 0x58, 0x5a, 0x00, 0x02, 0x7e, 0xfe,
    ]);
  });

  it('decodes every pair of e4m3 codes as cvt.rn does', () => {
    const statements = forEachRegister(
      (index) => `
        mov.b32 {low, high}, a${index};
        cvt.rn.f16x2.e4m3x2 c${index}, low;
        cvt.rn.f16x2.e4m3x2 d${index}, high;`,
    );
    expectSameAsPtx('decode', statements, [EVERY_HALF.map((pair) => pair ^ 1)]);
    const { c } = expectSameAsPtx('decode', statements, [EVERY_HALF]);
    expect(f16.decode(c[0x7e])).toBe(e4m3.decode(0x7e));
  });

  it('takes the approximate reciprocal and root of every f16 as PTX does', () => {
    const onPair = (operation: string, result: string, source: string) => {
      const onHalf = (half: string) => `
        cvt.f32.f16 wide, ${half};
        ${operation}.approx.ftz.f32 wide, wide;
        cvt.rn.f16.f32 ${half}, wide;`;
      return `
        mov.b32 {low, high}, ${source};
        ${onHalf('low')} ${onHalf('high')}
        mov.b32 ${result}, {low, high};`;
    };
    const statements = forEachRegister(
      (index) =>
        onPair('rcp', `c${index}`, `a${index}`) + onPair('rsqrt', `d${index}`, `a${index}`),
    );
    const { c, d } = expectSameAsPtx('approximate', statements, [EVERY_HALF]);
    expect([c, d].map((results) => f16.decode(results[f16.encode(4)]))).toEqual([0.25, 0.5]);
  });

  it("agrees with PTX's fragments on which row and column an element is", () => {
    const rowMajor = EVERY_HALF.slice(0, 256);
    const asFragment = rowMajor.map((index) => {
      const [lane, register, half] = [index >> 3, (index >> 1) & 3, index & 1];
      const row = (lane >> 2) + 8 * (register & 1);
      const column = 2 * (lane & 3) + 8 * (register >> 1) + half;
      return 16 * row + column;
    });
    const { c, d } = run(kernel('rows'), [rowMajor]);
    expect(c).toEqual(asFragment);
    expect(d).toEqual(rowMajor);
  });

  it('touches each of the 32 LDS banks once in every access to a fragment', () => {
    const { c, d } = run(kernel('lds_addresses'), [new Uint8Array(FRAGMENT_BYTES)]);
    for (const addresses of [c, d].map(({ buffer }) => new Uint32Array(buffer))) {
      for (const visit of [0, 1, 2, 3]) {
        const access = addresses.filter((_, index) => index % 4 === visit);
        expect(new Set(access.map((address) => (address / 4) % 32)).size).toBe(32);
      }
    }
  });

  it("gives the check values of Swin's exponential and activation", () => {
    const { c, d } = run(kernel('exponential_and_activation'), [EVERY_HALF]);
    const exponentials = [-100, -8, 0, 1, 8, 100].map((score) => c[f16.encode(score)]);
    expect(exponentials).toEqual([0x0400, 0x2000, 0x3000, 0x3200, 0x4000, 0x5c00]);
    const activations = [-3, -1, 0.5, 1, 3].map((value) => d[f16.encode(value)]);
    expect(activations).toEqual([0x8000, 0xb168, 0x357c, 0x3aa6, 0x4200]);
  });

  it("sums rows of one to five blocks in Swin's order", () => {
    const random = new Random(1);
    const tiles = Uint16Array.from({ length: 10 * 256 }, () => f16.encode(random.normal()));
    const expected = tiles.map((_, index) => {
      const [blocks, row] = [(index >> 9) + 1, (index >> 4) & 15];
      const valueAt = (column: number) =>
        f16.decode(tiles[256 * (column >> 4) + 16 * row + (column & 15)]);
      return f16.encode(treeSum(valueAt, blocks));
    });
    expect(differences(run(kernel('row_sums'), [tiles]).d, expected)).toEqual([]);
  });
});
