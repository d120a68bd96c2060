import { expect, it } from 'vitest';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { Random } from '../../../support/random.js';
import { parseTarget } from '../../../support/target.js';
import { failureOf, runKernel } from './run-kernel.js';

const THREADS = 80;
const declarations = '.shared .align 16 .b8 tile[1024];';

/** The forms that offer their own calls. fast-forms.test.ts covers those in the table. */
function randomInstruction(random) {
  const pick = (name, count) => () => `%${name}${random.integer(1, count)}`;
  const [r, d, h, p] = [pick('r', 4), pick('d', 2), pick('h', 2), pick('p', 3)];
  const negated = () => random.pick(['', '!']) + p();
  const shuffle = random.pick(['up', 'down', 'bfly', 'idx']);
  return random.pick([
    `mov.b32 ${r()}, ${r()}`,
    `mov.b64 {${r()}, ${r()}}, ${d()}`,
    `mov.b64 ${d()}, {${r()}, ${r()}}`,
    `mov.b32 {${h()}, ${h()}}, ${r()}`,
    `mov.b32 ${r()}, {${h()}, ${h()}}`,
    `mad.lo.u32 ${r()}, ${r()}, 77, %t`,
    `selp.b32 ${r()}, ${r()}, ${r()}, ${negated()}`,
    `selp.b64 ${d()}, ${d()}, -5, ${p()}`,
    `setp.lt.s32 ${p()}, ${r()}, ${r()}`,
    `${random.pick(['and', 'or', 'xor'])}.pred ${p()}, ${negated()}, ${negated()}`,
    `${random.pick(['not', 'mov'])}.pred ${p()}, ${p()}`,
    `ld.global.${random.pick(['s8', 'u8', 's16', 'u32'])} ${r()}, [%d0+4]`,
    `ld.global.s16 ${d()}, [%d0+2]`,
    `ld.global.v2.u16 {${h()}, ${h()}}, [%d0]`,
    `ld.v4.u32 {${r()}, _, ${r()}, ${r()}}, [%d0]`,
    `st.global.${random.pick(['u8', 'u16', 'u32'])} [%d0+4], ${r()}`,
    `st.v2.u64 [%d0], {${d()}, ${d()}}`,
    `st.shared.u32 [tile+8], ${r()}`,
    `ld.shared.u32 ${r()}, [tile+8]`,
    `ld.param.u32 ${r()}, [out+4]`,
    `st.local.u32 [own+${4 * random.integer(0, 1)}], ${r()}`,
    `ld.local.u64 ${d()}, [own]`,
    `mov.u32 ${r()}, tile+${random.integer(0, 9)}`,
    `activemask.b32 %r9; shfl.sync.${shuffle}.b32 ${r()}|${p()}, ${r()}, ${r()}, ${r()}, %r9`,
  ]);
}

function randomBody(random) {
  const parts = Array.from({ length: 8 }, (_, part) => {
    const lines = Array.from({ length: 6 }, () => {
      const instruction = randomInstruction(random);
      const guard = random.pick(['', '', '@%p1', '@!%p2']);
      return `${instruction.includes(';') ? '' : guard} ${instruction};`;
    });
    const skip = random.chance(0.4) ? `@%p3 bra $part${part};` : '';
    return `${skip}\n${lines.join('\n')}\n$part${part}:`;
  });
  return `.local .align 8 .b8 own[8];
    mad.wide.u32 %d0, %t, 16, %in; ld.v4.u32 {%r1, %r2, %r3, %r4}, [%d0];
    setp.lt.s32 %p1, %r1, 0; setp.lt.s32 %p2, %r2, 0; setp.lt.s32 %p3, %r3, 0;
    ${parts.join('\n')}
    mad.wide.u32 %d0, %t, 64, %out; st.v4.u32 [%d0], {%r1, %r2, %r3, %r4};
    st.v2.u64 [%d0+16], {%d1, %d2}; st.v2.u16 [%d0+32], {%h1, %h2};
    @%p1 st.u8 [%d0+36], 1; @%p2 st.u8 [%d0+37], 1; @%p3 st.u8 [%d0+38], 1;`;
}

