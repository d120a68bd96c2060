import { describe, expect, it } from 'vitest';
import { decodeForm } from '../../../ptx/instruction/form.js';
import { typeBits } from '../../../ptx/syntax/types.js';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { EXECUTIONS } from '../../../emulator/ptx/instructions/table.js';
import { Random } from '../../../support/random.js';
import { parseTarget } from '../../../support/target.js';
import { spellingsOf } from '../../ptx/spellings.js';
import { runKernel } from './run-kernel.js';

const THREADS = 960;
const INPUT_WORDS = 6;
const EDGES = [
  0, 1, -1, 31, 32, 63, 64, 0x7fffffff, 0x80000000, 0x007fffff, 0x00800000, 0x3f800000,
];
const SPECIALS = [0x7f800000, 0xff800000, 0x7fc00001, 0x7c00fc00, 0x7e013c00, 0x00018001];

/** A routine declines a whole warp for one NaN or one odd count, so each warp has one kind of data. */
function makeInput() {
  const random = new Random(1);
  const kinds = [
    () => random.uint32(),
    () => random.uint32() & 0xbbffbbff,
    () => random.uint32() & 0x83ff83ff,
    () => random.uint32() & 0x80ffffff,
    () => random.pick(EDGES),
    () => random.pick([...EDGES, ...SPECIALS]),
    () => random.integer(0, 70),
    () => random.pick([0, -1]),
    (word) => (word === 2 ? 7 : random.uint32()),
    (word) => (word === 2 ? 70 : random.uint32()),
  ];
  return Int32Array.from({ length: THREADS * INPUT_WORDS }, (_, index) => {
    const warp = Math.floor(index / (32 * INPUT_WORDS));
    return kinds[warp % kinds.length](index % INPUT_WORDS);
  });
}

/** A line may also allow what the table does not, such as `setp.lt.b32`. */
const FAST_LINES = Object.entries(EXECUTIONS).flatMap(([name, { fastForms }]) =>
  Object.keys(fastForms).map((syntax) => ({
    syntax,
    mnemonics: spellingsOf(syntax).filter((mnemonic) => decodeForm(mnemonic).name === name),
  })),
);

it('every fast form is listed under the entry that its instructions have', () => {
  expect(FAST_LINES.filter(({ mnemonics }) => mnemonics.length === 0)).toEqual([]);
});

/** The widths of the result and the sources. */
function widthsOf(mnemonic) {
  if (mnemonic === 'mov.b32') return [32, 16, 16];
  const { operands } = decodeForm(mnemonic);
  return operands.slice(0, mnemonic === 'bfi.b32' ? 3 : 4).map(({ type }) => typeBits(type));
}

/** It runs in whole warps, in diverged ones, and under a guard. The result overwrites a source where it can. */
function bodyOf(mnemonic) {
  const widths = widthsOf(mnemonic);
  const register = (bits, index) => `${{ 1: '%p', 16: '%h', 32: '%r', 64: '%d' }[bits]}${index}`;
  const sources = widths.slice(1).map((bits, index) => register(bits, index + 1));
  const operands =
    { 'mov.b32': `{${sources}}`, 'bfi.b32': `${sources}, 5, 9` }[mnemonic] ?? sources;
  const instruction = `${mnemonic} ${register(widths[0], 1)}, ${operands};`;
  const loads = [1, 2, 3].map(
    (index) => `ld.b64 %d${index}, [%d0+${8 * (index - 1)}]; cvt.u32.u64 %r${index}, %d${index};
      mov.b32 {%h${index}, _}, %r${index};`,
  );
  const store =
    widths[0] === 1 ? '@%p1 st.b32 [%d0], 1' : `st.b${widths[0]} [%d0], ${register(widths[0], 1)}`;
  return `mad.wide.u32 %d0, %t, ${4 * INPUT_WORDS}, %in; ${loads.join('\n')}
    and.b32 %r9, %t, 5; setp.ne.u32 %p0, %r9, 1; setp.lt.or.u32 %p0, %t, ${THREADS / 3}, %p0; mov.pred %p1, 0;
    setp.ge.u32 %p2, %t, ${(THREADS * 2) / 3};
    @%p2 bra $guarded; @!%p0 bra $done; ${instruction} bra $done;
    $guarded: @%p0 ${instruction} $done:
    mad.wide.u32 %d0, %t, 8, %out; ${store};`;
}

const target = parseTarget('gfx1100');

describe.each([
  ['sm_90', parseProfile('sm_90')],
  ['zluda', parseProfile('zluda', { target })],
  ['zluda without denormals', parseProfile('zluda', { target, ignoreDenormal: true })],
])('under %s', (_, profile) => {
  it('every fast form gives the bits of its definition', () => {
    const input = makeInput();
    const differing = [...FAST_LINES.flatMap(({ mnemonics }) => mnemonics), 'mov.b32'].filter(
      (mnemonic) => {
        const [fast, plain] = [false, true].map(
          (plain) =>
            runKernel(bodyOf(mnemonic), { threads: THREADS, input, options: { profile, plain } })
              .output,
        );
        expect(
          plain.some((word) => word !== 0),
          mnemonic,
        ).toBe(true);
        return fast.some((word, index) => word !== plain[index]);
      },
    );
    expect(differing).toEqual([]);
  });
});
