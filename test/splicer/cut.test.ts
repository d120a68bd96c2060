import { describe, expect, it } from 'vitest';
import { summariseCut } from '../../splicer/cut/summary.js';
import { planCuts } from '../../splicer/cut/cut.js';
import {
  liveOuts,
  operand,
  parameterField,
  registers,
  sharedBase,
} from '../../splicer/recipe/roles.js';
import { cutMarked, failure, kernelOf, wrap } from './helpers.js';

function crossing(body: string, request = {}) {
  const { cut } = cutMarked(body, request);
  const { liveIns, unnamedResults } = cut.binding.crossing;
  return {
    in: liveIns.map(({ name }) => name).sort(),
    out: unnamedResults.map(({ name }) => name).sort(),
    recomputed: summariseCut(cut).recomputed.toSorted(),
  };
}

describe('what crosses', () => {
  it('returns loaded values, and recomputes those made of constants and live-ins', () => {
    const body = `
      ld.global.u32 %r1, [%rd0+4]; // <
      mov.u32 %r2, %tid.x;
      ld.param.u32 %r3, [n];
      mad.lo.u32 %r4, %r2, %r3, %r0;
      add.u32 %r5, %r1, 1; // >
      st.global.v2.u32 [%rd0], {%r4, %r5};`;
    expect(crossing(body)).toEqual({ in: ['%r0', '%rd0'], out: ['%r5'], recomputed: ['%r4'] });
  });

  it.each([
    ['the clock', 'mov.u32 %r1, %clock;'],
    ['another lane', 'shfl.sync.bfly.b32 %r1, %r0, 1, 31, -1;'],
    ['shared memory', 'ld.shared.u32 %r1, [tile];'],
  ])('never recomputes a value read from %s', (_, statement) => {
    expect(crossing(`${statement} // <>\nst.global.u32 [%rd0], %r1;`).out).toEqual(['%r1']);
  });

  it('passes in a register that only some paths overwrite', () => {
    const body = `
      setp.eq.u32 %p0, %r0, 0;
      mov.u32 %r1, 7;
      @%p0 ld.global.u32 %r1, [%rd0+4]; // <>
      st.global.u32 [%rd0], %r1;`;
    expect(crossing(body)).toEqual({ in: ['%p0', '%r1', '%rd0'], out: ['%r1'], recomputed: [] });
  });

  it('does not recompute a value that a loop inside the range changes', () => {
    const body = `
      mov.u32 %r1, 0; // <
      $loop: add.u32 %r1, %r1, 3;
      setp.lt.u32 %p0, %r1, %r0;
      @%p0 bra $loop; // >
      st.global.u32 [%rd0], %r1;`;
    expect(crossing(body).out).toEqual(['%r1']);
  });

  it('carries a value round a loop whose label is not the first thing in the range', () => {
    const body = `
      .pragma "nounroll"; // <
      $top: @%p1 st.global.u32 [%rd0], %r1;
      ld.global.u32 %r1, [%rd0+4]; // >
      setp.eq.u32 %p1, %r0, 0;
      @%p1 bra $top;`;
    expect(crossing(body).in).toContain('%r1');
  });

  it('recomputes from a named result only if that is its final value', () => {
    const results = { value: registers('%r1'), rest: liveOuts() };
    const body = `
      ld.global.u32 %r1, [%rd0+4]; // <
      mov.u32 %r2, %r1;
      ld.global.u32 %r1, [%rd0+8];
      mov.u32 %r3, %r1; // >
      st.global.v2.u32 [%rd0], {%r2, %r3};`;
    expect(crossing(body, { results })).toMatchObject({ out: ['%r2'], recomputed: ['%r3'] });
  });

  it('numbers exits as they appear, and counts a jump to the end as falling through', () => {
    const body = `
      setp.eq.u32 %p0, %r0, 0; // <
      @%p0 bra $end;
      @!%p0 bra $far;
      @%p0 ret;
      @%p0 bra $far; // >
      $end: st.global.u32 [%rd0], %r0;
      $far:`;
    const { cut } = cutMarked(body, { exits: ['far', 'done'] });
    expect(cut.region.exits.map(({ kind }) => kind)).toEqual(['next', 'branch', 'ret']);
    expect(cut.signature.exits).toEqual([
      { name: 'far', code: 1 },
      { name: 'done', code: 2 },
    ]);
  });
});

