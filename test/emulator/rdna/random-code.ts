/** Random straight-line assembly that folds every result into v32, for holding stretches against plain actions. */
import { f16, f32 } from '../../../emulator/numerics/formats.js';
import type { Random } from '../../../support/random.js';

const names = (text: string) => text.trim().split(/\s+/);
const product = (firsts: string, seconds: string) =>
  names(firsts).flatMap((first) => names(seconds).map((second) => first + second));
const withOperands = (mnemonics: string[], operands: string) =>
  mnemonics.map((name) => `${name} ${operands}`);

/**
 * `D` is a result and `V` a vector source; `W` may be a scalar register and `X` a constant as well.
 * `F` is `X` with signs. A `2` makes a pair and an `h` a half. `M` is a mask, and `S` and `T` are a
 * scalar result and source.
 */
export const FORMS = [
  ...withOperands(
    names('v_mov_b32 v_not_b32 v_cvt_f32_i32 v_cvt_f32_u32 v_cvt_f32_ubyte1'),
    'D, X',
  ),
  ...withOperands(
    product('v_', 'cvt_i32_f32 cvt_u32_f32 rndne_f32 floor_f32 ceil_f32 trunc_f32'),
    'D, F',
  ),
  ...withOperands(product('v_and v_or v_xor v_lshlrev v_lshrrev', '_b32'), 'D, X, V'),
  ...withOperands(
    product('v_add_nc v_sub_nc v_subrev_nc v_min v_max v_mul_lo v_mul_hi', '_u32'),
    'D, X, V',
  ),
  ...withOperands(
    names('v_ashrrev_i32 v_min_i32 v_max_i32 v_mul_u32_u24 v_mul_i32_i24'),
    'D, X, V',
  ),
  ...withOperands(
    product('v_or3 v_xor3 v_and_or v_bfi v_perm v_lshl_or v_alignbit', '_b32'),
    'D, V, X, W',
  ),
  ...withOperands(product('v_add3 v_lshl_add v_add_lshl v_xad v_bfe', '_u32'), 'D, V, X, W'),
  ...withOperands(names('v_mad_u32_u24 v_mad_i32_i24 v_bfe_i32 v_med3_i32'), 'D, V, X, W'),
  ...withOperands(product('v_add v_sub v_subrev v_mul v_min v_max', '_f32'), 'D, F, V'),
  ...withOperands(product('v_fma v_min3 v_max3 v_med3', '_f32'), 'D, F, V, W'),
  'v_fmac_f32 D, X, V',
  'v_div_scale_f32 D, M, V, V, V',
  'v_div_fixup_f32 D, V, V, V',
  's_mov_b64 vcc, 0; v_div_fmas_f32 D, V, V, V',
  's_mov_b64 vcc, T2; v_div_fmas_f32 D, V, V, V',
  'v_add_f32 D, V, V clamp',
  'v_ldexp_f32 D, V, X',
  'v_mbcnt_lo_u32_b32 D, X, V',
  'v_cndmask_b32 D, F, V, M',
  ...withOperands(product('v_add v_sub v_subrev v_mul v_min v_max', '_f16'), 'Dh, Vh, Vh'),
  ...withOperands(product('v_and v_or v_lshlrev v_lshrrev', '_b16'), 'Dh, Xh, Vh'),
  ...withOperands(product('v_add_nc v_sub_nc v_mul_lo v_min v_max', '_u16'), 'Dh, Xh, Vh'),
  'v_fma_f16 Dh, -Vh, |Vh|, Xh',
  'v_cvt_f16_f32 Dh, F',
  'v_cvt_f32_f16 D, Vh',
  'v_pack_b32_f16 D, Vh, Vh',
  ...withOperands(
    product('v_pk_add v_pk_mul v_pk_min v_pk_max', '_f16'),
    'D, W, V op_sel:[B,B] neg_hi:[B,B]',
  ),
  ...withOperands(
    product(
      'v_pk_',
      'add_u16 sub_u16 mul_lo_u16 min_u16 max_i16 min_i16 lshlrev_b16 lshrrev_b16 ashrrev_i16',
    ),
    'D, X, V op_sel_hi:[B,1]',
  ),
  'v_pk_fma_f16 D, V, W, V op_sel_hi:[B,B,B]',
  ...withOperands(
    product('v_fma_mix', '_f32 lo_f16 hi_f16'),
    'D, V, W, -W op_sel:[B,B,B] op_sel_hi:[B,B,B]',
  ),
  ...withOperands(
    product('v_fma_mix', '_f32 lo_f16 hi_f16'),
    'D, V, 1.0, W op_sel:[B,0,0] op_sel_hi:[B,B,B]',
  ),
  ...withOperands(names('v_add_co_u32 v_sub_co_u32'), 'D, M, X, V'),
  ...withOperands(names('v_add_co_ci_u32 v_sub_co_ci_u32'), 'D, M, V, V, M'),
  'v_mad_u64_u32 D2, null, V, W, X2',
  'v_lshlrev_b64 D2, 3, V2',
  ...withOperands(product('v_cmp_lt v_cmp_eq v_cmp_ge v_cmp_ne', '_i32 _u32'), 'M, X, V'),
  ...withOperands(product('v_cmp_le v_cmp_gt', '_i16 _u16 _f16'), 'M, Vh, Vh'),
  ...withOperands(
    product('v_cmp_lt v_cmp_eq v_cmp_nge v_cmp_lg v_cmp_neq v_cmp_u', '_f32'),
    'M, F, V',
  ),
  'v_cmpx_gt_u32 V, V',
  'v_add_f32 D, V, V row_xmask:5',
  'v_mov_b32 D, V row_shr:3 bank_mask:0xd',
  'v_mov_b32 D, V row_shl:2 bound_ctrl:1',
  'v_sub_nc_u32 D, V, V dpp8:[7,7,0,1,3,2,5,4]',
  ...withOperands(names('v_permlane16_b32 v_permlanex16_b32'), 'D, V, T, T op_sel:[B,B]'),
  'v_permlane64_b32 D, V',
  'v_readfirstlane_b32 S, V',
  'v_permlane64_b32 v23, v23; ds_bpermute_b32 D, V, V offset:8; WAIT',
  'ds_swizzle_b32 D, V offset:swizzle(SWAP,4); WAIT',
  ...withOperands(names('s_mov_b32 s_brev_b32'), 'S, K'),
  ...withOperands(names('s_movk_i32 s_addk_i32 s_mulk_i32'), 'S, 0x8765'),
  ...withOperands(product('s_add s_addc s_sub s_min s_mul_hi', '_u32'), 'S, T, K'),
  ...withOperands(product('s_add s_sub s_min s_max s_mul s_mul_hi s_ashr', '_i32'), 'S, K, T'),
  ...withOperands(
    product('s_and s_or s_xor s_and_not1 s_lshl s_lshr s_cselect', '_b32'),
    'S, T, K',
  ),
  ...withOperands(product('s_and s_or s_xor s_and_not1 s_cselect', '_b64'), 'S2, T2, K2'),
  's_mov_b64 S2, K2',
  's_lshl_b64 S2, T2, K',
  ...withOperands(product('s_cmp_lt s_cmp_eq s_cmp_ge s_cmp_lg', '_i32 _u32'), 'T, K'),
  ...withOperands(product('s_and s_or s_and_not1', '_saveexec_b32'), 'S, T'),
  ...withOperands(product('s_and s_or s_and_not1', '_saveexec_b64'), 'S2, T2'),
];

