/** What random C does not reach: modifiers, modes and rare opcodes. Values follow the manuals. */
import { describeCases, lanes } from './assembly.js';

const ONE = 0x3f800000;
const TWO = 0x40000000;
const NAN = 0x7fc00000;
const SIGNALLING = 0x7f800001;
const FLUSHING = { float_denorm_mode_32: 0, float_denorm_mode_16_64: 0 };

// prettier-ignore
describeCases({
  'a 16-bit result keeps the other half': {
    code: 'v_add_f16 v2.l, v1.h, v1.l; v_add_nc_u16 v3.h, v1.l, 1; v_cvt_f16_f32 v4.l, 2.0; v_fma_mixhi_f16 v5, 2.0, 2.0, 0',
    given: { v1: 0x3c004000, v2: 0xaaaabbbb, v3: 0xaaaabbbb, v4: 0xaaaabbbb, v5: 0xaaaabbbb },
    then: { v2: 0xaaaa4200, v3: 0x4001bbbb, v4: 0xaaaa4000, v5: 0x4400bbbb },
  },
  'a 16-bit scalar result clears the other half': {
    code: 's_mov_b32 s8, 0x12343c00; s_add_f16 s8, s8, 1.0; v_mov_b32 v1, s8', only: 'gfx1201', then: { v1: 0x4000 },
  },
  'op_sel takes the high half of a scalar register': {
    code: 's_mov_b32 s8, 0x44003c00; v_mul_f16_e64 v1.l, s8, 2.0 op_sel:[1,0,0]', then: { v1: 0x4800 },
  },
  'packed selections and negations': {
    code: 'v_pk_add_f16 v3, v1, v2 op_sel:[1,0] op_sel_hi:[0,0] neg_lo:[0,1] neg_hi:[1,0]',
    given: { v1: 0x44004800, v2: 0x40003c00 }, then: { v3: 0xc7004200 },
  },
  'a packed inline constant fills only the low half': {
    code: 'v_pk_add_f16 v2, v1, 1.0; v_pk_add_u16 v3, 0, -2; v_pk_add_u16 v4, 0, 1.0',
    given: { v1: 0x40004000 }, then: { v2: 0x40004200, v3: 0xfffffffe, v4: ONE },
  },
  'v_fma_mix widens the chosen halves, with neg and abs': {
    code: 'v_fma_mix_f32 v3, -v1, |v1|, v2 op_sel:[1,0,0] op_sel_hi:[1,1,0]',
    given: { v1: 0x4000c200, v2: ONE }, then: { v3: 0xc0a00000 },
  },
  'both halves of a dual instruction read before either writes': {
    code: 'v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v2, v1', given: { v1: 1, v2: 2 }, then: { v1: 2, v2: 1 },
  },
  'a NaN in the middle of a run takes the slow path only once': {
    code: 'v_dual_fmac_f32 v1, v3, v4 :: v_dual_add_f32 v2, v6, v5; v_add_f32 v1, v1, v1',
    given: { v1: ONE, v3: ONE, v4: ONE, v5: lanes(SIGNALLING, ONE), v6: ONE },
    then: { v1: 0x40800000, v2: lanes(0x7fc00001, TWO) },
  },
  '64-bit literals: the high word for f64, else the low one': {
    code: 'v_add_f64 v[1:2], 0x40050000, 0; v_lshlrev_b64 v[3:4], 0, 0x80000000; v_ashrrev_i64 v[5:6], 4, -16',
    then: { v1: 0, v2: 0x40050000, v3: 0x80000000, v4: 0, v5: -1, v6: -1 },
  },
  'a carry out is 0 in inactive lanes': {
    code: 's_mov_b32 exec_lo, 6; v_add_co_u32 v2, s8, v1, 1; v_add_co_ci_u32 v3, s8, v1, 0, s8; v_mov_b32 v4, s8',
    given: { v1: lanes(-1, -1, 5, -1) }, then: { v2: lanes(0, 0, 6, 0), v3: lanes(0, 0, 5), v4: lanes(0, 2) },
  },
  'integer clamps': {
    code: `v_add_nc_u32 v2, v1, 9 clamp; v_sub_nc_u32 v3, 9, v1 clamp; v_pk_sub_i16 v4, v4, v5 clamp
      v_mad_u32_u24 v6, v1, v1, 0 clamp`,
    given: { v1: -2, v4: 0x7ff08001, v5: 0xff000002 }, then: { v2: -1, v3: 0, v4: 0x7fff8000, v6: -1 },
  },
  'clamp on floats': {
    code: 'v_add_f32 v1, v1, 0 clamp', given: { v1: lanes(TWO, 0xbf000000, 0x3f000000, NAN) },
    then: { v1: lanes(ONE, 0, 0x3f000000, 0) },
  },
  'without DX10 clamping, a NaN passes': {
    code: 'v_add_f32 v1, v1, 0 clamp', only: 'gfx1100', descriptor: { dx10_clamp: 0 }, given: { v1: NAN }, then: { v1: NAN },
  },
  'omod scales, and makes -0 positive': {
    code: 'v_mul_f32 v2, v1, 1.0 mul:4; v_mul_f32 v3, v1, 1.0 div:2', only: 'gfx1201', descriptor: FLUSHING,
    given: { v1: lanes(TWO, 0x80000000) }, then: { v2: lanes(0x41000000, 0), v3: lanes(ONE, 0) },
  },
  'in IEEE mode a signalling NaN wins a minimum': {
    code: 'v_min_f32 v2, v1, 1.0', only: 'gfx1100', given: { v1: lanes(SIGNALLING, NAN) }, then: { v2: lanes(0x7fc00001, ONE) },
  },
  'outside IEEE mode it loses': {
    code: 'v_min_f32 v2, v1, 1.0', only: 'gfx1100', descriptor: { ieee_mode: 0 }, given: { v1: SIGNALLING }, then: { v2: ONE },
  },
  'flushing applies to sources and results, but not to moves': {
    code: `s_mov_b32 s8, 0; v_mul_f32 v3, v1, v2; v_mul_f32 v4, 0x00800000, 0.5; v_cndmask_b32 v5, -v1, v1, s8
      v_pk_add_f16 v6, v6, v6; v_add_f64 v[7:8], v[7:8], v[7:8]`,
    descriptor: FLUSHING, given: { v1: 0x80000001, v2: 0x7f000000, v6: 0x83ff0400, v7: 1 },
    then: { v3: 0x80000000, v4: 0, v5: 1, v6: 0x80000800, v7: 0 },
  },
  'modes change as the code runs': {
    code: `s_round_mode 1; v_add_f32 v2, 1.0, v1; s_round_mode 3; v_sub_f32 v3, 1.0, v1
      s_setreg_imm32_b32 hwreg(1, 0, 4), 0; v_add_f32 v4, 1.0, v1
      s_denorm_mode 12; v_add_f32 v5, v1, v1; s_getreg_b32 s8, hwreg(1, 4, 4); v_mov_b32 v6, s8`,
    given: { v1: 1 }, then: { v2: ONE + 1, v3: ONE - 1, v4: ONE, v5: 0, v6: 12 },
  },
  'the descriptor sets the rounding': {
    code: 'v_cvt_f16_f32 v2.l, v1; v_cvt_f32_u32 v3, -1', descriptor: { float_round_mode_16_64: 1, float_round_mode_32: 3 },
    given: { v1: ONE + 1 }, then: { v2: 0x3c01, v3: 0x4f7fffff },
  },
  'approximate instructions are listed': {
    code: 'v_rcp_f32 v1, 2.0; v_exp_f16 v2.l, 2.0; v_sin_f32 v3, 0x3e800000', then: { v1: 0x3f000000, v2: 0x4400, v3: ONE },
    approximations: ['v_rcp_f32', 'v_sin_f32'],
  },
  'v_perm_b32 has selectors for signs and constants': {
    code: 'v_perm_b32 v4, v1, v2, v3; s_mov_b32 exec_lo, 7; v_perm_b32 v5, v1, v2, v3',
    given: { v1: 0x81024304, v2: 0x05068708, v3: lanes(0x00040307, 0x0b0a0908, 0x0c0dff0c) },
    then: { v4: lanes(0x08040581, 0xff0000ff, 0x00ffff00), v5: lanes(0x08040581, 0xff0000ff, 0x00ffff00) },
  },
  'FP8 conversions': {
    code: `v_cvt_pk_fp8_f32 v3.h, v1, 1.0; v_cvt_pk_bf8_f32 v4.l, v1, -2.0
      v_cvt_f32_fp8 v5, v2 byte_sel:1; v_cvt_f32_bf8 v6, v2 byte_sel:2; v_cvt_pk_f32_fp8 v[7:8], v2.h`,
    only: 'gfx1201', given: { v1: lanes(0x43e00000, 0x43f00000, NAN, 0x3b000000), v2: 0xb83c4001, v3: 0x1234 },
    then: {
      v3: lanes(0x387e1234, 0x387f1234, 0x38ff1234, 0x38011234), v4: lanes(0xc05f, 0xc060),
      v5: TWO, v6: ONE, v7: 0x3fc00000, v8: 0xbf800000,
    },
  },
  'packing conversions': {
    code: `v_cvt_pk_rtz_f16_f32 v3, v1, v2; v_cvt_pk_norm_i16_f32 v4, 0.5, -2.0; v_cvt_pk_norm_u16_f32 v5, 2.0, -1.0
      v_cvt_pk_u8_f32 v6, v2, 2, -1; v_cvt_pk_i16_i32 v7, v1, -3; v_sat_pk_u8_i16 v8.l, v8`,
    given: { v1: 0x3f803fff, v2: 0xc8000000, v8: 0xffff0123 },
    then: { v3: 0xfbff3c01, v4: 0x80014000, v5: 0x0000ffff, v6: 0xff00ffff, v7: 0xfffd7fff, v8: 0xffff00ff },
  },
  'v_fract never gives 1': {
    code: 'v_fract_f32 v1, v1', given: { v1: lanes(0xbfa00000, 0x8c000000) }, then: { v1: lanes(0x3f400000, 0x3f7fffff) },
  },
  'v_trig_preop_f64 starts with 2/pi': {
    code: 'v_trig_preop_f64 v[1:2], 1.0, 0; v_trig_preop_f64 v[3:4], 1.0, 1',
    then: { v1: 0x6dc9c882, v2: 0x3fe45f30, v3: 0x9d5f47d4, v4: 0x3c94a7f0 },
  },
  'integer dots': {
    code: `v_dot4_u32_u8 v3, v1, v2, 1; v_dot4_i32_iu8 v4, v1, v2, 1 neg_lo:[1,0,0]
      v_dot8_i32_iu4 v5, v1, v2, 0 neg_lo:[1,1,0]; v_dot4_u32_u8 v6, v1, v2, -9 clamp`,
    given: { v1: 0xff010203, v2: 0x02ff0101 }, then: { v3: 771, v4: 259, v5: 2, v6: -1 },
  },
  'v_dot2_f32_f16 as captured on a gfx1201': {
    code: 'v_dot2_f32_f16 v4, v1, v2, v3', only: 'gfx1201',
    given: { v1: 0x058ef3f3, v2: 0x2b241c4a, v3: 0xb8eed486 }, then: { v4: 0xc2886106 },
  },
  "gfx11's dot step is one unit off": {
    code: 'v_dot2acc_f32_f16 v3, v1, v2', only: 'gfx1100',
    given: { v1: 0x48004200, v2: 0x44004800, v3: 0xbf800000 }, then: { v3: 0x425c0001 },
  },
  'sums of differences': {
    code: 'v_sad_u8 v3, v1, v2, 1; v_msad_u8 v4, v1, v2, 0; v_sad_u16 v5, v1, v2, 0; v_lerp_u8 v6, v1, v2, 1',
    given: { v1: 0x0a141e01, v2: 0x00191402 }, then: { v3: 27, v4: 16, v5: 0x09fb + 0x09ff, v6: 0x05161902 },
  },
  'moves indexed by M0, and swaps': {
    code: 's_mov_b32 m0, 2; v_movrels_b32 v4, v1; v_movreld_b32 v5, 7; v_swap_b32 v1, v2; v_swap_b16 v3.h, v3.l',
    given: { v1: 1, v2: 2, v3: 3 }, then: { v1: 2, v2: 1, v3: 0x30000, v4: 3, v5: 0, v7: 7 },
  },
  'scalar bit operations': {
    code: `s_bfe_i32 s8, 60, 0x40002; s_wqm_b32 s9, 0x10200; s_quadmask_b32 s10, 0x10200
      s_bitreplicate_b64_b32 s[12:13], 0x80000001; s_cls_i32 s11, 0xfff00000
      v_mov_b32 v1, s8; v_mov_b32 v2, s9; v_mov_b32 v3, s10; v_mov_b32 v4, s11; v_mov_b32 v5, s12; v_mov_b32 v6, s13`,
    then: { v1: -1, v2: 0xf0f00, v3: 0x14, v4: 12, v5: 3, v6: 0xc0000000 },
  },
  'registers start poisoned': {
    code: 'v_mov_b32 v1, v50; v_mov_b32 v2, s20', then: { v1: 0xdeadbeef, v2: 0xdeadbeef },
  },
});
