/**
 * Where a Radeon departs from its manual, or the manual is silent. The rules were measured by the
 * authors of AMD's rocjitsu and of tinygrad; the operands here are our own.
 */
import { describeCases, lanes } from './assembly.js';

const ONE = 0x3f800000;
const TWO = 0x40000000;
const INFINITY = 0x7f800000;
const LEAST_NORMAL = 0x00800000;
const JUST_BELOW_ONE = 0x3f7fffff;
const SIGNALLING = 0x7f812000;
const QUIETED = 0x7fc12000;
const FLUSHING = { float_denorm_mode_32: 0, float_denorm_mode_16_64: 0 };
const SATURATING = { fp16_overflow: 1 };
const NAN_PASSING = `v_add_f32 v3, 1.0, v1; v_fma_f32 v4, v1, 2.0, 1.0; v_ldexp_f32 v5, v1, 2; v_floor_f32 v6, v1
  v_sqrt_f32 v7, v1; v_cvt_f32_f16 v8, v2.l; v_pk_mul_f16 v9, v2, v2; v_fma_mix_f32 v10, v2, 1.0, 0 op_sel_hi:[1,0,0]
  v_pack_b32_f16 v11, v2.l, v2.h; v_cvt_f16_f32 v12.l, v1; v_max_f32 v13, v1, v1`;
const nanPassing = {
  code: NAN_PASSING,
  given: { v1: SIGNALLING, v2: 0x3c007c09 },
  approximations: ['v_sqrt_f32'],
};
const eight = (first: number, word: number) =>
  Object.fromEntries([...Array(8).keys()].map((index) => [`v${first + index}`, word]));