export const FORMS_OF = {
  gfx1100: [...FORMS, 's_cmpk_lt_i32 T, 0x8765', 's_cmpk_lt_u32 T, 0x8765'],
  gfx1201: [
    ...FORMS,
    's_add_nc_u64 S2, T2, K2',
    's_mul_u64 S2, T2, K2',
    'v_cvt_pk_fp8_f32 Dh, V, V',
  ],
};

const SOURCE_REGISTERS = 12;
const EDGES = [
  0,
  1,
  -1,
  1 << 31,
  0x7fffffff,
  0x7f800000,
  0x7fc00001,
  0x7c007e01,
  0x80000001,
  0x4f000000,
  0x7f817c01,
  0x00800400,
  0x3f7fffff,
  0x3bff7c00,
];

/** v1 to v12: pairs of f16, f32, small integers, any bits, and edge cases, with NaNs only in the last two. */
export function randomSources(random: Random) {
  const draws = [
    () => f16.encode(random.normal(4)) | (f16.encode(random.normal(1e-4)) << 16),
    () => f32.encode(random.integer(-2000, 2000) / 4),
    () => f32.encode(random.normal()),
    () => random.integer(0, 40),
    () => random.uint32(),
    () => random.pick(EDGES),
  ];
  return Object.fromEntries(
    Array.from({ length: SOURCE_REGISTERS }, (_, index) => {
      const words = Array.from({ length: 64 }, draws[index % draws.length]);
      return [`v${index + 1}`, (thread: number) => words[thread]];
    }),
  );
}

