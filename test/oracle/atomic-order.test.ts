// Warps run in order here, so a ticket equals an index, and no byte tells the two apart.
import { describe, expect, it } from 'vitest';
import { tripleProject } from '../support/triple-project.js';
import { DOUBLING, smallPort } from './derive/small-port.js';

const DRAW = 'atom.global.add.u32 %ticket, [tickets], 1;';
const USE = 'st.global.u32 [tickets+4], %ticket;';
const LOOP_HEAD = 'mov.u32 %round, 0; $again:';
const LOOP_END = 'add.u32 %round, %round, 1; setp.lt.u32 %more, %round, 2; @%more bra $again;';
const DRAWING_FUNCTION = `.func draw() { .reg .b32 %ticket; ${DRAW} ${USE} ret; }`;

/** Nothing that is added moves a line. */
async function gapsOfCut(before: string, after: string, recipeFields = '') {
  const project = (await tripleProject())
    .edit('kernel.ptx', '.reg .b32', '.reg .pred %more; .reg .b32 %ticket, %round; .reg .b32')
    .edit('kernel.ptx', '.visible', `.global .u32 tickets[2]; ${DRAWING_FUNCTION} .visible`)
    .edit('kernel.ptx', 'ld.global.f32', `${before} ld.global.f32`)
    .edit('kernel.ptx', 'st.global.f32', `${after} st.global.f32`)
    .edit('recipe.ts', '  cuts:', `  ${recipeFields}\n  cuts:`);
  const options = { zluda: 'none', derive: false, buffersOnly: true };
  const { check } = (await project.apply('check', options)).report;
  expect(check!.runs.flatMap(({ problems }) => problems)).toEqual([]);
  return check!.gaps.filter(({ code }) => code === 'atomic-order');
}

describe('an atomic that stays PTX is a gap for a cut', () => {
  it.each([
    ['before the cut', DRAW, USE, [15]],
    ['after it in a loop', LOOP_HEAD, DRAW + USE + LOOP_END, [17]],
    ['in a function that the kernel calls', 'call draw;', '', [6]],
    ['after it, where a barrier may hand the value on', '', `${DRAW} ${USE} bar.sync 0;`, [17]],
    ['after it, where a volatile store may', '', DRAW + USE.replace('st', 'st.volatile'), [17]],
    ['but not only after it', '', DRAW + USE, []],
    ['but not if nothing reads its result', DRAW, '', []],
  ])('%s', async (_, before, after, lines) => {
    const gaps = await gapsOfCut(before, after);
    expect(gaps.map(({ location }) => location!.line)).toEqual(lines);
  });

  it('unless the recipe accepts that', async () => {
    const accept = "accept: { 'atomic-order': 'the callee takes no ticket' },";
    expect(await gapsOfCut(DRAW, USE, accept)).toEqual([]);
  });
});

it.each([
  ['uint32_t', 'ds_add_rtn_u32'],
  ['double', 'ds_cmpstore_rtn_b64'],
])('does not take a shared ticket of type %s for the number of the thread', async (type, text) => {
  const port = smallPort({
    ptx: 'mov.b32 %out, %thread;',
    native: `__shared__ ${type} tickets[32];
             tickets[lane_index()] = lane_index();
             barrier();
             const uint32_t ticket = __atomic_fetch_add(&tickets[lane_index()], 32, __ATOMIC_RELAXED);
             out = bit_cast<float>(ticket);`,
  });
  const { status, runs, gaps } = await port.check({ derive: false });
  expect(runs.flatMap(({ problems }) => problems)).toEqual([]);
  expect({ status, gaps }).toMatchObject({
    status: 4,
    gaps: [{ code: 'atomic-order', location: { text: expect.stringContaining(text) } }],
  });
});

it.each([
  ['map_prep', 'SPLICE_PREP_EVERY_LAUNCH(1);', ['atomic-order']],
  ['other', '', []],
])('counts a ticket in the kernel %s only if the launch runs that', async (name, words, codes) => {
  const port = smallPort({ ...DOUBLING, hasExtra: true });
  port.edit(
    'SPLICE_KERNEL(256)',
    `${words} SPLICE_KERNEL(128) ${name}(const float*, float* to, int* extra, uint32_t, uint32_t mode) {
       if (mode == 1) to[0] = __atomic_fetch_add(extra, 1, __ATOMIC_RELAXED);
     }
     SPLICE_KERNEL(256)`,
  );
  const { gaps } = await port.check({ derive: false });
  expect(gaps.map(({ code }) => code)).toEqual(codes);
});
