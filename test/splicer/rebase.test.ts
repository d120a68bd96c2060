import path from 'node:path';
import { applyPatch } from 'diff';
import { describe, expect, it } from 'vitest';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { analyseKernel, formatLines } from '../../splicer/kernel.js';
import { Follower } from '../../splicer/rebase/follower.js';
import { rebaseRecipe } from '../../splicer/rebase/rebase.js';
import { diffRecipeFile } from '../../splicer/rebase/recipe-diff.js';
import { resolveRecipe } from '../../splicer/recipe/load.js';
import { accumulators, registers } from '../../splicer/recipe/roles.js';
import { folderWith, kernelText, mma, refusal } from '../ptx/helpers.js';

/** The range is lines 5-12. */
const OLD = [
  'ld.param.u64 %rd1, [out];',
  'ld.global.v4.u32 {%r2, %r3, %r4, %r5}, [%rd1];',
  'bar.sync 0;',
  'mov.b32 %r6, %r5;',
  'mov.u32 %r7, %tid.x;',
  'top:',
  mma(10, 2, 4, 10),
  'sub.s32 %r12, %r10, %r6;',
  'setp.lt.s32 %p1, %r12, %r7;',
  '@%p1 bra top;',
  'xor.b32 %r13, %r12, %r11;',
  'st.global.u32 [%rd1], %r13;',
].join('\n');

const renumbered = (body: string) =>
  body.replace(/%r(\d+)/g, (_, number) => `%r${500 - number}`).replaceAll('top', '$L__BB1_2');
const NEW = renumbered(`ld.global.u32 %r90, [%rd2];\nbar.sync 1;\n${OLD}`);

const kernelOf = (body: string, file: string) => {
  const module = parsePtx(kernelText(body), file);
  return analyseKernel(module, module.functions[0]);
};
const follow = (body: string, old = OLD, firstLine = 5, lastLine = 12) =>
  new Follower(kernelOf(old, 'old.ptx'), kernelOf(body, 'new.ptx')).range({ firstLine, lastLine });

describe('a range is followed unchanged', () => {
  const constant = 'mov.u32 %r7, %tid.x;\n';
  it.each([
    ['with other names and a longer prologue', NEW, '7-14'],
    [
      'with debug lines and labels',
      OLD.replace('sub.s32', '.loc 1 2 3\n$L__tmp1:\nsub.s32'),
      '5-14',
    ],
    ['with untyped moves', OLD.replace('mov.u32', 'mov.b32'), '5-12'],
    ['with a constant moved out', constant + OLD.replace(constant, ''), '6-12'],
    [
      'with a copy folded away',
      OLD.replace('mov.b32 %r6, %r5;\n', '').replace('%r6', '%r5'),
      '5-11',
    ],
    ['into braces on its last line', OLD.replace(/xor.*/, '{ $&\n}'), '5-13'],
  ])('%s', (_, body, lines) => {
    const { after, differences } = follow(body);
    expect([formatLines(after), differences]).toEqual([lines, []]);
  });

  it('to the same one of several repeats', () => {
    const repeats = 'ld.shared.u32 %r1, [%r1];\n'.repeat(6);
    expect(formatLines(follow(`bar.sync 0;\n${repeats}`, repeats, 4, 5).after)).toBe('5-6');
  });
});

describe('a changed computation is shown', () => {
  it.each([
    ['another opcode', 'sub.s32', 'add.s32', 'instructions 9 9'],
    ['swapped operands', '%r10, %r6;', '%r6, %r10;', 'operands 9 9'],
    ['another launch constant', '%tid.x', '%tid.y', 'operands 10 10'],
    ['two inputs that became one', '%r6, %r5', '%r6, %r4', 'operands 9 9'],
    ['a negated guard', '@%p1', '@!%p1', 'instructions 11 11'],
    ['an added instruction', 'setp', 'bar.sync 2;\nsetp', 'instructions  10'],
    ['a replaced last instruction', 'xor.b32', 'and.b32', 'instructions 12 12'],
  ])('for %s', (_, old, now, expected) => {
    const places = follow(OLD.replace(old, now)).differences.map(({ kind, before, after }) =>
      [kind, before.map(({ line }) => line), after.map(({ line }) => line)].join(' '),
    );
    expect(places).toEqual([expected]);
  });

  it('with the operand that is at fault', () => {
    expect(follow(OLD.replace('%tid.x', '%tid.y')).differences[0].operands).toEqual(['%r7']);
  });

  it('unless too little is left to follow', async () => {
    expect((await refusal(() => follow('bar.sync 0;\nret;'))).message).toBe(
      'old.ptx:5: lines 5-12 cannot be followed to new.ptx: only 0 of their 6 instructions are left',
    );
  });
});

