/** Each rule at its limits. random-programs.test.ts shows that compiled code raises none. */
import { describeCases, type Case } from './assembly.js';

const RESULTS = 's_waitcnt_depctr depctr_va_vdst(0)';
const OTHER = 'a vector instruction other than v_nop';
const [SALU, VALU, VCC] = ['sa_sdst', 'va_sdst', 'va_vcc'].map((counter) => `depctr_${counter}(0)`);
const moves = (count: number) => 'v_mov_b32 v30, 0;'.repeat(count);

/** Each row is a title, the code, and the remedies of the hazards that it must raise. */
function rows(shared: Partial<Case>, table: [string, string, ...string[]][]) {
  const cases = table.map(([title, code, ...hazards]) => [title, { ...shared, code, hazards }]);
  return Object.fromEntries(cases) as Record<string, Case>;
}

const wmma = (d: number, a: number, b: number, c: number) =>
  `v_wmma_f16_16x16x16_f16 ${[d, a, b, c].map((first) => `v[${first}:${first + 3}]`).join()}`;
const WMMA_11 = 'v_wmma_f32_16x16x16_f16 v[1:8], v[9:16], v[9:16], v[1:8]';
const RCP = 'v_rcp_f32 v1, 1.0';
const EXEC = 's_mov_b64 exec, -1';
const MASK = 'v_cndmask_b32 v1, 0, 1, s[8:9]';
const READ = 'v_mov_b32 v1, s8';

