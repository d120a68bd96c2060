/** The search runs only the original, so these tests need no port and no compiler. */
import { describe, expect, it } from 'vitest';
import { gapsOfCoverage } from '../../../oracle/check/gaps.js';
import { wholeBytes } from '../../../emulator/machine/contents.js';
import { launchOf } from '../../../oracle/derive/derivation.js';
import { deriveLaunches } from '../../../oracle/derive/derive.js';
import { buffer, inside, scalar, seededLaunch } from '../../../oracle/inputs/seeded-launch.js';
import { sampleBlocks } from '../../../oracle/run/sample-blocks.js';
import { parsePtx } from '../../../ptx/syntax/parse.js';
import { parseTarget } from '../../../support/target.js';
import { BODY_LINE, DOUBLING, kernelWith } from './small-port.js';

const COUNT = 128;
const MODE = 'ld.param.u32 %mode, [mode];';
const floats = (name: string, count = COUNT) => buffer(name, 'f32', count);

function search(body: string, { limits = {}, maxInstructions, target = 'gfx1201', ...given } = {}) {
  const text = kernelWith(body);
  const module = parsePtx(text, 'map.ptx');
  const [entry] = module.functions;
  const plan = {
    kernel: () => ({ module, entry }),
    nativeRanges: [{ first: 0, last: entry.statements.length - 1 }],
    recipe: { parameters: {}, fixed: [], unreached: [], accept: {}, stages: [], ...limits },
    source: { hashes: text, entryName: 'map', file: 'map.ptx' },
  };
  const { from = floats('from'), extra = scalar('u64', 0), mode = scalar('u32', 0) } = given;
  const launch = seededLaunch({
    kernel: 'map',
    grid: [2, 1, 1],
    block: [64, 1, 1],
    parameters: [from, floats('to'), extra, scalar('u32', COUNT), mode],
  })({ seed: 1, data: 'gentle', isStandIn: false });
  const derived = deriveLaunches({
    plan,
    profile: { name: 'zluda', target: parseTarget(target) },
    launches: [{ launch, blocks: sampleBlocks(launch.grid) }],
    seed: 1,
    maxThreads: 64,
    maxInstructions,
  } as never)!;
  const { gaps } = gapsOfCoverage({ plan, stages: { compared: [] } } as never, derived);
  const changed = (derivation, allocation: number) => {
    const [before, after] = [launch, launchOf(launch, derivation)].map(
      ({ allocations }) =>
        new Uint32Array(Uint8Array.from(wholeBytes(allocations[allocation])).buffer),
    );
    return [...before.keys()].filter((index) => before[index] !== after[index]);
  };
  const withValues = derived.launches.filter(({ values }) => values?.style.kind !== undefined);
  return {
    ...derived,
    gaps: gaps.map(({ message }) => message),
    changes: derived.launches.map(({ changes }) => changes.join()),
    /** The words of a buffer that some launch changes, other than by making indices larger. */
    changedWords: (allocation: number) =>
      new Set(
        withValues
          .filter(({ values }) => values!.style.kind !== 'larger-indices')
          .flatMap((derivation) => changed(derivation, allocation)),
      ),
  };
}

describe('a launch that the original refuses', () => {
  // Both halves of each sum are 16, or 0x4c00.
  const product = (
    refusal: string,
  ) => `{ .reg .b32 %sum<2>, %zero; mov.b32 %zero, 0; mov.b32 %other, 0x3c003c00;
    mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%sum0, %sum1},
      {%other, %other, %other, %other}, {%other, %other}, {%zero, %zero};
    ${refusal} @%test trap; xor.b32 %out, %in, %sum0; }`;
  const limits = { parameters: { 24: { multipleOf: 32 } } };

  it('is tried again with milder disturbed WMMAs', () => {
    const isWild =
      'and.b32 %other, %sum0, 0xffff; sub.u32 %other, %other, 0x4c00; setp.gt.u32 %test, %other, 0x400;';
    // Enough different products for even the rarest damage to strike one.
    const many = `mov.u32 %mode, 0; $again: ${product(isWild)}
      add.u32 %mode, %mode, 1; setp.lt.u32 %test, %mode, 64; @%test bra $again;`;
    const varied = many.replace(
      'mov.b32 %other, 0x3c003c00;',
      'add.u32 %other, %index, %mode; and.b32 %other, %other, 255; or.b32 %other, %other, 0x3c003c00;',
    );
    const { gaps, changes } = search(varied, { limits });
    expect(gaps).toEqual([]);
    expect(changes.filter((each) => each.includes('disturbed'))).toEqual([
      'disturbed WMMAs (mantissas only)',
    ]);
  });

  it('is a gap if no disturbed WMMA is taken', () => {
    expect(search(product('setp.ne.u32 %test, %sum0, 0x4c004c00;'), { limits }).gaps).toEqual([
      expect.stringContaining('no launch ran with disturbed WMMAs'),
    ]);
  });

  it('is a gap if no larger grid is taken, until the recipe fixes the grid', () => {
    const body = `mov.u32 %other, %nctaid.x; setp.ne.u32 %test, %other, 2; @%test trap; ${DOUBLING.ptx}`;
    expect(search(body).gaps).toEqual([expect.stringContaining('no larger frame ran')]);
    expect(search(body, { limits: { fixed: ['grid'] } }).gaps).toEqual([]);
  });

  it('is a gap if it has a value that the recipe lists', () => {
    const body = `${MODE} setp.eq.u32 %test, %mode, 5; @%test trap; xor.b32 %out, %in, %mode;`;
    expect(search(body, { limits: { parameters: { 28: [0, 5, 9] } } }).gaps).toEqual([
      expect.stringContaining('the recipe lists 5 for the parameter at offset 28'),
    ]);
  });
});