// prettier-ignore
describeCases({
  'v_fma_mixlo and v_fma_mixhi round once': {
    code: 'v_fma_mixlo_f16 v3, v1, 1.0, v2; v_fma_mixhi_f16 v3, v1, 1.0, -v2',
    given: { v1: lanes(0x3f801000, 0x3f803000, 0x33c00000, 0x477ff000), v2: lanes(0x30800000, 0x30800000, 1, 0x30800000) },
    then: { v3: lanes(0x3c003c01, 0x3c013c02, 0x00010002, 0x7bff7c00) },
  },
  'so they do where results are flushed': {
    code: 'v_fma_mixlo_f16 v3, v1, 1.0, v2', descriptor: FLUSHING,
    given: { v1: lanes(0x3f801000, 0x387fe000, 0x387ff000), v2: lanes(0x30800000) }, then: { v3: lanes(0x3c01, 0, 0x0400) },
  },
  'f16 functions are correctly rounded, and are no approximations': {
    code: 'v_exp_f16 v2.l, v1.l; v_rcp_f16 v3.l, v1.h; v_sqrt_f16 v4.l, v1.h; v_rsq_f16 v5.l, v1.h; v_log_f16 v6.l, v1.h',
    given: { v1: 0x420011c5 }, then: { v2: 0x3c01, v3: 0x3555, v4: 0x3eee, v5: 0x389e, v6: 0x3e57 },
  },
  'a result is flushed before it can round up to the least normal number': {
    code: `v_mul_f32 v3, v1, v2; v_fma_f32 v4, v1, v2, 0; v_ldexp_f32 v5, 0x00ffffff, -1; v_mul_f32 v1, v1, v2
      v_pk_mul_f16 v6, v6, v7; v_cvt_f16_f32 v8.l, v9`,
    descriptor: FLUSHING,
    given: { v1: LEAST_NORMAL, v2: lanes(JUST_BELOW_ONE, ONE), v6: 0x04008400, v7: 0x3c003bff, v9: lanes(0x387fe000, 0x387ff000) },
    then: { v1: lanes(0, LEAST_NORMAL), v3: lanes(0, LEAST_NORMAL), v4: lanes(0, LEAST_NORMAL), v5: 0, v6: 0x04008000, v8: lanes(0, 0x0400) },
  },
  'with subnormals kept, it does round up': {
    code: 'v_mul_f32 v3, v1, v2', given: { v1: LEAST_NORMAL, v2: JUST_BELOW_ONE }, then: { v3: LEAST_NORMAL },
  },
  'min and max do not flush what they select': {
    code: 'v_max_f32 v2, 0, v1; v_med3_f32 v3, 0, v1, 1.0; v_add_f32 v4, 0, v1', descriptor: { float_denorm_mode_32: 1 },
    given: { v1: 5 }, then: { v2: 5, v3: 5, v4: 0 },
  },
  'v_div_scale looks only at the exponent fields': {
    code: 'v_div_scale_f32 v3, vcc_lo, v1, v2, v1; v_cndmask_b32 v4, 0, 1, vcc_lo',
    given: { v1: lanes(ONE, 0, ONE, 0x0f800000, 0x10000000, 0x0c000000), v2: lanes(0, ONE, 1, ONE, ONE, 0x0c000000) },
    then: { v3: lanes(0xffc00000, 0xffc00000, ONE, 0x2f800000, 0x10000000, 0x2c000000), v4: lanes(1, 1, 1, 1, 0, 0) },
  },
  'v_div_fixup keeps a subnormal quotient, and in f16 takes no short cut': {
    code: 'v_div_fixup_f32 v2, v1, 1.0, 1.0; v_div_fixup_f16 v3.l, 1.0, v4.h, v4.l', descriptor: FLUSHING,
    given: { v1: 7, v4: 0x78000400 }, then: { v2: 7, v3: 0x3c00 },
  },
  'FP8 WMMAs ignore neg and abs on C': {
    code: 'v_wmma_f32_16x16x16_fp8_fp8 v[9:16], v[1:2], v[1:2], v[17:24] neg_lo:[0,0,1] neg_hi:[0,0,1]', only: 'gfx1201',
    given: { v1: 0x38383838, v2: 0x38383838, ...eight(17, TWO) }, then: { v9: 0x41900000 },
  },
  'v_dot2_f32_f16 ignores clamp': {
    code: 'v_dot2_f32_f16 v2, v1, v1, 1.0 clamp', given: { v1: 0x42004000 }, then: { v2: 0x41600000 },
  },
  'nothing is known of that on other dots': { code: 'v_dot2_f32_bf16 v2, v1, v1, v1 clamp', error: "'clamp' of v_dot2_f32_bf16" },
  'the flooring conversions saturate a NaN by its sign': {
    code: 'v_cvt_floor_i32_f32 v2, v1; v_cvt_nearest_i32_f32 v3, v1; v_cvt_i32_f32 v4, v1',
    given: { v1: lanes(QUIETED, 0xffc00000, 0xbfc00000) },
    then: { v2: lanes(0x7fffffff, 0x80000000, -2), v3: lanes(0x7fffffff, 0x80000000, -1), v4: lanes(0, 0, -1) },
  },
  'v_cvt_pk_u8_f32 and v_fract follow the rounding mode, but a fraction is never -0': {
    code: 'v_cvt_pk_u8_f32 v2, v1, 0, 0; v_fract_f32 v3, 2.0', descriptor: { float_round_mode_32: 2 },
    given: { v1: 0x40700000 }, then: { v2: 3, v3: 0 },
  },
  'a signalling NaN is quieted': {
    ...nanPassing,
    then: { v3: QUIETED, v4: QUIETED, v5: QUIETED, v6: QUIETED, v7: QUIETED, v8: QUIETED, v9: 0x3c007e09, v10: QUIETED, v11: 0x3c007e09, v12: 0x7e09, v13: QUIETED },
  },
  "outside gfx11's IEEE mode, only by narrowing": {
    ...nanPassing, only: 'gfx1100', descriptor: { ieee_mode: 0 },
    then: { v3: SIGNALLING, v4: SIGNALLING, v5: SIGNALLING, v6: SIGNALLING, v7: SIGNALLING, v8: SIGNALLING, v9: 0x3c007c09, v10: SIGNALLING, v11: 0x3c007c09, v12: 0x7e09, v13: SIGNALLING },
  },
  'zero times infinity wins over a NaN addend': {
    code: `v_fma_f32 v4, 0, v1, v2; v_pk_fma_f16 v5, 0, v3, v3 op_sel:[0,0,1] op_sel_hi:[1,0,1]; v_fma_mixlo_f16 v6, 0, v1, v2
      v_fma_mix_f32 v7, v3, 0, v2 op_sel_hi:[1,0,0]`,
    given: { v1: INFINITY, v2: QUIETED, v3: 0x7e017c00 }, then: { v4: 0xffc00000, v5: 0xfe00fe00, v6: 0xfe00, v7: 0xffc00000 },
  },
  'v_minimum gives the first NaN, signalling or not': {
    code: 'v_minimum_f32 v3, v1, v2', only: 'gfx1201', given: { v1: 0xffc00005, v2: SIGNALLING }, then: { v3: 0xffc00005 },
  },
  'a median keeps -0 below +0': {
    code: 'v_med3_f32 v2, v1, 0, v1', given: { v1: 0x80000000 }, then: { v2: 0x80000000 },
  },
  "DirectX 9's fma always flushes, and adds its zero product": {
    code: 'v_fma_dx9_zero_f32 v2, 0, v1, v3; v_fma_dx9_zero_f32 v4, 1.0, 1, 0', given: { v1: INFINITY, v3: 0x80000000 }, then: { v2: 0, v4: 0 },
  },
  'on gfx12 omod always applies, and only a result that it makes tiny keeps its sign': {
    code: 'v_mul_f32 v3, v1, v2 div:2; v_mul_f32 v4, v1, v2 mul:2', only: 'gfx1201',
    given: { v1: lanes(TWO, 0x80ffffff, 0x80000001, LEAST_NORMAL), v2: lanes(ONE, ONE, ONE, JUST_BELOW_ONE) },
    then: { v3: lanes(ONE, 0x80000000, 0, 0), v4: lanes(0x40800000, 0x817fffff, 0, 0) },
  },
  'gfx11 ignores it in IEEE mode': { code: 'v_add_f32 v1, 1.0, 1.0 mul:2', only: 'gfx1100', descriptor: FLUSHING, then: { v1: TWO } },
  'and with subnormals kept': { code: 'v_add_f32 v1, 1.0, 1.0 mul:2', only: 'gfx1100', descriptor: { ieee_mode: 0 }, then: { v1: TWO } },

  'FP16_OVFL saturates what overflows, and keeps infinities': {
    code: `v_pk_add_f16 v3, v1, v1; v_cvt_f16_f32 v4.l, v2; v_fma_mixlo_f16 v5, v2, 2.0, 0; v_ldexp_f16 v6.l, v1.l, 9
      v_cvt_f16_u16 v7.l, -1; v_rcp_f16 v8.l, 0; v_exp_f16 v9.l, v1.l; v_dot2_f16_f16 v10.l, v11, v11, v10.l`,
    descriptor: SATURATING, given: { v1: 0xfc007800, v2: lanes(0xc7800000, INFINITY), v11: 0x78007800 },
    then: { v3: 0xfc007bff, v4: lanes(0xfbff, 0x7c00), v5: lanes(0xfbff, 0x7c00), v6: 0x7bff, v7: 0x7bff, v8: 0x7bff, v9: 0x7bff, v10: 0x7bff },
  },
  'it saturates FP8 too, and can be set as the code runs': {
    code: 's_setreg_imm32_b32 hwreg(1, 23, 1), 1; v_cvt_pk_fp8_f32 v2.l, v1, -v1; v_cvt_pk_bf8_f32 v2.h, v1, -v1', only: 'gfx1201',
    given: { v1: lanes(0x47800000, INFINITY) }, then: { v2: lanes(0xfb7bfe7e, 0xfc7cff7f) },
  },
  "and a WMMA's f16 sums": {
    code: 'v_wmma_f16_16x16x16_f16 v[9:12], v[1:4], v[1:4], v[9:12]', only: 'gfx1201', descriptor: SATURATING,
    given: eight(1, 0x5c005c00), then: { v9: 0x7bff7bff },
  },

  'v_mullit_f32 multiplies only where there is light': {
    code: 'v_mullit_f32 v3, 2.0, v1, v2', given: { v1: lanes(TWO, TWO, QUIETED), v2: lanes(ONE, 0, ONE) },
    then: { v3: lanes(0x40800000, 0xff7fffff, 0xff7fffff) },
  },
  'v_interp reads fixed lanes of each quad': {
    code: `s_mov_b32 exec_lo, 8; v_interp_p10_f32 v4, v1, v2, v1; v_interp_p2_f32 v5, v1, v2, v4
      v_interp_p10_f16_f32 v6, v3.h, v2, v3.l; v_interp_p2_f16_f32 v7.h, v3.l, v2, v2`,
    given: { v1: lanes(ONE, TWO, 0x40800000), v2: TWO, v3: lanes(0x3c00, 0x42000000, 0x4400) },
    then: { v4: lanes(0, 0, 0, 0x40a00000), v5: lanes(0, 0, 0, 0x41500000), v6: lanes(0, 0, 0, 0x40e00000), v7: lanes(0, 0, 0, 0x49000000) },
  },
  'an exchange at two addresses may overwrite its own sources': {
    code: `s_mov_b32 exec_lo, 1; ds_store_2addr_b32 v1, v4, v5 offset0:1 offset1:64
      ds_storexchg_2addr_rtn_b32 v[1:2], v1, v2, v3 offset0:64 offset1:1; ds_load_2addr_b32 v[6:7], v8 offset0:1 offset1:64`,
    given: { v2: 2, v3: 3, v4: 4, v5: 5 }, then: { v1: lanes(5), v2: lanes(4), v6: lanes(3), v7: lanes(2) },
  },
  'the clocks advance with each read': {
    code: `s_getreg_b32 s8, hwreg(29); s_sendmsg_rtn_b64 s[10:11], sendmsg(MSG_RTN_GET_REALTIME); WAIT
      v_mov_b32 v1, s8; v_mov_b32 v2, s10; v_mov_b32 v3, s11`,
    then: { v1: 100, v2: 200, v3: 0 }, approximations: ['s_getreg_b32', 's_sendmsg_rtn_b64'],
  },
});
