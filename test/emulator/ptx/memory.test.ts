import { describe, expect, it } from 'vitest';
import { parsePtx } from '../../../ptx/syntax/parse.js';
import { Machine } from '../../../emulator/machine/machine.js';
import { ptxProgram, staticSharedBytes } from '../../../emulator/ptx/program.js';
import { failureOf, kernelText, launchOf, perThread, resultsOf, runKernel } from './run-kernel.js';

const POISON = 0x5a5a5a5a;
const machine = { poison: POISON };

describe('state', () => {
  it('starts as poison in every block', () => {
    const body = `.local .b32 cell; ld.local.b32 %r2, [cell]; mov.u32 %r3, %ctaid.x;
      mad.wide.u32 %d0, %r3, 8, %out; st.v2.b32 [%d0], {%r1, %r2};
      mov.u32 %r1, 1; st.local.b32 [cell], 1;`;
    const { output } = runKernel(body, { machine, blocks: 2 });
    expect([...output.subarray(0, 4)]).toEqual([POISON, POISON, POISON, POISON]);
  });

  it('stays poison in the lanes that a guard kept from writing it', () => {
    const body = `add.u32 %r1, %t, 1; setp.lt.u32 %p1, %r1, 4; @%p1 mov.u32 %r0, 9;`;
    expect(resultsOf(body, { machine })).toEqual(perThread((t) => (t < 3 ? 9 : POISON)));
  });

  it('swaps the elements of a vector register', () => {
    const body = `.reg .v2 .b32 %v; mov.v2.b32 %v, {%t, 100}; mov.v2.b32 %v, {%v.y, %v.x};
      sub.u32 %r0, %v.x, %v.y;`;
    expect(resultsOf(body)).toEqual(perThread((t) => 100 - t));
  });
});

describe('variables and parameters', () => {
  it('have their initial values, addresses of other variables included', () => {
    const declarations = `.const .f32 halves[3] = {0.5, 1.5}; .global .u64 pointer = generic(halves)+4;`;
    const body = `ld.global.u64 %d0, [pointer]; ld.b32 %r1, [%d0]; ld.const.b32 %r2, [halves+8];
      add.u32 %r0, %r1, %r2;`;
    expect(resultsOf(body, { declarations })[0]).toBe(0x3fc00000);
  });

  it('can be set by the host', () => {
    const text = kernelText('ld.global.b32 %r0, [flag]; st.b32 [%out], %r0;', '.global .b32 flag;');
    const program = ptxProgram(parsePtx(text, 'test.ptx'), 'k', { profile: { name: 'exact' } });
    const running = new Machine(program, launchOf());
    running.device.setVariable('flag', Uint8Array.of(7));
    running.runAllBlocks();
    expect(running.device.allocations[1].bytes[0]).toBe(7);
    running.release();
  });

  it('give the parameter block an address for ld.param and for generic loads', () => {
    const body = `mov.u64 %d0, out; ld.param.u64 %d1, [%d0+-8]; ld.u64 %d2, [%d0];
      setp.eq.u64 %p1, %d1, %in; setp.eq.and.u64 %p1, %d2, %out, %p1; selp.b32 %r0, 1, 0, %p1;`;
    expect(resultsOf(body)[0]).toBe(1);
  });

  it('tell the state space of a generic address', () => {
    const spacesOf = (address) => {
      const tests = ['global', 'const', 'shared', 'local'].map(
        (space, bit) => `isspacep.${space} %p1, %d0; @%p1 or.b32 %r0, %r0, ${1 << bit};`,
      );
      const declarations = '.const .b32 c; .shared .b32 s;';
      return resultsOf(`.local .b32 l; mov.u32 %r0, 0; ${address} ${tests.join(' ')}`, {
        declarations,
      })[0];
    };
    const addresses = [
      'global.u64 %d0, %in',
      'const.u64 %d0, c',
      'shared.u64 %d0, s',
      'local.u64 %d0, l',
    ];
    expect(addresses.map((address) => spacesOf(`cvta.${address};`))).toEqual([1, 2, 4, 8]);
  });

  it("include the driver's reserved shared memory, zeroed", () => {
    const body =
      'mov.u32 %r1, %reserved_smem_offset_1; ld.shared.b32 %r0, [%r1+16]; st.b32 [%mine], %r0;';
    const { words, codes } = runKernel(body);
    expect([words[0], codes]).toEqual([0, []]);
  });

  it('count only the shared memory that the entry can reach', () => {
    const declarations = '.shared .b8 other[1000]; .shared .b8 used[3];';
    const text = kernelText('.shared .align 8 .b8 own[8]; mov.u32 %r0, used;', declarations);
    expect(staticSharedBytes(parsePtx(text, 'test.ptx'), 'k')).toBe(16);
  });

  it('refuse a launch with too few bytes of arguments', () => {
    expect(failureOf('', { args: new Uint8Array(12), pointers: [] })).toMatchObject({
      status: 2,
      message: 'k takes 16 bytes of arguments, but the launch has 12',
    });
  });

  it.each([
    ['out-of-bounds', 'ld.global.b32 %r0, [%in+4];'],
    ['misaligned-access', 'st.global.v2.b32 [%out+4], {%t, %t};'],
    ['read-only-write', 'mov.u64 %d0, in; st.b32 [%d0], %t;'],
    ['trap', 'trap;'],
  ])('end the run with %s', (code, body) => {
    expect(failureOf(body)).toMatchObject({ status: 1, code, line: 2 });
  });
});