describe('code that a compiler leaves', () => {
  const tree = (last: number, source = MODE) => `${source} mov.b32 %out, %in;
    { .reg .pred %p<4>; setp.le.s32 %p0, %mode, 3; @%p0 bra $end; setp.gt.s32 %p1, %mode, 5; @%p1 bra $end;
    setp.eq.s32 %p2, %mode, 4; @%p2 bra $end; setp.ne.s32 %p3, %mode, ${last}; @!%p3 bra $end;
    neg.f32 %out, %in; $end: }`;

  it("needs no input for a switch's dead edge", () => {
    expect(search(tree(5))).toMatchObject({ gaps: [], coverage: { conditions: { total: 4 } } });
  });

  it('still needs one where the tested register is set again', () => {
    const body = tree(5).replace('setp.ne', 'add.u32 %mode, %mode, 0; setp.ne');
    expect(search(body).gaps).toEqual([`no input reached line ${BODY_LINE + 3}`]);
  });

  it.each([
    [3, []],
    [7, [`no input gave line ${BODY_LINE + 1} a guard that holds`]],
  ])('knows how large a value with the mask %i can be', (mask, gaps) => {
    const body = `${MODE} min.u32 %mode, %mode, 3; and.b32 %other, %mode, ${mask};
      mov.b32 %out, %in; setp.gt.u32 %test, %other, 3; @%test neg.f32 %out, %in;`;
    expect(search(body).gaps).toEqual(gaps);
  });

  it.each([
    ['', 0],
    ['xor.b64 %q, %q, 1;', 1],
  ])('needs one path of a 64-bit division, if it only divides: %s', (more, gapCount) => {
    const body = `{ .reg .b64 %a, %high, %q; cvt.u64.u32 %a, %in; and.b64 %high, %a, -4294967296;
      setp.eq.s64 %test, %high, 0; @%test bra $narrow; div.s64 %q, %a, 7; ${more} bra.uni $join;
      $narrow: div.u32 %other, %in, 7; cvt.u64.u32 %q, %other; $join: cvt.u32.u64 %out, %q; }`;
    expect(search(body).gaps).toHaveLength(gapCount);
  });

  it("reaches a pair of special arguments, as powf's cases need", () => {
    const body = `{ .reg .f32 %power; .reg .pred %huge; ld.param.f32 %power, [mode]; abs.f32 %power, %power;
      setp.eq.f32 %huge, %power, 0f7F800000; add.rn.f32 %other, %in, 1.0; setp.eq.and.f32 %test, %other, 0.0, %huge;
      selp.b32 %out, 0, %in, %test; }`;
    expect(search(body, { mode: scalar('f32', 1.7) }).gaps).toEqual([]);
  });

  it.each([
    ['a parameter', `${MODE} sub.u32 %other, %mode, 100;`, {}],
    ['data', 'mov.b32 %other, %in;', { from: buffer('from', 'u32', COUNT, { values: () => 0 }) }],
  ])('reaches each target of a brx on %s', (_, index, given) => {
    const cases = Array.from({ length: 24 }, (_, number) => `$case${number}`);
    const body = `${index} mov.b32 %out, 0; setp.gt.u32 %test, %other, 23; @%test bra $end;
      $table: .branchtargets ${cases.join(', ')}; brx.idx %other, $table;
      ${cases.map((name, number) => `${name}: add.u32 %out, %in, ${number}; bra $end;`).join(' ')} $end:`;
    expect(search(body, given).gaps).toEqual([]);
  });
});

