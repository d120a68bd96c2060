/** What the recordings of zoc cannot hold: d4r's settings and images, and when a doubt is raised. */
import { describe, expect, it } from 'vitest';
import { defaultBase } from '../../../emulator/machine/launch.js';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { findEntry } from '../../../ptx/syntax/functions.js';
import { parsePtx } from '../../../ptx/syntax/parse.js';
import { MEETING_APART } from '../../../ptx/zluda/doubtful-forms.js';
import { doubtsAbout } from '../../../ptx/zluda/doubts.js';
import { parseTarget } from '../../../support/target.js';
import { failureOf, kernelText, launchOf, resultsOf, runKernel } from './run-kernel.js';

const under = (settings = {}, target = 'gfx1201') => ({
  options: { profile: parseProfile('zluda', { target: parseTarget(target), ...settings }) },
});

describe('under IGNORE_DENORMAL, the subnormal 0x10000', () => {
  const DIVISION = 'div.rn.f32 %r2, %r1, %r1;';
  it.each([
    ['add.f32 %r0, %r1, %r1;', 0],
    [`${DIVISION} add.f32 %r0, %r1, %r1;`, 0x20000],
    [`${DIVISION} add.ftz.f32 %r0, %r1, %r1;`, 0x20000],
    ['neg.f32 %r0, %r1;', 0x80010000],
    ['neg.ftz.f32 %r0, %r1;', 0x80000000],
    ['abs.f32 %r0, %r1;', 0x10000],
    ['copysign.f32 %r0, %r1, %r1;', 0x10000],
    ['cvt.rn.bf16.f32 %h0, %r1; cvt.f32.bf16 %r0, %h0;', 0x10000],
  ])('goes through `%s` as %i', (body, expected) => {
    const settings = { ...under({ ignoreDenormal: true }), input: Int32Array.of(0x10000) };
    expect(resultsOf(`ld.global.b32 %r1, [%in]; ${body}`, settings)[0]).toBe(expected | 0);
  });
});

it('under WMMA_F16_REFERENCE, gfx12 alone rounds a sum once', () => {
  // Each output is 1 + 2^-11 + 2^-26, of which f32 keeps only the tie.
  const body = `add.f16 %h0, %h0, %h0; and.b32 %r1, %t, 3; setp.eq.u32 %p0, %r1, 0;
    selp.b32 %r1, 0x08001000, 0, %p0; selp.b32 %r2, 0x08003c00, 0, %p0; mov.b32 %r3, 0x3c003c00;
    mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r0, %r4}, {%r1, %r1}, {%r2}, {%r3, %r3};`;
  const sums = [under({ f16Reference: true }), under(), under({ f16Reference: true }, 'gfx1100')];
  expect(sums.map((settings) => resultsOf(body, settings)[0] & 0xffff)).toEqual([
    0x3c01, 0x3c00, 0x3c00,
  ]);
});

describe("in d4r's runtime", () => {
  const TEXELS = Float32Array.of(1, 2, 3, 4);
  function withImage(kind, format, channels, sampler) {
    const { allocations, pointers } = launchOf();
    const texels = { base: defaultBase(2), bytes: new Uint8Array(TEXELS.buffer.slice(0)) };
    const image = { allocation: 2, width: 4, height: 1, format, channels };
    return {
      ...under(),
      threads: 1,
      allocations: [...allocations, texels],
      pointers: pointers.slice(1),
      images: [{ argumentOffset: 0, kind, image, sampler }],
    };
  }
  const FOUR = '{%r0, %r1, %r2, %r3}';
  const read = (body, sampler) => {
    const settings = withImage('texture', 'f32', 1, sampler);
    const { output, approximations } = runKernel(`${body} st.v4.b32 [%out], ${FOUR};`, settings);
    return { values: [...new Float32Array(output.buffer, 0, 4)], approximations };
  };
  const point = { filter: 'point', addressModes: ['clamp', 'clamp'], normalizedCoordinates: true };

  it('integer coordinates pass the sampler by, and need none', () => {
    const fetch = (x) => `tex.2d.v4.f32.s32 ${FOUR}, [%in, {${x}, 0}];`;
    expect(read(fetch(2), point).values[0]).toBe(3);
    expect(read(fetch(4), point).values[0]).toBe(0);
    expect(read(fetch(2), undefined).approximations).toEqual([]);
  });

  it('a sample notes a sampler that it had to guess', () => {
    const { approximations } = read(`tex.2d.v4.f32.f32 ${FOUR}, [%in, {0.5, 0.5}];`, undefined);
    expect(approximations).toEqual(['a guessed sampler']);
  });

  it('the texture handle 0 reads as zeros', () => {
    const body = `mov.b64 %d0, 0; mov.b32 %r0, 1; tex.2d.v4.f32.f32 ${FOUR}, [%d0, {0.5, 0.5}];`;
    expect(read(body, point).values).toEqual([0, 0, 0, 0]);
  });

  it("tld4 starts from its texel's edge, unless the sampler filters", () => {
    const body = `tld4.r.2d.v4.f32.f32 ${FOUR}, [%in, {0.45, 0.5}];`;
    expect(read(body, point).values).toEqual([1, 2, 2, 1]);
    expect(read(body, { ...point, filter: 'linear' }).values).toEqual([2, 3, 3, 2]);
  });

  it('sust.p rounds the ties of a normalised format away from zero', () => {
    // The first two, times 255, round to 2.5 and 4.5 in f32.
    const values = [2.5 / 255, 4.5 / 255, -1, 2].map((value) => value.toFixed(12));
    const moves = values.map((value, index) => `mov.f32 %r${index}, ${value};`).join(' ');
    const body = `${moves} sust.p.2d.v4.b32.zero [%in, {0, 0}], ${FOUR};`;
    const { allocations } = runKernel(body, withImage('surface', 'unorm8', 4));
    expect([...allocations[2].subarray(0, 4)]).toEqual([3, 5, 0, 255]);
  });

  it('lanes that store parts of one texel stop the run', () => {
    const settings = { ...withImage('surface', 'f32', 1), threads: 2 };
    expect(failureOf('sust.b.2d.b8.zero [%in, {%t, 0}], {%h0};', settings)).toMatchObject({
      status: 3,
      message: 'under ZLUDA, sust.b.2d.b8.zero from several lanes to one texel is not modelled',
    });
  });
});