describe('a recipe', () => {
  function rebase(body: string, fields: object) {
    const folder = folderWith({ 'old.ptx': kernelText(OLD), 'new.ptx': kernelText(body) });
    const common = { name: 'r', entry: 'k', module: 'old.ptx', native: { source: 'r.hip' } };
    const recipe = resolveRecipe({ ...common, ...fields }, path.join(folder, 'r.ts'));
    return rebaseRecipe(recipe, { corpus: path.join(folder, 'new.ptx') });
  }

  it('has its lines and registers carried over', async () => {
    const { changes, problems, cuts } = await rebase(NEW, {
      cuts: [{ callee: 'f', lines: [5, 12], results: { out: registers('%r13') } }],
      phases: [[8, 8]],
      stages: [{ name: 's', line: 9, registers: ['%r12', '%r7'] }],
      waive: [{ code: 'race-read-write', line: 13, reason: 'known' }],
    });
    expect(problems).toEqual([]);
    expect(Object.fromEntries(changes.map(({ field, after }) => [field, after]))).toEqual({
      module: 'new.ptx',
      'cuts[0].lines': [7, 14],
      'cuts[0].results.out[0]': '%r487',
      'phases[0]': [10, 10],
      'stages[0].line': 11,
      'stages[0].registers[0]': '%r488',
      'stages[0].registers[1]': '%r493',
      'waive[0].line': 15,
    });
    expect(cuts[0].renamedRegisters).toMatchObject({ '%r2': '%r498', '%r5': '%r495' });
  });

  it('follows its phases past a new one, and warns of the taps', async () => {
    const ahead = mma(20, 22, 24, 26).replaceAll('k8', 'k16');
    const { changes, problems } = await rebase(`${ahead}\n${OLD}`, {
      cuts: [{ callee: 'f', phases: [1, 1], results: { sums: accumulators(1) } }],
      stages: ['1.A'],
    });
    expect(changes.slice(1).map(({ after }) => after)).toEqual([[2, 2], 2, '2.A']);
    expect(problems.map(({ code }) => code)).toEqual(['phases-renumbered']);
  });

  it('is told when its guards no longer hold', async () => {
    const cuts = [{ callee: 'f', lines: [5, 12], guards: { first: 'mov.b32 %r6' } }];
    expect((await rebase(NEW, { cuts })).problems).toMatchObject([{ code: 'guard-failed' }]);
  });

  it('is not rebased onto its own module', async () => {
    const { diagnostic } = await refusal(() =>
      rebase(OLD, { cuts: [{ callee: 'f', lines: [5, 12] }] }),
    );
    expect(diagnostic.code).toBe('same-module');
  });
});

it('patches what a recipe spells out, and leaves the rest to its author', () => {
  const text = `// lines: [5, 12]
    cuts: [{ lines: [ 5,12 ], arguments: { a: registers("%r1", "%r2"), b: accumulators(3) } },
      { standInLines: [20, 30] }, { lines: RANGE }],\n`;
  const computed = { field: 'cuts[2].lines', before: [40, 50], after: [41, 51] };
  const { patch, byHand } = diffRecipeFile('r.ts', text, [
    { field: 'cuts[0].lines', before: [5, 12], after: [7, 14] },
    { field: 'cuts[0].arguments.a[0]', before: '%r1', after: '%r2' },
    { field: 'cuts[0].arguments.a[1]', before: '%r2', after: '%r3' },
    { field: 'cuts[0].arguments.b.phase', before: 3, after: 4 },
    { field: 'cuts[1].lines', before: undefined, after: [22, 32], beside: [20, 30] },
    computed,
  ]);
  expect(applyPatch(text, patch)).toBe(`// lines: [5, 12]
    cuts: [{ lines: [7, 14], arguments: { a: registers("%r2", "%r3"), b: accumulators(4) } },
      { lines: [22, 32], standInLines: [20, 30] }, { lines: RANGE }],\n`);
  expect(byHand).toEqual([computed]);
});