function outcomeOf(body, settings) {
  const { allocations, findings, instructions } = runKernel(body, settings);
  // A race between stores is listed only once their bytes have been compared.
  findings.sort((first, second) => first.code.localeCompare(second.code));
  return { bytes: Buffer.concat(allocations).toString('hex'), findings, instructions };
}

it('gives the bytes, findings and counts of running one definition after the other', () => {
  const random = new Random(1);
  for (let round = 0; round < 30; round++) {
    const input = Int32Array.from({ length: 4 * THREADS }, () => random.uint32());
    const body = randomBody(random);
    const [fast, plain] = [false, true].map((plain) =>
      outcomeOf(body, { threads: THREADS, input, declarations, options: { plain } }),
    );
    expect(fast, body).toEqual(plain);
  }
});

it('moves matrices as the definitions do, with their races and unwritten reads', () => {
  const random = new Random(3);
  const codes = new Set();
  for (let round = 0; round < 12; round++) {
    const moves = Array.from({ length: 6 }, () => {
      const count = random.pick([1, 2, 4]);
      const form = `sync.aligned.m8n8.x${count}${random.pick(['', '.trans'])}.shared.b16`;
      const registers = `{${Array.from({ length: count }, () => `%r${random.integer(1, 4)}`)}}`;
      const move = random.pick([
        `ldmatrix.${form} ${registers}, [%r0]`,
        `stmatrix.${form} [%r0], ${registers}`,
      ]);
      return `mad.lo.u32 %r0, %t, ${random.integer(0, 9)}, %r5; and.b32 %r0, %r0, 63; shl.b32 %r0, %r0, 4;\n${move};`;
    });
    const body = `mad.wide.u32 %d0, %t, 16, %in; ld.v4.u32 {%r1, %r2, %r3, %r4}, [%d0];
      mov.u32 %r5, tile; $again: ${moves.join('\n')}
      add.u32 %r5, %r5, 1; setp.lt.u32 %p0, %r5, 4; @%p0 bra $again;
      st.v4.u32 [%d0], {%r1, %r2, %r3, %r4};`;
    const input = Int32Array.from({ length: 4 * 64 }, () => random.uint32());
    const [fast, plain] = [false, true].map((plain) =>
      outcomeOf(body, { threads: 64, input, declarations, options: { plain } }),
    );
    expect(fast, body).toEqual(plain);
    for (const { code } of fast.findings) codes.add(code);
  }
  expect(codes.size).toBe(3);
});

it('flushes the sums of matrix products as the definitions do', () => {
  const random = new Random(2);
  const input = Int32Array.from({ length: 4 * 32 }, () => random.uint32() & 0x9fff83ff);
  const fragment = (...numbers) => `{${numbers.map((number) => `%r${number}`)}}`;
  const [four, eight] = [fragment(1, 2, 3, 4), fragment(1, 2, 3, 4, 1, 2, 3, 4)];
  const body = `mad.wide.u32 %d0, %t, 16, %in; ld.v4.u32 ${four}, [%d0];
    mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r1, %r2}, {%r3, %r4}, {%r1}, {%r2, %r1};
    wmma.mma.sync.aligned.row.col.m16n16k16.f16.f16 ${fragment(4, 3, 2, 1)}, ${eight}, ${eight}, ${four};
    st.v4.u32 [%d0], ${four};`;
  const profile = parseProfile('zluda', { target: parseTarget('gfx1100') });
  const [kept, flushed] = ['add.f16 %h0, %h0, %h0;', ''].map((demand) =>
    [false, true].map((plain) => outcomeOf(demand + body, { input, options: { profile, plain } })),
  );
  expect(kept[0]).toEqual(kept[1]);
  expect(flushed[0]).toEqual(flushed[1]);
  expect(flushed[0].bytes).not.toEqual(kept[0].bytes);
});

it.each(['rcp', 'rsqrt', 'sqrt', 'ex2'])(
  'gives and reports %s.approx as its definition does',
  (name) => {
    const profile = parseProfile('zluda', { target: parseTarget('gfx1100') });
    const body = `cvt.rn.f32.u32 %r0, %t; mul.f32 %r0, %r0, 0f3e99999a;
    ${name}.approx.ftz.f32 %r0, %r0; st.b32 [%mine], %r0;`;
    const [fast, plain] = [false, true].map((plain) => {
      const { words, approximations } = runKernel(body, {
        threads: 40,
        options: { profile, plain },
      });
      return { words, approximations };
    });
    expect(fast).toEqual(plain);
    expect(fast.approximations).toEqual([`${name}.approx.ftz.f32`]);
  },
);

