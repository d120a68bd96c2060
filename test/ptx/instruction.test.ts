import { describe, expect, it } from 'vitest';
import { isCopy } from '../../ptx/instruction/accesses.js';
import { decodeForm } from '../../ptx/instruction/form.js';
import { allows, modifierGroupsOf, opcodeOf } from '../../ptx/instruction/notation.js';
import { FAMILIES } from '../../ptx/instruction/table.js';
import { isType } from '../../ptx/syntax/types.js';
import { helperFor } from '../../ptx/zluda/helper-forms.js';
import { instructionsOf, kernel, MMA } from './helpers.js';

const ENTRIES = Object.values(FAMILIES).flatMap((family) => Object.entries(family));

/** The mnemonic with the last choice of every group, the optional ones included or not. */
function sampleOf(syntax: string, withOptional: boolean): string {
  const groups = modifierGroupsOf(syntax).filter(({ optional }) => withOptional || !optional);
  return [opcodeOf(syntax), ...groups.map(({ choices }) => choices.at(-1))].join('.');
}

describe('the table', () => {
  it('gives no name to two entries', () => {
    expect(new Set(ENTRIES.map(([name]) => name)).size).toBe(ENTRIES.length);
  });

  it('has no line that earlier entries hide', () => {
    const hidden = ENTRIES.flatMap(([name, { syntax }]) =>
      syntax.filter((line) => {
        const operandCount = name.endsWith('OfThree') ? 4 : undefined;
        return decodeForm(sampleOf(line, true), operandCount).name !== name;
      }),
    );
    expect(hidden).toEqual([]);
  });

  it('names only types, in lists of operands that can be read whole', () => {
    for (const [name, { syntax, operands }] of ENTRIES) {
      const always = operands.split(' ').filter((word) => /\w/.test(word) && !word.includes('@'));
      for (const line of syntax) {
        const form = decodeForm(sampleOf(line, false), always.length);
        expect(form.operands.length, name).toBeGreaterThanOrEqual(always.length);
        const isTyped = ({ type }) => isType(type) || (type === '' && form.types.length === 0);
        expect(form.operands.every(isTyped), name).toBe(true);
      }
    }
  });
});

it.each([
  ['add.rn.ftz.f32', true],
  ['add.ftz.rn.f32', true],
  ['add.f32.ftz', true],
  ['add.rn.rz.f32', false],
  ['add.sat.f32', false],
  ['add.rn', false],
  ['sub.f32', false],
])('a line of syntax allows %s: %s', (mnemonic, expected) => {
  expect(allows('add{.rn|rz}{.ftz}.f32|f64', mnemonic)).toBe(expected);
});

describe('a form', () => {
  it.each([
    ['add.s32', { name: 'addInteger', rounding: undefined, flushes: false, options: [] }],
    [
      'add.f32.rz.ftz.sat',
      { name: 'addFloat', rounding: 'zero', flushes: true, saturation: 'sat' },
    ],
    ['cvt.rmi.s32.f32', { rounding: undefined, integralRounding: 'down', types: ['s32', 'f32'] }],
    ['cvt.rn.satfinite.relu.e4m3x2.f32', { saturation: 'satfinite', relu: true }],
    ['div.full.f32', { name: 'divideInFullRange', approximation: 'full' }],
    [
      'ld.acquire.gpu.shared::cta.v4.b32',
      { ordering: 'acquire', spaces: ['shared'], vectorSize: 4 },
    ],
    ['ld.param::func.b32', { spaces: ['param'], parameterOwner: 'func', options: [] }],
    ['madc.hi.cc.u32', { writesCarry: true, effects: { readsCarry: true }, options: ['hi'] }],
    [MMA, { mma: { family: 'mma', m: 16, n: 8, k: 8, layouts: ['row', 'col'] } }],
    ['wmma.load.a.sync.col.m32n8k16.f16', { mma: undefined, shape: { m: 32 }, layouts: ['col'] }],
  ])('%s says what its modifiers mean', (mnemonic, expected) => {
    expect(decodeForm(mnemonic)).toMatchObject(expected);
  });

  it.each([
    ['mul.wide.s32', 'result s64, source s32, source s32'],
    ['mad.wide.u16', 'result u32, source u16, source u16, source u32'],
    ['shl.b64', 'result b64, source b64, source u32'],
    ['cvt.rn.f16.f32', 'result f16, source f32'],
    ['setp.lt.and.f32', 'result pred, source f32, source f32, source pred'],
    ['st.global.L2::cache_hint.f32', 'address f32, source f32, source b64'],
    ['atom.cas.b32', 'result b32, address b32, source b32, source b32'],
    ['bar.sync', 'source u32, source u32?'],
    ['bar.red.popc.u32', 'result u32, source u32, source u32?, source pred'],
    ['mbarrier.test_wait.b64', 'result pred, address b64, source b64'],
    ['mbarrier.test_wait.parity.b64', 'result pred, address b64, source u32'],
    ['wmma.mma.sync.row.col.m16n16k16.f32.f16', 'result f32, source f16, source f16, source f16'],
  ])('%s takes %s', (mnemonic, expected) => {
    const { operands } = decodeForm(mnemonic);
    const described = operands.map(
      ({ role, type, optional }) => `${role} ${type}${optional ? '?' : ''}`,
    );
    expect(described.join(', ')).toBe(expected);
  });

  it.each([
    ['cvt.rm.f16x2.f32', { pure: true }],
    ['ld.shared::cluster.b32', { reads: ['shared'] }],
    ['barrier.cluster.arrive', { barrier: true }],
    ['wmma.store.d.sync.row.m8n8k32.global.s32', { reads: [], writes: ['global'] }],
    ['cp.async.bulk.wait_group.read', { writes: ['shared'], unknown: false }],
    ['cp.async.bulk.prefetch.L2.global', { unknown: true }],
    ['sured.b.add.1d.u32.trap', { reads: ['image'], writes: ['image'] }],
    ['constructor.toString', { unknown: true, pure: false }],
  ])('%s has no name to be run by, but has effects', (mnemonic, effects) => {
    expect(decodeForm(mnemonic)).toMatchObject({ name: undefined, effects });
  });

  it('is shared by the instructions of one mnemonic', () => {
    const [first, second] = instructionsOf(kernel('add.s32 %r1, %r2, 1; add .s32 %r3, %r1, 2;'));
    expect(first.form).toBe(second.form);
  });
});

it.each([
  ['mov.b32 %r1, %r2;', true],
  ['mov.b64 {%r1, %r2}, %rd1;', true],
  ['cvt.u32.u32 %r1, %r2;', false],
])('%s is a copy: %s', (text, expected) => {
  expect(isCopy(instructionsOf(kernel(text))[0])).toBe(expected);
});

it.each([
  [MMA, 'splice_mma_k8_f16'],
  [MMA.replace('row.col', 'col.row'), undefined],
  ['cvt.rn.relu.satfinite.e4m3x2.f32', 'splice_e4m3x2_from_f32'],
  ['sust.b.2d.v2.b64.trap', undefined],
])('stock ZLUDA needs for %s the helper %s', (mnemonic, expected) => {
  expect(helperFor(instructionsOf(kernel(`${mnemonic};`))[0])?.name).toBe(expected);
});
