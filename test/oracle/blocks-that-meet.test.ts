// Blocks run in order here, so each wrong port below leaves the original's bytes.
import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { tripleProject } from '../support/triple-project.js';
import { wholeProject } from '../support/whole-project.js';
import { smallPort } from './derive/small-port.js';

const TARGETS = ['gfx1100', 'gfx1201'];

/** All four blocks meet in `word`, of which each thread has one. */
function meeting(ptx: string, native: string, kernel = {}) {
  return smallPort({
    hasExtra: true,
    ptx: `ld.param.u64 %extra, [extra]; mad.wide.u32 %extra, %thread, 4, %extra;
          mov.b32 %out, %in; ${ptx}`,
    native: `int* word = (int*)extra + thread_index().x;
             const int block = block_index().x;
             constexpr int relaxed = __ATOMIC_RELAXED;
             out = in; ${native}`,
    kernel,
  });
}

function translated(ptx: string) {
  return smallPort({
    hasExtra: true,
    ptx: `ld.param.u64 %extra, [extra]; mad.wide.u32 %extra, %thread, 4, %extra; ${ptx}`,
    native: '',
    recipe: { native: { translate: true }, numerics: 'wmma' },
  });
}

async function outcomes(port, options = {}) {
  const { reports } = await port.check({ derive: false, targets: TARGETS, ...options });
  const found = reports.map(({ check }) => [
    ...check.runs.flatMap(({ problems }) => problems),
    ...check.gaps,
  ]);
  return found.map((diagnostics) => diagnostics.map(({ code }) => code).join());
}

const PASSES = ['', ''];
const RACES = ['race-between-blocks', 'race-between-blocks'];
const UNKNOWN = ['blocks-interact', 'blocks-interact'];
const USES_OLD_VALUE = UNKNOWN.map((code) => `${code},atomic-order`);

describe('where the original adds atomically', () => {
  const ADD = 'red.global.add.u32 [%extra], 1;';
  const ATOMIC_ADD = '__atomic_fetch_add(word, 1, relaxed);';

  it.each([
    ['an atomic sum', ATOMIC_ADD, PASSES],
    [
      'sums and differences',
      `if (block) ${ATOMIC_ADD} else __atomic_fetch_sub(word, mode - 1, relaxed);`,
      PASSES,
    ],
    [
      'a maximum for the first sum',
      `if (block) ${ATOMIC_ADD} else __atomic_fetch_max(word, 1, relaxed);`,
      RACES,
    ],
    [
      'a loop of compare-and-swap',
      'int old = *word; while (!__atomic_compare_exchange_n(word, &old, old + 1, false, relaxed, relaxed));',
      USES_OLD_VALUE,
    ],
    [
      'that loop after an atomic load',
      'int old = __atomic_load_n(word, relaxed); while (!__atomic_compare_exchange_n(word, &old, old + 1, false, relaxed, relaxed));',
      USES_OLD_VALUE,
    ],
    [
      'a compare-and-swap that is not tried again',
      'int old = *word; __atomic_compare_exchange_n(word, &old, old + 1, false, relaxed, relaxed);',
      UNKNOWN,
    ],
    ['a plain sum in the first block', `if (block == 0) *word += 1; else ${ATOMIC_ADD}`, RACES],
    ['a plain sum in the last block', `if (block == 3) *word += 1; else ${ATOMIC_ADD}`, RACES],
    ['a store for the first sum', `if (block == 0) *word = 1; else ${ATOMIC_ADD}`, RACES],
    ['an atomic, then a store', '*word = __atomic_fetch_or(word, mode, relaxed) + 1;', RACES],
    [
      'an atomic, then an exchange',
      'out += 0 * __atomic_exchange_n(word, __atomic_fetch_or(word, mode, relaxed) + 1, relaxed);',
      RACES,
    ],
    [
      'a load in place of the old value',
      `if (__atomic_load_n(word, relaxed) > 9) out = 0; ${ATOMIC_ADD}`,
      RACES,
    ],
  ])('judges %s', async (_, native, expected) => {
    expect(await outcomes(meeting(ADD, native))).toEqual(expected);
  });

  it('lets a prep kernel clear the word first', async () => {
    const port = meeting(ADD, ATOMIC_ADD);
    port.edit(
      'SPLICE_KERNEL(256)',
      `SPLICE_PREP_EVERY_LAUNCH(1);
       SPLICE_KERNEL(128) map_prep(const float*, float*, int* extra, uint32_t, uint32_t) {
         if (thread_index().x < 64) extra[thread_index().x] = *(volatile int*)&extra[thread_index().x];
       }
       SPLICE_KERNEL(256)`,
    );
    expect(await outcomes(port)).toEqual(PASSES);
  });
});

it('lets atomics of two kinds update two words', async () => {
  const port = meeting(
    'red.global.add.u32 [%extra], 1; red.global.max.s32 [%extra+256], %block;',
    '__atomic_fetch_add(word, 1, relaxed); __atomic_fetch_max(word + 64, block, relaxed);',
  );
  expect(await outcomes(port)).toEqual(PASSES);
});

