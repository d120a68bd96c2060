/**
 * The straight-line pieces of a random kernel. Its registers are factors %a, which stay small in f16
 * and in e4m3, f16 sums %c, f32 sums %f and integers %i. So no NaN arises, whose bits could differ.
 * An even register and the next one hold rows g and g + 8, and mostly get the same treatment.
 */
import type { Random } from '../../support/random.js';

export const POOLS = { a: 12, c: 8, f: 8, i: 8 } as const;
export const INPUT_BYTES = 8192;
/** What each thread has to itself, in global and in shared memory. */
export const CELL_BYTES = 32;
export const SMALL_FACTORS = 0xb7b7b7b7;

type Pool = keyof typeof POOLS;
type Piece = (random: Random, offset: number) => string[];

function any(random: Random, pool: Pool): string {
  return `%${pool}${random.integer(0, POOLS[pool] - 1)}`;
}

/** Neighbours as a kernel would use them, or now and then in any order. */
function group(random: Random, pool: Pool, count: number): string[] {
  const all = Array.from({ length: POOLS[pool] }, (_, index) => `%${pool}${index}`);
  if (random.integer(0, 5) > 0)
    return all.splice(count * random.integer(0, POOLS[pool] / count - 1), count);
  return Array.from({ length: count }, () => all.splice(random.integer(0, all.length - 1), 1)[0]);
}

/** In a template, A, C, F and I are sources, and `=A` and so on the result. */
function twins(...templates: string[]): Piece {
  return (random) => {
    const template = random.pick(templates);
    const chosen = (template.match(/=?\b[ACFI]\b/g) ?? []).map((name) =>
      group(random, name.slice(-1).toLowerCase() as Pool, 2),
    );
    const guard = random.integer(0, 7) === 0 ? '@%odd ' : '';
    const rows = random.integer(0, 7) === 0 ? [0] : [0, 1];
    return rows.flatMap((row) => {
      let next = 0;
      const statements = template.replace(/=?\b[ACFI]\b/g, () => chosen[next++][row]).split('; ');
      return statements.map((statement) => `${guard}${statement};`);
    });
  };
}

const arithmetic = twins(
  'mul.f16x2 %t, A, A; and.b32 =A, %t, SMALL',
  'and.b32 =A, C, SMALL',
  'xor.b32 %t, I, A; and.b32 =A, %t, SMALL',
  'fma.rn.f16x2 =C, C, %halves, A',
  'sub.f16x2 =C, A, A',
  'max.f16x2 =C, C, A',
  'abs.f16x2 =C, C',
  'mov.b32 =C, 0',
  'mov.b32 =C, C',
  'fma.rn.f32 =F, F, 0f3f000000, 0f3e800000',
  // Of two equal sources, the `zluda` numerics would be in doubt.
  'and.b32 %t, F, -2; min.ftz.f32 =F, F, %t',
  'mov.b32 {%low, %high}, C; cvt.f32.f16 =F, %high',
  'cvt.rn.f16x2.f32 %t, F, F; and.b32 =A, %t, SMALL',
  'cvt.rn.satfinite.e4m3x2.f16x2 %low, C; cvt.rn.satfinite.e4m3x2.f16x2 %high, C; mov.b32 %t, {%low, %high}; and.b32 =A, %t, SMALL',
  'cvt.u16.u32 %low, A; cvt.rn.f16x2.e4m3x2 =C, %low',
  'mad.lo.s32 =I, I, 5, %lane',
  'add.s32 =I, I, C',
  'shr.s32 %t, I, 3; or.b32 =I, %t, 64',
  'shl.b32 %t, %lane, 2; add.s32 %t, %t, -7; and.b32 %t, %t, 108; xor.b32 =I, %t, I',
  'setp.lt.s32 %q, I, I; selp.b32 =C, C, A, %q',
);

const exchange = twins(
  ...[1, 2, 3, 4, 8, 16, 21].map(
    (mask) => `shfl.sync.bfly.b32 %t, C, ${mask}, 31, -1; max.f16x2 =C, C, %t`,
  ),
  'shfl.sync.bfly.b32 =F, F, 1, 31, -1',
  'and.b32 %t, I, 31; shfl.sync.idx.b32 =A, A, %t, 31, -1',
  'shfl.sync.idx.b32 =I, I, 3, 31, -1',
  'shfl.sync.down.b32 =C, C, 3, 31, -1',
  'movmatrix.sync.aligned.m8n8.trans.b16 %t, C; and.b32 =A, %t, SMALL',
  'movmatrix.sync.aligned.m8n8.trans.b16 =C, C',
);