// prettier-ignore
describeCases({
  ...rows({ only: 'gfx1201' }, [
    ["a WMMA's D is the next one's A", `${wmma(1, 5, 5, 9)}; s_nop 0; ${wmma(13, 1, 5, 9)}`, 'v_nop'],
    ['or overlaps its B', `${wmma(1, 9, 9, 9)}; ${wmma(13, 9, 4, 9)}`, 'v_nop'],
    ['it may be its C', `${wmma(1, 5, 5, 9)}; ${wmma(13, 5, 5, 1)}`],
    ['a v_nop separates them', `${wmma(1, 5, 5, 9)}; v_nop; ${wmma(13, 1, 5, 9)}`],
    ['so does a third WMMA', `${wmma(1, 5, 5, 9)}; ${wmma(17, 5, 5, 9)}; ${wmma(13, 1, 5, 9)}`],
    ['the two may meet across the end of a loop', `s_mov_b32 s8, 1; 1: ${wmma(13, 1, 5, 9)}; v_nop; ${wmma(1, 5, 5, 9)}
      s_sub_u32 s8, s8, 1; s_cbranch_scc0 1b`, 'v_nop'],
  ]),
  "gfx11 has the WMMA's hazard too": {
    code: `${WMMA_11}; v_wmma_f32_16x16x16_f16 v[17:24], v[1:8], v[9:16], v[17:24]`, only: 'gfx1100', hazards: ['v_nop'],
  },
  ...rows({}, [
    ['v_permlane follows v_cmpx', 'v_cmpx_eq_u32 v0, v0; v_nop; v_permlanex16_b32 v1, v1, 0, 0', OTHER],
    ['with a move between', `v_cmpx_eq_u32 v0, v0; ${moves(1)} v_permlanex16_b32 v1, v1, 0, 0`],
  ]),

  ...rows({ only: 'gfx1100', approximations: ['v_rcp_f32'] }, [
    ["a transcendental's result after five other instructions", `${RCP}; ${moves(5)} v_add_f32 v2, v1, v1`, RESULTS],
    ['after six', `${RCP}; ${moves(6)} v_add_f32 v2, v1, v1`],
    ['after one more transcendental', `${RCP}; v_rcp_f32 v3, 1.0; v_fmac_f32 v1, v2, v2`, RESULTS],
    ['after two more', `${RCP}; v_rcp_f32 v3, 1.0; v_rcp_f32 v4, 1.0; v_add_f32 v2, v1, v1`],
    ['after its wait', `${RCP}; ${RESULTS}; v_add_f32 v2, v1, v1`],
    ['after another wait', `${RCP}; s_waitcnt_depctr ${SALU}; s_delay_alu instid0(TRANS32_DEP_1); v_add_f32 v2, v1, v1`, RESULTS],
    ['after a memory instruction', `${RCP}; ds_store_b32 v3, v1; v_add_f32 v2, v1, v1`],
    ['in an instruction like an earlier one', `v_add_f32 v3, v4, v5; ${RCP}; v_add_f32 v3, v6, v7; v_add_f32 v2, v1, v5`, RESULTS],
    ['only the other half is read', `${RCP}; v_rcp_f16 v2.l, 1.0; v_add_f16 v3.l, v2.h, v2.h`],
  ]),
  "gfx12 waits for a transcendental's result itself": {
    code: `${RCP}; v_add_f32 v2, v1, v1`, only: 'gfx1201', approximations: ['v_rcp_f32'], hazards: [],
  },

  ...rows({ only: 'gfx1100', waveSize: 64 }, [
    ['two sources lie on either side of a change of EXEC', `v_mov_b32 v1, 0; ${moves(1)} ${EXEC}; ${moves(1)} v_mov_b32 v2, 0; ${moves(4)} v_or_b32 v3, v1, v2`, RESULTS],
    ['they lie too far apart', `v_mov_b32 v1, 0; ${moves(2)} ${EXEC}; ${moves(1)} v_mov_b32 v2, 0; v_or_b32 v3, v1, v2`],
    ['they are too old', `v_mov_b32 v1, 0; ${EXEC}; v_mov_b32 v2, 0; ${moves(5)} v_or_b32 v3, v1, v2`],
    ['they lie on one side', `v_mov_b32 v1, 0; v_mov_b32 v2, 0; ${EXEC}; ${moves(1)} v_or_b32 v3, v1, v2`],
    ['a mask is overwritten and read', `${MASK}; s_mov_b32 s9, 0; s_mov_b32 s10, s9`, `s_waitcnt_depctr ${SALU}`],
    ['with its wait', `${MASK}; s_mov_b32 s9, 0; s_waitcnt_depctr ${SALU}; s_mov_b32 s10, s9`],
    ['by a comparison', `${MASK}; v_cmp_eq_u32 s[8:9], v1, v2; ${MASK}`, `s_waitcnt_depctr ${VALU}`],
    ['a source that is no mask', `${READ}; s_mov_b32 s8, 0; ${READ}`],
  ]),
  ...rows({ only: 'gfx1100' }, [
    ['wave32 has neither of those two', `v_cndmask_b32 v1, 0, 1, s8; s_mov_b32 s8, 0; s_mov_b32 exec_lo, -1; v_mov_b32 v2, s8; v_or_b32 v3, v1, v2`],
  ]),

  ...rows({ only: 'gfx1201' }, [
    ['a scalar register changes after a vector instruction read it', `${READ}; s_mov_b32 s8, 0; ${moves(20)} ${READ}`, `s_wait_alu ${SALU}`],
    ['the other of its pair does', `${READ}; s_mov_b32 s9, 0; s_mov_b32 s10, s9`, `s_wait_alu ${SALU}`],
    ['none has read it', `s_mov_b32 s8, 0; ${READ}; ${READ}`],
    ['it has its wait', `${READ}; s_mov_b32 s8, 0; s_wait_alu ${SALU}; ${READ}`],
    ['it has the wrong wait', `${READ}; v_readfirstlane_b32 s8, v0; s_wait_alu ${SALU}; ${READ}`, `s_wait_alu ${VALU}`],
    ['the scalar unit waits for the vector unit', `${READ}; v_readfirstlane_b32 s8, v0; s_mov_b32 s10, s8; ${READ}`],
    ["also when it reads the block's position", `${READ}; v_readfirstlane_b32 s8, v0; s_mov_b32 s10, ttmp7; ${READ}`],
    ['but not when it reads M0', `${READ}; v_readfirstlane_b32 s8, v0; s_mov_b32 s10, m0; ${READ}`, `s_wait_alu ${VALU}`],
    ['a ttmp changes after a vector instruction read it', 'v_mov_b32 v1, ttmp7; s_mov_b32 ttmp7, 0; v_mov_b32 v1, ttmp7', `s_wait_alu ${SALU}`],
    ['a scalar load waits for both', `${READ}; s_mov_b32 s8, 0; s_load_b32 s10, s[4:5], 0; ${READ}`],
    ['VCC is read without being named', 'v_mov_b32 v1, vcc_lo; v_cmp_eq_u32 vcc_lo, v1, v2; v_div_fmas_f32 v1, v1, v1, v1', `s_wait_alu ${VCC}`],
    ['a branch reads it', 'v_mov_b32 v1, vcc_lo; s_mov_b32 vcc_lo, 0; s_cbranch_vccnz 0', `s_wait_alu ${SALU}`],
  ]),
});