describe('a translation does not race', () => {
  it.each([
    ['add.u32', '0', UNKNOWN],
    ['and.b32', '0', UNKNOWN],
    ['or.b32', '-1', UNKNOWN],
    ['max.s32', '-2147483648', UNKNOWN],
    ['add.u32', '-1', PASSES],
  ])('where LLVM may simplify atom.%s of %s', async (operation, operand, expected) => {
    const ptx = `red.global.add.u32 [%extra], %in; atom.global.${operation} %out, [%extra], ${operand};`;
    expect(await outcomes(translated(ptx))).toEqual(expected);
  });

  // Small whole numbers sum exactly, so the order of the retries does not show.
  it.each([
    ['noftz.f16', 'b16', '0x3c00'],
    ['noftz.f16x2', 'b32', '0x3c004000'],
    ['f64', 'b64', '0x3ff0000000000000'],
  ])('where all lanes contend for one sum in %s, and so try again', async (type, bits, term) => {
    const beside = type === 'noftz.f16' ? `red.global.add.${type} [%extra+2], term;` : '';
    const ptx = `{ .reg .${bits} term; mov.${bits} term, ${term}; mov.b32 %out, %in;
      ld.param.u64 %extra, [extra]; red.global.add.${type} [%extra], term; ${beside} }`;
    expect(await outcomes(translated(ptx))).toEqual(PASSES);
  });

  it('where the load for a compare-and-swap lies far ahead of it', async () => {
    const ptx = `{ .reg .b16 low, high; mov.b32 {low, high}, %in; mov.b32 %out, %in;
      red.global.add.noftz.f16 [%extra], low; red.global.add.noftz.f16 [%extra+2], high; }`;
    expect(await outcomes(translated(ptx))).toEqual(PASSES);
  });
});

describe.each([1, 3])("where the original's blocks store equal values, on %i threads", (jobs) => {
  it.each([
    ['equal stores', '*word = 7;', PASSES],
    ['a store by one block', 'if (block == 1) *word = 7;', PASSES],
    ['another value in the first block', '*word = block == 0 ? 8 : 7;', RACES],
    ['another top byte in a middle block', '*word = block == 2 ? 0x01000007 : 7;', RACES],
    [
      'a value that two blocks store, and the second then mends',
      'volatile int* at = word; if (block < 2) *at = 8; if (block > 0) *at = 7;',
      RACES,
    ],
    ['atomics of one kind', '__atomic_fetch_or(word, block ? 7 : 1, relaxed);', PASSES],
    [
      'atomics of two kinds',
      'if (block) __atomic_fetch_or(word, 7, relaxed); else __atomic_fetch_and(word, 1, relaxed);',
      RACES,
    ],
    ['scratch in that word', 'volatile int* at = word; *at = 7; *at = *at + mode;', RACES],
  ])('judges %s', async (_, native, expected) => {
    expect(await outcomes(meeting('st.global.u32 [%extra], 7;', native), { jobs })).toEqual(
      expected,
    );
  });
});

describe("where the original's result depends on the order of its blocks", () => {
  const LAST_WINS = 'st.global.u32 [%extra], %block;';
  const IN_TURN =
    'ld.global.u32 %other, [%extra]; add.u32 %other, %other, 1; st.global.u32 [%extra], %other;';

  it.each([
    ['unequal stores', LAST_WINS, '*word = block;', UNKNOWN],
    ['one of the possible results', LAST_WINS, '*word = 3;', PASSES],
    ['stores that differ in other bytes', LAST_WINS, '*word = block == 1 ? 256 : block;', RACES],
    ['sums in turn', IN_TURN, '*word += 1;', UNKNOWN],
    [
      'atomics of two kinds',
      'red.global.add.u32 [%extra], 1; red.global.xor.b32 [%extra], 2;',
      '__atomic_fetch_add(word, 1, relaxed); __atomic_fetch_xor(word, 2, relaxed);',
      UNKNOWN,
    ],
    ['sums in any order', IN_TURN, '__atomic_fetch_add(word, 1, relaxed);', UNKNOWN],
    [
      'exchanges',
      'atom.global.exch.b32 %other, [%extra], %block;',
      'if (__atomic_exchange_n(word, block, relaxed) > 9) out = 0;',
      USES_OLD_VALUE,
    ],
  ])('judges %s', async (_, ptx, native, expected) => {
    expect(await outcomes(meeting(ptx, native))).toEqual(expected);
  });

  it('lets the recipe accept that, and says so in the verdict', async () => {
    const accept = { 'blocks-interact': 'any block will do' };
    const port = meeting(LAST_WINS, '*word = block;', { accept });
    const { status, partial } = await port.check({ derive: false });
    expect(status).toBe(0);
    expect(partial).toContainEqual(expect.stringMatching(/\(extra\).*any block will do$/));
  });

  // Its callee may touch the bytes that blocks hand over, even if its range does not.
  it('is a gap for a cut of plain arithmetic too', async () => {
    const project = (await tripleProject()).edit('recipe.ts', 'grid: [1, 1, 1]', 'grid: [2, 1, 1]');
    const { check } = (await project.apply('check', { zluda: 'none', derive: false })).report;
    expect(check!.runs[0]).toMatchObject({ problems: [], dependsOnOrder: ['allocation 0'] });
    expect(check!.gaps).toMatchObject([{ code: 'blocks-interact' }]);
  });
});