describe('the spliced text', () => {
  it('keeps all that lies outside the range', () => {
    const body = `mov.u32 %r1, 1;\nst.global.u32 [%rd0], %r1; // <>\n\t  mov.u32   %r2, 2; /* kept */`;
    const [before, after] = wrap(body).split('st.global.u32 [%rd0], %r1;');
    const { spliced } = cutMarked(body);
    expect(spliced.endsWith(after)).toBe(true);
    expect(spliced.replace(/\n\n\.extern .*/, '').startsWith(before)).toBe(true);
    expect(spliced).not.toContain('st.global');
  });

  it('keeps declarations, and a label at the top that is jumped to from outside', () => {
    const body = `
      $top: // <
      .reg .b32 %late;
      ld.global.u32 %late, [%rd0]; // >
      setp.eq.u32 %p0, %late, 0;
      @%p0 bra $top;`;
    const { spliced } = cutMarked(body);
    expect(spliced).toMatch(/\$top:\s+\.reg \.b32 %late;\s+\{ \/\/ splice/);
    expect(() => kernelOf(spliced)).not.toThrow();
  });
});

describe('refusals', () => {
  const mma = `mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r4, %r5}, {%r1, %r2}, {%r3}, {%r0, %r0};`;

  it('refuses an operand that the range itself computes, though a loop leaves an old value', () => {
    const body = `
      $top: setp.eq.u32 %p0, %r0, 0;
      ld.global.u32 %r3, [%rd0]; // <
      ${mma} // >
      @%p0 bra $top;`;
    expect(failure(() => cutMarked(body, { arguments: { b: operand(1, 'B') } }))).toBe(
      '2 k.ptx:11:7: `b` of f: %r3 gets its value inside the range, on line 11',
    );
  });

  it.each([
    ['$list: .branchtargets $a, $b;\nbrx.idx %r0, $list; // <\n$a: mov.u32 %r1, 1; // >\n$b:', 11],
    [
      'mov.u32 %r1, 1; // <\n$list: .branchtargets $a;\nmov.u32 %r2, 1; // >\nbrx.idx %r0, $list; $a:',
      13,
    ],
  ])('refuses to part an indexed branch from its list of targets', (body, line) => {
    expect(failure(() => cutMarked(body))).toMatch(
      new RegExp(`^2 k.ptx:${line}:1: lines .* part this branch from its targets`),
    );
  });

  it.each([
    [
      'add.u32 %r1, // <>\n%r0, 1;',
      '2 k.ptx:10:1: lines 10 split a statement, which is on lines 10-11',
    ],
    [
      '{ .reg .b32 t; // <\nmov.u32 t, 1; // >\n}',
      '2 k.ptx:10:1: lines 10-11 split a scope, which is on lines 10-12',
    ],
    [
      'bra $in;\nmov.u32 %r1, 1; // <\n$in: mov.u32 %r2, 1; // >',
      '2 k.ptx:10:1: this branch jumps into lines 11-12, to $in on line 12',
    ],
    [
      'add.cc.u32 %r1, %r0, 1; // <>\naddc.u32 %r2, %r0, 0;',
      '2 k.ptx:10:1: lines 10 split a chain of instructions that pass a carry',
    ],
    ['$only: // <>', '2 k.ptx:10: lines 10 hold no instruction'],
  ])('refuses %j', (body, message) => {
    expect(failure(() => cutMarked(body))).toBe(message);
  });

  const loaded = 'ld.global.u32 %r1, [%rd0]; // <>\nst.global.u32 [%rd0+4], %r1;';
  it.each([
    [
      { results: {} },
      'no result of f covers %r1: written in lines 10, read after them, and not recomputable from constants and live-ins',
    ],
    [{ results: { x: registers('%r0') } }, '`x` of f: %r0 is not written in the range'],
    [{ arguments: { x: registers('%r9') } }, '`x` of f: the kernel uses no register %r9'],
    [
      { arguments: { x: parameterField(8, 'pointer') } },
      '`x` of f: the parameter block has no aligned pointer at offset 8',
    ],
    [
      { arguments: { x: sharedBase() } },
      "`x` of f: name one of the kernel's shared arrays (it uses none)",
    ],
    [{ exits: ['gone'] }, 'the recipe names 1 exits, but lines 10 have 0 besides falling through'],
    [{ callee: 'k' }, 'the name k is already used by the module or by another cut'],
  ])('refuses the request %j', (request, message) => {
    expect(failure(() => cutMarked(loaded, request))).toBe(`2 k.ptx:10:1: ${message}`);
  });

  it('refuses ranges that overlap or leave the entry', () => {
    const kernel = kernelOf(wrap(loaded));
    const at = (callee: string, firstLine: number, lastLine: number) => ({
      callee,
      range: { firstLine, lastLine },
    });
    expect(failure(() => planCuts(kernel, [at('f', 10, 11), at('g', 11, 11)]))).toBe(
      '2 k.ptx:11:1: lines 11 and 10-11 overlap',
    );
    expect(failure(() => planCuts(kernel, [at('f', 10, 900)]))).toBe(
      '2 k.ptx:10: lines 10-900 are not inside k, which is on lines 4-13',
    );
  });
});
