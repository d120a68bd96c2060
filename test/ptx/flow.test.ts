import { describe, expect, it } from 'vitest';
import { accessesOf } from '../../ptx/instruction/accesses.js';
import { controlFlowOf } from '../../ptx/analysis/control-flow.js';
import { Dominators } from '../../ptx/analysis/dominators.js';
import { effectsOf } from '../../ptx/instruction/effects.js';
import { livenessOf } from '../../ptx/analysis/liveness.js';
import { orderInstructions } from '../../emulator/ptx/layout/instruction-order.js';
import { findLoops, loopsAround } from '../../ptx/analysis/loops.js';
import { findParameterUse } from '../../ptx/analysis/parameter-fields.js';
import type { PtxFunction, Register } from '../../ptx/syntax/ast.js';
import { readPtxFile } from '../../ptx/syntax/read.js';
import { Random } from '../../support/random.js';
import { indexOnLine, instructionsOf, kernel, names, SYNTAX_SAMPLE } from './helpers.js';

const [, twice, sample] = readPtxFile(SYNTAX_SAMPLE).functions;
const parseOne = (text: string) => instructionsOf(kernel(text))[0];

describe('an instruction', () => {
  it.each([
    ['add.s32 %r1, %r2, %r1;', '%r2 %r1', '%r1', '%r1'],
    ['@%p1 mov.b32 %r1, 0;', '%p1', '%r1', ''],
    ['st.global.v2.u32 [%rd1], {%r1, %r2};', '%rd1 %r1 %r2', '', ''],
    ['shfl.sync.up.b32 %r1|%p1, %r2, 1, 0, -1;', '%r2', '%r1 %p1', '%r1 %p1'],
    ['bar.sync %r1, %r2;', '%r1 %r2', '', ''],
    ['bar.warp.sync %r1;', '%r1', '', ''],
    ['bar.red.popc.u32 %r1, 0, !%p1;', '%p1', '%r1', '%r1'],
    ['nanosleep.u32 %r1;', '%r1', '', ''],
    ['sust.b.1d.b32.trap [%rd1, {%r1}], %r2;', '%rd1 %r1 %r2', '', ''],
    ['.reg .v2 .b32 v; mov.b32 v.y, %r1;', '%r1', 'v', ''],
    ['call %rd1, (%r1);', '%rd1 %r1', '', ''],
    ['future.b32 {%r1}, %r2;', '%r1 %r2', '%r1', ''],
  ])('%s reads, writes and kills', (text, ...expected) => {
    const { reads, writes, kills } = accessesOf(parseOne(text));
    expect([reads, writes, kills].map(names)).toEqual(expected);
  });

  it.each([
    ['mov.u32 %r1, %tid.x;', { pure: true }],
    ['mov.u32 %r1, %clock;', { pure: false }],
    ['add.cc.u32 %r1, %r1, 1;', { pure: false }],
    ['ld.shared::cta.u32 %r1, [%r1];', { pure: false, reads: ['shared'], writes: [] }],
    ['atom.add.u32 %r1, [%rd1], 1;', { reads: ['generic'], writes: ['generic'] }],
    ['cp.async.ca.shared.global [%r1], [%rd1], 4;', { reads: ['global'], writes: ['shared'] }],
    ['cvta.to.shared.u64 %rd1, %rd1;', { pure: true, reads: [] }],
    ['bar.sync 0;', { barrier: true }],
    ['bar.warp.sync -1;', { barrier: false, crossLane: true }],
    ['trap;', { control: 'exit' }],
    ['future;', { pure: false, unknown: true, writes: ['generic'] }],
  ])('%s has its effects', (text, expected) => {
    expect(effectsOf(parseOne(text))).toMatchObject(expected);
  });
});

describe('control flow', () => {
  it('follows guarded branches, branch tables and returns', () => {
    const flow = controlFlowOf(sample);
    const linesAfter = (line: number) =>
      flow
        .successorsOf(indexOnLine(sample, line))
        .map((index) => sample.statements[index]?.firstLine ?? 'exit');
    expect([47, 68, 70].map(linesAfter)).toEqual([[48, 69], [65, 69], ['exit']]);
  });

  it('finds nested loops, and not a backward jump that closes no cycle', () => {
    const fn = kernel(
      'bra S;\nBACK: bra OUTER;\nS: bra BACK;\nOUTER:\nINNER:\n@%p1 bra INNER;\n@%p2 bra OUTER;\nret;',
    );
    const loops = findLoops(fn);
    expect(loops).toMatchObject([
      { firstLine: 5, lastLine: 8 },
      { firstLine: 6, lastLine: 7 },
    ]);
    const depths = [7, 8, 9].map((line) => loopsAround(fn, indexOnLine(fn, line)).length);
    expect(depths).toEqual([2, 1, 0]);
  });

  it('nests 30,000 loops that each hold all later ones', () => {
    const steps = Array.from(
      { length: 30_000 },
      (_, n) => `L${n}: @%p1 bra L${Math.max(n - 1, 0)};`,
    );
    const fn = kernel(steps.join('\n'));
    expect(loopsAround(fn, fn.statements.length - 1)).toHaveLength(29_999);
    const lines = orderInstructions(fn).map(({ firstLine }) => firstLine);
    expect(lines).toEqual(steps.map((_, n) => lines[0] + n));
  });

  it('copes with more blocks than the stack could hold', () => {
    const fn = kernel(`TOP: ${'@%p1 bra END;\n'.repeat(30_000)} bra TOP; END: mov.b32 %r1, %r2;`);
    expect(findLoops(fn)).toHaveLength(1);
    expect(names(livenessOf(fn).before(0).registers)).toBe('%p1 %r2');
  });
});