describe('cp.async', () => {
  const input = Int32Array.from(perThread((t) => 0x01010101 * (t + 1), 64));
  const settings = { declarations: '.shared .align 16 .b32 s[66];', input, machine };
  const SET_UP = 'mov.u32 %r1, s; mad.lo.u32 %r2, %t, 4, %r1; mad.wide.u32 %d0, %t, 4, %in;';
  const TWO_GROUPS = `${SET_UP}
    cp.async.ca.shared.global [%r2], [%d0], 4; cp.async.commit_group;
    cp.async.ca.shared.global [%r2+128], [%d0+128], 4; cp.async.commit_group;`;

  it('lands the groups that are waited for, and leaves poison for the rest', () => {
    const read = (groups, offset) =>
      resultsOf(
        `${TWO_GROUPS} cp.async.wait_group ${groups}; ld.shared.b32 %r0, [%r2+${offset}];`,
        settings,
      );
    expect(read(1, 0)).toEqual(perThread((t) => input[t]));
    expect(read(1, 128)).toEqual(perThread(() => POISON));
    expect(read(0, 128)).toEqual(perThread((t) => input[32 + t]));
  });

  it('reads only the source size and fills up with zeros', () => {
    const body = `${SET_UP} rem.u32 %r3, %t, 4; setp.eq.u32 %p1, %r3, 0; @%p1 mov.u64 %d0, 0;
      cp.async.ca.shared.global [%r2], [%d0], 4, %r3; cp.async.wait_all; ld.shared.b32 %r0, [%r2];`;
    expect(resultsOf(body, settings)).toEqual(
      perThread((t) => input[t] & (2 ** (8 * (t % 4)) - 1)),
    );
  });

  it('races with another warp if the wait comes after the barrier', () => {
    const codesOf = (middle) =>
      runKernel(
        `${SET_UP} cp.async.ca.shared.global [%r2], [%d0], 4; ${middle}
        xor.b32 %r3, %r2, 128; ld.shared.b32 %r0, [%r3];`,
        { ...settings, threads: 64 },
      ).codes;
    expect(codesOf('cp.async.wait_all; bar.sync 0;')).toEqual([]);
    expect(codesOf('bar.sync 0; cp.async.wait_all;')).toEqual(['race-read-write']);
  });

  it.each([
    ['its state', 'mbarrier.arrive.shared.b64 %d1, [s+256];', 'test_wait', '%d1'],
    ['parity', 'cp.async.mbarrier.arrive.noinc.shared.b64 [s+256];', 'try_wait.parity', '0'],
  ])('is handed to other warps by an mbarrier, waited for by %s', (_, arrive, wait, phase) => {
    const body = `${SET_UP} setp.eq.u32 %p1, %t, 0; @%p1 mbarrier.init.shared.b64 [s+256], 64; bar.sync 0;
      cp.async.ca.shared.global [%r2], [%d0], 4; ${phase === '0' ? '' : 'cp.async.wait_all;'} ${arrive}
      WAIT: mbarrier.${wait}.shared.b64 %p2, [s+256], ${phase}; @!%p2 bra WAIT;
      xor.b32 %r3, %r2, 128; ld.shared.b32 %r0, [%r3]; st.b32 [%mine], %r0;`;
    const { words, codes } = runKernel(body, { ...settings, threads: 64 });
    expect(words).toEqual(perThread((t) => input[t ^ 32], 64));
    expect(codes).toEqual([]);
  });
});

describe('an image without texels', () => {
  const images = [{ argumentOffset: 0, kind: 'texture' }];
  const body = `st.b32 [%mine], 1;
    tex.2d.v4.f32.s32 {%r0, %r1, %r2, %r3}, [%in, {%t, %t}]; st.b32 [%mine], 2;`;

  it('stops the run', () => {
    expect(failureOf(body, { images })).toMatchObject({
      status: 3,
      code: 'image-without-texels',
      line: 3,
    });
  });

  it('ends only the warp, if the caller asks to be told', () => {
    const lines = [];
    const options = { onImageWithoutTexels: ({ line }) => lines.push(line) };
    expect(runKernel(body, { images, options, threads: 64 }).words).toEqual(perThread(() => 1, 64));
    expect(lines).toEqual([3, 3]);
  });
});

it('finds the first race on a surface, where lanes use two handles', () => {
  const images = [0, 1].map((allocation) => ({
    argumentOffset: 8 * allocation,
    kind: 'surface',
    image: { allocation, width: 64, height: 1, channels: 1, format: 'u32' },
  }));
  // Warp 0 writes texels 0 to 31. Warp 1 reads from 38 down, so its lane 7 is the first to meet one.
  const body = `and.b32 %r1, %t, 4; setp.eq.u32 %p0, %r1, 0; selp.b64 %d0, %in, %out, %p0;
    setp.lt.u32 %p1, %t, 32; sub.u32 %r2, 70, %t; selp.b32 %r2, %t, %r2, %p1; shl.b32 %r2, %r2, 2;
    @%p1 sust.b.2d.b32.trap [%d0, {%r2, 0}], {%t};
    @!%p1 suld.b.2d.b32.trap {%r0}, [%d0, {%r2, 0}];`;
  const input = new Int32Array(64);
  const { findings, words } = runKernel(body, { images, pointers: [], input, threads: 64 });
  expect(words).toEqual(perThread((t) => (t < 32 && t & 4 ? t : 0), 64));
  expect(findings).toHaveLength(1);
  expect(findings[0].message).toContain(
    'warp 1 reads byte 124 of allocation 1, which warp 0 writes',
  );
});