it('gives the quotients of div.approx.f32 as its definition does', () => {
  const random = new Random(4);
  const special = [0, 1, 0x807fffff, 0x00800000, 0x7f7fffff, 0x7f800000, 0x7fc00001];
  const input = Int32Array.from({ length: 2 * 1000 }, (_, at) =>
    at > 1000 && random.chance(0.1) ? random.pick(special) : random.uint32(),
  );
  const profile = parseProfile('zluda', { target: parseTarget('gfx1100') });
  const body = `mad.wide.u32 %d0, %t, 8, %in; ld.v2.b32 {%r0, %r1}, [%d0];
    setp.ne.u32 %p0, %t, 7; @%p0 div.approx.f32 %r0, %r0, %r1; st.b32 [%mine], %r0;`;
  const [fast, plain] = [false, true].map(
    (plain) => runKernel(body, { threads: 1000, input, options: { profile, plain } }).words,
  );
  expect(fast).toEqual(plain);
});

it('stops at the same instruction when the budget ends inside a stretch', () => {
  const body = `$again: ${'add.u32 %r0, %r0, 1;\n'.repeat(5)} bra $again;`;
  const lines = [20, 21, 22, 23, 24, 25].map((instructionBudget) => {
    const [fast, plain] = [false, true].map((plain) =>
      failureOf(body, { options: { plain }, machine: { instructionBudget } }),
    );
    expect(fast).toEqual(plain);
    return fast.line;
  });
  expect(new Set(lines).size).toBe(6);
});

/** Lanes leave at different rounds, a NaN makes the sum decline, and the warps race. */
const LOOP = `shr.u32 %r1, %t, 3; mad.lo.u32 %r1, %r1, 30, 5100; mov.u32 %r2, 0; mov.b32 %r0, 0;
  $again: and.b32 %r3, %r2, 63; mad.wide.u32 %d0, %r3, 4, %in; ld.global.b32 %r4, [%d0];
  add.f32 %r5, %r4, %r4; xor.b32 %r0, %r0, %r5; mad.lo.u32 %r0, %r0, 3, %r2;
  st.global.b32 [%out+1024], %r0; add.u32 %r2, %r2, 1; setp.ge.u32 %p0, %r2, %r1;
  @!%p0 bra $again; st.b32 [%mine], %r0;`;
const LOOP_INPUT = Float32Array.from({ length: 64 }, (_, at) => (at === 50 ? NaN : at));

it('goes round a loop as the definitions do, across time slices', () => {
  const [fast, plain] = [false, true].map((plain) =>
    outcomeOf(LOOP, { threads: 33, input: LOOP_INPUT, options: { plain } }),
  );
  expect(fast).toEqual(plain);
  expect(fast.findings).toHaveLength(1);
});

it('stops a loop at the same instruction, wherever the budget ends', () => {
  for (let instructionBudget = 495; instructionBudget < 530; instructionBudget++) {
    const [fast, plain] = [false, true].map((plain) =>
      failureOf(LOOP, { input: LOOP_INPUT, options: { plain }, machine: { instructionBudget } }),
    );
    expect(fast).toEqual(plain);
  }
});

it.each([
  '%r1, %r1, %h1',
  '%r1, %r1, -%r1',
  '%r1, %r1, %r1, %r1',
  '%r1, %r1, %r1.x',
  '1, %r1, %r1',
])('refuses add.u32 %s, also after one that it accepted', (operands) => {
  const body = `add.u32 %r1, %t, %t;\nadd.u32 ${operands};`;
  const [fast, plain] = [false, true].map((plain) => failureOf(body, { options: { plain } }));
  expect(fast).toEqual(plain);
  expect(fast.line).toBe(3);
});

it('refuses nothing that lies ahead but is never run', () => {
  const body = `setp.eq.u32 %p0, %t, 99; @%p0 vmad.s32.s32.s32 %r0, %t, %t, %t; st.u32 [%mine], %t;`;
  expect(runKernel(body).words[5]).toBe(5);
});