describe('liveness', () => {
  it('tracks the carry flag, call slots and returned registers', () => {
    const fn = kernel('add.cc.u32 %r1, %r1, 1;\naddc.u32 %r2, %r2, 0;\nret;');
    const carries = [2, 3, 4].map((line) => livenessOf(fn).before(indexOnLine(fn, line)).carry);
    expect(carries).toEqual([false, true, false]);

    const slots = (line: number) =>
      names(livenessOf(sample).before(indexOnLine(sample, line)).slots);
    expect([56, 61, 62, 63].map(slots)).toEqual(['', 'argument', 'returned', '']);
    expect(names(livenessOf(twice).before(1).registers)).toBe('doubled');
  });

  it("keeps an inner scope's registers inside it", () => {
    const fn = kernel('{ .reg .b32 t; @%p1 mov.b32 t, 1; mov.b32 %r1, t; }');
    expect(names(livenessOf(fn).before(0).registers)).toBe('%p1');
  });
});

describe('on random graphs, a search of every path agrees with', () => {
  const kernels = Array.from({ length: 60 }, (_, seed) => {
    const random = new Random(seed);
    const register = () => `%r${random.integer(0, 39)}`;
    const lines = Array.from({ length: 40 }, (_, line) => {
      const guard = random.chance(0.5) ? '@%p1' : '';
      const add = `add.s32 ${register()}, ${register()}, ${register()}`;
      const jump = random.chance(0.1) ? 'ret' : `bra L${random.integer(0, 39)}`;
      return `L${line}: ${guard} ${random.chance(0.25) ? jump : add};`;
    });
    return kernel(lines.join('\n'));
  });

  function reachable(fn: PtxFunction, from: number, stops: (index: number) => boolean) {
    const seen = new Set([from]);
    for (const index of seen) {
      if (index === fn.statements.length || stops(index)) continue;
      for (const next of controlFlowOf(fn).successorsOf(index)) seen.add(next);
    }
    return seen;
  }

  it('liveness', () => {
    for (const fn of kernels) {
      const accesses = fn.statements.map((s) =>
        s.kind === 'instruction' ? accessesOf(s) : undefined,
      );
      const isLive = (register: Register, from: number) =>
        [...reachable(fn, from, (index) => !!accesses[index]?.kills.includes(register))].some(
          (index) => accesses[index]?.reads.includes(register),
        );
      for (let index = 0; index < fn.statements.length; index += 5) {
        const expected = fn.registers.filter((register) => isLive(register, index));
        expect(names(livenessOf(fn).before(index).registers)).toBe(names(expected));
      }
    }
  });

  it('dominance', () => {
    for (const fn of kernels) {
      const dominators = new Dominators(controlFlowOf(fn));
      const all = [...reachable(fn, 0, () => false)].filter(
        (index) => index < fn.statements.length,
      );
      for (const upper of all) {
        const avoiding = reachable(fn, 0, (index) => index === upper);
        const expected = all.filter((lower) => lower === upper || !avoiding.has(lower));
        expect(all.filter((lower) => dominators.dominates(upper, lower))).toEqual(expected);
      }
    }
  });
});

describe('parameter fields', () => {
  it('are followed through copies and constant steps of the address', () => {
    expect(findParameterUse(sample)).toEqual({
      blockSize: 24,
      fields: [
        { offset: 0, size: 8, type: 'u64', line: 40 },
        { offset: 16, size: 4, type: 'u32', line: 43 },
      ],
      untracedLines: [],
    });
  });

  it('say where the address is lost', () => {
    const fn = kernel('mov.b64 %rd1, out;\nadd.s64 %rd2, %rd1, %rd3;\nld.param.u8 %r1, [%rd2];');
    expect(findParameterUse(fn)).toMatchObject({ fields: [], untracedLines: [3] });
  });
});