/** Results go to v[20:21] and s[20:21], which may be sources too. s8 to s19 hold words of v1 to v12. */
function instance(random: Random, form: string, waveSize: number) {
  const vector = () => (random.chance(0.2) ? 'v20' : `v${random.integer(1, SOURCE_REGISTERS)}`);
  const scalar = () => (random.chance(0.2) ? 's20' : `s${random.integer(8, 19)}`);
  const constant = () => random.pick(['0', '5', '-3', '31', '33', '0x3c01']);
  const either = (...choices: (() => string)[]) => random.pick(choices)();
  const half = (register: string) => register + random.pick(['.l', '.h']);
  const pair = (file: string, first: number) => `${file}[${first}:${first + 1}]`;
  const scalarPair = () => pair('s', 2 * random.integer(4, 10));
  const vectorPair = () => pair('v', random.pick([3, 5, 11, 20, 21]));
  const operands: Record<string, () => string> = {
    D: () => 'v20',
    D2: () => 'v[20:21]',
    Dh: () => half('v20'),
    V: vector,
    V2: vectorPair,
    Vh: () => half(vector()),
    W: () => either(vector, scalar),
    X: () => either(vector, scalar, constant),
    X2: () => either(vectorPair, scalarPair, () => '-2'),
    Xh: () => either(() => half(vector()), scalar, constant),
    F: () =>
      random.pick(['$', '$', '-$', '|$|']).replace(
        '$',
        either(vector, scalar, () => '0.5'),
      ),
    M: () => (waveSize === 64 ? 's[20:21]' : 's20'),
    S: () => 's20',
    S2: () => 's[20:21]',
    T: scalar,
    T2: scalarPair,
    K: () => either(scalar, constant, () => 'src_scc'),
    K2: () => either(scalarPair, constant),
    B: () => random.pick(['0', '1']),
  };
  return form.replace(/\b[A-Z][2h]?\b/g, (name) => operands[name]());
}

/** The same instruction on other vector registers: it then borrows the first one's decoding. */
function onOtherRegisters(random: Random, code: string) {
  const shift = random.integer(1, SOURCE_REGISTERS - 1);
  return code.replace(/\bv(\d+)/g, (_, number) =>
    number === '20' ? 'v21' : `v${((number - 1 + shift) % SOURCE_REGISTERS) + 1}`,
  );
}

export function randomCode(random: Random, forms: string[], waveSize: number) {
  const setExec = (low: number, high: number) =>
    `s_mov_b32 exec_lo, ${low}; s_mov_b32 exec_hi, ${high}`;
  const fold = (source: string) =>
    `v_alignbit_b32 v32, v32, v32, 7; v_add_nc_u32 v32, ${source}, v32`;
  const lines = Array.from(
    { length: 12 },
    (_, index) => `v_readlane_b32 s${8 + index}, v${1 + index}, 5`,
  );
  const instances = forms.flatMap((form) => {
    const code = instance(random, form, waveSize);
    return [code, onOtherRegisters(random, code)];
  });
  for (const code of instances) {
    const [vector, scalar] = [random.integer(1, 11), random.integer(8, 18)];
    lines.push(
      `v_mov_b32 v20, v${vector}; v_mov_b32 v21, v${vector + 1}`,
      `s_mov_b32 s20, s${scalar}; s_mov_b32 s21, s${scalar + 1}; v_mov_b32 v22, s20`,
      random.chance(0.5)
        ? setExec(-1, -1)
        : setExec(random.uint32(), random.pick([0, -1, random.uint32()])),
      // v22 and v23 read s20 on either side of its change, where a stale copy would show.
      `v_mov_b32 v22, s20; ${code}; v_mov_b32 v23, s20`,
      `s_mov_b64 s[22:23], exec; s_cselect_b32 s24, 1, 0; ${setExec(-1, -1)}`,
      ...['v20', 'v21', 'v22', 'v23', 's20', 's21', 's22', 's23', 's24'].map(fold),
    );
  }
  return lines.join(';');
}
