/** Expected values follow the RDNA3 and RDNA4 manuals' sections on DPP and cross-lane operations. */
import { describeCases, lanes, type Case } from './assembly.js';

const OLD = 999;
const given = { v1: (lane: number) => 100 + lane, v2: OLD };
const from = (source: (lane: number) => number) => (lane: number) => 100 + source(lane);
const inRow = (source: (i: number) => number) => from((lane) => (lane & ~15) + source(lane & 15));
const movedDifference = (lane: number) => 100 + (lane ^ 2) - 3 * lane;
const EVEN_LANES = 's_mov_b32 exec_lo, 0x55555555';

function dpp(control: string, v2: (lane: number) => number, before = ''): Case {
  return { code: `${before}; v_mov_b32_dpp v2, v1 ${control}`, given, then: { v2 } };
}

const DPP_OF_EXEC = 'v_add_nc_u32_e64_dpp v2, v1, exec_lo row_shr:1';
const ADD_OF_EXEC = 'v_add_nc_u32 v3, exec_lo, v1';

function execAsOperand(code: string): Case {
  return { code, given: { v1: 0 }, then: { v3: -1 }, only: 'gfx1201' };
}

function swizzle(pattern: string, source: (lane: number) => number): Case {
  return { code: `ds_swizzle_b32 v2, v1 offset:${pattern}`, given, then: { v2: from(source) } };
}

