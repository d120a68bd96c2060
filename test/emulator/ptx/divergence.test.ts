import { describe, expect, it } from 'vitest';
import { failureOf, perThread, resultsOf, runKernel } from './run-kernel.js';

const IF_ODD = 'and.b32 %r1, %t, 1; setp.eq.u32 %p1, %r1, 1;';

describe('reconvergence', () => {
  it('rejoins after a branch whose rare side lies behind the join in the text', () => {
    const body = `${IF_ODD} @%p1 bra RARE;
      JOIN: activemask.b32 %r0; add.u32 %r0, %r0, %r1; bra END;
      RARE: mov.u32 %r1, 5; bra JOIN;
      END:`;
    expect(resultsOf(body)).toEqual(perThread((t) => (t & 1 ? 4 : -1)));
  });

  it('rejoins after a loop with a different trip count in each lane', () => {
    const body = `mov.u32 %r1, 0; mov.u32 %r2, 0; bra TEST;
      AFTER: activemask.b32 %r3; and.b32 %r0, %r2, %r3; bra END;
      BODY: add.u32 %r1, %r1, 1; add.u32 %r2, %r2, %r1;
      TEST: setp.lt.u32 %p1, %r1, %t; @%p1 bra BODY; bra AFTER;
      END:`;
    expect(resultsOf(body)).toEqual(perThread((t) => (t * (t + 1)) / 2));
  });

  it('sends each lane to its own target of an indexed branch', () => {
    const body = `rem.u32 %r1, %t, 3; TABLE: .branchtargets A, B, C; brx.idx %r1, TABLE;
      C: mov.u32 %r0, 30; bra END; A: mov.u32 %r0, 10; bra END; B: mov.u32 %r0, 20; END:`;
    expect(resultsOf(body)).toEqual(perThread((t) => 10 * (1 + (t % 3))));
  });

  it('runs a cycle with two ways in', () => {
    const body = `mov.u32 %r0, 0; ${IF_ODD} @%p1 bra SECOND;
      FIRST: add.u32 %r0, %r0, 1;
      SECOND: add.u32 %r0, %r0, 10; setp.lt.u32 %p2, %r0, 30; @%p2 bra FIRST;`;
    expect(resultsOf(body)).toEqual(perThread((t) => (t & 1 ? 32 : 33)));
  });

  it('gives a short last warp only its own lanes', () => {
    const masks = resultsOf('activemask.b32 %r0;', { threads: 37 });
    expect(masks).toEqual(perThread((t) => (t < 32 ? -1 : 31), 37));
  });
});

describe('instructions with a member mask', () => {
  it('meet across the two sides of a branch, each with its own operands', () => {
    const body = `${IF_ODD} @%p1 bra ODD;
      add.u32 %r2, %t, 100; shfl.sync.bfly.b32 %r0, %r2, 1, 31, -1; bra END;
      ODD: add.u32 %r3, %t, 200; shfl.sync.bfly.b32 %r0, %r3, 1, 31, -1;
      END:`;
    expect(resultsOf(body)).toEqual(perThread((t) => (t ^ 1) + (t & 1 ? 100 : 200)));
  });

  it('keep the tiles of a warp apart', () => {
    const body = `and.b32 %r1, %t, 24; shl.b32 %r2, 255, %r1; redux.sync.add.u32 %r0, %t, %r2;`;
    expect(resultsOf(body)).toEqual(perThread((t) => 8 * (t & 24) + 28));
  });

  it('do not wait for lanes that have exited', () => {
    const body = `setp.lt.u32 %p1, %t, 8; @!%p1 bra LEAVE;
      vote.sync.ballot.b32 %r0, %p1, -1; st.b32 [%mine], %r0; LEAVE: ret;`;
    expect(runKernel(body).words).toEqual(perThread((t) => (t < 8 ? 255 : 0)));
  });

  it('give poison for a lane that takes no part', () => {
    const body = `mov.u32 %r0, 0; setp.eq.u32 %p1, %t, 0; @%p1 shfl.sync.idx.b32 %r0, %t, 5, 31, 1;`;
    expect(resultsOf(body, { machine: { poison: 77 } })[0]).toBe(77);
  });

  it('are a fault where they cannot meet', () => {
    const body = `${IF_ODD} @%p1 bra ODD;
      bar.warp.sync -1; ret;
      ODD: vote.sync.all.pred %p2, %p1, -1;`;
    const failure = failureOf(body);
    expect(failure).toMatchObject({ status: 1, code: 'barrier-deadlock' });
    expect([failure.line, failure.related[0].line].sort()).toEqual([3, 4]);
  });

  it('need all 32 lanes for a matrix', () => {
    const body = `${IF_ODD} @%p1 exit; movmatrix.sync.aligned.m8n8.trans.b16 %r0, %t;`;
    expect(failureOf(body)).toMatchObject({
      code: 'partial-warp',
      message: 'block (0,0,0), warp 0 runs movmatrix on 16 lanes, but it needs all 32',
    });
  });
});