describe('other values', () => {
  const all = (count: number, step = 1, first = 0) =>
    new Set(Array.from({ length: count }, (_, index) => first + step * index));

  it('go into the data of a record, and spare the index beside it', () => {
    const values = (word: number) => (word % 2 === 0 ? word / 2 : 0x3f800000);
    const body = `ld.param.u64 %extra, [extra]; mad.wide.u32 %extra, %index, 8, %extra;
      ld.global.v2.b32 {%other, %mode}, [%extra]; ld.param.u64 %from, [from];
      mad.wide.u32 %from, %other, 4, %from; ld.global.f32 %in, [%from]; mul.rn.f32 %out, %in, %mode;`;
    const found = search(body, { extra: buffer('records', 'u32', 2 * COUNT, { values }) });
    expect(found.gaps).toEqual([]);
    expect(found.changedWords(2)).toEqual(all(COUNT, 2, 1));
  });

  it('spare only what a fixed pointer reads of an arena', () => {
    const arena = floats('arena', 2 * COUNT);
    const body = `ld.param.u64 %extra, [extra]; mad.wide.u32 %extra, %index, 4, %extra;
      ld.global.f32 %other, [%extra]; add.rn.f32 %out, %in, %other;`;
    const limits = { parameters: { 16: 'fixed', 24: { max: COUNT } }, fixed: ['grid'] };
    const found = search(body, { from: arena, extra: inside(arena, COUNT), limits });
    expect(found.changedWords(0)).toEqual(all(COUNT));
  });

  it('spare floats that become addresses, if the original faults on wild ones', () => {
    const from = buffer('places', 'f32', COUNT, { values: (index) => index });
    const body = `cvt.rzi.s32.f32 %other, %in; ld.param.u64 %extra, [extra];
      mad.wide.s32 %extra, %other, 4, %extra; ld.global.f32 %mode, [%extra]; add.rn.f32 %out, %mode, %mode;`;
    const found = search(body, { from, extra: floats('table') });
    expect(found.gaps).toEqual([]);
    expect(found.changes).toContain('values of every exponent');
    expect(found.changedWords(2)).toEqual(all(COUNT));
  });
});

it('runs whole grids where a block waits for the one before it', () => {
  const body = `ld.param.u64 %extra, [extra]; mad.wide.u32 %extra, %block, 4, %extra;
    $wait: ld.volatile.global.u32 %other, [%extra]; setp.lt.u32 %test, %other, %block; @%test bra $wait;
    add.u32 %other, %block, 1; st.volatile.global.u32 [%extra+4], %other; ${DOUBLING.ptx}`;
  const extra = buffer('turns', 'u32', 3, { values: () => 0 });
  const { launches, lacks } = search(body, { extra, maxInstructions: 2000 });
  expect(lacks).toEqual([]);
  expect(launches.some(({ shape }) => shape.grid[0] > 2)).toBe(true);
  for (const { shape, blocks } of launches) expect(blocks).toEqual(sampleBlocks(shape.grid));
});

it.each([
  ['m16n8k16.row.col.f16.f16.f16.f16', 'zluda on gfx1201'],
  ['m16n8k32.row.col.f16.e4m3.e4m3.f16', 'zluda on gfx1201-fp8'],
])('for gfx1201-fp8, searches a branch on a product of %s under %s', (form, numerics) => {
  const body = `mov.b32 %other, 0;
    mma.sync.aligned.${form} {%out, %other}, {%in, %in, %in, %in}, {%in, %in}, {%other, %other};
    setp.lt.s32 %test, %other, 0; @%test bra $done;`;
  expect(search(body, { target: 'gfx1201-fp8' }).coverage.numerics).toBe(numerics);
});

describe('a float that is stored counts as computed', () => {
  const storedTypes = (body: string) => {
    const areas = search(body).launches.flatMap(
      ({ nanTypes }) => nanTypes.memory['allocation 1'] ?? [],
    );
    return [...new Set(areas.map(({ type }) => type))];
  };
  const spill = `.local .align 4 .b8 slots[8]; add.rn.f32 %other, %in, %in;
    st.local.b32 [slots], %other; st.local.b32 [slots + 4], %in;`;

  it('after a stay in local memory, unlike a copy beside it', () => {
    expect(storedTypes(`${spill} ld.local.b32 %out, [slots];`)).toEqual(['f32']);
    expect(storedTypes(`${spill} ld.local.b32 %out, [slots + 4];`)).toEqual([]);
  });

  it('also where only a derived launch stores it', () => {
    const onlyNans = `setp.num.f32 %test, %in, %in; mov.b32 %out, 1; @%test bra $usual;
      ${spill} ld.local.b32 %out, [slots]; st.global.b32 [%to], %out; ret; $usual:`;
    expect(storedTypes(onlyNans)).toEqual(['f32']);
  });
});