// prettier-ignore
describeCases({
  quad_perm: dpp('quad_perm:[3,0,0,1]', from((lane) => (lane & ~3) + [3, 0, 0, 1][lane & 3])),
  row_shl: dpp('row_shl:3', (lane) => (lane % 16 < 13 ? 103 + lane : OLD)),
  'row_shr with bound_ctrl': dpp('row_shr:2 bound_ctrl:1', (lane) => (lane % 16 < 2 ? 0 : 98 + lane)),
  row_ror: dpp('row_ror:5', inRow((i) => (i + 11) % 16)),
  row_mirror: dpp('row_mirror', inRow((i) => 15 - i)),
  row_half_mirror: dpp('row_half_mirror', inRow((i) => (i < 8 ? 7 - i : 23 - i))),
  row_share: dpp('row_share:9', inRow(() => 9)),
  row_xmask: dpp('row_xmask:6', inRow((i) => i ^ 6)),
  'row_mask and bank_mask': dpp('row_share:0 row_mask:2 bank_mask:4', (lane) => (lane >= 24 && lane < 28 ? 116 : OLD)),
  'EXEC is whole as an operand after DPP': execAsOperand(`${DPP_OF_EXEC}; ${ADD_OF_EXEC}`),
  'EXEC as an operand before DPP': execAsOperand(`${ADD_OF_EXEC}; ${DPP_OF_EXEC}`),
  'an inactive source stops the write': dpp('row_xmask:1', () => OLD, EVEN_LANES),
  'an inactive source is 0 with bound_ctrl': dpp('row_xmask:1 bound_ctrl:1', (lane) => (lane & 1 ? OLD : 0), EVEN_LANES),
  'fi reads an inactive source': dpp('row_xmask:1 fi:1', (lane) => (lane & 1 ? OLD : 101 + lane), EVEN_LANES),
  dpp8: dpp('dpp8:[7,6,5,4,0,0,1,1]', from((lane) => (lane & ~7) + [7, 6, 5, 4, 0, 0, 1, 1][lane & 7])),
  'DPP moves only the first source, in place': {
    code: 'v_sub_nc_u32_dpp v1, v1, v1 row_xmask:2', given, then: { v1: (lane) => (lane ^ 2) - lane },
  },
  'DPP moves the second source of an integer subrev': {
    code: `v_subrev_nc_u32_dpp v3, v2, v1 row_xmask:2; v_subrev_co_u32_e64_dpp v4, vcc_lo, v2, v1 row_xmask:2
      s_mov_b32 vcc_lo, -1; v_subrev_co_ci_u32_dpp v5, vcc_lo, v2, v1, vcc_lo row_xmask:2`,
    given: { ...given, v2: (lane) => 3 * lane },
    then: { v3: movedDifference, v4: movedDifference, v5: (lane) => movedDifference(lane) - 1 },
  },
  'DPP moves the first source of other reversed instructions': {
    code: 'v_lshlrev_b32_dpp v3, v0, v1 row_share:1; v_subrev_f32_dpp v4, v2, v2 row_share:0',
    given: { ...given, v2: lanes(0x3f800000, 0x40400000) },
    then: { v3: lanes(200, 202, 204), v4: lanes(0, 0x40000000) },
  },
  'a carry is refused where DPP leaves a lane out': {
    code: 'v_add_co_ci_u32_dpp v2, vcc_lo, v1, v1, vcc_lo row_shl:1', given,
    error: 'in a lane that DPP leaves out, the carry of v_add_co_ci_u32 is not modelled',
  },
  'dpp8 reads 0 from an inactive source': dpp('dpp8:[1,0,0,0,0,0,0,0]', lanes(0, OLD, 100), EVEN_LANES),
  'DPP with neg and a high half': {
    code: 'v_add_f16_e64_dpp v2.h, -v1.h, v1.l row_share:1',
    given: { v1: (lane) => (lane % 16 === 1 ? 0x3c004400 : 0x00004400), v2: 7 }, then: { v2: 0x42000007 },
  },
  'a DPP comparison gives 0 for lanes that it leaves out': {
    code: 'v_cmp_gt_u32_dpp vcc_lo, v1, v1 row_shl:8; v_mov_b32 v2, vcc_lo', given, then: { v2: 0x00ff00ff },
  },
  'DPP in wave64': { ...dpp('row_shr:1 row_mask:0xc', (lane) => (lane > 32 && lane !== 48 ? 99 + lane : OLD)), waveSize: 64 },

  v_permlane16_b32: {
    code: 's_mov_b32 s8, 0x0123abcd; s_mov_b32 s9, 0x55ff4460; v_permlane16_b32 v1, v1, s8, s9',
    given, then: { v1: inRow((i) => [13, 12, 11, 10, 3, 2, 1, 0, 0, 6, 4, 4, 15, 15, 5, 5][i]) },
  },
  v_permlanex16_b32: {
    code: 's_mov_b32 s8, 0x76543210; v_permlanex16_b32 v2, v1, s8, 0xfedcba98; v_permlanex16_b32 v3, v1, 0, -1',
    given, then: { v2: from((lane) => lane ^ 16), v3: from((lane) => (~lane & 16) + (lane & 8 ? 15 : 0)) },
  },
  'v_permlanex16_b32 from inactive lanes': {
    code: `s_mov_b32 exec_lo, 1; v_permlanex16_b32 v2, v1, 0, 0
      v_permlanex16_b32 v3, v1, 0, 0 op_sel:[0,1]; v_permlanex16_b32 v4, v1, 0, 0 op_sel:[1,0]`,
    given: { ...given, v3: OLD }, then: { v2: OLD, v3: lanes(0, OLD), v4: lanes(116, 0) },
  },
  'v_permlanex16_b32 in wave64': {
    code: 'v_permlanex16_b32 v2, v1, 1, 0', waveSize: 64, given,
    then: { v2: from((lane) => ((lane & ~15) ^ 16) + (lane % 16 === 0 ? 1 : 0)) },
  },
  v_permlanex16_var_b32: {
    code: 'v_permlanex16_var_b32 v2, v1, v3; v_permlane16_var_b32 v4, v1, v3', only: 'gfx1201',
    given: { ...given, v3: (lane) => lane + 1 },
    then: { v2: from((lane) => (~lane & 16) + ((lane + 1) % 16)), v4: inRow((i) => (i + 1) % 16) },
  },
  v_permlane64_b32: { code: 'v_permlane64_b32 v2, v1', waveSize: 64, given, then: { v2: from((lane) => lane ^ 32) } },

  'ds_bpermute_b32 wraps, adds its offset and reads 0 from inactive lanes': {
    code: 's_mov_b32 exec_lo, 0x7fffffff; ds_bpermute_b32 v2, v3, v1 offset:8',
    given: { ...given, v3: (lane) => 4 * lane + 1 },
    then: { v2: (lane) => (lane === 31 ? OLD : lane === 29 ? 0 : 100 + ((lane + 2) % 32)) },
  },
  'gfx11 permutes the halves of a wave64 apart': {
    code: 'ds_bpermute_b32 v2, v3, v1', only: 'gfx1100', waveSize: 64, findings: ['shuffle-across-halves'],
    given: { ...given, v3: 4 * 35 }, then: { v2: (lane) => (lane < 32 ? 103 : 135) },
  },
  'gfx12 permutes a whole wave64': {
    code: 'ds_bpermute_b32 v2, v3, v1', only: 'gfx1201', waveSize: 64, given: { ...given, v3: 4 * 35 }, then: { v2: 135 },
  },
  ds_permute_b32: {
    code: 'ds_permute_b32 v2, v3, v1', given: { ...given, v3: (lane) => 4 * (lane >> 1) },
    then: { v2: (lane) => (lane < 16 ? 101 + 2 * lane : 0) },
  },
  'swizzle by quads': swizzle('swizzle(QUAD_PERM,2,2,0,1)', (lane) => (lane & ~3) + [2, 2, 0, 1][lane & 3]),
  'swizzle by swapping': swizzle('swizzle(SWAP,8)', (lane) => lane ^ 8),
  'swizzle by broadcast': swizzle('swizzle(BROADCAST,8,5)', (lane) => (lane & ~7) + 5),
  'swizzle by rotation to the left': swizzle('0xc020', (lane) => (lane + 1) % 32),
  'swizzle by rotation to the right': swizzle('0xc420', (lane) => (lane + 31) % 32),
  'swizzle for an FFT': { ...swizzle('0xe000', () => 0), then: { v2: lanes(100, 116, 108, 124, 104, 120) } },

  'lane reads and writes ignore EXEC': {
    code: `s_mov_b32 exec_lo, 0x30; v_readfirstlane_b32 s8, v1; v_readlane_b32 s9, v1, 33
      s_mov_b32 exec_lo, 0; v_readfirstlane_b32 s10, v1
      v_writelane_b32 v2, s8, 0; v_writelane_b32 v2, s9, 1; v_writelane_b32 v2, s10, 2`,
    given, then: { v2: lanes(104, 101, 100, OLD) },
  },
  'v_mbcnt counts the lanes below': {
    code: 'v_mbcnt_lo_u32_b32 v2, 0x55555555, 0; v_mbcnt_hi_u32_b32 v2, -1, v2', waveSize: 64,
    then: { v2: (lane) => (lane < 32 ? Math.ceil(lane / 2) : lane - 16) },
  },
});