describe('barriers', () => {
  const declarations = '.shared .align 4 .b32 s[64];';
  const ADDRESSES = 'mov.u32 %r2, s; mad.lo.u32 %r3, %t, 4, %r2; xor.b32 %r4, %r3, 132;';
  const settings = { declarations, threads: 64 };

  it('gather a warp whose lanes reach different barrier instructions', () => {
    const body = `${ADDRESSES} ${IF_ODD} @%p1 bra ODD;
      st.shared.b32 [%r3], %t; barrier.sync 0; ld.shared.b32 %r0, [%r4]; bra END;
      ODD: st.shared.b32 [%r3], %t; barrier.sync 0; ld.shared.b32 %r0, [%r4];
      END: st.b32 [%mine], %r0;`;
    const { words, codes } = runKernel(body, settings);
    expect(words).toEqual(perThread((t) => t ^ 33, 64));
    expect(codes).toEqual([]);
  });

  it('count the votes of the threads that are left', () => {
    const body = `setp.ge.u32 %p2, %t, 41; @%p2 exit; ${IF_ODD} bar.red.popc.u32 %r0, 0, !%p1;`;
    expect(resultsOf(body, settings)).toEqual(perThread((t) => (t < 41 ? 21 : 0), 64));
  });

  it('let a producer arrive without waiting', () => {
    const body = `${ADDRESSES} setp.ge.u32 %p1, %t, 32;
      @%p1 st.shared.b32 [%r3], %t; @%p1 bar.arrive 3, 64; @%p1 exit;
      bar.sync 3, 64; ld.shared.b32 %r0, [%r4]; st.b32 [%mine], %r0;`;
    const { words, codes } = runKernel(body, settings);
    expect(words).toEqual(perThread((t) => (t < 32 ? t ^ 33 : 0), 64));
    expect(codes).toEqual([]);
  });

  it('are a fault if the warps wait at different ones', () => {
    const failure = failureOf('shr.u32 %r1, %t, 5; bar.sync %r1;', settings);
    expect(failure).toMatchObject({ status: 1, code: 'barrier-deadlock', line: 2 });
  });
});

describe('spinning', () => {
  const locked = (fence) => `
    LOCK: atom.cas.b32 %r1, [%in], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra LOCK;
    ${fence} ld.b32 %r2, [%out]; add.u32 %r2, %r2, 1; st.b32 [%out], %r2; ${fence}
    atom.exch.b32 %r1, [%in], 0;`;

  it('lets every lane of every warp through a lock, with no race', () => {
    const { output, codes } = runKernel(locked('membar.gl;'), { threads: 96 });
    expect(output[0]).toBe(96);
    expect(codes).toEqual([]);
  });

  it('reports a lock without fences as a race', () => {
    expect(runKernel(locked(''), { threads: 96 }).codes).toContain('race-read-write');
  });

  it('waits for a flag that a later warp releases', () => {
    const body = `setp.eq.u32 %p1, %t, 63;
      @%p1 st.b32 [%out+1024], 42; @%p1 st.release.cta.b32 [%in], 1;
      WAIT: ld.acquire.cta.b32 %r1, [%in]; setp.eq.u32 %p2, %r1, 0; @%p2 bra WAIT;
      ld.b32 %r0, [%out+1024]; st.b32 [%mine], %r0;`;
    const { words, codes } = runKernel(body, { threads: 64 });
    expect(words).toEqual(perThread(() => 42, 64));
    expect(codes).toEqual([]);
  });

  it('ends an endless loop at the budget', () => {
    const failure = failureOf('AGAIN: bra AGAIN;', { machine: { instructionBudget: 1000 } });
    expect(failure).toMatchObject({ status: 1, code: 'instruction-budget', line: 2 });
  });
});
