import { describe, expect, it } from 'vitest';
import { DataFlow } from '../../ptx/analysis/data-flow.js';
import { Origin, OriginAnalysis } from '../../ptx/analysis/origins.js';
import { valueFlowOf } from '../../ptx/analysis/value-flow.js';
import { parsePtx } from '../../ptx/syntax/parse.js';

function entryWith(body: string) {
  const text = `.version 8.0 .target sm_89 .address_size 64
    .entry k(.param .u64 data, .param .u32 n) {
      .reg .b32 %n, %i, %x, %y, %z; .reg .b16 %h; .reg .b64 %a, %b; .reg .pred %p, %q;
      ld.param.u64 %a, [data]; ld.param.u32 %n, [n];
      ${body}
      ret;
    }`;
  const [entry] = parsePtx(text, 'k.ptx').functions;
  const { instructions } = valueFlowOf(entry);
  const last = (opcode: string) => instructions.findLast((each) => each.opcode === opcode)!;
  return { entry, last };
}

describe('the value that is stored depends on', () => {
  const COUNT = 1n << 8n;
  const loop = (bound: string, inside = '') =>
    `mov.u32 %x, %tid.x; $again: ${inside} add.u32 %x, %x, 32; setp.lt.u32 %p, %x, ${bound}; @%p bra $again;`;
  const onData = 'ld.global.u32 %y, [%a]; setp.eq.u32 %q, %y, 0;';

  it.each([
    [
      'a parameter and the block',
      'mov.u32 %i, %ctaid.y; add.u32 %x, %i, %n;',
      COUNT | Origin.blockIndex[1],
    ],
    [
      'memory, not its address',
      'mad.wide.u32 %b, %n, 4, %a; ld.global.u32 %x, [%b];',
      Origin.memory,
    ],
    ["a loop's bound", loop('%n'), COUNT | Origin.threadIndex],
    [
      'no branch that joins again',
      loop('99', `${onData} @%q bra $on; mov.u32 %z, 1; $on:`),
      Origin.threadIndex,
    ],
    [
      'a branch that leaves its loop',
      `${loop('99', `${onData} @%q bra $out;`)} $out:`,
      Origin.threadIndex | Origin.memory,
    ],
    [
      'the branch between two assignments',
      'mov.u32 %x, 1; setp.eq.u32 %p, %n, 0; @%p bra $on; mov.u32 %x, 2; $on:',
      COUNT,
    ],
    ['no branch around both', `setp.eq.u32 %q, %n, 0; @%q ret; ${loop('99')}`, Origin.threadIndex],
  ])('%s', (_, body, origins) => {
    const { entry, last } = entryWith(`${body} st.global.u32 [%a], %x;`);
    expect(new OriginAnalysis(entry).influencesOn(last('st').operands[1])).toBe(origins);
  });
});

it.each([
  ['mov.b32 %y, %x; add.f32 %z, %y, %y;', 'f32', false],
  ['mul.f16x2 %z, %x, %x;', 'f16', false],
  ['cvt.u16.u32 %h, %x; cvt.rn.f16x2.e4m3x2 %z, %h;', 'e4m3', false],
  ['shl.b32 %y, %x, 16; add.f32 %z, %y, %y;', 'bf16', false],
  ['cvt.rn.f32.s32 %y, %x; add.f32 %z, %y, %y;', undefined, false],
  ['mad.wide.u32 %b, %x, 4, %a; st.global.u32 [%b], %n;', undefined, true],
  ['$again: add.u32 %i, %i, 1; setp.lt.u32 %p, %i, %x; @%p bra $again;', undefined, true],
])('a word that is used as in `%s` holds %s', (body, type, steers) => {
  const { entry, last } = entryWith(`ld.global.b32 %x, [%a]; ${body}`);
  const flow = new DataFlow(entry);
  expect([flow.usedFloatType(last('ld')), flow.steersAccesses(last('ld'))]).toEqual([type, steers]);
});

it('follows data through shared memory only where a run has linked it', () => {
  const { entry, last } = entryWith(`add.f16x2 %x, %n, %n; st.shared.b32 [0], %x;
                                     ld.shared.b32 %y, [0]; st.global.b32 [%a], %y;`);
  const flow = new DataFlow(entry);
  expect(flow.madeFloatTypes([last('st')])).toEqual([]);
  const toShared = valueFlowOf(entry).instructions.find(({ opcode }) => opcode === 'st')!;
  flow.link(toShared, last('ld'));
  expect(flow.madeFloatTypes([last('st')])).toEqual(['f16']);
});

it('finds an index that passes through shared memory, once a run has linked it', () => {
  const { entry, last } = entryWith(`ld.global.b32 %x, [%a]; st.shared.b32 [0], %x;
    ld.shared.b32 %y, [0]; mad.wide.u32 %b, %y, 4, %a; red.global.add.u32 [%b], %n;`);
  const flow = new DataFlow(entry);
  const { instructions } = valueFlowOf(entry);
  const index = instructions.find(({ mnemonic }) => mnemonic === 'ld.global.b32')!;
  expect(flow.steersAccesses(index)).toBe(false);
  flow.link(last('st'), last('ld'));
  expect(flow.steersAccesses(index)).toBe(true);
});
