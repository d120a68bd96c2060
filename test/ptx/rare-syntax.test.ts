/** What ptxas accepts, although compilers seldom write it. */
import { expect, it } from 'vitest';
import { accessesOf, isCopy } from '../../ptx/instruction/accesses.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { scanEntryNames } from '../../ptx/syntax/scan-entries.js';
import { HEADER, instructionsOf, kernel } from './helpers.js';

const sourceOf = (text) => instructionsOf(kernel(`mov.b64 %rd1, ${text};`))[0].operands[1];

// The integers are what ptxas 13.0 stored for these expressions.
it.each([
  ['-1 < 1U', 0n],
  ['(0 - 1) >> 60', -1n],
  ['(0U - 1) >> 60', 15n],
  ['~0 >> 60', 15n],
  ['(1 ? -1 : 1U) >> 60', -1n],
  ['(-1 & -1) >> 60', -1n],
  ['(-7 % 4) - 9 >> 60', 15n],
  ['1 << 65', 2n],
  ['(.s64)0xffffffffffffffff >> 60', -1n],
  ['0xffffffffffffffff / 2 >> 60', 7n],
])('%s is %s', (text, value) => {
  expect(sourceOf(text)).toMatchObject({ kind: 'integer', value });
});

it('folds floats, comparisons and logic', () => {
  expect(sourceOf('1.0 / 4.0 - 0d3ff0000000000000')).toMatchObject({ width: 64, value: -0.75 });
  expect(sourceOf('1 == 1 && 2 != 3 || 0 >= 1 ? -WARP_SZ : 4').value).toBe(-32n);
  expect(sourceOf('1.5 <= 1.0').value).toBe(0n);
  expect(() => sourceOf('1 / 4.0')).toThrow('expected an integer');
});

it('reads a register plus a constant, which is no copy', () => {
  const [move] = instructionsOf(kernel('mov.b32 %r1, %r2 + -4;'));
  expect(move.operands[1]).toMatchObject({ kind: 'sum', offset: -4n });
  expect(accessesOf(move).reads.map(({ name }) => name)).toEqual(['%r2']);
  expect(isCopy(move)).toBe(false);
});

it('takes the elements of arrays as addresses', () => {
  const body =
    '.local .u32 a[4]; ld.local.u32 %r1, a[3]; mov.u64 %rd1, a[1]; mov.u64 %rd1, a[%r1];';
  expect(instructionsOf(kernel(body)).map(({ operands }) => operands[1])).toMatchObject([
    { kind: 'address', offset: 12n, base: { offset: 0 } },
    { kind: 'symbol', offset: 4 },
    { kind: 'sum', offset: 0n, array: { kind: 'symbol' } },
  ]);
});

it('passes over markers and attributes, and keeps its own line numbers', () => {
  const text = `${HEADER}
    #line 7 "k.cu"
    .extern .align 8 .shared .b8 s[]; .global .u32 n<2>, w[WARP_SZ];
    .global .u8 b[2] = {0xff(300), 0xff00(300)};
    .entry k(.hidden .param .u64 p) .language "cuda c++" {
      # 9 "k.cu" 2
      .extern .func f(); call f;
    }`;
  const { variables, functions } = parsePtx(text, 'k.ptx');
  expect(variables.map(({ name, size, alignment }) => `${name} ${size} ${alignment}`)).toEqual([
    's 0 8',
    'n0 4 4',
    'n1 4 4',
    'w 128 4',
    'b 2 1',
  ]);
  expect(variables[4].initializer.map(({ value }) => value)).toEqual([44n, 1n]);
  expect(instructionsOf(functions[0])[0].firstLine).toBe(text.split('\n').length - 1);
  expect(scanEntryNames(text)).toEqual(['k']);
});
