import { describe, expect, it } from 'vitest';
import { Arena } from '../../../emulator/simd/heap.js';
import { failure } from '../../splicer/helpers.js';
import { runBody } from './ptx-launch.js';

/** Each finding as its code and its lines. */
function findings(body: string, shape = {}) {
  return runBody(body, shape).findings.map(({ code, location, related = [] }) =>
    [code, ...[location, ...related].map(({ line }) => line)].join(' '),
  );
}

describe.each([
  ['shared', '[%tile'],
  ['global', '[%memory'],
])('races in %s memory', (space, at) => {
  const store = (guard: string, offset = 0, type = 'u32') =>
    `@${guard} st.${space}.${type} ${at}+${offset}], %thread;`;
  const load = (guard: string) => `@${guard} ld.${space}.u32 %r0, ${at}];`;

  it('finds a read after another warp wrote', () => {
    expect(findings(`${store('%first')}\n${load('!%first')}`)).toEqual(['race-read-write 11 10']);
  });

  it('finds a write after another warp read', () => {
    const body = `${store('%first')} bar.sync 0;\n${load('%first')}\n${store('!%first')}`;
    expect(findings(body)).toEqual(['race-read-write 12 11']);
  });

  it('remembers one reader when the writer has read since', () => {
    const body = `${store('%first')} bar.sync 0;\n${load('%first')}\n${load('!%first')}\n${store('!%first')}`;
    expect(findings(body)).toEqual(['race-read-write 13 11']);
  });

  it('finds two writes that share one byte', () => {
    const body = `${store('%first')}\n${store('!%first', 3, 'u8')}`;
    expect(findings(body)).toEqual(['race-write-write 11 10']);
  });

  // The loop takes each store through its first run and its later, faster ones.
  it.each([
    ['equal in every round', 9, []],
    ['different in the last lane of the first round', 0, ['race-write-write 11 11']],
    ['different in the last lane of the last round', 3, ['race-write-write 11 11']],
  ])('judges two warps whose stores are %s', (_, oddRound, expected) => {
    const body = `{ .reg .b32 %round, %value, %key; .reg .b64 %to; .reg .pred %odd, %again; mov.u32 %round, 0; and.b32 %value, %thread, 31; mul.wide.u32 %to, %value, 2; ${space === 'global' ? 'add.u64 %to, %to, %memory;' : ''}
      AGAIN: mad.lo.u32 %key, %round, 64, %thread; setp.eq.u32 %odd, %key, ${64 * oddRound + 63}; selp.b32 %key, 99, %value, %odd; st.${space}.u16 [%to], %key;
      add.u64 %to, %to, 64; add.u32 %round, %round, 1; setp.lt.u32 %again, %round, 4; @%again bra AGAIN; }`;
    expect(findings(body)).toEqual(expected);
  });

  it('allows neighbouring bytes of one word', () => {
    expect(findings(`${store('%first', 0, 'u16')}\n${store('!%first', 2, 'u16')}`)).toEqual([]);
  });

  it('allows accesses with a barrier between them, in every block', () => {
    const body = `${store('%first')} bar.sync 0; ${load('!%first')} bar.sync 0; ${store('%first')}`;
    expect(findings(body, { blocks: 3 })).toEqual([]);
  });

  it('allows atomics among themselves, but not beside a plain read', () => {
    const atomics = `${store('%first')} bar.sync 0;\natom.${space}.add.u32 %r0, ${at}], 1;`;
    expect(findings(atomics)).toEqual([]);
    expect(findings(`${atomics}\n${load('!%first')}`)).toEqual(['race-read-write 12 11']);
  });
});

describe('barriers', () => {
  it('count a warp that has exited as arrived, and order its stores', () => {
    const body = `
      @!%first st.shared.u32 [%tile], 5; @!%first bra $end;
      bar.sync 0;
      ld.shared.u32 %r0, [%tile]; st.global.u32 [%memory], %r0;`;
    const { allocations, findings } = runBody(body);
    expect([allocations[0][0], findings]).toEqual([5, []]);
  });

  it('order only the warps that take part', () => {
    const body = (reader: number) => `
      @%first st.shared.u32 [%tile], 1;
      setp.lt.u32 %p, %warp, 2; @%p bar.sync 1, 64;
      setp.eq.u32 %p, %warp, ${reader}; @%p ld.shared.u32 %r0, [%tile];`;
    expect(findings(body(1), { warps: 3 })).toEqual([]);
    expect(findings(body(2), { warps: 3 })).toEqual(['race-read-write 12 10']);
  });

  it('do not order what a warp does after it only arrived', () => {
    const body = `
      @%first bar.arrive 1, 64; @!%first bar.sync 1, 64;
      @%first st.shared.u32 [%tile], 1;
      @!%first ld.shared.u32 %r0, [%tile];`;
    expect(findings(body)).toEqual(['race-read-write 12 11']);
  });

  it('that cannot complete end the run', () => {
    expect(failure(() => runBody('@%first bar.sync 0;\n@!%first bar.sync 1;'))).toBe(
      '1 k.ptx:10:1: no barrier of block (0,0,0) can complete: warp 0 at barrier 0, warp 1 at barrier 1',
    );
  });
});

