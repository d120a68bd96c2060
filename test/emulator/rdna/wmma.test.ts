/** Every form on small integers, which no rounding touches, laid out afresh from the manuals. */
import { bf16, e4m3, e5m2, f16, f32 } from '../../../emulator/numerics/formats.js';
import { describeCases, type Case } from './assembly.js';

const TYPES = {
  f32: { bits: 32, encode: (value: number) => f32.encode(value) },
  f16: { bits: 16, encode: (value: number) => f16.encode(value) },
  bf16: { bits: 16, encode: (value: number) => bf16.encode(value) },
  fp8: { bits: 8, encode: (value: number) => e4m3.encode(value) },
  bf8: { bits: 8, encode: (value: number) => e5m2.encode(value) },
  i32: { bits: 32, encode: (value: number) => value },
  iu8: { bits: 8, encode: (value: number) => value & 0xff },
  iu4: { bits: 4, encode: (value: number) => value & 0xf },
};
type Type = keyof typeof TYPES;

/** Positive, since gfx11 subtracts a hair for each term whose sign differs from C's. */
const A = (row: number, k: number) => 1 + ((row * 3 + k * k) % 4);
const B = (k: number, column: number) => 1 + ((k * 5 + column * column + (k >> 3)) % 3);
const C = (row: number, column: number) => 1 + ((row + 2 * column) % 7);

function registersOf(
  first: number,
  count: number,
  word: (register: number, lane: number) => number,
) {
  const entries = [...Array(count).keys()].map((index) => [
    `v${first + index}`,
    (lane: number) => word(index, lane),
  ]);
  return {
    text: count === 1 ? `v${first}` : `v[${first}:${first + count - 1}]`,
    words: Object.fromEntries(entries),
  };
}

function pack(type: Type, element: (index: number) => number, register: number) {
  const { bits, encode } = TYPES[type];
  let word = 0;
  for (let at = 0; at < 32; at += bits) word |= encode(element((32 * register + at) / bits)) << at;
  return word;
}

function wmma(
  only: Case['only'],
  waveSize: 32 | 64,
  d: Type,
  a: Type,
  b: Type,
  depth: number,
): Case {
  const gfx11 = only === 'gfx1100';
  const perLane = gfx11 ? depth : Math.max((depth * 16) / waveSize, 32 / TYPES[a].bits);
  const kOf = (lane: number, index: number) => (gfx11 ? index : perLane * (lane >> 4) + index);
  const factor = (first: number, type: Type, value: (line: number, k: number) => number) =>
    registersOf(first, (perLane * TYPES[type].bits) / 32, (register, lane) =>
      pack(type, (index) => value(lane & 15, kOf(lane, index)), register),
    );
  const rows = 256 / waveSize;
  const rowOf = (lane: number, index: number) =>
    gfx11 ? (index * waveSize) / 16 + (lane >> 4) : index + 8 * ((lane >> 4) & 1) + 4 * (lane >> 5);
  const accumulator = (first: number, value: (row: number, column: number) => number) =>
    registersOf(first, gfx11 ? rows : (rows * TYPES[d].bits) / 32, (register, lane) => {
      const element = (index: number) => value(rowOf(lane, index), lane & 15);
      return gfx11 ? TYPES[d].encode(element(register)) : pack(d, element, register);
    });
  const product = (row: number, column: number) =>
    [...Array(depth).keys()].reduce((sum, k) => sum + A(row, k) * B(k, column), C(row, column));

  const operands = [
    accumulator(1, product),
    factor(9, a, A),
    factor(17, b, (column, k) => B(k, column)),
    accumulator(25, C),
  ];
  const inputs = a.endsWith('8') && a !== 'iu8' ? `${a}_${b}` : a;
  return {
    only,
    waveSize: waveSize === 64 ? 64 : undefined,
    code: `v_wmma_${d}_16x16x${depth}_${inputs} ${operands.map(({ text }) => text).join(', ')}`,
    given: Object.assign({}, ...operands.slice(1).map(({ words }) => words)),
    then: operands[0].words,
  };
}

const BOTH = ['f32 f16', 'f32 bf16', 'f16 f16', 'bf16 bf16', 'i32 iu8', 'i32 iu4'];
const GFX12 = ['f32 fp8 fp8', 'f32 fp8 bf8', 'f32 bf8 fp8', 'f32 bf8 bf8', 'i32 iu4 iu4 32'];

const cases: Record<string, Case> = {};
for (const only of ['gfx1100', 'gfx1201'] as const) {
  for (const waveSize of [32, 64] as const) {
    for (const form of only === 'gfx1100' ? BOTH : [...BOTH, ...GFX12]) {
      const [d, a, b = a, depth = 16] = form.split(' ') as [Type, Type, Type?, string?];
      cases[`${form} on ${only} wave${waveSize}`] = wmma(only, waveSize, d, a, b, Number(depth));
    }
  }
}

function filled(first: number, count: number, word: number) {
  return registersOf(first, count, () => word).words;
}

// prettier-ignore
describeCases({
  ...cases,
  'op_sel puts 16-bit results in the high halves and keeps the low ones': {
    only: 'gfx1100', code: 'v_wmma_f16_16x16x16_f16 v[1:8], v[9:16], v[9:16], v[1:8] op_sel:[0,0,1]',
    given: { ...filled(1, 8, 0x3c001234), ...filled(9, 8, 0x3c003c00) }, then: filled(1, 8, 0x4c401234),
  },
  'a constant C, and negated halves of A': {
    only: 'gfx1201', code: 'v_wmma_f32_16x16x16_f16 v[1:8], v[9:12], v[13:16], 2.0 neg_lo:[1,0,0]',
    given: { ...filled(9, 4, 0x40003c00), ...filled(13, 4, 0x3c003c00) }, then: filled(1, 8, f32.encode(10)),
  },
  'neg_lo and neg_hi on C are neg and abs': {
    only: 'gfx1201', code: 'v_wmma_f32_16x16x16_f16 v[1:8], v[9:12], v[9:12], v[1:8] neg_lo:[0,0,1] neg_hi:[0,0,1]',
    given: { v1: f32.encode(3), v2: f32.encode(-4) }, then: { v1: f32.encode(-3), v2: f32.encode(-4) },
  },
  'neg_lo makes integer factors signed, and clamp saturates': {
    only: 'gfx1201', code: 'v_wmma_i32_16x16x16_iu8 v[1:8], v[9:10], v[9:10], v[1:8] neg_lo:[1,0,0] clamp',
    given: { ...filled(9, 2, -1), v2: 0x80000001 }, then: { v1: -16 * 255, v2: 0x80000000 },
  },
});