/** Threads write to places that depend on their data, so two stores or a store and a load may meet. */
const ownMemory: Piece = (random, offset) => {
  const [space, cell] = random.pick([
    ['global', '%cell'],
    ['shared', '%shared_cell'],
  ]);
  const address = `and.b32 %t, I, 12; cvt.u64.u32 %wide, %t; add.s64 %wide, %wide, ${cell}`;
  const place = `[%wide+${random.pick([0, 16])}]`;
  const fixed = `[${cell}+${4 * random.integer(0, 3)}]`;
  const accesses = [
    `${address}; st.${space}.b32 ${place}, A`,
    `${address}; ld.${space}.b32 =A, ${place}`,
  ];
  return twins(
    ...accesses,
    `st.${space}.b32 ${fixed}, A`,
    `ld.${space}.b32 =A, ${fixed}`,
  )(random, offset);
};

const loadInput: Piece = (random, offset) => {
  const registers = group(random, random.pick(['a', 'a', 'c']), 4);
  const at = 512 * random.integer(0, 3) + offset;
  if (random.integer(0, 1))
    return [`ld.global.v4.b32 {${registers.join(', ')}}, [%fragments+${at}];`];
  return registers.map(
    (register, index) =>
      `ld.global.b32 ${register}, [%rows+${at + 256 * (index & 1) + 16 * (index >> 1)}];`,
  );
};

/** Lanes read what others stored. */
const throughShared: Piece = (random) => {
  const [sync, partner] = random.pick([
    ['bar.warp.sync -1;', 12],
    ['bar.warp.sync -1;', 1],
  ] as const);
  const loaded = `{${group(random, 'a', 4).join(', ')}}`;
  const load = random.pick([
    `ldmatrix.sync.aligned.m8n8.x4${random.pick(['', '.trans'])}.shared.b16 ${loaded}, [%shared_cell];`,
    `xor.b64 %wide, %shared_cell, ${CELL_BYTES * partner}; ld.shared.v4.b32 ${loaded}, [%wide];`,
  ]);
  return [
    `st.shared.v4.b32 [%shared_cell], {${group(random, 'a', 4).join(', ')}};`,
    sync,
    load,
    sync,
  ];
};

const PRODUCTS: readonly (readonly [shape: string, types: string, sums: Pool, words: number])[] = [
  ['m16n8k16', 'f16.f16.f16.f16', 'c', 2],
  ['m16n8k16', 'f16.f16.f16.f16', 'c', 2],
  ['m16n8k8', 'f16.f16.f16.f16', 'c', 1],
  ['m16n8k32', 'f16.e4m3.e4m3.f16', 'c', 2],
  ['m16n8k16', 'f32.f16.f16.f32', 'f', 2],
  ['m16n8k16', 'f32.bf16.bf16.f32', 'f', 2],
  ['m16n8k32', 's32.s8.s8.s32', 'i', 2],
  ['m16n8k16', 's32.u8.s8.s32', 'i', 1],
];

const products: Piece = (random) => {
  const [shape, types, pool, words] = random.pick(PRODUCTS);
  const width = pool === 'c' ? 2 : 4;
  const a = group(random, 'a', 2 * words);
  const b = group(random, 'a', 2 * words);
  const c = group(random, pool, 2 * width);
  const d = random.integer(0, 3) > 0 ? c : group(random, pool, 2 * width);
  const part = (registers: string[], half: number): string =>
    `{${registers.slice((half * registers.length) / 2, ((half + 1) * registers.length) / 2).join(', ')}}`;
  const halves = random.integer(0, 4) > 0 ? [0, 1] : [0];
  return halves.map(
    (half) =>
      `mma.sync.aligned.${shape}.row.col.${types} ${part(d, half)}, {${a.join(', ')}}, ${part(b, half)}, ${part(c, half)};`,
  );
};

const call: Piece = (random) => [
  `{ .param .b32 given; .param .b32 back; st.param.b32 [given], ${any(random, 'i')};`,
  `call (back), scramble, (given); ld.param.b32 ${any(random, 'i')}, [back]; }`,
];

/** For any lanes. */
export const LANE_PIECES: readonly Piece[] = [
  arithmetic,
  arithmetic,
  arithmetic,
  ownMemory,
  loadInput,
  call,
];

/** For a whole warp. A guard would leave lanes out of an exchange, so it is dropped. */
export const WARP_PIECES: readonly Piece[] = [
  ...LANE_PIECES,
  (random, offset) => exchange(random, offset).map((line) => line.replace('@%odd ', '')),
  throughShared,
  products,
  products,
  products,
];
