import { describe, expect, it } from 'vitest';
import { failureOf, perThread, resultsOf, runKernel } from './run-kernel.js';

const callWith = (callee, suffix = '') => `{
  .param .b32 argument; .param .b32 result; st.param.b32 [argument], %t;
  call (result), ${callee}, (argument)${suffix}; ld.param.b32 %r0, [result]; }`;

describe('calls', () => {
  it('recurse to a different depth in each lane, with a local array in each frame', () => {
    const declarations = `.func (.param .b32 sum) total(.param .b32 n) {
      .local .align 4 .b32 kept; .reg .b32 %t, %r0, %r1; .reg .pred %p;
      ld.param.b32 %r1, [n]; st.local.b32 [kept], %r1; st.param.b32 [sum], 0;
      setp.eq.u32 %p, %r1, 0; @%p ret;
      sub.u32 %t, %r1, 1; ${callWith('total')}
      ld.local.b32 %r1, [kept]; add.u32 %r0, %r0, %r1; st.param.b32 [sum], %r0; ret; }`;
    expect(resultsOf(callWith('total'), { declarations })).toEqual(
      perThread((t) => (t * (t + 1)) / 2),
    );
  });

  it('go through a table of function pointers', () => {
    const scaling = (name, factor) => `.func (.param .b32 y) ${name}(.param .b32 x) {
      .reg .b32 %a; ld.param.b32 %a, [x]; mul.lo.u32 %a, %a, ${factor}; st.param.b32 [y], %a; }`;
    const declarations = `${scaling('twice', 2)} ${scaling('thrice', 3)}
      .global .u64 table[2] = {twice, thrice};`;
    const body = `and.b32 %r1, %t, 1; mov.u64 %d0, table; mad.wide.u32 %d0, %r1, 8, %d0;
      ld.global.u64 %d1, [%d0]; SHAPE: .callprototype (.param .b32 _) _ (.param .b32 _);
      ${callWith('%d1', ', SHAPE')}`;
    expect(resultsOf(body, { declarations })).toEqual(perThread((t) => t * (2 + (t & 1))));
  });

  it('pass registers and literals, and reach the local memory of the caller', () => {
    const declarations = `.func (.reg .b32 %y) addTo(.reg .b64 %pointer, .reg .b32 %x) {
      ld.b32 %y, [%pointer]; add.u32 %y, %y, %x; ret; }`;
    const body = `alloca.u64 %d0, 16, 16; st.local.b32 [%d0], %t; cvta.local.u64 %d1, %d0;
      call (%r0), addTo, (%d1, 1000);`;
    expect(resultsOf(body, { declarations })).toEqual(perThread((t) => t + 1000));
  });

  it('stop endless recursion', () => {
    const declarations = '.func forever() { call forever; ret; }';
    expect(failureOf('call forever;', { declarations })).toMatchObject({
      status: 1,
      code: 'stack-overflow',
    });
  });
});

describe('an external function', () => {
  const declarations = `.extern .func (.param .align 4 .b8 y[4]) native(.param .align 4 .b8 x[8]);
    .shared .b32 own[3]; .extern .shared .align 16 .b8 dynamic[];`;
  const CALL = `{ .param .align 4 .b8 x[8]; .param .align 4 .b8 y[4];
    st.param.b32 [x], %t; st.param.b32 [x+4], 500; @%p1 call (y), native, (x);
    @%p1 ld.param.b32 %r0, [y]; }`;

  /** Adds its two words, after a yield and a barrier. */
  function native(argumentWords, calls = []) {
    const location = { file: 'native.hip' };
    const createCallee = (context) => {
      let steps;
      function* run(call) {
        calls.push(call);
        yield 'yielded';
        yield context.waitFor(context.arrive(0), location);
        call.resultWords.set(
          perThread((lane) => call.argumentWords[lane] + call.argumentWords[32 + lane]),
        );
        yield 'finished';
      }
      return {
        start: (call) => (steps = run(call)),
        run: () => steps.next().value,
        location: () => location,
      };
    };
    const load = () => ({ sharedEnd: 100, privateBytes: 32, createCallee });
    return { externals: new Map([['native', { argumentWords, resultWords: 1, load }]]) };
  }

  it('gets the words of the calling lanes, and may yield and wait', () => {
    const calls = [];
    const body = `mov.u32 %r0, 0; setp.lt.u32 %p1, %t, 40; ${CALL}`;
    const words = resultsOf(body, { declarations, options: native(2, calls), threads: 64 });
    expect(words).toEqual(perThread((t) => (t < 40 ? t + 500 : 0), 64));
    expect(calls.map(({ lanes, stackOffset }) => [lanes, stackOffset])).toEqual([
      [-1, 16],
      [255, 16],
    ]);
  });

  it('has its shared memory ahead of the dynamic one', () => {
    const body = `mov.pred %p1, 0; ${CALL} mov.u32 %r0, dynamic;`;
    expect(
      runKernel(`${body} st.b32 [%mine], %r0;`, { declarations, options: native(2) }).words[0],
    ).toBe(112);
  });

  it('must agree with its prototype', () => {
    expect(
      failureOf(`mov.pred %p1, 1; ${CALL}`, { declarations, options: native(3) }),
    ).toMatchObject({
      status: 2,
      message:
        'native is declared to take 2 words and return 1, but its machine code takes 3 and returns 1',
    });
  });

  it('stops the run by name if nothing defines it', () => {
    expect(failureOf(`mov.pred %p1, 1; ${CALL}`, { declarations })).toMatchObject({
      status: 3,
      message: 'the external function native is not modelled',
    });
  });
});