describe('memory', () => {
  it("reports a read of shared memory that only an earlier block's warps wrote", () => {
    const body = `
      setp.eq.u32 %p, %block, 0; @%p st.shared.u32 [%tile], 1;
      ld.shared.u32 %r0, [%tile];`;
    expect(runBody(body, { warps: 1, blocks: 2 }).findings.map(({ message }) => message)).toEqual([
      'block (1,0,0), warp 0, lane 0 reads byte 0 of shared memory, which nothing wrote',
    ]);
  });

  it('starts registers and shared memory as poison', () => {
    const body = 'ld.shared.u32 %r0, [%tile]; st.global.v2.u32 [%memory], {%r0, %r1};';
    const [bytes] = runBody(body, { warps: 1 }, { poison: 0x12345678 }).allocations;
    expect([...new Uint32Array(bytes.buffer, 0, 2)]).toEqual([0x12345678, 0x12345678]);
  });

  it.each([
    [
      'mad.wide.u32 %address, %thread, 32, %memory; ld.global.u32 %r0, [%address+32];',
      'lane 31 reads 4 bytes at offset 1024 of allocation 0 (memory), which has 1024 bytes',
    ],
    [
      'st.global.u8 [%memory+-1], 0;',
      'lane 0 writes 1 bytes at offset -1 of allocation 0 (memory), which has 1024 bytes',
    ],
    [
      'st.shared.u32 [%tile+256], 0;',
      'lane 0 writes 4 bytes at offset 256 of shared memory, which has 256 bytes',
    ],
    [
      'mov.u64 %address, 64; ld.u32 %r0, [%address];',
      'lane 0 reads 4 bytes at 0x40, which is in no allocation',
    ],
    [
      'ld.global.u32 %r0, [%memory+2];',
      'lane 0 reads 4 bytes at 0x7f0000000002, which is not a multiple of 4',
    ],
  ])('faults on `%s`', (body, message) => {
    const pattern = /^1 k\.ptx:10:\d+: block \(0,0,0\), warp 0, /;
    expect(failure(() => runBody(body)).replace(pattern, '')).toBe(message);
  });

  it('follows each lane of a generic access into its own space', () => {
    const body = `
      cvta.shared.u64 %address, tile; and.b32 %r0, %thread, 1; setp.eq.u32 %p, %r0, 0;
      selp.u64 %address, %memory, %address, %p; mad.wide.u32 %address, %thread, 4, %address;
      st.u32 [%address], 7;
      ld.shared.u32 %r0, [%tile+4]; st.global.u32 [%memory+512], %r0;`;
    const { allocations, findings } = runBody(body, { warps: 1 });
    const words = new Uint32Array(allocations[0].buffer);
    expect([words[0], words[1], words[2], words[128], findings]).toEqual([7, 0, 7, 7, []]);
  });
});

describe('the scheduler', () => {
  it('lets another warp run while one spins', () => {
    const body = `
      @!%first st.volatile.global.u32 [%memory], 1;
      $wait: ld.volatile.global.u32 %r0, [%memory]; setp.eq.u32 %p, %r0, 0; @%p bra $wait;`;
    expect(runBody(body).allocations[0][0]).toBe(1);
  });

  it('ends an endless loop at the budget', () => {
    expect(failure(() => runBody('$forever: bra $forever;', {}, { instructionBudget: 1000 }))).toBe(
      '1 k.ptx:10:11: block (0,0,0), warp 0 is still running after 1000 instructions of its block',
    );
  });

  it('gives its memory back, also after a fault', () => {
    const probe = () => {
      const arena = new Arena();
      const offset = arena.allocate(2 ** 20);
      arena.release();
      return offset;
    };
    const before = probe();
    expect(failure(() => runBody('trap;', { bytes: 2 ** 21 }))).toMatch(/^1 /);
    expect(probe()).toBe(before);
  });
});