describe('against an earlier build, with a variable that all blocks write', () => {
  const ADD = '__atomic_fetch_add(&sums[thread_index().x], 1, relaxed);';
  const RAISE = 'if (thread_index().x == 0) *(volatile int*)&flag = 1;';

  it.each([
    ['the same atomics, which last', ADD, ADD, ['first-launch-only', 'first-launch-only']],
    ['the same equal stores', RAISE, RAISE, PASSES],
    ['a lost atomic', ADD, '*(volatile int*)&sums[thread_index().x] += 1;', RACES],
    ['stores to the variable beside it', ADD, ADD + RAISE, RACES],
    ['atomics on the variable beside it', RAISE, ADD + RAISE, RACES],
  ])('judges %s', async (_, before, after, expected) => {
    const port = meeting('', before);
    port.edit('SPLICE_KERNEL', '__device__ int flag, sums[64];\nSPLICE_KERNEL');
    fs.copyFileSync(port.at('map.hip'), port.at('before.hip'));
    port.edit(before, after);
    expect(await outcomes(port, { corpus: port.at('before.hip') })).toEqual(expected);
  });

  it('names a variable that the earlier build calls otherwise, and no folder', async () => {
    const port = meeting('', RAISE);
    port.edit('SPLICE_KERNEL', '__device__ int flag;\nSPLICE_KERNEL');
    fs.copyFileSync(port.at('map.hip'), port.at('before.hip'));
    port.edit('int flag', 'int seen');
    port.edit('&flag', '&seen');
    const { runs } = await port.check({ derive: false, corpus: port.at('before.hip') });
    const [{ message, hint }] = runs[0].problems;
    expect(message).toMatch(/first at byte 0 of seen$/);
    expect(message).not.toContain(port.at());
    expect(hint).toContain("the original's of that name");
  });
});

it("does not take an atomic's old value for the number of the block", async () => {
  const ptx = 'red.global.add.u32 [%extra], 1; mov.b32 %out, %block;';
  const port = meeting(ptx, 'out = bit_cast<float>(__atomic_fetch_add(word, 1, relaxed));');
  expect(await outcomes(port)).toEqual(['atomic-order', 'atomic-order']);
});

describe('a sum that one block reads in the end', () => {
  const LAST_READS = `red.global.add.u32 [%extra], 1;
    setp.eq.u32 %test, %block, 3; @%test ld.volatile.global.u32 %out, [%extra];`;
  const READ = 'if (block == 3) out = bit_cast<float>(__atomic_load_n(word, relaxed));';
  const ADD = '__atomic_fetch_add(word, 1, relaxed);';
  const LOOP =
    'int old = *word; while (!__atomic_compare_exchange_n(word, &old, old + 1, false, relaxed, relaxed));';

  it('is a gap even if only a derived launch reads it', async () => {
    const ptx = `ld.param.u32 %mode, [mode]; red.global.add.u32 [%extra], 1;
      setp.eq.u32 %test, %mode, 1; @%test ld.volatile.global.u32 %out, [%extra];`;
    const port = meeting(ptx, ADD + READ.replace('block == 3', 'mode == 1'));
    expect(await outcomes(port)).toEqual(PASSES);
    expect((await port.check()).gaps).toMatchObject([{ code: 'blocks-interact' }]);
  });

  it('is a gap in a translation whose compare-and-swap makes that read look like an update', async () => {
    const swap = 'atom.global.cas.b32 %other, [%to], 1, 2;';
    const port = translated(`mov.b32 %out, %in; ${swap} ${LAST_READS}`);
    expect(await outcomes(port)).toEqual(UNKNOWN);
  });

  it('is a gap, and no race, against an earlier build that summed in a loop', async () => {
    const port = meeting('', LOOP + READ);
    fs.copyFileSync(port.at('map.hip'), port.at('before.hip'));
    port.edit(LOOP, ADD);
    const { gaps, status } = await port.check({ derive: false, corpus: port.at('before.hip') });
    expect({ status, gaps }).toMatchObject({ status: 4, gaps: [{ code: 'blocks-interact' }] });
  });
});

it.each([1, 3])("does not let one block's tap hide another's, on %i threads", async (jobs) => {
  const TAP = 'tap(of_block(stage::product(), block), warp, lane, 0, products[index]);';
  const tappingAhead = (value: string) =>
    wholeProject()
      .split()
      .edit(
        'native.hip',
        TAP,
        `${TAP} if (block_index().x == 0) tap(of_block(stage::product(), 2), 1, lane, 0, ${value});`,
      )
      .lastRun({ jobs, derive: false });
  expect((await tappingAhead('x[160 + lane] * prepared[lane]')).problems).toEqual([]);
  expect((await tappingAhead('1.f')).problems).toMatchObject([
    { code: 'race-between-blocks', message: expect.stringMatching(/product.*block 2$/) },
  ]);
});