describe('a doubt', () => {
  const LOAD = 'ld.global.b32 %r1, [%mine]; ld.global.b32 %r2, [%mine+4];';
  const PRODUCT = 'mul.f32 %r3, %r1, %r2;';
  const NARROW = 'cvt.rn.f16.f32 %h0, %r3;';
  const STRICT_KERNEL =
    '.visible .entry other() { .reg .f32 x; add.f32 x, x, x; add.ftz.f32 x, x, x; ret; }';

  it.each([
    [`${PRODUCT} ${NARROW}`, '', 0],
    [`${PRODUCT} ${NARROW} st.b32 [%mine], %r3;`, '', 1],
    [`${PRODUCT} @%p0 bra END; ${NARROW} END:`, '', 1],
    [`ld.global.b32 %r4, [%in]; mul.f32 %r3, %r4, %r4; ${NARROW}`, '', 1],
    [`div.approx.f32 %r3, %r1, %r2; ${NARROW}`, '', 1],
    [`div.approx.f32 %r3, %r1, %r2; ${NARROW}`, STRICT_KERNEL, 0],
    [`add.f32 %r4, %r1, %r2; div.approx.f32 %r3, 0f3F800000, %r4; ${NARROW}`, '', 0],
    [
      `ld.b16 %h1, [%mine]; cvt.f32.f16 %r4, %h1; div.approx.f32 %r3, 0f3F800000, %r4; ${NARROW}`,
      '',
      1,
    ],
    [`div.full.f32 %r3, %r1, %r2; ${NARROW}`, '', 0],
    ['selp.f32 %r3, 3.0, 7.0, %p0; rcp.approx.f32 %r0, %r3;', '', 1],
    ['mul.ftz.f32 %r3, %r1, 0f3F800000; add.ftz.f32 %r0, %r3, %r2;', '', 0],
    ['min.ftz.f32 %r3, %r1, %r1; st.b32 [%mine], %r3;', '', 1],
    ['min.ftz.f32 %r3, %r1, %r2; st.b32 [%mine], %r3;', '', 0],
    ['mov.b32 %r4, %r1; max.ftz.f32 %r3, %r4, %r1; st.b32 [%mine], %r3;', '', 1],
    ['neg.ftz.f32 %r4, %r1; max.ftz.f32 %r3, %r1, %r4; st.b32 [%mine], %r3;', '', 1],
    ['max.ftz.f32 %r3, %r1, 0f7FC00000; st.b32 [%mine], %r3;', '', 1],
    ['max.ftz.f32 %r3, %r1, 0fFF800000; st.b32 [%mine], %r3;', '', 0],
    ['max.ftz.NaN.f32 %r3, %r1, 0fFF800000; st.b32 [%mine], %r3;', '', 1],
    ['fma.rn.ftz.f32 %r3, %r1, 0f3F800000, 0f80000000; st.b32 [%mine], %r3;', '', 1],
    [`abs.ftz.f32 %r3, %r1; max.ftz.f32 %r4, %r3, %r2; cvt.rn.f16.f32 %h0, %r4;`, '', 0],
    [
      `abs.ftz.f32 %r3, %r1; st.b32 [%mine], %r3; add.ftz.f32 %r4, %r1, %r2; add.f32 %r4, %r1, %r2;`,
      '',
      1,
    ],
  ])('about `%s` beside `%s` is raised %i times', (body, declarations, count) => {
    const module = parsePtx(kernelText(LOAD + body, declarations), 'k.ptx');
    expect(doubtsAbout(module, [findEntry(module, 'k')], false)).toHaveLength(count);
  });

  it.each([
    ['shfl.sync.bfly.b32 %r0, %t, 1, 31, -1;', true],
    ['mov.b32 %r0, 0;', false],
  ])('about lanes that meet apart, with `%s` on the other branch, is %s', (other, isRaised) => {
    const meeting = 'shfl.sync.bfly.b32 %r0, %t, 2, 31, -1;';
    const body = `setp.lt.u32 %p0, %t, 16; @%p0 bra OTHER; ${isRaised ? meeting : ''} bra END;
      OTHER: ${other} END: ${meeting}`;
    expect(runKernel(body, under()).approximations.includes(MEETING_APART)).toBe(isRaised);
  });

  it('is not needed for a product that another kernel keeps from being merged', () => {
    const body = `mov.b32 %r1, 0x80000000; cvt.rn.f32.u32 %r2, %t; xor.b32 %r1, %r1, %r2;
      ${PRODUCT} ${NARROW} cvt.u32.u16 %r0, %h0;`;
    const [merged, kept] = ['', STRICT_KERNEL].map(
      (declarations) => resultsOf(body, { ...under(), declarations })[0],
    );
    expect([merged, kept]).toEqual([0, 0x8000]);
  });
});
